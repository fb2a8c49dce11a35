"""Which rays of different cameras belong to one head."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.rays import GATE, Ray, intersect, squared_distance, stacked
from headpose_ros.geometry.assignment import assign

PAIR_GATE = 9.0
"""Tighter than `GATE`, because two rays of different heads easily pass close by chance."""


def assign_rays(
    rays: Sequence[Ray], points: Array, covariances: Array, handicaps: Array
) -> dict[int, Ray]:
    """Gives one camera's rays to predicted heads, one to one, by the number of the head."""
    if not rays or not len(points):
        return {}
    ray_points, ray_covariances = stacked(rays)
    combined = covariances[:, None] + ray_covariances
    distances = squared_distance(ray_points - points[:, None], combined)
    # The determinant keeps a vaguely known head from claiming every ray near it.
    vagueness = np.log(np.linalg.det(combined) / np.linalg.det(ray_covariances))
    pairs = assign(distances + vagueness + handicaps[:, None], distances < GATE, 4 * GATE)
    return {head: rays[ray] for head, ray in pairs}


def without_outliers(rays: Sequence[Ray]) -> list[Ray]:
    """Drops the ray that misses the others by most, until all meet."""
    rays = list(rays)
    while len(rays) > 1:
        points, covariances = stacked(rays)
        misses = squared_distance(points - intersect(points, covariances)[0], covariances)
        if misses.max() < PAIR_GATE:
            break
        del rays[int(misses.argmax())]
    return rays


def group(rays: Sequence[Ray]) -> list[list[Ray]]:
    """Returns the sets of rays that meet, with one ray per camera in each."""
    groups = group_indices(*stacked(rays), np.array([ray.camera for ray in rays]))
    return [[rays[index] for index in members] for members in groups]


def group_indices(points: Array, covariances: Array, cameras: Array) -> list[Array]:
    """Groups rays that are given as arrays. The largest and tightest sets choose first."""
    names, cameras = np.unique(cameras, return_inverse=True)
    if len(names) < 2:
        return []
    pairs = np.array(np.nonzero(cameras[:, None] < cameras))
    gaps = squared_distance(points[pairs[0]] - points[pairs[1]], covariances[pairs].sum(axis=0))
    pairs = pairs[:, gaps < PAIR_GATE]

    # Every crossing of two rays is a candidate head. How far does each ray miss each of them?
    crossings, spreads = intersect(points[pairs], covariances[pairs])
    misses = np.empty((len(crossings), len(points)))
    for index, (point, covariance) in enumerate(zip(points, covariances, strict=True)):
        misses[:, index] = squared_distance(crossings - point, spreads + covariance)

    groups = []
    by_camera = [np.flatnonzero(cameras == camera) for camera in range(cameras.max() + 1)]
    while len(misses):
        nearest = np.array([members[misses[:, members].argmin(axis=1)] for members in by_camera]).T
        merits = np.maximum(0, PAIR_GATE - np.take_along_axis(misses, nearest, axis=1))
        best = (merits + PAIR_GATE * (merits > 0)).sum(axis=1).argmax()
        members = nearest[best][merits[best] > 0]
        if len(members) > 1:
            groups.append(members)
        misses[:, members] = np.inf
        remaining = np.asarray(~np.isin(pairs, members).any(axis=0))
        remaining[best] = False
        misses, pairs = misses[remaining], pairs[:, remaining]
    return groups
