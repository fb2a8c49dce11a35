"""Places a point or a rectangle from its pixels in the cameras."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.room.target_entries import rectangle_of
from headpose_ros.views.rays import intersect

GUESSED_M, LOOSE = 3.0, 1e4
"""How far along its ray a lone click is put, and how much less sure that is than the ray."""


class Click(NamedTuple):
    """Holds the ray of a pixel."""

    eye: Array
    ray: Array


def located(clicks: Mapping[str, Sequence[Click]], count: int) -> tuple[Array, float] | None:
    """Returns the corners, and by how many metres the rays miss them. None before any is whole.

    Each camera has `count` clicks: one for a point, or two opposite corners in either order.
    """
    whole = [list(of_camera) for of_camera in clicks.values() if len(of_camera) == count]
    if not whole:
        return None
    agreed = whole[:1]
    for more in whole[1:]:
        agreed.append(min(more, more[::-1], key=lambda order: _met([*agreed, order])[1]))
    ends, miss_m = _met(agreed)
    return (ends if count == 1 else rectangle_of(ends, "the clicks")), miss_m


def _met(cameras: Sequence[Sequence[Click]]) -> tuple[Array, float]:
    eyes, rays = np.moveaxis(np.array(cameras), 2, 0)
    along = rays[..., :, None] * rays[..., None, :]
    ends, _ = intersect(eyes + GUESSED_M * rays, np.eye(3) + LOOSE * along)
    return ends, float(np.linalg.norm(np.cross(ends - eyes, rays), axis=-1).max())
