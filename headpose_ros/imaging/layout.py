"""What a picture holds beside one view: black bars, or further views as in a mosaic."""

from itertools import product

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

BLACK_LEVEL = 24
MAX_TILES, TILE_ASPECTS = 4, (1.15, 1.95)
"""Along a side, and the shapes that cameras' images have."""
SEAM_CONTRAST, SEAM_SHARE = 3.0, 0.5
"""Along this share of a seam, pixels differ this many times more across it than beside it."""
SEAM_PX, BESIDE_PX = 2, 10
Box = tuple[int, int, int, int]
"""Left, top, width and height."""


def picture_width(image: Image) -> int:
    """Returns the width without two equal black bars at the sides."""
    grey, width = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), int(image.shape[1])
    lit = np.flatnonzero(grey.max(axis=0) > BLACK_LEVEL)
    if not lit.size or not 2 * BESIDE_PX < lit[0] < 0.4 * width:
        return width
    left, right = int(lit[0]), int(lit[-1])
    # A dark room fades into black. A bar ends at once, along most of its height.
    is_sharp = np.median(grey[:, [left + SEAM_PX, right - SEAM_PX]], axis=0).max() > BLACK_LEVEL
    return right + 1 - left if is_sharp and abs(left + right + 1 - width) <= 2 * SEAM_PX else width


def mosaic_tiles(image: Image) -> list[Box]:
    """Returns the views in a grid, row by row. Empty if the picture is one view."""
    (height, width), grey = image.shape[:2], cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for columns, rows in sorted(product(range(1, MAX_TILES + 1), repeat=2), key=np.prod)[:0:-1]:
        across, down = width // columns, height // rows
        if not TILE_ASPECTS[0] < across / down < TILE_ASPECTS[1] or down < 8 * BESIDE_PX:
            continue
        seams = [(grey, n * width // columns) for n in range(1, columns)]
        seams += [(grey.T, n * height // rows) for n in range(1, rows)]
        if all(_is_seam(*seam) for seam in seams):
            return [
                (x * across, y * down, across, down) for y in range(rows) for x in range(columns)
            ]
    return []


def _is_seam(grey: Array, at: int) -> bool:
    """Unlike the edge of a thing, a seam is straight to the pixel, and sharper than a lens is."""
    steps = np.abs(np.diff(grey[:, at - BESIDE_PX : at + BESIDE_PX].astype(np.float32)))
    middle = slice(BESIDE_PX - 1 - SEAM_PX, BESIDE_PX + SEAM_PX)
    beside = np.delete(steps, middle, axis=1).mean(axis=1, keepdims=True)
    is_break = steps[:, middle] > SEAM_CONTRAST * (beside + 1)
    return bool(is_break.mean(axis=0).max() > SEAM_SHARE)
