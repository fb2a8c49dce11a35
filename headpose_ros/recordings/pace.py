"""When the frames of a recording are due, if it is played at its own speed."""

import time

from headpose_ros.observations import SECOND, Frame

MAX_GAP_S = 60


class Pace:
    """Paces each camera by its own intervals, so that no wrong clock holds up the others."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._latest: dict[str, tuple[int, float]] = {}
        """Per camera, a stamp and when it was due."""

    def wait_s(self, frame: Frame) -> float:
        now_s = time.monotonic()
        due_s = max((due_s for _, due_s in self._latest.values()), default=now_s)
        if frame.camera in self._latest:
            last_ns, last_due_s = self._latest[frame.camera]
            gap_s = (frame.stamp_ns - last_ns) / SECOND
            due_s = last_due_s + gap_s / self._rate if 0 <= gap_s <= MAX_GAP_S else due_s
        self._latest[frame.camera] = (frame.stamp_ns, due_s)
        return due_s - now_s
