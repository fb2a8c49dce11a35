"""What all estimators have in common."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import nan
from typing import Protocol

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.head import HEAD_ASPECT, STANDARD_CROP_HEADS
from headpose_ros.observations import Ellipse, HeadCrop, Sighting


@dataclass(frozen=True, eq=False)
class Reading:
    """What an estimator makes of a crop, before its confusion matrix is applied."""

    pan: float
    facial_probability: float
    is_usable: bool = True
    """False where `pan` means nothing, as for Voit's network on the back of a head."""
    likelihood: Array | None = None
    """None where the estimator gives only an angle."""
    tilt: float = nan
    roll: float = nan
    head_probability: float | None = None
    shift: tuple[float, float] = (0.0, 0.0)
    """Where the head really is, in pixels of the crop to the right and down."""


class PanEstimator(Protocol):
    """Anything that reads a head's pan from its crop."""

    def read(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[Reading]:
        """Reads heads of one image. A track's state ends unless it is among them or `unread`."""


def patch(image: Image, ellipse: Ellipse, size: tuple[int, int], growth: float = 1.0) -> Image:
    """Returns the box around an ellipse, `growth` times as large, scaled to `size`."""
    width, height = 2 * growth * ellipse.half_width, 2 * growth * ellipse.half_height
    # Sample finely and average, since one step of the result spans several pixels.
    fineness = max(1, round(max(width / size[0], height / size[1])))
    columns, rows = size[0] * fineness, size[1] * fineness
    across, down = width / columns, height / rows
    left, top = ellipse.x - (width - across) / 2, ellipse.y - (height - down) / 2
    fine = cv2.warpAffine(
        image,
        np.array([[across, 0, left], [0, down, top]]),
        (columns, rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(fine, size, interpolation=cv2.INTER_AREA)


def loose_crop(image: Image, track: int = 0) -> HeadCrop:
    """Wraps a standard crop of any size that no calibrated camera took. Its ray is zero."""
    height, width = image.shape[:2]
    half_height = height / STANDARD_CROP_HEADS / 2
    ellipse = Ellipse((width - 1) / 2, (height - 1) / 2, HEAD_ASPECT * half_height, half_height)
    return HeadCrop(Sighting(track, np.zeros(3), nan, 1.0), image, ellipse)


def standard_crop(
    image: Image, ellipse: Ellipse, side: int, heads: float = STANDARD_CROP_HEADS
) -> Image:
    """Returns a square of `heads` times an ellipse's height around it, scaled to `side`."""
    return patch(image, ellipse._replace(half_width=ellipse.half_height), (side, side), heads)
