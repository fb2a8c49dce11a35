"""When the frames of a recording are due, if it is played at its own speed."""

import time

from headpose_ros.observations import SECOND, Frame

MAX_GAP_S = 60
MAX_LATE_S, MAX_SILENCE_S = 0.1, 1.0
"""A frame that is later is dropped, unless reading is so slow that none would ever be on time."""


class Pace:
    """Paces each camera by its own intervals, so that no wrong clock holds up the others."""

    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._latest: dict[str, tuple[int, float]] = {}
        """Per camera, a stamp and when it was due."""
        self._sent_s: dict[str, float] = {}

    def wait_s(self, frame: Frame) -> float:
        now_s = time.monotonic()
        due_s = max((due_s for _, due_s in self._latest.values()), default=now_s)
        if frame.camera in self._latest:
            last_ns, last_due_s = self._latest[frame.camera]
            gap_s = (frame.stamp_ns - last_ns) / SECOND
            due_s = last_due_s + gap_s / self._rate if 0 <= gap_s <= MAX_GAP_S else due_s
        self._latest[frame.camera] = (frame.stamp_ns, due_s)
        return due_s - now_s

    def is_missed(self, camera: str) -> bool:
        """Tells whether a real camera's latest frame would be gone by now."""
        now_s = time.monotonic()
        is_late = now_s - self._latest[camera][1] > MAX_LATE_S
        if is_late and now_s - self._sent_s.get(camera, -MAX_SILENCE_S) < MAX_SILENCE_S:
            return True
        self._sent_s[camera] = now_s
        return False
