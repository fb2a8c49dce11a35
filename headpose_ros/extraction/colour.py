"""The colours of one head, learned as it is followed (Voit section 2.1)."""

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

BINS = [12, 12, 12]
RANGES = [0, 256, 80, 176, 80, 176]
"""Y, Cr and Cb. Hair and skin are never strongly coloured, so the bins go where they are."""
CHANNELS = [0, 1, 2]
ADAPTATION = 0.1
"""The weight of each new image in the histograms."""
WEAK_SUPPORT = 0.5
"""Colours that are commoner around the head than on it give no support."""


class ColourModel:
    """Histograms of the head and of its surroundings. Masks are boolean images."""

    def __init__(self, image: Image, head: Array, surroundings: Array) -> None:
        self._histograms = _histograms(image, head, surroundings)

    def adapt(self, image: Image, head: Array, surroundings: Array) -> None:
        self._histograms += ADAPTATION * (_histograms(image, head, surroundings) - self._histograms)

    def support(self, image: Image) -> Array:
        """Returns the ratio histogram's backprojection: from 0 to 1, with weak values zeroed."""
        head, surroundings = self._histograms
        ratio = head / (head + surroundings + 1e-4)
        ratio[ratio < WEAK_SUPPORT] = 0
        # A plain array's third axis would be taken for channels.
        table = cv2.Mat(ratio, wrap_channels=False)  # type: ignore[no-untyped-call]
        levels = cv2.calcBackProject([_colours(image)], CHANNELS, table, RANGES, 255)
        return levels / np.float32(255)


def _colours(image: Image) -> Image:
    lowest, highest = RANGES[0::2], np.array(RANGES[1::2]) - 1
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).clip(lowest, highest), np.uint8)


def _histograms(image: Image, *masks: Array) -> Array:
    colours = [_colours(image)]
    counts = [cv2.calcHist(colours, CHANNELS, mask.view(np.uint8), BINS, RANGES) for mask in masks]
    return np.array([count / max(1.0, float(count.sum())) for count in counts], np.float32)
