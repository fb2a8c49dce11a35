"""People's poses at any time between the rows that are known."""

from bisect import bisect_left
from collections.abc import Container, Iterable

from headpose_ros.geometry import angles
from headpose_ros.results.tables import PoseRow


class Trajectories:
    """Interpolates over at most `max_gap_s`. Beside a gap or an end, a row holds for `hold_s`."""

    def __init__(self, rows: Iterable[PoseRow], max_gap_s: float, hold_s: float) -> None:
        self._max_gap_s, self._hold_s = max_gap_s, hold_s
        self._paths: dict[str, list[PoseRow]] = {}
        for row in sorted(rows, key=_time):
            self._paths.setdefault(row.person, []).append(row)

    def at(self, time_s: float, without: Container[str] = ()) -> list[PoseRow]:
        paths = (path for person, path in self._paths.items() if person not in without)
        return [row for path in paths if (row := self._on_path(path, time_s))]

    def _on_path(self, path: list[PoseRow], time_s: float) -> PoseRow | None:
        index = bisect_left(path, time_s, key=_time)
        before, after = path[max(0, index - 1)], path[min(index, len(path) - 1)]
        gap = after.time_s - before.time_s
        nearest = min(before, after, key=lambda row: abs(row.time_s - time_s))
        if nearest.time_s == time_s or not 0 < gap <= self._max_gap_s:
            return nearest if abs(nearest.time_s - time_s) <= self._hold_s else None
        share = (time_s - before.time_s) / gap
        return PoseRow(
            time_s=time_s,
            person=before.person,
            position=before.position + share * (after.position - before.position),
            yaw=angles.interpolate(before.yaw, after.yaw, share),
            tilt=angles.interpolate(before.tilt, after.tilt, share),
            roll=angles.interpolate(before.roll, after.roll, share),
        )


def _time(row: PoseRow) -> float:
    return row.time_s
