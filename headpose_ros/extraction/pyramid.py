"""Cuts shifted, turned and scaled windows out of an image without aliasing."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

MAX_STEP = 1.5
"""Interpolation aliases when it skips more pixels than this; a coarser level is used instead."""


@dataclass(frozen=True, eq=False)
class Window:
    """A square of `side` pixels, placed in an image."""

    centre: Array
    axes: Array
    """2 × 2: its columns are the steps in the image for a step right and down in the window."""
    side: int

    @property
    def step(self) -> float:
        """Pixels of the image per pixel of the window."""
        (a, b), (c, d) = self.axes.tolist()
        return float(abs(a * d - b * c) ** 0.5)

    def to_image(self, x: float, y: float) -> Array:
        middle = (self.side - 1) / 2
        return np.asarray(self.centre + self.axes.dot((x - middle, y - middle)))

    def cut(self, image: Array, scale: float = 1.0) -> Array:
        """Cuts it from a copy of the image that is `scale` times as large."""
        (a, b), (c, d) = self.axes.tolist()
        left, top = (place + 0.5 - 0.5 / scale for place in self.to_image(0, 0).tolist())
        return cv2.warpAffine(
            image,
            scale * np.array([[a, b, left], [c, d, top]]),
            (self.side, self.side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


class Pyramid:
    """An image and its halvings, made when first needed."""

    def __init__(self, image: Image) -> None:
        self._levels = [image]

    def level(self, index: int) -> Image:
        while len(self._levels) <= index:
            last = self._levels[-1]
            height, width = (max(1, side // 2) for side in last.shape[:2])
            even = last[: 2 * height, : 2 * width]
            self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._levels[index]

    def cut(self, window: Window) -> Image:
        index = max(0, math.ceil(math.log2(window.step / MAX_STEP)))
        return window.cut(self.level(index), 0.5**index)
