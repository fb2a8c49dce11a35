"""Voit's two networks: the pan of a face (section 2), and whether a face is seen (section 3.1)."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.interface import Reading, patch
from headpose_ros.models import Models
from headpose_ros.observations import Ellipse, HeadCrop

PATTERN_SIZE = (15, 20)
PATTERN_LENGTH = 3 * 15 * 20
PATTERN_GROWTH = 1.15
"""A little more than the ellipse, so that the outline of a profile is in the pattern."""


def input_pattern(image: Image, ellipse: Ellipse) -> Array:
    """Returns a normalised intensity image and its edges in both directions (Voit figure 3)."""
    grey = patch(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), ellipse, PATTERN_SIZE, PATTERN_GROWTH)
    intensity = cv2.equalizeHist(grey).astype(np.float32) / 128 - 1
    edges = [np.abs(cv2.Sobel(intensity, -1, dx, 1 - dx, scale=0.5)) - 0.5 for dx in (1, 0)]
    return np.concatenate([intensity, *edges], axis=None)


class MlpEstimator:
    """Reads the pan of facial views, and declines the others."""

    def __init__(self, models: Models) -> None:
        self._network = models.network("mlp.onnx")
        self._mirrors = "mlp.onnx" not in models.own()  # a room's own knows that room's sides

    def read(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[Reading]:
        if not crops:
            return []
        patterns = np.stack([input_pattern(crop.image, crop.ellipse) for crop in crops])
        pans, facials = self._network.run(None, {"pattern": patterns})
        if self._mirrors:  # a second opinion, with errors of its own
            mirrored = patterns.reshape(-1, PATTERN_SIZE[0])[:, ::-1].reshape(patterns.shape)
            other_pans, other_facials = self._network.run(None, {"pattern": mirrored})
            pans, facials = (pans - other_pans) / 2, (facials + other_facials) / 2
        return [
            Reading(pan, facial, is_usable=facial >= 0.5)
            for pan, facial in zip(pans.tolist(), facials.tolist(), strict=True)
        ]
