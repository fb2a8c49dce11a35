"""The whole calibration from people, and how sure it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.fusion.fitting.adjustment import Adjusted, instants_of
from headpose_ros.fusion.fitting.comparison import difference
from headpose_ros.fusion.fitting.level import level_of
from headpose_ros.fusion.fitting.meetings import Meetings, meetings_of
from headpose_ros.fusion.fitting.mount import Mount, Rig
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND
from headpose_ros.room_setup.from_people import edges, feet
from headpose_ros.room_setup.from_people.causes import why_not_placed
from headpose_ros.room_setup.from_people.lenses import camera_of, sameness
from headpose_ros.room_setup.from_people.measures import Measures, Yardstick, measured, measures_of
from headpose_ros.room_setup.from_people.placing import LATER_DOUBTS_M, Placer
from headpose_ros.room_setup.from_people.unknowns import Unknowns, expectations
from headpose_ros.room_setup.from_people.watching import Watcher

EDGE_DOUBTS = np.radians([8, 6, 4, 3, 2, 1.5, 1, 0.5])
"""Few people in few cameras leave the first guess this far off. It narrows round by round."""
BACKGROUND_PICTURES = 15
CAUTION = 2.0
"""Real errors are about this many times what the covariance says, since they repeat."""
MAX_TURN_DOUBT, MAX_PLACE_DOUBT_M, MAX_CLOCK_DOUBT_S = np.radians(3.5), 0.4, 0.05
MIN_WALKING, MIN_REACH_M = 10, 1.0
"""Heads at one spot fix the cameras only for that spot, however sure the fit seems."""
DOUBT_M = 0.06


class Doubt(NamedTuple):
    """Holds how far each fitted part of a camera may be off. None where it was not fitted."""

    turn: float | None = None
    place_m: float | None = None
    focal_share: float | None = None
    clock_s: float | None = None

    @property
    def is_placed(self) -> bool:
        return (self.turn or 0) < MAX_TURN_DOUBT and (self.place_m or 0) < MAX_PLACE_DOUBT_M


@dataclass(frozen=True)
class Calibration:
    """Holds the cameras that people have shown, and why any others are missing."""

    cameras: dict[str, Camera] = field(default_factory=dict)
    clocks_s: dict[str, float] = field(default_factory=dict)
    """What to add to each one's stamps, beyond its feed's offset."""
    doubts: dict[str, Doubt] = field(default_factory=dict)
    measures: Measures | None = None
    """None where cameras that were placed before give the scale and the floor."""
    missing: dict[str, str] = field(default_factory=dict)
    backgrounds: dict[str, Image] = field(default_factory=dict)
    """Each camera's view without the people who move."""


def calibrate(
    watchers: Mapping[str, Watcher], max_lag_s: float, known: Yardstick | None = None
) -> Calibration:
    """Finds what is unknown about the cameras, whose clocks differ by at most `max_lag_s`."""
    silent = {
        c: "it has sent no image" for c, watcher in watchers.items() if not watcher.has_images
    }
    if len(silent) == len(watchers):
        return Calibration(missing=silent)
    found = _Survey({c: w for c, w in watchers.items() if c not in silent}, max_lag_s).calibration(
        known or Yardstick(), is_alone=len(watchers) == 1
    )
    return replace(found, missing=silent | found.missing)


class _Survey:
    """Works out one calibration from what the watchers have seen so far."""

    def __init__(self, watchers: Mapping[str, Watcher], max_lag_s: float) -> None:
        self._watchers = watchers
        self._origin_ns = min(watcher.first_stamp_ns for watcher in watchers.values())
        self._unknowns = {c: Unknowns.of(w, self._origin_ns) for c, w in watchers.items()}
        self._paths = {camera: unknown.paths for camera, unknown in self._unknowns.items()}
        self._placer = Placer(self._unknowns, max_lag_s)
        self._placed = [camera for camera, unknown in self._unknowns.items() if unknown.is_placed]
        self._backgrounds = {c: _background(w.pictures()) for c, w in watchers.items()}

    def calibration(self, known: Yardstick, is_alone: bool) -> Calibration:
        rig, doubts = self._lone_camera() if is_alone else self._several_cameras()
        loose = {camera: doubt for camera, doubt in doubts.items() if not doubt.is_placed}
        sure = [camera for camera in rig if camera not in loose]
        walkers = self._walkers(rig)[1] if rig else np.zeros((0, 3))
        if len(walkers) < MIN_WALKING or _reach_m(self._heads(rig)) < MIN_REACH_M:
            sure = self._placed
        elif not self._placed and len(sure) < 2 - is_alone:
            sure = []
        missing = {
            camera: why_not_placed(paths, is_alone, is_joined=camera in rig)
            for camera, paths in self._paths.items()
            if camera not in sure
        }
        measures = None
        if len(self._placed) < min(2, len(sure)) and len(walkers) >= MIN_WALKING:
            ears_m = float(np.median(walkers[:, 2]))
            measures = measures_of(rig, ears_m, self._feet_m(rig), known)
            rig = self._in_metres(rig, measures, walkers)
        return Calibration(
            cameras={
                c: camera_of(rig[c], w.assumed) for c, w in self._watchers.items() if c in sure
            },
            clocks_s={c: rig[c].clock_s * (doubts[c].clock_s is not None) for c in sure},
            doubts=doubts,
            measures=measures,
            missing=missing,
            backgrounds=self._backgrounds,
        )

    def _lone_camera(self) -> tuple[Rig, dict[str, Doubt]]:
        ((camera, paths),) = self._paths.items()
        if self._placed:
            return {camera: Mount.of(paths.viewpoint)}, {camera: Doubt()}
        if level := level_of([paths]):
            return {camera: Mount(level.rotation, np.zeros(3))}, {camera: Doubt(level.doubt)}
        return {}, {}

    def _several_cameras(self) -> tuple[Rig, dict[str, Doubt]]:
        rig = self._placer.rig()
        adjusted = self._placer.adjusted(rig, LATER_DOUBTS_M) if len(rig) > 1 else None
        if adjusted is None:
            kept = {camera: Mount.of(self._paths[camera].viewpoint) for camera in self._placed}
            return kept, dict.fromkeys(kept, Doubt())
        lenses = {c: self._watchers[c].assumed.lens for c in rig}
        knowledge = [expectations(self._unknowns)]
        if not self._placed:
            lines = {c: edges.Edges.of(self._backgrounds[c], lenses[c]) for c in rig}
            for doubt in EDGE_DOUBTS:
                rig = edges.along_walls(adjusted.rig, lines)
                knowledge[1:] = [edges.squareness(rig, lines, doubt)]
                adjusted = self._placer.adjusted(rig, LATER_DOUBTS_M[-1:], knowledge) or adjusted
        unknown = {c: lens for c, lens in lenses.items() if not self._unknowns[c].has_lens}
        knowledge.append(sameness(adjusted, unknown))
        adjusted = self._placer.adjusted(adjusted.rig, LATER_DOUBTS_M, knowledge) or adjusted
        return adjusted.rig, self._doubts(adjusted)

    def _doubts(self, adjusted: Adjusted) -> dict[str, Doubt]:
        rigs = [list(rig.values()) for rig in adjusted.alternatives()]
        others = [difference(rig, list(adjusted.rig.values()), without_scale=True) for rig in rigs]
        clocks_s = np.array([[mount.clock_s for mount in rig] for rig in rigs])
        clocks_s -= clocks_s.mean(axis=1, keepdims=True)
        spreads = CAUTION * np.array(
            [
                np.sqrt(np.mean([other.turns**2 for other in others], axis=0)),
                np.sqrt(np.mean([other.gaps_m**2 for other in others], axis=0)),
                np.std([[mount.zoom for mount in rig] for rig in rigs], axis=0),
                clocks_s.std(axis=0),
            ]
        )
        doubts = {}
        for camera, (turn, place_m, focal, clock_s) in zip(
            adjusted.rig, spreads.T.tolist(), strict=True
        ):
            unknown = self._unknowns[camera]
            is_timed = clock_s < MAX_CLOCK_DOUBT_S or not unknown.is_placed
            doubts[camera] = Doubt(
                turn=None if unknown.is_placed else turn,
                place_m=None if unknown.is_placed else place_m,
                focal_share=None if unknown.has_lens else focal,
                clock_s=clock_s if is_timed else None,
            )
        return doubts

    def _heads(self, rig: Rig, times_s: Array | None = None) -> Meetings:
        times_s = instants_of(rig, self._paths) if times_s is None else times_s
        meetings = meetings_of(rig, self._paths, times_s, DOUBT_M)
        return meetings.shared() if len(rig) > 1 else meetings

    def _walkers(self, rig: Rig, times_s: Array | None = None) -> tuple[Array, Array]:
        """Returns the indices of the times, and the places, of the heads that walk."""
        meetings = self._heads(rig, times_s)
        walking = meetings[meetings.are_walking()]
        return walking.instants, walking.points

    def _feet_m(self, rig: Rig) -> float | None:
        heights = []
        for name, mount in rig.items():
            pictures, camera = (
                self._watchers[name].pictures(),
                camera_of(mount, self._watchers[name].assumed),
            )
            times_s = np.array([(stamp_ns - self._origin_ns) / SECOND for stamp_ns in pictures])
            instants, heads = self._walkers(rig, times_s + mount.clock_s)
            for index, picture in enumerate(pictures.values()):
                heights += feet.soles(
                    camera, picture, self._backgrounds[name], heads[instants == index]
                )
        return feet.floor_of(heights)

    def _in_metres(self, rig: Rig, measures: Measures, walkers: Array) -> Rig:
        """Scales the rig about a placed camera, or else puts the origin among the walkers."""
        if self._placed:
            return measured(rig, measures, *[rig[self._placed[0]].position] * 2)
        middle = np.median(walkers, axis=0) if len(rig) > 1 else np.zeros(3)
        return measured(rig, measures, np.array([*middle[:2], measures.floor_m]), np.zeros(3))


def _reach_m(heads: Meetings) -> float:
    """Returns about how far apart the heads' furthest places are."""
    return float(np.sqrt(12 * np.trace(np.cov(heads.points[:, :2].T, aweights=heads.weights()))))


def _background(pictures: Mapping[int, Image]) -> Image:
    some = list(pictures.values())[:: max(1, len(pictures) // BACKGROUND_PICTURES)]
    return np.asarray(np.median([p for p in some if p.shape == some[-1].shape], axis=0), np.uint8)
