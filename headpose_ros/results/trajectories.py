"""People's poses at any time between the rows that are known."""

from collections.abc import Container, Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.results.rows import PoseRow, column, indices_by


class Trajectories:
    """Interpolates over at most `max_gap_s`. Beside a gap or an end, a row holds for `hold_s`."""

    def __init__(self, rows: Sequence[PoseRow], max_gap_s: float, hold_s: float) -> None:
        self._rows, self._max_gap_s, self._hold_s = rows, max_gap_s, hold_s
        times_s = column(rows, "time_s")
        order = np.argsort(times_s, kind="stable")
        paths = indices_by(column(rows, "person")[order])
        self._paths = {person: (order[at], times_s[order[at]]) for person, at in paths.items()}

    def at(self, time_s: float, without: Container[str] = ()) -> list[PoseRow]:
        paths = (path for person, path in self._paths.items() if person not in without)
        return [row for path in paths if (row := self._on_path(*path, time_s))]

    def _on_path(self, indices: Array, times_s: Array, time_s: float) -> PoseRow | None:
        index = int(times_s.searchsorted(time_s))
        ends = max(0, index - 1), min(index, len(indices) - 1)
        start_s, end_s = map(times_s.item, ends)
        off_s, nearest = min((abs(start_s - time_s), ends[0]), (abs(end_s - time_s), ends[1]))
        if off_s == 0 or not 0 < end_s - start_s <= self._max_gap_s:
            return self._rows[indices.item(nearest)] if off_s <= self._hold_s else None
        before, after = (self._rows[indices.item(end)] for end in ends)
        share = (time_s - start_s) / (end_s - start_s)
        return PoseRow(
            time_s=time_s,
            person=before.person,
            position=before.position + share * (after.position - before.position),
            yaw=angles.interpolate(before.yaw, after.yaw, share),
            tilt=angles.interpolate(before.tilt, after.tilt, share),
            roll=angles.interpolate(before.roll, after.roll, share),
        )
