"""Finds a lens from footage of the printed board."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.geometry.lens import Lens
from headpose_ros.room_setup.patterns import find_board

MIN_VIEWS, MAX_VIEWS = 6, 40
MIN_MOVE = 0.03
"""Of the image's width. A board that has moved less shows nothing new."""
MIN_SLANT = np.radians(10)
"""Boards that all face the camera squarely leave the focal length open."""


def fit_lens(images: Iterable[Image], fisheye: bool) -> tuple[Lens, float, int]:
    """Returns the lens, its root mean square error in pixels, and the number of views used."""
    views: list[tuple[Array, Array]] = []
    size = (0, 0)
    for image in images:
        if any(size) and image.shape[1::-1] != size:
            raise InputError("the pictures differ in size")
        size = (image.shape[1], image.shape[0])
        view = find_board(image)
        if view and (not views or _moved(view[1], views[-1][1]) > MIN_MOVE * size[0]):
            views.append(view)
    if len(views) < MIN_VIEWS:
        raise InputError(
            f"the board was found in {len(views)} different places, but {MIN_VIEWS} are needed; "
            "hold it closer, and move it all over the image"
        )
    views = views[:: -(-len(views) // MAX_VIEWS)]
    points, pixels = (
        [part[None].astype(np.float32) for part in parts] for parts in zip(*views, strict=True)
    )
    try:
        error, matrix, distortions, turns, _ = _calibrate(points, pixels, size, fisheye)
    except cv2.error as cause:
        raise InputError(
            "no lens fits these views; tilt the board more, and keep it flat"
        ) from cause
    if max(np.arccos(abs(cv2.Rodrigues(turn)[0][2, 2])) for turn in turns) < MIN_SLANT:
        raise InputError("the board always faces the camera squarely; tilt it by about 30°")
    return Lens(size, matrix, distortions.ravel(), fisheye), float(error), len(views)


def _moved(pixels: Array, before: Array) -> float:
    return float(max(np.abs(end(pixels, 0) - end(before, 0)).max() for end in (np.min, np.max)))


def _calibrate(
    points: list[Array], pixels: list[Array], size: tuple[int, int], fisheye: bool
) -> Any:
    matrix = np.zeros((3, 3))
    if fisheye:
        flags = cv2.fisheye.CALIB_RECOMPUTE_EXTRINSIC | cv2.fisheye.CALIB_FIX_SKEW
        return cv2.fisheye.calibrate(points, pixels, size, matrix, np.zeros(4), flags=flags)
    # A third radial term fits the middle a little better, and runs wild in the corners.
    return cv2.calibrateCamera(points, pixels, size, matrix, np.zeros(5), flags=cv2.CALIB_FIX_K3)
