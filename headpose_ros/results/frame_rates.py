"""The cameras' frame rate, also where frames have been lost."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.observations import SECOND
from headpose_ros.results.rows import PoseRow, column, indices_by

MAX_STAMPS = 1000
MAX_SKIP, JITTER = 6, 0.15
"""In periods: the usual interval of a stream that loses frames, and how far stamps may be off."""


class FrameRates:
    """Finds the frame rate of the fastest stream from its first stamps."""

    def __init__(self) -> None:
        self._stamps: dict[str, list[int]] = defaultdict(list)

    def note(self, stream: str, stamp_ns: int) -> None:
        """Notes a stamp of a stream, which is one camera's images or the poses."""
        if len(self._stamps[stream]) < MAX_STAMPS:
            self._stamps[stream].append(stamp_ns)

    def fastest(self) -> float | None:
        steps = (np.diff(stamps) for stamps in self._stamps.values())
        periods_ns = [_period(step[step > 0]) for step in steps if (step > 0).any()]
        return round(SECOND / min(periods_ns), 4) if periods_ns else None


def _period(intervals: Array) -> float:
    """Returns the short interval if the long ones are its multiples, or else the median."""
    is_short = intervals < 1.5 * np.percentile(intervals, 20)
    short = float(np.median(intervals[is_short]))
    skips = intervals[~is_short] / short
    if (
        len(skips)
        and np.median(skips) < MAX_SKIP
        and np.median(abs(skips - skips.round())) < JITTER
    ):
        return short
    return float(np.median(intervals))


def usual_interval(rows: Sequence[PoseRow]) -> float:
    """Returns the median time between two rows of one person, or 0."""
    times_s, paths = column(rows, "time_s"), indices_by(column(rows, "person")).values()
    intervals = np.concatenate([[], *(np.diff(times_s[path]) for path in paths)])
    intervals = intervals if len(intervals) else np.diff(np.unique(times_s))
    return float(np.median(intervals)) if len(intervals) else 0.0
