"""Groups the views of free-running cameras into instants, using each view once."""

import math
from collections import Counter, deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from statistics import median_low

from headpose_ros.observations import SECOND, HeadViews

WINDOW_SHARE = 0.8
"""An instant spans this share of the fastest camera's period: wide enough for cameras out of
phase, and too narrow for jitter to pull in the next frame."""
USUAL_PERIOD_NS = SECOND // 15
PATIENCE_NS = SECOND // 2
"""A camera is waited for until it has been silent this long, or for three of its periods."""
JUMP_NS = 2 * SECOND
"""A stamp further than this, or three periods, from the last instant is on another timeline."""
TAKEOVER_VIEWS = 30
"""With nothing else arriving, this many views on another timeline become the new one."""
MAX_WAITING = 256
"""Views per camera. Beyond it, instants close without the camera that is lagging."""


@dataclass(frozen=True)
class Instant:
    """Holds the views that the cameras took at about one time."""

    stamp_ns: int
    views: list[HeadViews]
    period_s: float
    """Of the fastest camera. Infinite if each has sent only one still."""
    after_jump: bool
    """Time has jumped, so nothing that is known about people still holds."""


@dataclass
class _Stream:
    waiting: deque[HeadViews] = field(default_factory=deque)
    intervals: deque[int] = field(default_factory=lambda: deque(maxlen=9))
    last_ns: int | None = None
    adrift: HeadViews | None = None
    """Its latest view, while that is on another timeline."""

    def at_least_three_periods(self, span_ns: int) -> int:
        return max(span_ns, 3 * median_low(self.intervals or [0]))


class Instants:
    """Groups the cameras' views into instants, by their stamps."""

    def __init__(self, expected: int = 0) -> None:
        """The first instant waits for the `expected` cameras, where their number is known."""
        self._streams: dict[str, _Stream] = {}
        self._now_ns: int | None = None
        """The stamp of the last instant."""
        self._adrift_in_a_row = 0
        self._after_jump = False
        self._expected = expected
        self._closed: list[Instant] = []
        """Those of a timeline that has ended."""
        self.dropped: Counter[str] = Counter()
        """Per camera, the views that were late, repeated or on another timeline."""

    def put(self, views: HeadViews) -> None:
        camera, stamp_ns = views.viewpoint.camera, views.stamp_ns
        stream = self._streams.setdefault(camera, _Stream())
        if self._is_adrift(stream, stamp_ns):
            self._put_adrift(stream, views)
            return
        is_new = stream.last_ns is None or stamp_ns > stream.last_ns
        if is_new:
            if stream.last_ns is not None:
                stream.intervals.append(stamp_ns - stream.last_ns)
            stream.last_ns = stamp_ns
        stream.adrift = None
        if is_new and (self._now_ns is None or stamp_ns > self._now_ns):
            stream.waiting.append(views)
            self._adrift_in_a_row = 0
        else:
            self.dropped[camera] += 1

    def take(self) -> list[Instant]:
        """Returns the next instant, if every live camera has passed it."""
        closed, self._closed = self._closed, []
        return closed or ([self._close()] if self._is_complete() else [])

    def retime(self, camera: str, shift_ns: int) -> None:
        """Moves a camera's waiting views, and waits for it however late it then is."""
        if shift_ns and (stream := self._streams.get(camera)) and self._now_ns is not None:
            moved = (replace(views, stamp_ns=views.stamp_ns + shift_ns) for views in stream.waiting)
            stream.waiting = deque(views for views in moved if views.stamp_ns > self._now_ns)
            stream.last_ns = stream.waiting[-1].stamp_ns if stream.waiting else self._now_ns
            stream.adrift = None

    def flush(self) -> list[Instant]:
        """Closes instants without waiting, until no view is left."""
        instants = []
        while any(stream.waiting for stream in self._streams.values()):
            instants.append(self._close())
        return instants

    def expire(self, camera: str, stamp_ns: int, active: Collection[str]) -> list[Instant]:
        """Ends a view's wait for the other cameras. Those that are `active` still send.

        If most of them have not got this far, it is the view's clock that is wrong.
        """
        waiting = self._streams[camera].waiting if camera in self._streams else deque()
        streams = [s for c, s in self._streams.items() if c in active and not s.adrift]
        reached_ns = median_low([s.last_ns for s in streams if s.last_ns is not None] or [stamp_ns])
        instants = []
        while waiting and waiting[0].stamp_ns <= stamp_ns <= waiting[-1].stamp_ns:
            if waiting[0].stamp_ns > reached_ns:
                waiting.popleft()
                self.dropped[camera] += 1
            else:
                instants.append(self._close())
        return instants

    def _is_adrift(self, stream: _Stream, stamp_ns: int) -> bool:
        if self._now_ns is None:
            return False
        reach = max(s.at_least_three_periods(JUMP_NS) for s in self._streams.values())
        newest = max([self._now_ns, stream.last_ns or 0]) if stream.waiting else self._now_ns
        return not self._now_ns - reach <= stamp_ns <= newest + reach

    def _put_adrift(self, stream: _Stream, views: HeadViews) -> None:
        """Takes a view from another timeline.

        The room's time moves only with most cameras' clocks.
        """
        self.dropped[views.viewpoint.camera] += stream.adrift is not None
        stream.adrift = views
        self._adrift_in_a_row += 1
        agreeing = [
            s.adrift
            for s in self._streams.values()
            if s.adrift and abs(s.adrift.stamp_ns - views.stamp_ns) < JUMP_NS
        ]
        voters = sum(bool(s.adrift) or self._is_live(s) for s in self._streams.values())
        if 2 * len(agreeing) <= voters and self._adrift_in_a_row < TAKEOVER_VIEWS:
            return
        self._closed += self.flush()
        self._now_ns, self._after_jump, self._adrift_in_a_row = None, True, 0
        self._streams = {}
        for first in agreeing:
            self.put(first)

    def _is_live(self, stream: _Stream) -> bool:
        if stream.last_ns is None or stream.adrift:
            return False
        patience = stream.at_least_three_periods(PATIENCE_NS)
        return self._now_ns is None or self._now_ns - stream.last_ns < patience

    def _period_ns(self) -> int | None:
        live = [
            s for s in self._streams.values() if s.intervals and (s.waiting or self._is_live(s))
        ]
        return min((median_low(stream.intervals) for stream in live), default=None)

    def _is_complete(self) -> bool:
        # Until some camera has come round twice, others may not have been heard from at all.
        if self._period_ns() is None or not any(s.waiting for s in self._streams.values()):
            return False
        if any(len(stream.waiting) > MAX_WAITING for stream in self._streams.values()):
            return True
        if self._now_ns is None and not self._after_jump and len(self._streams) < self._expected:
            return False
        return all(s.waiting or not self._is_live(s) for s in self._streams.values())

    def _close(self) -> Instant:
        if self._now_ns is None:
            self._keep_to_the_majority()
        period_ns = self._period_ns()
        window_ns = WINDOW_SHARE * (period_ns or USUAL_PERIOD_NS)
        start_ns = min(s.waiting[0].stamp_ns for s in self._streams.values() if s.waiting)
        views = [
            stream.waiting.popleft()
            for _, stream in sorted(self._streams.items())
            if stream.waiting and stream.waiting[0].stamp_ns - start_ns < window_ns
        ]
        self._now_ns = start_ns
        after_jump, self._after_jump = self._after_jump, False
        return Instant(start_ns, views, (period_ns or math.inf) / SECOND, after_jump)

    def _keep_to_the_majority(self) -> None:
        """The first instant sets the timeline, by the middle camera's clock."""
        waiting = {camera: s for camera, s in self._streams.items() if s.waiting}
        middle_ns = median_low(s.waiting[0].stamp_ns for s in waiting.values())
        for camera, stream in waiting.items():
            if abs(stream.waiting[0].stamp_ns - middle_ns) > stream.at_least_three_periods(JUMP_NS):
                self._streams[camera] = _Stream(adrift=stream.waiting[-1])
                self.dropped[camera] += len(stream.waiting) - 1
