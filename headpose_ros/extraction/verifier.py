"""A second opinion on the finder's marks, from a larger network that also sees the body."""

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.models import Models

INPUT_PX, HEAD_PX = 80, 22
HEAD_ABOVE_MIDDLE_PX = 10
"""The window shows more of what is under a head than of what is above it."""
PLAINLY_NO_HEAD = -2.0


def body_window(centre: Array, height: float, axes: Array) -> Window:
    """Returns the verifier's view of a head. `axes` are unit steps to the right and down."""
    steps = axes * height / HEAD_PX
    return Window(centre + HEAD_ABOVE_MIDDLE_PX * steps[:, 1], steps, INPUT_PX)


class Verifier:
    """Tells heads from clutter. It is too slow for every frame, and is asked now and then."""

    def __init__(self, models: Models) -> None:
        self._network = models.network("verifier.onnx")

    def log_odds(self, pyramid: Pyramid, window: Window) -> float:
        """Returns the log odds that a `body_window` shows a head."""
        image = pyramid.cut(window)
        answer = self._answer(image)
        # Most marks are plainly no heads. For the others, the mirror gives a second opinion.
        return (
            answer if answer < PLAINLY_NO_HEAD else (answer + self._answer(cv2.flip(image, 1))) / 2
        )

    def _answer(self, image: Image) -> float:
        return float(self._network.run(None, {"image": image[np.newaxis]})[0].item())
