"""Watches a stream of views and poses, and says how healthy it is."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

from headpose_ros.fusion.health.judge import Judge
from headpose_ros.fusion.health.stretches import Stretch
from headpose_ros.fusion.health.verdict import Health
from headpose_ros.observations import SECOND, HeadPoses, HeadViews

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

    def add_views(self, views: HeadViews) -> None:
        if not self._stretch.takes(views):
            if len(self._verdicts) >= MAX_WAITING:  # or they might pile up without end
                self._verdicts[-MAX_WAITING][1].result()
            self._verdicts.append(self._judged())
            self._stretch = Stretch(self._span_s)
        self._stretch.add_views(views)

    def add_poses(self, poses: HeadPoses) -> None:
        self._stretch.add_poses(poses)

    def latest(self) -> Health:
        """Returns the last verdict that is ready, without waiting."""
        return next((v.result() for _, v in reversed(self._verdicts) if v.done()), Health())

    def overall(self, first_stamp_ns: int = 0) -> Health:
        """Returns the verdict on everything so far, with times that count from this stamp."""
        starts_ns, verdicts = zip(*self._verdicts, self._judged(), strict=True)
        starts_s = [(start_ns - first_stamp_ns) / SECOND for start_ns in starts_ns]
        return Health.joined([verdict.result() for verdict in verdicts], starts_s)

    def _judged(self) -> tuple[int, Future[Health]]:
        return self._stretch.start_ns, self._thread.submit(self._judge.verdict, self._stretch)
