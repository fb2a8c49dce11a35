"""Compares what people wear. Each camera has its own colours, so only its own views compare."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.observations import APPEARANCE_SHAPE

UNKNOWN = np.full(APPEARANCE_SHAPE, np.nan)
USUAL_CHANGE = np.array([0.22, 0.04, 0.06, 0.12])
"""Of one person's brightness, redness, yellowness and contrast, as they move through a room."""
MOST_FOR, MOST_AGAINST = 1.5, -1.2
"""Of one part, in log odds. A part may be behind a table, so none decides alone."""
PART_WEIGHTS = np.array([0.6, 1, 1, 0.8, 0.5])
MEMORY_S = 3.0


def likeness(first: Array, second: Array) -> Array:
    """Returns the log odds that appearances are one person's, over any leading axes."""
    change = (np.abs(first - second) / USUAL_CHANGE).mean(axis=-1)
    log_odds = np.maximum(MOST_FOR * (1 - change / 1.2), MOST_AGAINST)
    return np.asarray(np.where(np.isnan(change), 0, log_odds) @ PART_WEIGHTS)


class Wardrobe:
    """Keeps the running mean of one person's appearance in each camera."""

    def __init__(self) -> None:
        self._means: dict[str, Array] = {}
        self._seconds: dict[str, float] = {}

    def in_camera(self, camera: str) -> Array:
        return self._means.get(camera, UNKNOWN)

    def learn(self, camera: str, appearance: Array, seconds: float) -> None:
        self._seconds[camera] = min(MEMORY_S, self._seconds.get(camera, 0) + seconds)
        old = self.in_camera(camera)
        mean = old + min(1, seconds / self._seconds[camera]) * (appearance - old)
        self._means[camera] = np.where(np.isnan(mean), np.fmax(old, appearance), mean)

    def likeness(self, other: "Wardrobe") -> float:
        """The cameras see the same clothes, so several count for less than their sum."""
        shared = sorted(self._means.keys() & other._means.keys())
        total = sum(float(likeness(self._means[c], other._means[c])) for c in shared)
        return float(total / max(1, len(shared)) ** 0.5)
