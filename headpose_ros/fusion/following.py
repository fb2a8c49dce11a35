"""Moves candidates onto their rays, and learns from the rays of those whose place is known."""

from collections.abc import Mapping

import numpy as np

from headpose_ros.fusion import motion
from headpose_ros.fusion.camera_memory import CameraMemory
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.views.rays import ALONG_SHARE, Ray, depth_covariances, intersect_each

DEPTH_MEMORY_S = 0.5
"""Depth from a head's size errs alike for this long, so repeating it builds no confidence."""


def follow(claims: Mapping[Candidate, list[Ray]], cameras: Mapping[str, CameraMemory]) -> None:
    """Takes each candidate's rays of this instant. A newcomer is already where they meet."""
    for candidate, rays in claims.items():
        candidate.take(rays)
    if older := {candidate: rays for candidate, rays in claims.items() if not candidate.is_new}:
        _correct(older, cameras)
    if known := {candidate: rays for candidate, rays in older.items() if candidate.is_triangulated}:
        _learn(known, cameras)


def _correct(claims: Mapping[Candidate, list[Ray]], cameras: Mapping[str, CameraMemory]) -> None:
    pairs = [(candidate, ray) for candidate, rays in claims.items() for ray in rays]
    directions = np.array([ray.view.sighting.ray for _, ray in pairs])
    depths, sizes, periods_s, probabilities = np.array(
        [
            (r.depth, c.sizes.get(r.camera, 1), cameras[r.camera].period_s, r.probability)
            for c, r in pairs
        ]
    ).T
    points = (
        np.array([ray.point for _, ray in pairs]) + (depths * (sizes - 1))[:, None] * directions
    )
    repeats = depth_covariances(
        directions, (ALONG_SHARE * depths) ** 2 * DEPTH_MEMORY_S / periods_s
    )
    covariances = np.array([ray.covariance for _, ray in pairs]) + repeats
    covariances /= np.maximum(probabilities, 0.1)[:, None, None]
    crossings = intersect_each(points, covariances, [len(rays) for rays in claims.values()])
    motion.correct([candidate.motion for candidate in claims], *crossings)


def _learn(claims: Mapping[Candidate, list[Ray]], cameras: Mapping[str, CameraMemory]) -> None:
    """Learns how far each camera's rays miss, and how large each head is in it."""
    pairs = [(candidate, ray) for candidate, rays in claims.items() for ray in rays]
    directions = np.array([ray.view.sighting.ray for _, ray in pairs])
    offsets = np.array([c.motion.position for c, _ in pairs]) - [ray.point for _, ray in pairs]
    further = (offsets * directions).sum(axis=1)
    misses = np.sqrt(np.abs((offsets * offsets).sum(axis=1) - further**2))
    for (candidate, ray), further_m, miss_m in zip(
        pairs, further.tolist(), misses.tolist(), strict=True
    ):
        camera = cameras[ray.camera]
        camera.learn_miss(miss_m)
        step = min(1, camera.period_s / DEPTH_MEMORY_S)
        candidate.learn_size(ray.camera, 1 + further_m / ray.depth, step)
