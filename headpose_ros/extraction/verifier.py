"""A second opinion on the finder's marks, from a larger network that also sees the body."""

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.models import Models

INPUT_PX, HEAD_PX = 80, 22
HEAD_ABOVE_MIDDLE_PX = 10
"""The window shows more of what is under a head than of what is above it."""
DOUBTFUL = (-2.0, 4.0)
"""Log odds, between which a second opinion is worth its cost."""


def body_window(centre: Array, height: float, axes: Array) -> Window:
    """Returns the verifier's view of a head. `axes` are unit steps to the right and down."""
    steps = axes * height / HEAD_PX
    return Window(centre + HEAD_ABOVE_MIDDLE_PX * steps[:, 1], steps, INPUT_PX)


class Verifier:
    """Tells heads from clutter. It is too slow for every frame, and is asked now and then."""

    def __init__(self, models: Models) -> None:
        self._network = models.network("verifier.onnx")

    def log_odds(self, pyramid: Pyramid, window: Window) -> float:
        """Returns the log odds that a `body_window` shows a head. In doubt, it asks the mirror."""
        answer = self.answer(pyramid, window)
        if DOUBTFUL[0] < answer < DOUBTFUL[1]:
            return (answer + self.answer(pyramid, window, is_mirrored=True)) / 2
        return answer

    def answer(self, pyramid: Pyramid, window: Window, is_mirrored: bool = False) -> float:
        """Returns the log odds from one pass of the network."""
        image = cv2.flip(pyramid.cut(window), 1) if is_mirrored else pyramid.cut(window)
        return float(self._network.run(None, {"image": image[np.newaxis]})[0].item())
