"""Each camera's image at any time of a stored result."""

from collections.abc import Iterator
from contextlib import suppress

from headpose_ros.errors import InputError
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import Recording

LOOK_BACK_S = 0.5
READ_ON_S = 2.0
"""Up to this far ahead, reading on is faster than starting again."""


class Seeker:
    """Takes what `footage_of` returns, and the time between the result's instants."""

    def __init__(self, recording: Recording, first_ns: int, frame_s: float) -> None:
        self._recording, self._first_ns, self._frame_s = recording, first_ns, frame_s
        self._lead_s = (first_ns - recording.origin_ns()) / SECOND
        self._frames: Iterator[Frame] = iter(())
        self._next: Frame | None = None
        self._latest: dict[str, Frame] = {}
        self._time_s: float | None = None

    def at(self, time_s: float) -> dict[str, tuple[Frame, float]]:
        """Returns each camera's image of this instant, or else an earlier one, and its age."""
        stamp_ns = self._first_ns + round(time_s * SECOND)
        with suppress(InputError):  # past its end
            if self._time_s is None or not 0 <= time_s - self._time_s <= READ_ON_S:
                start_s = self._lead_s + time_s - max(LOOK_BACK_S, 2 * self._frame_s)
                self._frames = self._recording.between(max(0, start_s), float("inf")).frames()
                self._latest, self._next = {}, None
                self._next = next(self._frames, None)
            while self._next and self._next.stamp_ns <= stamp_ns + self._frame_s / 2 * SECOND:
                known = self._latest.setdefault(self._next.camera, self._next)
                if abs(self._next.stamp_ns - stamp_ns) < abs(known.stamp_ns - stamp_ns):
                    self._latest[known.camera] = self._next
                self._next = next(self._frames, None)
        self._time_s = time_s
        return {c: (f, (stamp_ns - f.stamp_ns) / SECOND) for c, f in self._latest.items()}
