"""Watches a stream of views and poses, and says how healthy it is."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile

from headpose_ros.fusion.corrections import corrected, remarks_on
from headpose_ros.fusion.health.judge import Judge
from headpose_ros.fusion.health.stretches import Stretch
from headpose_ros.fusion.health.verdict import Health
from headpose_ros.observations import SECOND, Corrections, HeadPoses, HeadViews

RECORDED_SPAN_S, LIVE_SPAN_S = 60.0, 15.0
"""A long stretch finds videos that started far apart, and a short one answers soon."""
MAX_VERDICTS, MAX_WAITING = 10_000, 3


class HealthMonitor:
    """Judges one stretch of time after the other, in a thread, so that no pose waits for it."""

    def __init__(
        self, span_s: float = RECORDED_SPAN_S, time_offsets_s: Mapping[str, float] | None = None
    ) -> None:
        self._span_s, self._stretch = span_s, Stretch(span_s)
        self._judge, self._thread = Judge(time_offsets_s), ThreadPoolExecutor(1)
        self._verdicts: deque[tuple[int, Future[Health]]] = deque(maxlen=MAX_VERDICTS)
        """Each with the first stamp of its stretch."""
        self._open_verdict: tuple[tuple[Stretch, int], Future[Health]] | None = None
        self._outdated: Future[Health] | None = None
        self.history: deque[Corrections] = deque(maxlen=MAX_VERDICTS)

    @property
    def corrections(self) -> Corrections:
        return self.history[-1] if self.history else Corrections()

    def correct(self, corrections: Corrections) -> None:
        """Takes fusion's corrections, by which later views are judged apart from earlier ones."""
        if corrections is not self.corrections and corrections.cameras:
            self._close_stretch()
            self.history.append(corrections)
            self._outdated = self._verdicts[-1][1]

    def add_views(self, views: HeadViews) -> None:
        """Takes views as their camera has sent them."""
        views = corrected(views, self.corrections)
        if not self._stretch.takes(views):
            self._close_stretch()
        self._stretch.add_views(views)

    def add_poses(self, poses: HeadPoses) -> None:
        self._stretch.add_poses(poses)

    def latest(self) -> Health:
        """Returns the last verdict that is ready, unless a correction has followed it."""
        verdicts = takewhile(
            lambda v: v is not self._outdated, (v for _, v in reversed(self._verdicts))
        )
        return next((verdict.result() for verdict in verdicts if verdict.done()), Health())

    def verdicts(self, settled: bool) -> list[Health]:
        """Returns those so far, and waits for them. That of the open stretch is not `settled`."""
        ended = list(self._verdicts)
        return [verdict.result() for _, verdict in (ended if settled else [*ended, self._judged()])]

    def overall(self, first_stamp_ns: int = 0) -> Health:
        """Returns the verdict on everything so far, with times that count from this stamp."""
        starts_ns, verdicts = zip(*self._verdicts, self._judged(), strict=True)
        starts_s = [(start_ns - first_stamp_ns) / SECOND for start_ns in starts_ns]
        health = Health.joined([verdict.result() for verdict in verdicts], starts_s)
        since_s = (self.corrections.stamp_ns - first_stamp_ns) / SECOND
        return health.with_warnings(
            [f"{r} (from {since_s:.0f} s)" for r in remarks_on(self.corrections)]
        )

    def _close_stretch(self) -> None:
        if len(self._verdicts) >= MAX_WAITING:  # or they might pile up without end
            self._verdicts[-MAX_WAITING][1].result()
        self._verdicts.append(self._judged())
        self._stretch = Stretch(self._span_s)

    def _judged(self) -> tuple[int, Future[Health]]:
        state = self._stretch, self._stretch.additions
        if self._open_verdict is None or self._open_verdict[0] != state:
            self._open_verdict = state, self._thread.submit(self._judge.verdict, self._stretch)
        return self._stretch.start_ns, self._open_verdict[1]
