"""Arithmetic on angles in radians. No other module subtracts or averages them."""

import math
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array

Angle = TypeVar("Angle", float, Array)


def wrap(angle: Angle) -> Angle:
    """Returns the same direction in (−π, π]."""
    wrapped: Angle = np.pi - (np.pi - angle) % (2 * np.pi)
    return wrapped


def difference(angle: ArrayLike, origin: ArrayLike) -> Array:
    """Returns the shortest signed turn from `origin` to `angle`."""
    return wrap(np.asarray(np.asarray(angle) - np.asarray(origin)))


def distance(a: ArrayLike, b: ArrayLike) -> Array:
    """Returns the size of the shortest turn between two directions."""
    return np.abs(difference(a, b))


def mean(angles: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """Returns the direction of the weighted sum of unit vectors."""
    pulls: Array = np.asarray(weights) * np.exp(1j * np.asarray(angles))
    return float(np.angle(pulls.sum()))


def interpolate(start: float, end: float, share: float) -> float:
    """Returns the angle `share` of the way along the shortest turn from `start` to `end`."""
    return wrap(start + share * wrap(end - start))


def azimuth(vector: Array) -> float:
    """Returns a vector's direction counter-clockwise from +x, seen from above."""
    return math.atan2(vector[1], vector[0])


def elevation(vector: Array) -> float:
    """Upwards from the horizontal."""
    return math.atan2(vector[2], math.hypot(vector[0], vector[1]))


def of_directions(vectors: Array) -> tuple[Array, Array]:
    """Returns the azimuths and elevations of vectors along the last axis."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))


def direction(yaw: Array | float, tilt: Array | float = 0.0) -> Array:
    """Returns the unit vector with this azimuth and elevation, along the first axis."""
    return np.array([np.cos(yaw) * np.cos(tilt), np.sin(yaw) * np.cos(tilt), np.sin(tilt)])


def pan_from_yaw(yaw: float, ray: Array) -> float:
    """Returns a face's direction relative to a camera that looks at it along `ray`."""
    return float(difference(yaw, azimuth(-ray)))
