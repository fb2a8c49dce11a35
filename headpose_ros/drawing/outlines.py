"""Cameras and targets as lines in the room, for RViz and the browser alike."""

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.camera import Viewpoint

FRUSTUM_M, WIDEST_TANGENT = 0.5, 2.0
CROSS = np.kron(np.eye(3), [[-0.1], [0.1]])
"""The ends of three short lines, which mark a point."""


def frustum_lines(viewpoint: Viewpoint) -> Array:
    """Returns the ends of each line, one after the other."""
    left, top, right, bottom = viewpoint.bounds.clip(-WIDEST_TANGENT, WIDEST_TANGENT)
    rays = np.array([[left, top, 1], [right, top, 1], [right, bottom, 1], [left, bottom, 1]])
    apex, corners = viewpoint.position, viewpoint.position + FRUSTUM_M * rays @ viewpoint.rotation
    return np.array(
        [end for i in range(4) for end in (apex, corners[i], corners[i - 1], corners[i])]
    )


def outline_of(corners: Array) -> Array:
    """Returns the ends of each line of a point's cross, or of a surface."""
    return np.asarray(
        corners + CROSS if len(corners) == 1 else np.roll(corners.repeat(2, axis=0), -1, axis=0)
    )
