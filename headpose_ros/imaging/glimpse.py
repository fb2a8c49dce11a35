"""Tells whether a head's picture has changed, for far less than a network's look costs."""

import cv2

from headpose_ros.arrays import Image

NOISE_LEVELS = 5.0
"""Added to the contrast, so that noise on a flat, dark head is no change."""


class Glimpse:
    """Keeps a tiny picture of a head, to compare later ones with."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._contrast = float(cv2.meanStdDev(image)[1].sum()) / 3 + NOISE_LEVELS

    def change_to(self, image: Image) -> float:
        """Returns the mean difference from a picture of the same size, as a share of contrast."""
        return cv2.norm(self._image, image, cv2.NORM_L1) / image.size / self._contrast
