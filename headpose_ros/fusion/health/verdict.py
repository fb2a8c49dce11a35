"""The verdict on a run, as `run.json` keeps it and as people read it."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

MAX_FAULTY_SHARE = 0.15
"""A fault in no more than this share of the time that could be judged is only a warning."""


@dataclass(frozen=True)
class CameraHealth:
    """Holds what one camera saw, and what the others say about it.

    A figure is None where nothing was compared.
    """

    images: int
    heads_per_image: float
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
    def joined(cls, parts: Sequence["Health"], starts_s: Sequence[float]) -> "Health":
        """Sums up the verdicts on the stretches of one run, which began at `starts_s`."""
        names = sorted({name for part in parts for name in part.cameras})
        cameras = {n: _joined([p.cameras[n] for p in parts if n in p.cameras]) for n in names}
        faulty = [index for index, part in enumerate(parts) if part.faults]
        judged = [part for part in parts if part.faults or not part.notes]
        faults = parts[faulty[0]].faults if faulty else []
        if faulty and len(faulty) < len(judged):
            first_s = starts_s[faulty[0]]
            when = f"in {len(faulty)} of {len(parts)} stretches, first from {first_s:.0f} s"
            faults = [f"{fault} ({when})" for fault in faults]
        warnings = max((part.warnings for part in parts), key=len, default=[])
        notes = [] if judged or not parts else parts[0].notes
        if len(faulty) > MAX_FAULTY_SHARE * len(judged):
            return cls(cameras, faults, warnings, notes)
        return cls(cameras, [], faults + warnings, notes)


def known(value: float, digits: int = 3) -> float | None:
    """Returns a figure as it is stored: rounded, and None for NaN."""
    return None if math.isnan(value) else round(float(value), digits)


def _joined(parts: Sequence[CameraHealth]) -> CameraHealth:
    def mean(figures: list[float | None], weights: Sequence[float]) -> float | None:
        pairs = [(f, w) for f, w in zip(figures, weights, strict=True) if f is not None and w]
        return known(sum(f * w for f, w in pairs) / sum(w for _, w in pairs)) if pairs else None

    images, compared = [part.images for part in parts], [part.compared for part in parts]
    offsets = [part.time_offset_s for part in parts if part.time_offset_s is not None]
    return CameraHealth(
        images=sum(images),
        heads_per_image=mean([part.heads_per_image for part in parts], images) or 0.0,
        compared=round(sum(compared), 1),
        met_share=mean([part.met_share for part in parts], compared),
        miss_m=mean([part.miss_m for part in parts], compared),
        time_offset_s=known(float(np.median(offsets))) if offsets else None,
    )
