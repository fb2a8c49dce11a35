"""A camera's own geometry, wherever it hangs: between its optical frame and its pixels."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from headpose_ros.arrays import Array

MAX_TANGENT = 10.0
"""Of the angle from the axis: 84°. As a bound, it stands for a lens that sees up to `RIM`."""
RIM = np.radians(100)
FISHEYE_ANGLES = np.radians(np.linspace(0, 110, 2201))
CODEC_BLOCK_PX = 16


@dataclass(frozen=True, eq=False)
class Lens:
    """Projects by openCV's pinhole model, or with `fisheye` its equidistant one."""

    size: tuple[int, int]
    """Width and height in pixels."""
    matrix: Array
    distortions: Array = field(default_factory=lambda: np.zeros(5))
    fisheye: bool = False

    @classmethod
    def ideal(cls, size: tuple[int, int], focal_px: float) -> "Lens":
        x, y = (np.array(size) - 1) / 2
        return cls(size, np.array([[focal_px, 0, x], [0, focal_px, y], [0, 0, 1]]))

    def fits(self, size: tuple[int, int]) -> bool:
        """Tells whether images of this size are the lens's own, scaled.

        Each side may be rounded.
        """
        width, height = self.size
        return abs(size[0] * height - size[1] * width) <= width + height

    def scaled(self, size: tuple[int, int]) -> "Lens":
        x, y = np.divide(size, self.size)
        scaling = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        return replace(self, size=size, matrix=scaling @ self.matrix)

    def differs_by_padding(self, size: tuple[int, int]) -> bool:
        """Tells whether one size is the other, padded right or below to a codec's blocks."""
        return all(
            a == b or max(a, b) == min(a, b) + -min(a, b) % CODEC_BLOCK_PX
            for a, b in zip(size, self.size, strict=True)
        )

    def cropped(self, corner: tuple[int, int], size: tuple[int, int]) -> "Lens":
        """Returns the lens for the part of the image that has its top left at `corner`."""
        shift = np.array([[1, 0, -corner[0]], [0, 1, -corner[1]], [0, 0, 1]])
        return replace(self, size=size, matrix=shift @ self.matrix)

    def binned(self, across: int, down: int) -> "Lens":
        """Returns the lens of a sensor that joins this many pixels, as image_geometry does."""
        size = (self.size[0] // across, self.size[1] // down)
        return replace(self, size=size, matrix=self.matrix / [[across], [down], [1]])

    def project(self, optical: Array) -> Array:
        """Returns N × 2 pixels of N × 3 points."""
        points, still = optical.reshape(-1, 3), np.zeros(3)
        if not self.fisheye:
            pixels, _ = cv2.projectPoints(points, still, still, self.matrix, self.distortions)
            return pixels.reshape(-1, 2)
        # OpenCV's own functions divide by the depth, and so end at 90° from the axis.
        across = np.hypot(points[:, :1], points[:, 1:2]).clip(1e-12)
        bent = self._fisheye_radius(np.arctan2(across, points[:, 2:])) * points[:, :2] / across
        return np.asarray(bent @ self.matrix[:2, :2].T + self.matrix[:2, 2])

    def rays(self, pixels: Array) -> Array:
        """Returns N × 3 vectors through N × 2 pixels. Their length means nothing."""
        points = np.asarray(pixels, float).reshape(-1, 2)
        if not self.fisheye:
            rays = np.ones((len(points), 3))
            rays[:, :2] = cv2.undistortPoints(points[:, None], self.matrix, self.distortions)[:, 0]
            return rays
        bent = (points - self.matrix[:2, 2]) @ np.linalg.inv(self.matrix[:2, :2]).T
        radius = np.hypot(bent[:, :1], bent[:, 1:]).clip(1e-12)
        angle = np.interp(radius, self._fisheye_radii, FISHEYE_ANGLES)
        return np.hstack([np.sin(angle) * bent / radius, np.cos(angle)])

    def undistort(self, pixels: Array) -> Array:
        """Returns N × 2 values of x/z and y/z, which are huge from 90° off the axis on."""
        rays = self.rays(pixels)
        return np.asarray(rays[:, :2] / rays[:, 2:].clip(1e-6))

    def _fisheye_radius(self, angle: Array) -> Array:
        return np.asarray(angle * np.polyval([*self.distortions[3::-1], 1], angle**2))

    @cached_property
    def _fisheye_radii(self) -> Array:
        """Beyond the image, the polynomial may turn back."""
        return np.maximum.accumulate(self._fisheye_radius(FISHEYE_ANGLES))

    def bounds(self) -> Array:
        """Returns the left, top, right and bottom of the image, as x/z and y/z."""
        # Not the corners, where the polynomial of a wide lens often has no inverse.
        width, height = self.size
        edges = [[0, height / 2], [width / 2, 0], [width, height / 2], [width / 2, height]]
        tangents = self.undistort(np.array(edges))[range(4), [0, 1, 0, 1]]
        widest = MAX_TANGENT * np.array([-1, -1, 1, 1])
        return np.where(np.abs(tangents) < MAX_TANGENT, tangents, widest)
