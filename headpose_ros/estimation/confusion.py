"""What an estimate says about the true pan, learned from how the estimator errs (Voit eq. 5)."""

from collections.abc import Iterable

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.interface import Reading
from headpose_ros.geometry import circular

CLASSES = 72
"""Five degrees each, for the true pan (rows) and the estimated pan (columns)."""
UNUSABLE = CLASSES
"""One more column counts the views that the estimator declined."""
SMOOTHING_CLASSES = 1.2
BLUR = circular.bump(circular.centres(CLASSES), SMOOTHING_CLASSES * 2 * np.pi / CLASSES, CLASSES)
PRIOR_VIEWS = 500
"""A camera's own counts are added to the general matrix, which weighs as much as this many."""


def column_of(reading: Reading) -> int:
    return int(circular.class_of(reading.pan, CLASSES)) if reading.is_usable else UNUSABLE


def count_confusions(pairs: Iterable[tuple[float, Reading]]) -> Array:
    """Returns the matrix k of true pans and their readings."""
    counts = np.zeros((CLASSES, CLASSES + 1), np.float32)
    for true_pan, reading in pairs:
        counts[circular.class_of(true_pan, CLASSES), column_of(reading)] += 1
    return counts


class ConfusionMatrix:
    """Turns one estimator's readings into distributions of the true pan."""

    def __init__(self, counts: Array, camera_counts: Array | None = None) -> None:
        if camera_counts is not None:
            counts = camera_counts + counts * PRIOR_VIEWS / counts.sum()
        usable, unusable = BLUR @ counts[:, :UNUSABLE] @ BLUR, BLUR @ counts[:, UNUSABLE]
        smoothed = np.column_stack([usable, unusable]) + 0.02 / CLASSES  # nothing is impossible
        self._posteriors = circular.refine(circular.normalise(smoothed.T))
        self._likelihoods = circular.refine(circular.normalise(smoothed).T)

    def posterior(self, reading: Reading) -> Array:
        """Returns P(θi | hj) = kij / Σm kmj, over 360 classes of the true pan."""
        return np.asarray(self._posteriors[column_of(reading)])

    def likelihood(self, reading: Reading) -> Array:
        """Returns P(hj | θi), scaled to sum to 1. How often each pan was seen does not count."""
        return np.asarray(self._likelihoods[column_of(reading)])
