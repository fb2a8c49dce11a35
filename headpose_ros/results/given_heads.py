"""Head positions from the user's own tracker, brought to the stamps of images."""

from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.observations import MAX_HEADS, SECOND, HeadPosition
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import POSITION_COLUMNS, read_rows
from headpose_ros.results.trajectories import Trajectories

MAX_GAP_S = 1.0
"""A person whom the tracker does not report for longer was away."""
HOLD_S = 0.05
MAX_ID = 2**32 - 1
MAX_REPORTS = 1000
Report = tuple[int, Sequence[HeadPosition]]
"""A tracker's message: its stamp and its heads."""


class GivenHeads:
    """Interpolates the head positions that the user's own tracker gives."""

    def __init__(self, rows: Iterable[PoseRow]) -> None:
        self._trajectories = Trajectories(list(rows), MAX_GAP_S, HOLD_S)

    def at(self, time_s: float) -> list[HeadPosition]:
        return [HeadPosition(int(r.person), r.position) for r in self._trajectories.at(time_s)]


def read_given_heads(path: Path) -> GivenHeads:
    rows = read_rows(path, required=POSITION_COLUMNS)
    if not rows:
        raise InputError(f"{path}: holds no head positions; give a row for each head and time")
    ((time_s, most),) = Counter(row.time_s for row in rows).most_common(1)
    if most > MAX_HEADS:
        raise InputError(f"{path}: {most} heads at {time_s} s; the limit is {MAX_HEADS}")
    for row in rows:
        if not row.person.isdecimal() or int(row.person) > MAX_ID:
            raise InputError(f'{path}: person "{row.person}" must be a number from 0 to {MAX_ID}')
    return GivenHeads(rows)


class PositionHistory:
    """Keeps the latest reports of a live tracker, and interpolates between them."""

    def __init__(self) -> None:
        self._reports: deque[Report] = deque(maxlen=MAX_REPORTS)

    def add(self, stamp_ns: int, heads: Sequence[HeadPosition]) -> None:
        while self.has_passed(stamp_ns):  # time went back
            self._reports.pop()
        self._reports.append((stamp_ns, heads))

    def has_passed(self, stamp_ns: int) -> bool:
        return bool(self._reports) and self._reports[-1][0] >= stamp_ns

    def at(self, stamp_ns: int) -> list[HeadPosition]:
        return positions_at(self._reports, stamp_ns)


def positions_at(reports: Sequence[Report], stamp_ns: int) -> list[HeadPosition]:
    """Interpolates between the two reports around the stamp. They are in order of time."""
    after = bisect_left(reports, stamp_ns, key=lambda report: report[0])
    around = (reports[index] for index in (after - 1, after) if 0 <= index < len(reports))
    rows = (
        PoseRow((report_ns - stamp_ns) / SECOND, str(head.person), head.position)
        for report_ns, heads in around
        for head in heads
    )
    return GivenHeads(rows).at(0.0)
