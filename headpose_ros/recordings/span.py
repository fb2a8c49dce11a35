"""A stretch of a recording, and what can read one."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from headpose_ros.observations import Frame

Skipped = Counter[tuple[str, str]]
"""Frames, by camera and reason."""
CORRUPT = "that are corrupt"


@dataclass(frozen=True)
class Span:
    """Covers the times from `start_ns` up to, but without, `end_ns`."""

    start_ns: float = -math.inf
    end_ns: float = math.inf

    def __contains__(self, time_ns: int) -> bool:
        return self.start_ns <= time_ns < self.end_ns

    def shifted(self, by_ns: int) -> "Span":
        return Span(self.start_ns + by_ns, self.end_ns + by_ns)

    def scaled(self, factor: float) -> "Span":
        return self if factor == 1 else Span(self.start_ns * factor, self.end_ns * factor)


WHOLE = Span()


class FrameSource(Protocol):
    """Reads the images of a room's cameras in a bag or in files."""

    skipped: Skipped
    """In the latest reading."""

    def remarks(self) -> list[str]:
        """Says what the latest reading has mended."""

    def origin_ns(self) -> int:
        """Returns the stamp of the first frame, from which a recording's times count."""

    def frames(self, span: Span = WHOLE) -> Iterator[Frame]:
        """Starts a new reading. The span's times count from the origin."""
