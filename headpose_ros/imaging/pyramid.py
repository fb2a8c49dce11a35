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

    def to_image(self, x: float, y: float) -> tuple[float, float]:
        (a, b), (c, d) = self.axes.tolist()
        right, down = x - (self.side - 1) / 2, y - (self.side - 1) / 2
        across, under = self.centre.tolist()
        return across + a * right + b * down, under + c * right + d * down

    def cut(self, image: Array, scale: float = 1.0, corner: tuple[int, int] = (0, 0)) -> Array:
        """Cuts it from a copy of the image that is `scale` times as large, from `corner` on."""
        (a, b), (c, d) = (scale * self.axes).tolist()
        x, y = self.to_image(0, 0)
        left, top = (x + 0.5) * scale - 0.5 - corner[0], (y + 0.5) * scale - 0.5 - corner[1]
        return cv2.warpAffine(
            image,
            np.array([[a, b, left], [c, d, top]]),
            (self.side, self.side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )


class Pyramid:
    """An image at each halving of its size. Only the parts that are asked for are worked out."""

    def __init__(self, image: Image) -> None:
        self.image = image

    def level(self, index: int) -> Image:
        height, width = (max(1, side >> index) for side in self.image.shape[:2])
        return self._part(index, (0, width), (0, height))

    def cut(self, window: Window) -> Image:
        index = math.ceil(math.log2(window.step / MAX_STEP))
        if index <= 0:
            return window.cut(self.image)
        spans = zip(
            window.centre.tolist(), window.axes.tolist(), self.image.shape[1::-1], strict=True
        )
        across, down = (
            _span(middle, (abs(a) + abs(b)) * window.side / 2, length, index)
            for middle, (a, b), length in spans
        )
        return window.cut(self._part(index, across, down), 0.5**index, (across[0], down[0]))

    def _part(self, index: int, across: tuple[int, int], down: tuple[int, int]) -> Image:
        """Averages up to 4 × 4 samples a pixel, so that a large image costs little more."""
        (left, right), (top, bottom) = across, down
        part = self.image[top << index : bottom << index, left << index : right << index]
        if index > 1:
            part = cv2.resize(part, (2 * (right - left), 2 * (bottom - top)))
        if index > 0:
            part = cv2.resize(part, (right - left, bottom - top), interpolation=cv2.INTER_AREA)
        return part


def _span(middle: float, reach: float, length: int, index: int) -> tuple[int, int]:
    """Returns the pixels of a level that a window needs along one side: at least one."""
    last = max(1, length >> index)
    start = min(max(0, (int(middle - reach) >> index) - 1), last - 1)
    return start, min(max(start + 1, (int(middle + reach) >> index) + 2), last)
