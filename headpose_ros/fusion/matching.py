"""Which rays belong to one head, and to whose."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.appearance import UNKNOWN, likeness
from headpose_ros.fusion.candidate import FIRM_SUPPORT, Candidate
from headpose_ros.geometry.assignment import assign
from headpose_ros.views.rays import GATE, Ray, intersect, intersect_each, squared_distance, stacked

PAIR_GATE = 9.0
"""Tighter than `GATE`, because two rays of different heads easily pass close by chance."""
SAME_TRACK, HIDDEN, UNSUPPORTED = -8.0, 5.0, 6.0
"""Added to a squared distance: for the camera's own track, for a head that others hide, and for
each of two further cameras that does not confirm it."""
FIRM_S, STRIDE_M = 1.0, 0.1
LIKENESS_RANGE = (-4.0, 3.0)
"""One image's colours can speak against someone more firmly than for them."""


class Claims(NamedTuple):
    """Holds the rays of each candidate, and the others in groups that meet."""

    of: dict[Candidate, list[Ray]]
    unclaimed: list[list[Ray]]


def claims(candidates: Sequence[Candidate], rays: Mapping[str, list[Ray]]) -> Claims:
    """Shares out each camera's rays."""
    # Those whose place is well known choose first, camera by camera.
    chosen = _chosen([c for c in candidates if c.exists and c.lone_s < FIRM_S], rays)
    _drop_outliers(list(chosen.values()))
    chosen = {c: own for c, own in chosen.items() if _is_enough(c, own, rays)}

    # A vague place would attract rays by chance, so the rest first meet among themselves.
    taken = {ray for own in chosen.values() for ray in own}
    spare = [ray for of_camera in rays.values() for ray in of_camera if ray not in taken]
    vague = [candidate for candidate in candidates if candidate not in chosen]
    groups = _groups(spare, [candidate for candidate in vague if candidate.exists])
    groups += [[ray] for ray in spare if not any(ray in members for members in groups)]
    if vague and groups:
        pairs = _pairs(_costs(vague, groups), [UNSUPPORTED * (not c.exists) for c in vague])
        chosen |= {vague[row]: groups[column] for row, column in pairs}
    return Claims(chosen, [members for members in groups if members not in chosen.values()])


def _chosen(firm: Sequence[Candidate], rays: Mapping[str, list[Ray]]) -> dict[Candidate, list[Ray]]:
    chosen: dict[Candidate, list[Ray]] = defaultdict(list)
    singles = [[ray] for of_camera in rays.values() for ray in of_camera]
    if not firm or not singles:
        return chosen
    costs = _costs(firm, singles)
    for camera, of_camera in rays.items():
        own, costs = costs[:, : len(of_camera)], costs[:, len(of_camera) :]
        handicaps = [
            HIDDEN * c.hidden.get(camera, 0) + UNSUPPORTED * max(0, 2 - c.support(without=camera))
            for c in firm
        ]
        for row, column in _pairs(own, handicaps):
            chosen[firm[row]].append(of_camera[column])
    return chosen


def _is_enough(candidate: Candidate, own: list[Ray], fresh: Collection[str]) -> bool:
    held = [ray for camera, ray in candidate.rays.items() if camera not in fresh]
    return bool(own) and sum(ray.probability for ray in own + held) >= FIRM_SUPPORT


def _groups(rays: Sequence[Ray], people: Sequence[Candidate]) -> list[list[Ray]]:
    """Returns the sets of rays that meet. A person's own ray meets others only where they are."""
    if len({ray.camera for ray in rays}) < 2:
        return []
    points, covariances = stacked(rays)
    for (index, ray), person in product(enumerate(rays), people):
        if person.owns(ray):
            direction, motion = ray.view.sighting.ray, person.motion
            variances = [direction @ c @ direction for c in (ray.covariance, motion.covariance)]
            points[index] += (motion.position - points[index]) @ direction * direction
            covariances[index] += np.outer(direction, direction) * (
                min(variances[0], variances[1] + STRIDE_M**2) - variances[0]
            )
    groups = group_indices(points, covariances, np.array([ray.camera for ray in rays]))
    return [[rays[index] for index in members] for members in groups]


def _pairs(costs: Array, handicaps: list[float]) -> list[tuple[int, int]]:
    return assign(
        costs + np.array(handicaps)[:, None], costs < GATE, GATE + HIDDEN + 2 * UNSUPPORTED
    )


def _costs(candidates: Sequence[Candidate], groups: Sequence[list[Ray]]) -> Array:
    """Compares candidates with groups of rays: by place, the cameras' tracks and appearance."""
    rays, sizes = [ray for members in groups for ray in members], list(map(len, groups))
    points, covariances = stacked(rays)
    if len(rays) > len(groups):
        points, covariances = intersect_each(points, covariances, sizes)
    combined = np.array([c.motion.covariance for c in candidates])[:, None] + covariances
    offsets = points - np.array([c.motion.position for c in candidates])[:, None]
    # The determinant keeps a vaguely known head from claiming every ray near it.
    vagueness = np.log(np.linalg.det(combined) / np.linalg.det(covariances))
    costs = squared_distance(offsets, combined) + vagueness

    cameras = list({ray.camera: None for ray in rays})
    columns = [cameras.index(ray.camera) for ray in rays]
    sightings = [ray.view.sighting for ray in rays]
    seen = np.array([UNKNOWN if s.appearance is None else s.appearance for s in sightings])
    known = np.array([[c.wardrobe.in_camera(camera) for camera in cameras] for c in candidates])
    of_rays = -2 * likeness(known[:, columns], seen).clip(*LIKENESS_RANGE)
    of_rays += SAME_TRACK * np.array([[c.owns(ray) for ray in rays] for c in candidates])
    of_rays -= 2 * np.log([max(sighting.probability, 0.05) for sighting in sightings])
    return np.asarray(
        costs + np.add.reduceat(of_rays, [0, *accumulate(sizes[:-1])], axis=1) / sizes
    )


def _drop_outliers(groups: list[list[Ray]]) -> None:
    """Takes from each group the ray that misses the others by most, until all meet."""
    while groups := [members for members in groups if len(members) > 1]:
        sizes = list(map(len, groups))
        points, covariances = stacked([ray for members in groups for ray in members])
        crossings = intersect_each(points, covariances, sizes)[0].repeat(sizes, axis=0)
        misses = iter(squared_distance(points - crossings, covariances).tolist())
        changed = []
        for members in groups:
            own = [next(misses) for _ in members]
            if max(own) >= GATE:
                del members[own.index(max(own))]
                changed.append(members)
        groups = changed


def group_indices(points: Array, covariances: Array, cameras: Array) -> list[Array]:
    """Groups rays that are given as arrays. The largest and tightest sets choose first."""
    _, cameras = np.unique(cameras, return_inverse=True)
    pairs = np.array(np.nonzero(cameras[:, None] < cameras))
    gaps = squared_distance(points[pairs[0]] - points[pairs[1]], covariances[pairs].sum(axis=0))
    if not (pairs := pairs[:, gaps < PAIR_GATE]).size:
        return []

    # Every crossing of two rays is a candidate head. How far does each ray miss each of them?
    crossings, spreads = intersect(points[pairs], covariances[pairs])
    misses = np.empty((len(crossings), len(points)))
    for index, (point, covariance) in enumerate(zip(points, covariances, strict=True)):
        misses[:, index] = squared_distance(crossings - point, spreads + covariance)

    groups, is_taken = [], np.zeros(len(points), bool)
    by_camera = [np.flatnonzero(cameras == camera) for camera in range(cameras.max() + 1)]
    while len(misses):
        nearest = np.array([members[misses[:, members].argmin(axis=1)] for members in by_camera]).T
        merits = np.maximum(0, PAIR_GATE - misses[np.arange(len(misses))[:, None], nearest])
        best = (merits + PAIR_GATE * (merits > 0)).sum(axis=1).argmax()
        members = nearest[best][merits[best] > 0]
        if len(members) > 1:
            groups.append(members)
        misses[:, members], is_taken[members] = np.inf, True
        remaining = ~(is_taken[pairs[0]] | is_taken[pairs[1]])
        remaining[best] = False
        misses, pairs = misses[remaining], pairs[:, remaining]
    return groups
