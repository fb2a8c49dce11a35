"""The verdict on a run, as `run.json` keeps it and as people read it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

from headpose_ros.observations import SECOND

MAX_FAULTY_SHARE = 0.15
"""A fault in no more than this share of the time that could be judged is only a warning."""


@dataclass(frozen=True)
class CameraHealth:
    """Holds what one camera saw, and what the others say about it.

    A figure is None where nothing was compared.
    """

    images: int = 0
    heads_per_image: float = 0.0
    compared: float = 0.0
    """How often one of its heads, in a pose of its own, should have met another camera's."""
    met_share: float | None = None
    miss_m: float | None = None
    """How far its usual ray passes from the head that it belongs to."""
    time_offset_s: float | None = None
    """What would have to be added to its stamps."""

    def cells(self) -> list[str]:
        """Returns the figures under `Health.HEADER`, after the camera's name."""
        return [
            str(self.images),
            f"{self.heads_per_image:.1f}",
            "n/a" if self.met_share is None else f"{self.met_share:.0%}",
            "n/a" if self.miss_m is None else f"{100 * self.miss_m:.0f} cm",
            "n/a" if self.time_offset_s is None else f"{round(self.time_offset_s, 2) + 0:+.2f} s",
        ]


@dataclass(frozen=True)
class Health:
    """Says whether a result can be trusted, and the measurements behind that."""

    HEADER = ("Camera", "Images", "Heads", "Rays meet", "Miss by", "Time offset")

    cameras: dict[str, CameraHealth] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """Why the result cannot be trusted: the likeliest cause, the cameras and the cure."""
    warnings: list[str] = field(default_factory=list)
    """What should be mended, although the result holds."""
    notes: list[str] = field(default_factory=list)
    """What could not be judged."""

    def table(self) -> list[list[str]]:
        rows = [list(self.HEADER), *([name, *c.cells()] for name, c in self.cameras.items())]
        return rows if len(self.cameras) > 1 else [row[:3] for row in rows]  # the rest compare

    def as_json(self) -> dict[str, Any]:
        return {"trusted": not self.faults} | asdict(self)

    def with_warnings(self, more: Sequence[str]) -> "Health":
        return replace(self, warnings=[*self.warnings, *more])

    @classmethod
    def joined(cls, verdicts: Sequence["Verdict"], first_stamp_ns: int) -> "Health":
        """Sums up the stretches of one run. The last fault was found with the most evidence."""
        parts = [verdict.health for verdict in verdicts]
        names = sorted({name for part in parts for name in part.cameras})
        cameras = {n: _joined([p.cameras[n] for p in parts if n in p.cameras]) for n in names}
        faulty = [verdict for verdict in verdicts if verdict.health.faults]
        judged = [v for v in verdicts if v.health.faults or not v.health.notes]
        faulty_s, judged_s = (sum(v.duration_s for v in some) for some in (faulty, judged))
        faults = max((v.health.faults for v in faulty[::-1]), key=len, default=[])
        if faulty and len(faulty) < len(judged):
            first_s = (faulty[0].start_ns - first_stamp_ns) / SECOND
            when = f"for {faulty_s:.0f} of {judged_s:.0f} s, first from {first_s:.0f} s"
            faults = [f"{fault} ({when})" for fault in faults]
        warnings = max((part.warnings for part in parts), key=len, default=[])
        notes = [] if judged or not parts else parts[0].notes
        if faulty_s >= MAX_FAULTY_SHARE * judged_s:
            return cls(cameras, faults, warnings, notes)
        return cls(cameras, [], faults + warnings, notes)


class Verdict(NamedTuple):
    """Holds the health of one stretch of time."""

    start_ns: int
    end_ns: int
    health: Health

    @property
    def duration_s(self) -> float:
        return (self.end_ns - self.start_ns) / SECOND


def named(cameras: Iterable[str]) -> str:
    """Returns `camera "a"`, or `cameras "a", "b"`."""
    names = [f'"{camera}"' for camera in sorted(cameras)]
    return f"{'camera' if len(names) == 1 else 'cameras'} {', '.join(names)}"


def known(value: float, digits: int = 3) -> float | None:
    """Returns a figure as it is stored: rounded, and None for NaN."""
    return None if math.isnan(value) else round(float(value), digits)


def _joined(parts: Sequence[CameraHealth]) -> CameraHealth:
    def mean(figures: list[float | None], weights: Sequence[float]) -> float | None:
        pairs = [(f, w) for f, w in zip(figures, weights, strict=True) if f is not None and w]
        return known(sum(f * w for f, w in pairs) / sum(w for _, w in pairs)) if pairs else None

    compared = [part.compared for part in parts]
    offsets = [part.time_offset_s for part in parts if part.time_offset_s is not None]
    return CameraHealth(
        compared=round(sum(compared), 1),
        met_share=mean([part.met_share for part in parts], compared),
        miss_m=mean([part.miss_m for part in parts], compared),
        time_offset_s=max(offsets, key=abs, default=None),
    )
