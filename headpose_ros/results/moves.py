"""Where a result's cameras were at each time, after bumps, turns and levelling."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.observations import SECOND
from headpose_ros.room.calibration import placement_from_table


class Moves:
    """Takes the `corrections` and the `turns` of a `run.json`."""

    def __init__(
        self,
        corrections: Iterable[dict[str, Any]] = (),
        turns: Mapping[int, Any] | None = None,
        first_stamp_ns: int = 0,
        source: object = "",
    ) -> None:
        self._placements: dict[str, dict[float, Placement | None]] = {}
        for entry in corrections:
            placement = placement_from_table(entry, source) if "rotation" in entry else None
            time_s = (entry["stamp_ns"] - first_stamp_ns) / SECOND
            self._placements.setdefault(entry["camera"], {})[time_s] = placement
        self._turns = {(ns - first_stamp_ns) / SECOND: turn for ns, turn in (turns or {}).items()}
        self.times_s = sorted(
            {*self._turns, *(t for own in self._placements.values() for t in own)}
        )
        self._cameras: dict[tuple[str, int], Camera] = {}

    def at(self, camera: Camera, time_s: float) -> Camera:
        if not (count := bisect_right(self.times_s, time_s + 1e-4)):
            return camera
        if (camera.name, count) not in self._cameras:
            since_s = self.times_s[count - 1]
            own = _latest(self._placements.get(camera.name, {}), since_s) or camera.placement
            turn = np.array(_latest(self._turns, since_s) or np.eye(3))
            moved = Placement.at(own.position, turn.T @ own.rotation)
            self._cameras[camera.name, count] = replace(camera, placement=moved)
        return self._cameras[camera.name, count]


def _latest(by_time: Mapping[float, Any], time_s: float) -> Any:
    return by_time.get(max((t for t in by_time if t <= time_s), default=np.nan))
