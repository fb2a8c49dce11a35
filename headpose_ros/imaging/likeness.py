"""Compares whole pictures of a camera, on small grey copies."""

from collections.abc import Iterable

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

WIDTH_PX = 160
CHANGE_LEVELS = 16
"""A pixel that differs by more has changed, beyond noise and compression."""
MOVING_SHARE = 0.002
"""A picture moves if this share of it changes."""
SAME_VIEW = 0.4
"""The least correlation of the fine detail in two pictures of one view. Others reach about 0.1."""


def thumbnail(image: Image) -> Array:
    height, width = image.shape[:2]
    size = WIDTH_PX, max(2, round(height * WIDTH_PX / width))
    return np.asarray(cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_BGR2GRAY))


def changed_share(a: Array, b: Array, levels: int = CHANGE_LEVELS) -> float:
    """Takes two thumbnails."""
    if a.shape != b.shape:
        return 1.0
    return (
        cv2.countNonZero(cv2.threshold(cv2.absdiff(a, b), levels, 1, cv2.THRESH_BINARY)[1]) / a.size
    )


def detail(grey: Array) -> Array:
    """Returns the local contrast, which stays when the light changes."""
    logarithm = cv2.GaussianBlur(np.log(grey + np.float32(8)), (0, 0), 0.8)
    return np.asarray(np.tanh(8 * (logarithm - cv2.blur(logarithm, (9, 9)))))


def is_same_view(a: Image, b: Image) -> bool:
    if a.shape != b.shape:
        return False
    ours, theirs = detail(thumbnail(a)), detail(thumbnail(b))
    return bool((ours * theirs).sum() > SAME_VIEW * np.linalg.norm(ours) * np.linalg.norm(theirs))


def follows(images: Iterable[Image], needs_motion: bool = False) -> bool:
    """Tells whether things have moved no further to the third image than to the second."""
    first, second, third = (cv2.blur(thumbnail(image), (2, 2)) for image in images)
    moved = changed_share(first, second)
    if needs_motion and moved < MOVING_SHARE:
        return False
    return changed_share(second, third) < 2 * max(moved, MOVING_SHARE)
