"""Turns one camera's stamps into a sound timeline, for files, bags and streams."""

from collections import Counter, deque
from collections.abc import Callable
from statistics import fmean, median_low

from headpose_ros.observations import SECOND

SQUEEZED_SHARE = 0.1
"""Of the usual period: no camera takes two images so close together."""
GAP_NS, GAP_PERIODS = SECOND, 3
"""A longer interval is a pause of the camera, or a step of its clock."""
MAX_PAUSE_NS = 3600 * SECOND
"""Without other evidence, a longer gap in a file is a step."""
USUAL_PERIOD_NS = SECOND / 15
STEPS = "its stamps step {} times, and are joined there"
SQUEEZES = "{} of its stamps are repeated or squeezed together, and are spread at the usual rate"


class Timeline:
    """Passes sound stamps on unchanged."""

    def __init__(self, period_ns: float | None = None) -> None:
        """`period_ns` is the stated one, which holds until the stamps show another."""
        self._stated_ns, self._intervals = period_ns, deque[int](maxlen=30)
        self._period_ns = period_ns or USUAL_PERIOD_NS
        self._last: tuple[int, int | None] | None = None
        """The last stamp and its arrival."""
        self._shift_ns = self._debt_ns = 0
        """What is added, and how much of that squeezed frames have borrowed from a later gap."""
        self._slack_ns = 0
        """What the last gap has left for a burst of frames that were held up."""
        self.repairs: Counter[str] = Counter()

    def stamp_ns(
        self, own_ns: int, arrival_ns: int | None = None, continues: Callable[[], bool] = bool
    ) -> int:
        """A step shows against the arrival, or where the picture `continues` across a gap."""
        if self._last:
            (last_ns, arrived_ns), waited_ns = self._last, None
            if arrival_ns is not None and arrived_ns is not None:
                waited_ns = arrival_ns - arrived_ns
            interval_ns = own_ns - last_ns
            self._shift_ns += self._mended(interval_ns, waited_ns, continues) - interval_ns
        self._last = own_ns, arrival_ns
        return own_ns + self._shift_ns

    def is_irregular(self, interval_ns: float) -> bool:
        return not SQUEEZED_SHARE * self._period_ns < interval_ns < self._gap_ns

    def remarks(self) -> list[str]:
        return [text.format(count) for text, count in self.repairs.items()]

    @property
    def _gap_ns(self) -> float:
        return max(GAP_NS, GAP_PERIODS * self._period_ns)

    def _mended(
        self, interval_ns: int, waited_ns: int | None, continues: Callable[[], bool]
    ) -> int:
        period_ns = round(self._period_ns)
        if waited_ns is None:
            is_gap = interval_ns >= self._gap_ns and bool(self._intervals)
            is_step = interval_ns < -period_ns or (
                is_gap and (interval_ns > MAX_PAUSE_NS or continues())
            )
        else:
            # Where only the arrival is irregular, the images were held up on their way.
            is_step = not 0 <= interval_ns < self._gap_ns and abs(interval_ns - waited_ns) > GAP_NS
        if is_step:
            self.repairs[STEPS] += 1
            return period_ns * max(1, round((waited_ns or 0) / period_ns))
        is_known = self._stated_ns or self._intervals
        if waited_ns is None and is_known and interval_ns <= SQUEEZED_SHARE * period_ns:
            return self._spread(interval_ns, period_ns)
        return self._repaid(interval_ns, period_ns)

    def _spread(self, interval_ns: int, period_ns: int) -> int:
        if self._slack_ns > period_ns / 2:
            self._slack_ns -= period_ns
            return max(1, interval_ns)
        self.repairs[SQUEEZES] += 1
        self._debt_ns += period_ns - interval_ns
        return period_ns

    def _repaid(self, interval_ns: int, period_ns: int) -> int:
        excess_ns = interval_ns - period_ns if interval_ns > 1.5 * period_ns else 0
        repaid_ns = min(self._debt_ns, excess_ns)
        self._debt_ns, self._slack_ns = self._debt_ns - repaid_ns, excess_ns - repaid_ns
        if interval_ns > 0 and not repaid_ns:
            self._intervals.append(interval_ns)
            usual_ns = median_low(self._intervals)
            self._period_ns = fmean(i for i in self._intervals if abs(i - usual_ns) < usual_ns / 2)
        return interval_ns - repaid_ns
