"""Counts the messages that a node's queue has discarded because the node was too slow."""

from collections import deque
from statistics import median_low

RECENT_INTERVALS = 150
"""Ten seconds of a usual camera, after which a lower rate counts as the camera's own."""


class Drops:
    """Keeps the count for one subscription."""

    def __init__(self) -> None:
        self.count = 0
        self._sequence: int | None = None
        self._stamp_ns: int | None = None
        self._intervals: deque[int] = deque(maxlen=3)
        self._periods: deque[int] = deque(maxlen=RECENT_INTERVALS)

    def note(self, sequence: int | None, stamp_ns: int) -> None:
        """Takes a message's number from its publisher, which Cyclone DDS does not pass on."""
        if sequence is None:
            self.count += self._missing_before(stamp_ns)
        elif self._sequence is not None:
            self.count += max(0, sequence - self._sequence - 1)
        self._sequence, self._stamp_ns = sequence, stamp_ns

    def _missing_before(self, stamp_ns: int) -> int:
        """Estimates the lost messages from the gap, and the shortest period of late."""
        if self._stamp_ns is None or stamp_ns <= self._stamp_ns:
            return 0
        self._intervals.append(interval_ns := stamp_ns - self._stamp_ns)
        if len(self._intervals) == self._intervals.maxlen:
            self._periods.append(median_low(self._intervals))
        return max(0, round(interval_ns / min(self._periods, default=interval_ns)) - 1)
