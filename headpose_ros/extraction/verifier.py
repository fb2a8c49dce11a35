"""A second opinion on the finder's marks, from a larger network that also sees the body."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.models import Models

INPUT_PX, HEAD_PX = 80, 22
HEAD_ABOVE_MIDDLE_PX = 10
"""The window shows more of what is under a head than of what is above it."""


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
        return float(self._network.run(None, {"image": pyramid.cut(window)[np.newaxis]})[0].item())
