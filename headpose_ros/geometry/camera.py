"""Calibrated cameras: between room points, pixels and rays."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.lens import MAX_TANGENT, RIM, Lens

NUDGE = 1e-3
NUDGES = np.array([[0, 0, 1], [NUDGE, 0, 1], [0, NUDGE, 1]])
"""A ray in its own axes, and the same a little to the right and a little down."""


def ray_axes(ray: Array) -> Array:
    """Returns the rows right, down and forward of an upright view along the unit vector `ray`.

    The matrix turns room directions into that view's optical frame.
    """
    x, y, z = ray.tolist()
    level = math.hypot(x, y)
    # Straight down, any heading is as upright as another.
    cos, sin = (x / level, y / level) if level > 1e-9 else (1.0, 0.0)
    return np.array([[sin, -cos, 0.0], [z * cos, z * sin, -level], [x, y, z]])


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """Says where a camera is and what it covers, which is all that fusion knows about it."""

    camera: str
    position: Array
    """Metres, room frame."""
    rotation: Array
    """3 × 3, room frame to optical frame."""
    bounds: Array
    """Left, top, right and bottom of the image, as x/z and y/z in the optical frame."""
    floor_m: float = 0.0
    """The floor's z, which is below 0 for a lone camera that has found its height."""
    shot: int = 0
    """Counts the cuts in its images."""

    @property
    def knows_floor(self) -> bool:
        """Whether it is placed in a room, or else knows how high it hangs."""
        return bool(self.floor_m or self.position.any())

    def equals(self, other: "Viewpoint") -> bool:
        """Tells whether the other is a copy of this one, as each message brings."""
        return self is other or (
            (self.camera, self.shot) == (other.camera, other.shot)
            and np.array_equal(self.position, other.position)
            and np.array_equal(self.rotation, other.rotation)
        )

    def sees(self, point: Array) -> bool:
        return bool(self.covers(point))

    def covers(self, points: Array) -> Array:
        """Tells for many points what `sees` tells for one."""
        optical = (points - self.position) @ self.rotation.T
        across, depth = optical[..., :2], optical[..., 2:]
        if self._reaches_rim:
            is_in_rim = depth > math.cos(RIM) * np.linalg.norm(optical, axis=-1, keepdims=True)
            least_depth = 1.01 * np.abs(across).max(axis=-1, keepdims=True) / MAX_TANGENT
            depth = np.where(is_in_rim, np.maximum(depth, least_depth), depth)
        inside = (self.bounds[:2] * depth < across) & (across < self.bounds[2:] * depth)
        return np.asarray(inside.all(axis=-1))

    @cached_property
    def _reaches_rim(self) -> bool:
        return bool(np.abs(self.bounds).max() >= MAX_TANGENT)


@dataclass(frozen=True, eq=False)
class Placement:
    """Maps the room frame to a camera's optical frame, by a 3 × 3 rotation and a translation."""

    rotation: Array
    translation: Array

    @classmethod
    def at(cls, position: Array, rotation: Array) -> "Placement":
        return cls(rotation, -rotation @ position)

    @classmethod
    def looking_at(cls, position: Array, target: Array, roll: float = 0.0) -> "Placement":
        """Places a camera at `position`, facing `target`.

        `roll` turns the camera clockwise, seen from behind it.
        """
        cos, sin = math.cos(roll), math.sin(roll)
        upright = ray_axes((target - position) / np.linalg.norm(target - position))
        rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) @ upright
        return cls.at(position, rotation)

    @cached_property
    def position(self) -> Array:
        return np.asarray(-self.rotation.T @ self.translation)


@dataclass(frozen=True, eq=False)
class Camera:
    """Projects between the room and the pixels of one calibrated camera."""

    name: str
    lens: Lens
    placement: Placement

    @classmethod
    def looking_at(
        cls,
        name: str,
        position: Array,
        target: Array,
        size: tuple[int, int],
        focal_px: float,
        radial_distortion: float = 0.0,
    ) -> "Camera":
        """Returns an upright camera at `position` with `target` in the middle of its image."""
        distortions = np.array([radial_distortion, 0, 0, 0, 0])
        lens = replace(Lens.ideal(size, focal_px), distortions=distortions)
        return cls(name, lens, Placement.looking_at(position, target))

    @property
    def size(self) -> tuple[int, int]:
        return self.lens.size

    @property
    def position(self) -> Array:
        return self.placement.position

    @property
    def rotation(self) -> Array:
        return self.placement.rotation

    @cached_property
    def viewpoint(self) -> Viewpoint:
        return Viewpoint(self.name, self.position, self.rotation, self.lens.bounds())

    def project(self, points: Array) -> Array:
        """Returns N × 2 pixels of N × 3 room points."""
        return self.lens.project(points @ self.rotation.T + self.placement.translation)

    def ray(self, pixel: Array) -> Array:
        """Returns the unit vector in the room frame from the camera through a pixel."""
        return np.asarray(self.rays(pixel)[0])

    def rays(self, pixels: Array) -> Array:
        """Returns the N × 3 rays through N × 2 pixels."""
        rays = self.lens.rays(pixels) @ self.rotation
        return np.asarray(rays / np.sqrt((rays * rays).sum(axis=1, keepdims=True)))

    def upright_axes(self, rays: Array) -> Array:
        """Returns for a ray, or for each, the 2 × 2 pixels moved per radian right and down.

        Sampling along these columns undoes the camera's roll and the local stretch of its lens.
        """
        nearby = NUDGES @ np.array([ray_axes(ray) for ray in rays.reshape(-1, 3)])
        pixels = self.lens.project(nearby @ self.rotation.T).reshape(*rays.shape[:-1], 3, 2)
        return np.asarray((pixels[..., 1:, :] - pixels[..., :1, :]).swapaxes(-1, -2) / NUDGE)
