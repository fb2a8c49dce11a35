"""Keeps a running room right: it corrects clocks, places bumped cameras, and levels a lone one."""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.corrections import corrected
from headpose_ros.fusion.fitting.level import Level, level_of
from headpose_ros.fusion.fitting.paths import Paths
from headpose_ros.fusion.fitting.repairs import LEAST_OFFSET_S, Repairs, repairs_of
from headpose_ros.fusion.health.stretches import Stretch
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import SECOND, Correction, Corrections, HeadViews

SPAN_S, THINKING_S = 10.0, 2.0
"""A stretch is examined in a thread. What it shows holds from a fixed time after its end, so that
no pose waits for it, and equal input still gives equal output."""
MAX_LIVE_OFFSET_S = 1.9
"""Further apart, stamps are on different timelines, and only a recording can be read again."""
UNRELATED_S = 5.0
"""Stamps that are further from their arrival are of another clock than this machine's."""
BACK_IN_PLACE, BACK_IN_PLACE_M = np.radians(0.7), 0.05
SURE_PITCH, LEVEL_STRETCHES = np.radians(1.2), 6


class Healer:
    """Corrects the cameras' views by what their heads have said about each other so far."""

    def __init__(self, is_alone: bool = False) -> None:
        """A camera that `is_alone` is only assumed to be level."""
        self.corrections = Corrections()
        self.from_start: dict[str, Correction] = {}
        """Those of faults that were there before anything confirmed the camera, however large."""
        self._is_alone, self._stretch, self._thread = (
            is_alone,
            Stretch(SPAN_S),
            ThreadPoolExecutor(1),
        )
        self._pending: Future[Repairs | Level | None] | None = None
        self._stated: dict[str, Viewpoint] = {}
        self._lateness_s: dict[str, float] = {}
        self._sound: set[str] = set()
        self._walks: deque[Paths] = deque(maxlen=LEVEL_STRETCHES)
        self._is_level = False

    def add(self, views: HeadViews, arrival_ns: int | None = None) -> HeadViews:
        """Returns the views as corrected. Where cameras tie, their arrival tells the true clock."""
        camera = views.viewpoint.camera
        self._forget_if_recalibrated(views)
        if self._pending and self._stretch.has_lasted(
            corrected(views, self.corrections), THINKING_S
        ):
            self._adopt(views.stamp_ns)
        views = corrected(views, self.corrections)
        if arrival_ns is not None:
            self._lateness_s[camera] = (arrival_ns - views.stamp_ns) / SECOND
        if not self._stretch.takes(views):
            self._examine(views.stamp_ns)
        if not self._is_level and not any(view.sighting.given for view in views.heads):
            self._stretch.add_views(views)
        return views

    def finish(self) -> None:
        """Examines what is left at the end of a recording, for `from_start`."""
        self._examine(self.corrections.stamp_ns)
        self._adopt(self.corrections.stamp_ns)
        if self._is_alone:
            self.from_start = dict(self.corrections.cameras)

    def _forget_if_recalibrated(self, views: HeadViews) -> None:
        stated, camera = views.viewpoint, views.viewpoint.camera
        earlier, self._stated[camera] = self._stated.get(camera), stated
        correction = self.corrections.cameras.get(camera)
        if (
            earlier
            and correction
            and correction.viewpoint
            and _turn(earlier, stated.rotation) > 1e-6
        ):
            self._change(views.stamp_ns, {camera: Correction(correction.time_offset_s)})

    def _examine(self, stamp_ns: int) -> None:
        self._adopt(stamp_ns)
        stretch, self._stretch = self._stretch, Stretch(SPAN_S)
        self._pending = self._thread.submit(self._findings, stretch)

    def _findings(self, stretch: Stretch) -> Repairs | Level | None:
        traces = stretch.traces()
        if not self._is_alone or len(traces) != 1:
            return repairs_of(traces)
        paths = Paths.of(*traces.values())
        if not paths.heads.are_seen.any():
            return None
        self._walks.append(paths)
        return level_of(self._walks)

    def _adopt(self, stamp_ns: int) -> None:
        if self._pending is None:
            return
        found, self._pending = self._pending.result(), None
        if isinstance(found, Level):
            self._level(found, stamp_ns)
        elif found:
            self._repair(found, stamp_ns)

    def _level(self, level: Level, stamp_ns: int) -> None:
        camera, stated = next(iter(self._stated.items()))
        viewpoint = replace(stated, rotation=level.rotation)
        found = {camera: Correction(0.0, viewpoint, _turn(stated, level.rotation), level.height_m)}
        self._change(stamp_ns, found)
        self._is_level = level.doubt < SURE_PITCH or len(self._walks) == LEVEL_STRETCHES
        self.from_start = found if self._is_level else {}

    def _repair(self, repairs: Repairs, stamp_ns: int) -> None:
        found, known = {}, self.corrections.cameras
        for camera, offset_s in self._from_true_clock(repairs.clocks_s).items():
            earlier = known.get(camera, Correction())
            total_s = earlier.time_offset_s + offset_s
            found[camera] = replace(
                earlier, time_offset_s=total_s * (abs(total_s) >= LEAST_OFFSET_S)
            )
        for camera, mount in repairs.placed.items():
            stated = self._stated[camera]
            viewpoint = replace(stated, position=mount.position, rotation=mount.rotation)
            turn = _turn(stated, mount.rotation)
            found[camera] = Correction(known.get(camera, Correction()).time_offset_s)
            if turn > BACK_IN_PLACE or math.dist(mount.position, stated.position) > BACK_IN_PLACE_M:
                found[camera] = replace(found[camera], viewpoint=viewpoint, turn=turn)
        self.from_start |= {c: new for c, new in found.items() if c not in self._sound}
        self._sound |= repairs.sound | found.keys()
        self._change(
            stamp_ns,
            {c: new for c, new in found.items() if abs(new.time_offset_s) < MAX_LIVE_OFFSET_S},
        )

    def _from_true_clock(self, clocks_s: dict[str, float]) -> dict[str, float]:
        """Returns the offsets of the cameras that differ from the clock on which most agree.

        In a tie, images arrive soon after they are taken, and stamps are late rather than early.
        """

        def merit(true_s: float) -> tuple[int, float]:
            agreeing = sum(abs(clock_s - true_s) < LEAST_OFFSET_S for clock_s in clocks_s.values())
            soonest_s = min(
                self._lateness_s.get(c, math.inf) - s + true_s for c, s in clocks_s.items()
            )
            return agreeing, -abs(soonest_s) if abs(soonest_s) < UNRELATED_S else true_s

        true_s = max(clocks_s.values(), key=merit, default=0)
        return {c: s - true_s for c, s in clocks_s.items() if abs(s - true_s) >= LEAST_OFFSET_S}

    def _change(self, stamp_ns: int, found: dict[str, Correction]) -> None:
        if found:
            self.corrections = Corrections(stamp_ns, self.corrections.cameras | found)
            self._stretch = Stretch(SPAN_S)  # what it holds was corrected otherwise


def _turn(stated: Viewpoint, rotation: Array) -> float:
    return float(np.linalg.norm(cv2.Rodrigues(rotation @ stated.rotation.T)[0]))
