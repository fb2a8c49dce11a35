"""A head's orientation as yaw, tilt and roll, and as the directions of its face and its crown."""

import math

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles


def crown_of(yaw: float, tilt: float, roll: float) -> Array:
    """Returns the unit vector out of the top of a head. A positive roll leans it to its right."""
    upright, right = _unrolled_axes(yaw, tilt)
    return np.asarray(math.cos(roll) * upright + math.sin(roll) * right)


def rotation_of(yaw: float, tilt: float, roll: float) -> "scipy.spatial.transform.Rotation":
    """Returns the turn from a head's frame, with x out of the face, to the room. NaN is level."""
    return scipy.spatial.transform.Rotation.from_quat(quaternion_of(yaw, tilt, roll))


def quaternion_of(yaw: float, tilt: float, roll: float) -> list[float]:
    """Returns that turn as x, y, z and w: about z, then the new y, then the new x."""
    halves = [0.0 if math.isnan(angle) else angle / 2 for angle in (yaw, -tilt, roll)]
    (cz, cy, cx), (sz, sy, sx) = map(math.cos, halves), map(math.sin, halves)
    return [
        cz * cy * sx - sz * sy * cx,
        cz * sy * cx + sz * cy * sx,
        sz * cy * cx - cz * sy * sx,
        cz * cy * cx + sz * sy * sx,
    ]


def roll_of(face: Array, crown: Array) -> float:
    """Returns the roll of a head whose face and crown point in these directions."""
    upright, right = _unrolled_axes(angles.azimuth(face), angles.elevation(face))
    return math.atan2(crown @ right, crown @ upright)


def _unrolled_axes(yaw: float, tilt: float) -> tuple[Array, Array]:
    cos, sin, back = math.cos(yaw), math.sin(yaw), -math.sin(tilt)
    return np.array([back * cos, back * sin, math.cos(tilt)]), np.array([sin, -cos, 0])
