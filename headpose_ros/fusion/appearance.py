"""Compares what people wear. Each camera has its own colours, so only its own views compare."""

from collections.abc import Mapping, Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.observations import APPEARANCE_SHAPE

UNKNOWN = np.full(APPEARANCE_SHAPE, np.nan)
USUAL_CHANGE = np.array([0.2, 0.08, 0.07, 0.06])
"""Of one person's brightness, redness, yellowness and contrast, as they move through a room."""
MOST_CHANGE = 3.0
"""In usual changes. A part may be behind a table, so none decides alone."""
EVEN_CHANGE, PART_WEIGHTS = 1.72, np.array([0.36, 1.64, 0.61, 0.78, 0.96])
"""A part that has changed less speaks for the same person. `benchmarks likeness` fits them."""
MEMORY_S = 3.0


def changes(first: Array, second: Array) -> Array:
    """Returns how much each part differs, in usual changes, or NaN where it is out of view."""
    return np.asarray(np.minimum(np.abs(first - second) @ (1 / USUAL_CHANGE / 4), MOST_CHANGE))


def likeness(first: Array, second: Array) -> Array:
    """Returns the log odds that appearances are one person's, over any leading axes."""
    change = changes(first, second)
    return np.asarray(np.where(np.isnan(change), 0, EVEN_CHANGE - change) @ PART_WEIGHTS)


def likeness_by_cameras(first: Mapping[str, Array], second: Mapping[str, Array]) -> float:
    """The cameras see the same clothes, so several count for less than their sum."""
    shared = sorted(first.keys() & second.keys())
    total = sum(float(likeness(first[camera], second[camera])) for camera in shared)
    return float(total / max(1, len(shared)) ** 0.5)


class Wardrobe:
    """Keeps the running mean of one person's appearance in each camera."""

    def __init__(self) -> None:
        self._means: dict[str, Array] = {}
        self._seconds: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._means)

    def in_camera(self, camera: str) -> Array:
        return self._means.get(camera, UNKNOWN)

    @staticmethod
    def learn(lessons: Sequence[tuple["Wardrobe", str, Array, float]]) -> None:
        """Adds to each wardrobe an appearance that a camera has seen for so many seconds."""
        if not lessons:
            return
        steps = []
        for wardrobe, camera, _, seconds in lessons:
            wardrobe._seconds[camera] = min(MEMORY_S, wardrobe._seconds.get(camera, 0) + seconds)
            steps.append(min(1, seconds / wardrobe._seconds[camera]))
        old = np.array([wardrobe.in_camera(camera) for wardrobe, camera, _, _ in lessons])
        new = np.array([appearance for _, _, appearance, _ in lessons])
        means = old + np.array(steps)[:, None, None] * (new - old)
        means = np.where(np.isnan(means), np.fmax(old, new), means)
        for (wardrobe, camera, _, _), mean in zip(lessons, means, strict=True):
            wardrobe._means[camera] = mean

    def likeness(self, other: "Wardrobe") -> float:
        return likeness_by_cameras(self._means, other._means)
