"""Places a rectangle from two opposite corners in several cameras."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.room.target_entries import rectangle_of
from headpose_ros.views.rays import intersect

GUESSED_M, LOOSE = 3.0, 1e4
"""How far along its ray a click may be, and how much less sure that is than the ray."""


class Click(NamedTuple):
    """Holds the ray of a pixel."""

    eye: Array
    ray: Array


def located(clicks: Sequence[Sequence[Click]]) -> tuple[Array, float]:
    """Returns the corners, and by how many metres the rays miss them.

    Each camera has two opposite corners, in either order.
    """
    agreed = list(clicks[:1])
    for more in clicks[1:]:
        agreed.append(min(more, more[::-1], key=lambda order: _met([*agreed, order])[1]))
    ends, miss_m = _met(agreed)
    return rectangle_of(ends, "the clicks"), miss_m


def _met(cameras: Sequence[Sequence[Click]]) -> tuple[Array, float]:
    eyes, rays = np.moveaxis(np.array(cameras), 2, 0)
    along = rays[..., :, None] * rays[..., None, :]
    ends, _ = intersect(eyes + GUESSED_M * rays, np.eye(3) + LOOSE * along)
    return ends, float(np.linalg.norm(np.cross(ends - eyes, rays), axis=-1).max())
