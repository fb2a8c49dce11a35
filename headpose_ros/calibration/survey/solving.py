"""The whole calibration from people, and how sure it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.calibration.level import level_of
from headpose_ros.calibration.meetings import Meetings, instants_of, meetings_of
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.calibration.survey import feet
from headpose_ros.calibration.survey.causes import why_not_placed
from headpose_ros.calibration.survey.edges import Edges
from headpose_ros.calibration.survey.finishing import Doubt, Finish, by_edges, doubts_of
from headpose_ros.calibration.survey.lenses import camera_of, sameness
from headpose_ros.calibration.survey.measures import Measures, Yardstick, measured, measures_of
from headpose_ros.calibration.survey.placing import LATER_DOUBTS_M, Placer
from headpose_ros.calibration.survey.unknowns import Unknowns, expectations
from headpose_ros.calibration.survey.watched import Watched
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND

BACKGROUND_PICTURES = 15
MIN_REACH_M = 1.0
"""Heads at one spot fix the cameras only for that spot, however sure the fit seems."""
MIN_PARALLAX = np.radians(5)
"""Under it, a head's size tells its distance better than two rays do."""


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
    lone: str = ""
    """Where all cameras stand in one place, the one to use."""


def calibrate(
    cameras: Mapping[str, Watched | None], max_lag_s: float, known: Yardstick | None = None
) -> Calibration:
    """Finds what is unknown about the cameras, whose clocks differ by at most `max_lag_s`."""
    silent = {camera: "it has sent no image" for camera, own in cameras.items() if not own}
    if not (watched := {camera: own for camera, own in cameras.items() if own}):
        return Calibration(missing=silent)
    found = _Survey(watched, max_lag_s).calibration(known or Yardstick(), len(cameras) == 1)
    return replace(found, missing=silent | found.missing)


class _Survey:
    """Works out one calibration from what the cameras have seen so far."""

    def __init__(self, watched: Mapping[str, Watched], max_lag_s: float) -> None:
        self._watched = watched
        self._origin_ns = min(own.images[0].stamp_ns for own in watched.values())
        self._unknowns = {c: Unknowns.of(own, self._origin_ns) for c, own in watched.items()}
        self._paths = {camera: unknown.paths for camera, unknown in self._unknowns.items()}
        self._placer = Placer(self._unknowns, max_lag_s)
        self._placed = [camera for camera, unknown in self._unknowns.items() if unknown.is_placed]
        self._backgrounds = {c: _background(own.pictures) for c, own in watched.items()}

    def calibration(self, known: Yardstick, is_alone: bool) -> Calibration:
        rig, doubts = self._lone_camera() if is_alone else self._several_cameras()
        heads = self._heads(rig) if rig else None
        sure = [camera for camera in rig if doubts[camera].is_placed]
        if not heads or _reach_m(heads) < MIN_REACH_M or len(sure) < 2 - is_alone:
            sure = self._placed
        missing = {
            camera: why_not_placed(
                paths, is_alone or camera in rig, camera in self._placer.ambiguous - rig.keys()
            )
            for camera, paths in self._paths.items()
            if camera not in sure
        }
        if heads and not self._placed and (kept := self._of_one_spot(rig, heads)):
            same = f'it stands in one place with "{kept}", so the two tell no depth'
            return Calibration(
                missing=missing | dict.fromkeys(rig.keys() - {kept}, same), lone=kept
            )
        measures = None
        if heads and len(self._placed) < min(2, len(sure)):
            measures = measures_of(rig, heads, self._feet_m(rig), known)
            rig = self._in_metres(rig, measures, heads.points)
        return Calibration(
            cameras={
                c: camera_of(rig[c], w.assumed) for c, w in self._watched.items() if c in sure
            },
            clocks_s={c: rig[c].clock_s * (doubts[c].clock_s is not None) for c in sure},
            doubts=doubts,
            measures=measures,
            missing=missing,
            backgrounds=self._backgrounds,
        )

    def _of_one_spot(self, rig: Rig, heads: Meetings) -> str:
        """Returns the camera with the most pixels, if all see the heads from one direction."""
        places = np.array([mount.position for mount in rig.values()])
        distance_m = np.median(np.linalg.norm(heads.points - places.mean(axis=0), axis=1))
        if len(rig) < 2 or np.linalg.norm(np.ptp(places, axis=0)) > MIN_PARALLAX * distance_m:
            return ""
        return max(rig, key=lambda camera: np.prod(self._watched[camera].assumed.size))

    def _lone_camera(self) -> tuple[Rig, dict[str, Doubt]]:
        ((camera, paths),) = self._paths.items()
        if self._placed:
            return {camera: Mount.of(paths.viewpoint)}, {camera: Doubt()}
        if level := level_of(paths):
            return {camera: Mount(level.rotation, np.zeros(3))}, {camera: Doubt(level.doubt)}
        return {}, {}

    def _several_cameras(self) -> tuple[Rig, dict[str, Doubt]]:
        rig = self._placer.rig()
        adjusted = self._placer.adjusted(rig, LATER_DOUBTS_M) if len(rig) > 1 else None
        if adjusted is None:
            kept = {camera: Mount.of(self._paths[camera].viewpoint) for camera in self._placed}
            return kept, dict.fromkeys(kept, Doubt())
        lenses = {c: self._watched[c].assumed.lens for c in rig}
        finish = Finish(adjusted, [expectations(self._unknowns)])
        if not self._placed:
            edges = {c: Edges.of(self._backgrounds[c], lenses[c]) for c in rig}
            finish = by_edges(finish, self._placer, edges)
        unknown = {c: lens for c, lens in lenses.items() if not self._unknowns[c].has_lens}
        knowledge = [*finish.knowledge, sameness(finish.adjusted, unknown)]
        tied = self._placer.adjusted(finish.adjusted.rig, LATER_DOUBTS_M, knowledge)
        # The doubts do not rest on the lenses being alike.
        return (tied or finish.adjusted).rig, doubts_of(finish, self._unknowns)

    def _heads(self, rig: Rig, times_s: Array | None = None) -> Meetings:
        times_s = instants_of(rig, self._paths) if times_s is None else times_s
        meetings = meetings_of(rig, self._paths, times_s)
        return meetings.shared() if len(rig) > 1 else meetings

    def _feet_m(self, rig: Rig) -> float | None:
        heights = []
        for name, mount in rig.items():
            pictures, camera = (
                self._watched[name].pictures,
                camera_of(mount, self._watched[name].assumed),
            )
            times_s = np.array([(stamp_ns - self._origin_ns) / SECOND for stamp_ns in pictures])
            heads = self._heads(rig, mount.room_time(times_s))
            walkers = heads[heads.are_walking()]
            for index, picture in enumerate(pictures.values()):
                heights += feet.soles(
                    camera,
                    picture,
                    self._backgrounds[name],
                    walkers.points[walkers.instants == index],
                )
        return feet.floor_of(heights)

    def _in_metres(self, rig: Rig, measures: Measures, heads: Array) -> Rig:
        """Scales the rig about a placed camera, or else puts the origin among the heads."""
        if self._placed:
            return measured(rig, measures, *[rig[self._placed[0]].position] * 2)
        middle = np.median(heads, axis=0) if len(rig) > 1 else np.zeros(3)
        return measured(rig, measures, np.array([*middle[:2], measures.floor_m]), np.zeros(3))


def _reach_m(heads: Meetings) -> float:
    """Returns about how far apart the heads' furthest places are."""
    return float(np.sqrt(12 * np.trace(np.cov(heads.points[:, :2].T, aweights=heads.weights()))))


def _background(pictures: Mapping[int, Image]) -> Image:
    some = list(pictures.values())[:: max(1, len(pictures) // BACKGROUND_PICTURES)]
    return np.asarray(np.median([p for p in some if p.shape == some[-1].shape], axis=0), np.uint8)
