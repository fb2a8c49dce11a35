"""Areas of a camera's picture, as people type them."""

from collections.abc import Sequence
from typing import Annotated, Any

import cv2
import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError

MAX_CORNERS = 200
Polygon = tuple[tuple[FiniteFloat, FiniteFloat], ...]
Polygons = tuple[Polygon, ...]
"""Their corners are pixels, to the right and down."""


def _listed(entry: Any) -> Any:
    """A lone polygon needs no list around it."""
    match entry:
        case [[[*_], *_], *_] | []:
            return entry
        case [[*_], *_]:
            return [entry]
    raise ValueError("give polygons of pixels, as [[[u, v], [u, v], [u, v], ...], ...]")


def _outline(entry: Any) -> Any:
    """A point needs no list around it."""
    match entry:
        case [int() | float() | str(), _]:
            return [entry]
    return entry


def _with_area(corners: Polygon) -> Polygon:
    """Two corners are opposite ones of a rectangle."""
    if len(corners) == 2:
        (left, top), (right, bottom) = corners
        corners = (left, top), (right, top), (right, bottom), (left, bottom)
    if len(corners) < 3 or np.ptp(corners, axis=0).min() <= 1:
        raise ValueError("it has no area; give its corners in pixels, or two opposite ones")
    return corners


PolygonsEntry = Annotated[
    tuple[Annotated[Polygon, AfterValidator(_with_area)], ...], BeforeValidator(_listed)
]
OutlineEntry = Annotated[
    Polygon,
    Field(min_length=1, max_length=MAX_CORNERS),
    BeforeValidator(_outline),
    AfterValidator(lambda corners: _with_area(corners) if corners[1:] else corners),
]
"""A point or a polygon."""


def is_inside(pixel: Sequence[float] | Array, polygons: Polygons) -> bool:
    point = float(pixel[0]), float(pixel[1])
    return any(cv2.pointPolygonTest(np.array(p, np.float32), point, False) >= 0 for p in polygons)


def require_in_image(polygons: Polygons, size: tuple[int, int], source: str) -> None:
    for corners in polygons:
        if (np.min(corners, axis=0) >= size).any() or (np.max(corners, axis=0) < 0).any():
            raise InputError(
                f"{source}: what is marked at {list(corners[0])} lies outside the images of "
                f"{size[0]}×{size[1]}; give its corners in their pixels"
            )
