"""The hair, skin and background colours of one tracked head (section 2.3)."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.ferns.ensemble import HYPOTHESES, LABELS
from headpose_ros.estimation.ferns.segments import PIXELS, SEGMENTS, Segmented

BINS = 8
LOWEST, HIGHEST = np.array([0.0, -0.25, -0.15]), np.array([0.62, 0.15, 0.35])
"""The part of normalised YUV that the bins cover. Stronger colours go to the outer bins."""
MIN_SIMILARITY = 0.02
"""So that a colour never seen before rules no hypothesis out."""
MIN_IMAGES = 4
"""Colours from fewer would only repeat the best guess, and raise the error."""
_ONE_HOT = np.eye(LABELS)


def segment_histograms(head: Segmented) -> Array:
    """Returns segments × bins, in pixels. A pixel is shared between the eight bins around it."""
    places = ((head.colours - LOWEST) / (HIGHEST - LOWEST)).clip(0, 1) * (BINS - 1)
    y, u, v = np.maximum(0, 1 - np.abs(places.T[..., None] - np.arange(BINS)))
    in_segment = head.segments[:, None] == np.arange(SEGMENTS)
    left = (in_segment[:, :, None] * y[:, None]).reshape(len(y), -1)
    right = (u[:, :, None] * v[:, None]).reshape(len(y), -1)
    return np.asarray((left.T @ right).reshape(SEGMENTS, -1))


class LearnedColours:
    """Benfold's Y: a histogram per label, over every image of the track so far."""

    def __init__(self) -> None:
        self.histograms = np.zeros((LABELS, BINS**3))

    def learn(self, segments: Array, hypothesis: int) -> None:
        self.histograms += _ONE_HOT[HYPOTHESES[hypothesis]].T @ segments

    @property
    def is_settled(self) -> bool:
        return bool(self.histograms.sum() > (MIN_IMAGES - 0.5) * PIXELS)

    def priors(self, segments: Array) -> Array:
        """Returns eq. 5: P(h | Y) ∝ Π B(s, Y_h(s)), with B the Bhattacharyya coefficient."""
        similarity = np.maximum(
            _root_shares(segments) @ _root_shares(self.histograms).T, MIN_SIMILARITY
        )
        products = similarity[np.arange(SEGMENTS), HYPOTHESES].prod(axis=1)
        return np.asarray(products / products.sum(), np.float32)


def _root_shares(histograms: Array) -> Array:
    totals = np.maximum(histograms.sum(axis=1, keepdims=True), 1e-9)
    return np.asarray(np.sqrt(histograms / totals))
