"""The camera from which one visitor sees the room in 3D."""

import math

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera, ray_axes

SIZE, FOCAL_PX = (1280, 720), 1400.0
MARGIN_M, LEAST_DROP, MOST_DROP = 0.5, math.radians(5), math.radians(89)


class Orbit:
    """Keeps in view all that it has been shown, until the visitor zooms in."""

    def __init__(self) -> None:
        self._places = np.zeros((0, 3))
        self._heading, self._drop, self.zoom = math.radians(75), math.radians(40), 1.0

    def include(self, places: Array) -> None:
        cells = np.round(places / MARGIN_M) * MARGIN_M
        self._places = np.unique(np.vstack([self._places, cells]), axis=0)

    @property
    def low(self) -> Array:
        return np.asarray(self._places.min(axis=0) - MARGIN_M)

    @property
    def high(self) -> Array:
        return np.asarray(self._places.max(axis=0) + MARGIN_M)

    def turn(self, dragged_px: Array) -> None:
        across, down = math.pi * dragged_px / SIZE[0]
        self._heading -= across
        self._drop = min(max(self._drop + down, LEAST_DROP), MOST_DROP)

    def camera(self) -> Camera:
        middle = (self.low + self.high) / 2
        way = np.append(
            math.cos(self._drop) * angles.direction(self._heading)[:2], -math.sin(self._drop)
        )
        seen = (self._places - middle) @ ray_axes(way).T
        reach_m = np.abs(seen[:, :2]) + MARGIN_M
        distance_m = (2 * FOCAL_PX * reach_m / SIZE - seen[:, 2:]).max()
        return Camera.looking_at("", middle - distance_m * way, middle, SIZE, FOCAL_PX * self.zoom)
