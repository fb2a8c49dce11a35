"""A view of a head as a Gaussian in the room: thin across its ray, long along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import SEATED_EAR_HEIGHT_M, USUAL_EAR_HEIGHT_M
from headpose_ros.observations import HeadView

ACROSS_M, ACROSS_RAD = 0.03, 0.004
"""The error of a head's centre, and that of a calibration."""
ALONG_SHARE = 0.16
"""Depth comes from a head's size, which varies between people and is hard to measure."""
SIZE_SIGMA, SIZE_ERRORS = 0.12, np.linspace(-3, 3, 61)
HEIGHTS_M, HEIGHT_SIGMAS_M, HEIGHT_SHARES = np.array(
    [[USUAL_EAR_HEIGHT_M, SEATED_EAR_HEIGHT_M, 1.0], [0.12, 0.12, 0.6], [0.5, 0.3, 0.2]]
)
"""Of heads that stand, that sit, and that do anything else."""
GATE = 14.0
"""The squared Mahalanobis distance that 99.7% of true matches stay within."""


@dataclass(eq=False, slots=True)
class Ray:
    """Holds one camera's view of a head as a Gaussian in the room, drawn out along its ray."""

    camera: str
    view: HeadView
    depth: float
    point: Array
    covariance: Array

    @property
    def probability(self) -> float:
        return self.view.sighting.probability


def covariances_of(directions: Array, depths: Array, across_m: float = ACROSS_M) -> Array:
    """Returns the N × 3 × 3 covariances of heads that are seen along N unit vectors."""
    across = across_m**2 + (ACROSS_RAD * depths) ** 2
    along = depth_covariances(directions, (ALONG_SHARE * depths) ** 2 - across)
    return np.asarray(along + across[:, None, None] * np.eye(3))


def depth_covariances(directions: Array, variances: Array) -> Array:
    """Returns N × 3 × 3 covariances that reach only along N unit vectors."""
    return np.asarray((variances[:, None] * directions)[:, :, None] * directions[:, None])


def depths_over_floor(viewpoint: Viewpoint, rays: Array, depths: Array) -> Array:
    """Returns the expected depths on N × 3 rays, by size and by how high heads usually are."""
    options = depths[:, None] * np.exp(SIZE_SIGMA * SIZE_ERRORS)
    heights = viewpoint.position[2] - viewpoint.floor_m + options * rays[:, 2:]
    gaps = (heights[..., None] - HEIGHTS_M) / HEIGHT_SIGMAS_M
    usual = np.exp(-0.5 * gaps**2) @ (HEIGHT_SHARES / HEIGHT_SIGMAS_M) + 1e-3
    weights = usual * np.exp(-0.5 * SIZE_ERRORS**2)
    # The likeliest one would jump between sitting and standing, and tear tracks.
    return np.asarray((options * weights).sum(axis=1) / weights.sum(axis=1))


def stacked(rays: Sequence[Ray]) -> tuple[Array, Array]:
    return np.array([ray.point for ray in rays]), np.array([ray.covariance for ray in rays])


def intersect(points: Array, covariances: Array) -> tuple[Array, Array]:
    """Returns the product of the Gaussians along the first axis."""
    information = np.linalg.inv(covariances)
    covariance = np.linalg.inv(information.sum(axis=0))
    return (covariance @ (information @ points[..., None]).sum(axis=0))[..., 0], covariance


def intersect_each(points: Array, covariances: Array, sizes: Sequence[int]) -> tuple[Array, Array]:
    """Returns the products of runs of Gaussians that have these lengths."""
    firsts, information = [0, *accumulate(sizes[:-1])], np.linalg.inv(covariances)
    covariance = np.linalg.inv(np.add.reduceat(information, firsts))
    pulls = np.add.reduceat(information @ points[..., None], firsts)
    return (covariance @ pulls)[..., 0], covariance


def squared_distance(offsets: Array, covariances: Array) -> Array:
    """Returns the squared Mahalanobis distance, over any leading axes."""
    scaled = np.linalg.solve(covariances, offsets[..., None])[..., 0]
    return np.asarray((offsets * scaled).sum(axis=-1))
