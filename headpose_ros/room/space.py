"""Where people cannot be: beyond a room's bounds, and on or behind its screens and posters."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import numpy as np
import scipy
from pydantic import AfterValidator, BaseModel, ConfigDict, FiniteFloat

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.validation import validated
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.room.feeds import levelling
from headpose_ros.room.targets import Target

MIN_SPAN_M = 0.5
CLEARANCE_M, CLEARANCE_SIGMAS = 0.06, 2.0
"""A head has to be this plainly in front of a rectangle, or it may be a picture on it."""
MAX_NORMAL_Z = 0.8
"""A rectangle that lies flatter is a table, and shows no faces."""


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if abs(ends[1] - ends[0]) < MIN_SPAN_M:
        raise ValueError(f"the ends are less than {MIN_SPAN_M} m apart, so nobody fits between")
    return min(ends), max(ends)


Span = Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(_ordered)]


class Bounds(BaseModel):
    """Holds the box in which heads can be, in metres. An axis that is left out has no ends."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    x: Span | None = None
    y: Span | None = None
    z: Span | None = None

    def entries(self) -> dict[str, list[float]]:
        return self.model_dump(mode="json", exclude_none=True)


def bounds_of(entries: Any, source: object) -> Bounds:
    if entries and not isinstance(entries, dict):
        raise InputError(f"{source}: give the two ends of each axis, as {{x: [-3, 3], y: [0, 5]}}")
    return validated(Bounds, entries or {}, source)


class Space:
    """Judges uncertain places, which are N × 3 positions with their N × 3 × 3 covariances."""

    def __init__(self, bounds: Bounds | None = None, targets: Iterable[Target] = ()) -> None:
        spans = [span or (-np.inf, np.inf) for _, span in bounds or Bounds()]
        self._low, self._high = np.transpose(spans)
        self._has_bounds = bool(np.isfinite(spans).any())
        self._rectangles = []
        for target in targets:
            if target.is_opaque and target.corners is not None and len(target.corners) == 4:
                corner, sides = target.corners[0], target.corners[[1, 3]] - target.corners[0]
                normal = np.cross(*sides) / np.linalg.norm(np.cross(*sides))
                if abs(normal[2]) < MAX_NORMAL_Z:
                    self._rectangles.append((corner, normal, np.linalg.pinv(sides)))

    def log_inside(self, positions: Array, covariances: Array) -> Array:
        """Returns 0 for places within the bounds, and ever less for those plainly beyond."""
        if not self._has_bounds:
            return np.zeros(len(positions))
        depths = np.minimum(positions - self._low, self._high - positions)
        sigmas = np.sqrt(np.diagonal(covariances, axis1=1, axis2=2))
        return np.asarray(
            np.minimum(0, scipy.special.log_ndtr(depths / sigmas) + np.log(2)).sum(axis=1)
        )

    def clear_shares(
        self, viewpoints: Sequence[Viewpoint], positions: Array, covariances: Array
    ) -> Array:
        """Returns C × N: from each, the probability that no rectangle shows or hides a head."""
        eyes = np.array([viewpoint.position for viewpoint in viewpoints])
        if self._rectangles and viewpoints[0].floor_m:  # they turn with a lone camera
            turn = levelling(viewpoints[0].rotation)
            positions, covariances = positions @ turn, turn.T @ covariances @ turn
        shares, sights = np.ones((len(eyes), len(positions))), positions - eyes[:, None]
        for corner, normal, to_sides in self._rectangles:
            eye_heights = ((eyes - corner) @ normal)[:, None]
            with np.errstate(divide="ignore", invalid="ignore"):
                reach = -eye_heights / (sights @ normal)
                on_it = (eyes[:, None] + reach[..., None] * sights - corner) @ to_sides
            is_in_line = (reach > 0) & ((on_it > 0) & (on_it < 1)).all(axis=-1)
            heights = np.sign(eye_heights) * ((positions - corner) @ normal) - CLEARANCE_M
            in_front = scipy.special.ndtr(
                heights / np.sqrt(covariances @ normal @ normal) - CLEARANCE_SIGMAS
            )
            shares *= np.where(is_in_line, in_front, 1)
        return shares
