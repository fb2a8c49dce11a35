"""Refines a rig by the edges in its views, and says how sure each camera then is."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.calibration.adjustment import Adjusted, Knowledge
from headpose_ros.calibration.comparison import difference
from headpose_ros.calibration.mount import Rig
from headpose_ros.calibration.support import support_for_all
from headpose_ros.calibration.survey.edges import Edges, along_walls, squareness
from headpose_ros.calibration.survey.placing import LATER_DOUBTS_M, Placer
from headpose_ros.calibration.survey.unknowns import Unknowns, expectations

EDGE_DOUBTS = np.radians([8, 6, 4, 3, 2, 1.5, 1, 0.5])
"""Few people in few cameras leave the first guess this far off. It narrows round by round."""
EDGE_REACH = 1.5 * EDGE_DOUBTS[0]
"""A camera that the heads leave looser finds some edges to confirm it anywhere."""
FURTHER_STARTS, RIVAL_SHARE = 4, 0.9
CAUTION = 2.5
"""Real errors are about this many times what the covariance says, since they repeat."""
OFF_CENTRE = np.radians(1)
"""A fitted lens is taken to be centred on its image, and real ones are this far off."""
MAX_TURN_DOUBT, MAX_PLACE_DOUBT_M, MAX_CLOCK_DOUBT_S = np.radians(3.5), 0.35, 0.05


class Doubt(NamedTuple):
    """Holds how far each fitted part of a camera may be off. None where it was not fitted."""

    turn: float | None = None
    place_m: float | None = None
    focal_share: float | None = None
    clock_s: float | None = None

    @property
    def looseness(self) -> float:
        return max((self.turn or 0) / MAX_TURN_DOUBT, (self.place_m or 0) / MAX_PLACE_DOUBT_M)

    @property
    def is_placed(self) -> bool:
        return self.looseness < 1


class Finish(NamedTuple):
    """Holds an adjustment, what it has weighed beside the heads, and each camera's rivals."""

    adjusted: Adjusted
    knowledge: list[Knowledge]
    rivals: Mapping[str, Sequence[Rig]] = {}
    beyond_edges: Mapping[str, Doubt] = {}
    """The doubts by the heads alone, of the cameras for which they stand."""


def by_edges(start: Finish, placer: Placer, edges: Mapping[str, Edges]) -> Finish:
    """Edges confirm whatever they are first taken for, so a loose rig starts from several draws."""
    rigs, paths = [start.adjusted.rig], placer.paths
    by_heads = doubts_of(start, placer.unknowns)
    beyond = {camera: doubt for camera, doubt in by_heads.items() if (doubt.turn or 0) > EDGE_REACH}
    if not all(doubt.is_placed for doubt in by_heads.values()):
        rigs += start.adjusted.alternatives(FURTHER_STARTS)
    least = RIVAL_SHARE * support_for_all(start.adjusted.rig, paths).share
    finishes = [finish for rig in rigs if (finish := _squared(rig, placer, edges))]
    finishes = [one for one in finishes if support_for_all(one.adjusted.rig, paths).share > least]
    if not finishes:
        return start
    fits = np.array([[edges[c].fit(m) for c, m in one.adjusted.rig.items()] for one in finishes])
    best = int(np.log1p(fits).sum(axis=1).argmax())
    are_rivals = zip(rigs[0], (fits >= RIVAL_SHARE * fits[best]).T, strict=True)
    rivals = {c: [finishes[i].adjusted.rig for i in np.flatnonzero(mask)] for c, mask in are_rivals}
    return finishes[best]._replace(rivals=rivals, beyond_edges=beyond)


def _squared(rig: Rig, placer: Placer, edges: Mapping[str, Edges]) -> Finish | None:
    for doubt in EDGE_DOUBTS:
        rig = along_walls(rig, edges)
        knowledge = [expectations(placer.unknowns), squareness(rig, edges, doubt)]
        if (adjusted := placer.adjusted(rig, LATER_DOUBTS_M[-1:], knowledge)) is None:
            return None
        rig = adjusted.rig
    return Finish(adjusted, knowledge) if adjusted else None


def doubts_of(finish: Finish, unknowns: Mapping[str, Unknowns]) -> dict[str, Doubt]:
    """Leaves out the loosest camera until the rest are sure, since it blurs their frame too."""
    cameras, doubts = list(finish.adjusted.rig), dict[str, Doubt]()
    while True:
        doubts |= _doubts_among(cameras, finish, unknowns)
        if len(cameras) <= 2 or all(doubts[camera].is_placed for camera in cameras):
            return doubts | dict(finish.beyond_edges)
        cameras.remove(max(cameras, key=lambda camera: doubts[camera].looseness))


def _doubts_among(
    cameras: list[str], finish: Finish, unknowns: Mapping[str, Unknowns]
) -> dict[str, Doubt]:
    """Covers the covariance, and the furthest rival."""
    mounts = [finish.adjusted.rig[camera] for camera in cameras]
    rigs = [[rig[camera] for camera in cameras] for rig in finish.adjusted.alternatives()]
    others = [difference(rig, mounts, without_scale=True) for rig in rigs]
    clocks_s = np.array([[mount.clock_s for mount in rig] for rig in rigs])
    spreads = CAUTION * np.array(
        [
            np.sqrt(np.mean([other.turns**2 for other in others], axis=0)),
            np.sqrt(np.mean([other.gaps_m**2 for other in others], axis=0)),
            np.std([[mount.zoom for mount in rig] for rig in rigs], axis=0),
            (clocks_s - clocks_s.mean(axis=1, keepdims=True)).std(axis=0),
        ]
    )
    doubts = {}
    for index, camera in enumerate(cameras):
        (turn, place_m, focal, clock_s), unknown = spreads[:, index].tolist(), unknowns[camera]
        for rival in finish.rivals.get(camera, ()):
            gap = difference([rival[name] for name in cameras], mounts, without_scale=True)
            turn, place_m = max(turn, gap.turns[index]), max(place_m, gap.gaps_m[index])
        turn = math.hypot(turn, 0 if unknown.has_lens else OFF_CENTRE)
        doubts[camera] = Doubt(
            turn=None if unknown.is_placed else turn,
            place_m=None if unknown.is_placed else place_m,
            focal_share=None if unknown.has_lens else focal,
            clock_s=clock_s if clock_s < MAX_CLOCK_DOUBT_S or not unknown.is_placed else None,
        )
    return doubts
