"""A view of a head as a Gaussian in the room: thin across its ray, long along it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import USUAL_EAR_HEIGHT_M
from headpose_ros.observations import HeadView

ACROSS_M, ACROSS_RAD = 0.03, 0.004
"""The error of a head's centre, and that of a calibration."""
ALONG_SHARE = 0.16
"""Depth comes from a head's size, which varies between people and is hard to measure."""
SIZE_SIGMA, SIZE_ERRORS = 0.12, np.linspace(-3, 3, 61)
HEIGHTS_M, HEIGHT_SIGMAS_M, HEIGHT_SHARES = np.array(
    [[USUAL_EAR_HEIGHT_M, 1.2, 1.0], [0.12, 0.12, 0.6], [0.5, 0.3, 0.2]]
)
"""Of heads that stand, that sit, and that do anything else."""
GATE = 14.0
"""The squared Mahalanobis distance that 99.7% of true matches stay within."""


@dataclass(frozen=True, eq=False)
class Ray:
    """Holds one camera's view of a head as a Gaussian in the room, drawn out along its ray."""

    viewpoint: Viewpoint
    view: HeadView
    point: Array
    covariance: Array
    clutter: float
    """From 0 to 1, how far the camera is known to see false heads there."""

    @property
    def camera(self) -> str:
        return self.viewpoint.camera

    @property
    def depth_covariance(self) -> Array:
        return np.asarray(
            np.outer(self.view.sighting.ray, self.view.sighting.ray) @ self.covariance
        )

    @property
    def probability(self) -> float:
        return self.view.sighting.probability


def covariance_of(direction: Array, depth: float, across_m: float = ACROSS_M) -> Array:
    """Returns the 3 × 3 covariance of a head that is seen along a unit vector."""
    along = np.outer(direction, direction)
    across = (np.eye(3) - along) * (across_m**2 + (ACROSS_RAD * depth) ** 2)
    return np.asarray(across + along * (ALONG_SHARE * depth) ** 2)


def depths_over_floor(viewpoint: Viewpoint, rays: Array, depths: Array) -> Array:
    """Returns the likeliest depths on N × 3 rays, by size and by how high heads usually are."""
    options = depths[:, None] * np.exp(SIZE_SIGMA * SIZE_ERRORS)
    heights = viewpoint.position[2] + options * rays[:, 2:]
    gaps = (heights[..., None] - HEIGHTS_M) / HEIGHT_SIGMAS_M
    usual = np.exp(-0.5 * gaps**2) @ (HEIGHT_SHARES / HEIGHT_SIGMAS_M) + 1e-3
    weights = usual * np.exp(-0.5 * SIZE_ERRORS**2)
    return np.asarray(options[np.arange(len(depths)), weights.argmax(axis=1)])


def stacked(rays: Sequence[Ray]) -> tuple[Array, Array]:
    return np.array([ray.point for ray in rays]), np.array([ray.covariance for ray in rays])


def intersect(points: Array, covariances: Array) -> tuple[Array, Array]:
    """Returns the product of the Gaussians along the first axis."""
    information = np.linalg.inv(covariances)
    covariance = np.linalg.inv(information.sum(axis=0))
    return (covariance @ (information @ points[..., None]).sum(axis=0))[..., 0], covariance


def squared_distance(offsets: Array, covariances: Array) -> Array:
    """Returns the squared Mahalanobis distance, over any leading axes."""
    scaled = np.linalg.solve(covariances, offsets[..., None])[..., 0]
    return np.asarray((offsets * scaled).sum(axis=-1))
