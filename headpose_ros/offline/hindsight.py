"""What a run learns about its cameras that it should have known from the start.

A recording can be read again. So a run starts as if all were well, and pays only if it is not.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headpose_ros.fusion.fitting.repairs import LEAST_OFFSET_S
from headpose_ros.fusion.health.verdict import Health
from headpose_ros.observations import SECOND, Correction, Corrections
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording


class Hindsight:
    """Watches a pipeline for late starts, an earlier bump, and a lone camera's pitch."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._healer, self._monitor = pipeline.fuser.healer, pipeline.monitor
        self._has_timed = False

    def so_far(self) -> Corrections | None:
        return self._found([] if self._has_timed else self._monitor.verdicts(settled=True))

    def at_the_end(self) -> Corrections | None:
        self._healer.finish()
        return self._found([] if self._has_timed else self._monitor.verdicts(settled=False))

    def _found(self, verdicts: list[Health]) -> Corrections | None:
        found = self._healer.from_start or self._late_starts(verdicts)
        return Corrections(0, found) if found else None

    def _late_starts(self, verdicts: list[Health]) -> dict[str, Correction]:
        """Takes the first verdict that could time the cameras. Its minute sees further apart."""
        for verdict in verdicts:
            offsets_s = {camera: health.time_offset_s for camera, health in verdict.cameras.items()}
            if any(offset_s is not None for offset_s in offsets_s.values()):
                self._has_timed = True
                late = {c: s for c, s in offsets_s.items() if s and abs(s) >= LEAST_OFFSET_S}
                return {c: Correction(s) for c, s in late.items() if verdict.faults}
        return {}


def corrected_recording(recording: Recording, found: Mapping[str, Correction]) -> Recording:
    """Opens it again. No frame is lost, and the floor under a lone camera becomes z = 0."""
    room = recording.room
    # Videos count from 0, and what an offset moved before that would be left out.
    earliest_s = min([0, *(correction.time_offset_s for correction in found.values())])
    delay_s = max(0, -earliest_s - recording.origin_ns() / SECOND)
    feeds = []
    for name, feed in room.feeds.items():
        correction = found.get(name, Correction())
        offset_s = round(correction.time_offset_s + delay_s, 3)
        if (real := correction.viewpoint) and not math.isnan(correction.height_m):
            room = room.lifted(correction.height_m)
            lifted = replace(real, position=np.array([0, 0, correction.height_m]))
            correction = replace(correction, viewpoint=lifted)
        feeds.append(feed.corrected(replace(correction, time_offset_s=offset_s)))
    return recording.with_room(room.with_feeds(feeds))
