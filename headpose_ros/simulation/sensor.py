"""A simulated camera: the renderer's pinhole image through a real lens onto a noisy sensor."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.lens import Lens
from headpose_ros.simulation.renderer import Person, Renderer
from headpose_ros.simulation.scenery import Scenery

SUPERSAMPLING = 2
MAX_TANGENT = np.tan(np.radians(74))
"""One pinhole cannot render a fisheye's rim, which stays black."""
NOISE_LEVELS = 2.5
"""The standard deviation of the sensor's noise, out of 255."""


class Sensor:
    """Takes one camera's images of the people in a scenery."""

    def __init__(
        self, camera: Camera, scenery: Scenery, renderer: Renderer, rng: np.random.Generator
    ) -> None:
        self._renderer, self._lighting, self._rng = renderer, scenery.lighting, rng
        width, height = camera.size
        pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height)))
        rays = camera.lens.undistort(pixels).reshape(height, width, 2)
        is_rim = np.hypot(rays[..., 0], rays[..., 1]) > MAX_TANGENT
        rays[is_rim] = 0

        # A pinhole image just large enough to hold everything that the lens sees.
        focal_px = camera.lens.matrix[0, 0]
        corner = rays.min(axis=(0, 1)) - 1 / focal_px
        lookup = ((rays - corner) * focal_px).astype(np.float32)
        self._flat_size = (int(lookup[..., 0].max()) + 2, int(lookup[..., 1].max()) + 2)
        lookup[is_rim] = -2
        self._lookup = cv2.convertMaps(lookup[..., 0], lookup[..., 1], cv2.CV_16SC2)
        matrix = np.diag([SUPERSAMPLING * focal_px] * 2 + [1])
        matrix[:2, 2] = SUPERSAMPLING * (0.5 - corner * focal_px) - 0.5
        size = (SUPERSAMPLING * self._flat_size[0], SUPERSAMPLING * self._flat_size[1])
        self._pinhole = replace(camera, lens=Lens(size, matrix))
        self._backdrop = renderer.backdrop(self._pinhole, scenery.lighting, scenery.meshes)

        self._gain = (*rng.uniform(0.85, 1.1) * rng.normal(1, 0.04, 3), 0)
        self._noise = rng.normal(0, NOISE_LEVELS, (2 * height, width, 3)).round().astype(np.int8)

    def capture(self, people: Sequence[Person]) -> Image:
        sharp = self._renderer.render(self._pinhole, self._lighting, people, self._backdrop)
        flat = cv2.resize(sharp, self._flat_size, interpolation=cv2.INTER_AREA)
        bent = cv2.remap(flat, self._lookup[0], self._lookup[1], cv2.INTER_LINEAR)
        image = cv2.transform(bent, np.diag(self._gain)[:3])
        top = self._rng.integers(len(image))
        return cv2.add(image, self._noise[top : top + len(image)], dtype=cv2.CV_8U)
