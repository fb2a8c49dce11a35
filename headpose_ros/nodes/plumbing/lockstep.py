"""When a replay may send its next image without overfilling any node's queue."""

import time
from collections import deque
from collections.abc import Callable, Iterator

from headpose_ros.nodes.startup.graph import LOCKSTEP_TIMEOUT_S
from headpose_ros.observations import Frame
from headpose_ros.views.instants import WINDOW_SHARE

PATIENCE_S = 1.5 * LOCKSTEP_TIMEOUT_S
"""Outlasts fusion's wait for a camera that has ended, and the timer that ends that wait."""
BACKLOG, BACKLOG_PER_CAMERA = 32, 3
"""Images that may be ahead of the poses: enough for a fast camera beside a slow one."""


class Lockstep:
    """Makes a replay wait for the nodes, by generators that yield for as long as a wait lasts."""

    def __init__(self, cameras: int) -> None:
        self._unanswered: set[str] = set()
        self._silent: set[str] = set()
        self._backlog: deque[int] = deque(maxlen=BACKLOG + BACKLOG_PER_CAMERA * cameras)
        """The stamps of the images that no poses have answered yet."""
        self._posed_ns: int | None = None
        self._attended_ns: int | None = None

    def note_image(self, frame: Frame) -> None:
        self._unanswered.add(frame.camera)
        self._backlog.append(frame.stamp_ns)

    def note_views(self, camera: str) -> None:
        self._unanswered.discard(camera)
        self._silent.discard(camera)

    def note_poses(self, stamp_ns: int) -> None:
        period_ns = 0 if self._posed_ns is None else max(0, stamp_ns - self._posed_ns)
        self._posed_ns = stamp_ns
        # An image that was sent earlier is done with too, even if its clock says otherwise.
        while self._backlog and min(self._backlog) <= stamp_ns + WINDOW_SHARE * period_ns:
            self._backlog.popleft()

    def note_attention(self, stamp_ns: int) -> None:
        self._attended_ns = stamp_ns

    def turn_of(self, camera: str) -> Iterator[None]:
        """Waits until the camera may send. One that failed to answer is skipped until it does."""
        if camera not in self._silent:
            yield from _until(lambda: camera not in self._unanswered, PATIENCE_S)
            if camera in self._unanswered:
                self._silent.add(camera)
        yield from _until(self._has_room, PATIENCE_S)
        if not self._has_room():
            self._backlog.clear()

    def last_answers(self, patience_s: float) -> Iterator[None]:
        yield from _until(lambda: not self._backlog, patience_s)
        yield from _until(lambda: self._attended_ns in (None, self._posed_ns), patience_s)

    def _has_room(self) -> bool:
        return len(self._backlog) != self._backlog.maxlen


def pause(seconds: float) -> Iterator[float]:
    """Yields how long is left."""
    end_s = time.monotonic() + seconds
    while (left_s := end_s - time.monotonic()) > 0:
        yield left_s


def _until(is_done: Callable[[], bool], patience_s: float) -> Iterator[None]:
    end_s = time.monotonic() + patience_s
    while not is_done() and time.monotonic() < end_s:
        yield
