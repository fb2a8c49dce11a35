"""Which rays belong to one head, and to whose."""

from collections.abc import Collection, Mapping, Sequence
from itertools import compress, product
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.appearance import UNKNOWN, likeness
from headpose_ros.fusion.candidate import FIRM_SUPPORT, Candidate
from headpose_ros.fusion.rays import GATE, Ray, intersect, squared_distance, stacked
from headpose_ros.geometry.assignment import assign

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


def claims(
    candidates: Sequence[Candidate], rays: Mapping[str, list[Ray]], hidden: Mapping[str, Array]
) -> Claims:
    """Shares out each camera's rays. `hidden` has a share per camera and candidate."""
    # Those whose place is well known choose first, camera by camera.
    is_firm = np.array([c.exists and c.lone_s < FIRM_S for c in candidates], bool)
    firm = list(compress(candidates, is_firm))
    chosen: dict[Candidate, list[Ray]] = {candidate: [] for candidate in firm}
    for camera, of_camera in rays.items():
        lack = np.array([max(0, 2 - candidate.support(without=camera)) for candidate in firm])
        handicaps = HIDDEN * hidden[camera][is_firm] + UNSUPPORTED * lack
        for candidate, (ray,) in _matched(firm, [[ray] for ray in of_camera], handicaps).items():
            chosen[candidate].append(ray)
    chosen = {candidate: without_outliers(own) for candidate, own in chosen.items()}
    chosen = {c: own for c, own in chosen.items() if _is_enough(c, own, rays)}

    # A vague place would attract rays by chance, so the rest first meet among themselves.
    taken = {ray for own in chosen.values() for ray in own}
    spare = [ray for of_camera in rays.values() for ray in of_camera if ray not in taken]
    vague = [candidate for candidate in candidates if candidate not in chosen]
    groups = _groups(spare, [candidate for candidate in vague if candidate.exists])
    groups += [[ray] for ray in spare if not any(ray in members for members in groups)]
    chosen |= _matched(vague, groups, UNSUPPORTED * np.array([not c.exists for c in vague]))
    return Claims(chosen, [members for members in groups if members not in chosen.values()])


def _is_enough(candidate: Candidate, own: list[Ray], fresh: Collection[str]) -> bool:
    held = [ray for camera, ray in candidate.rays.items() if camera not in fresh]
    return bool(own) and sum(ray.probability for ray in own + held) >= FIRM_SUPPORT


def _groups(rays: Sequence[Ray], people: Sequence[Candidate]) -> list[list[Ray]]:
    """Returns the sets of rays that meet. A person's own ray meets others only where they are."""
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


def _matched(
    candidates: Sequence[Candidate], groups: Sequence[list[Ray]], handicaps: Array
) -> dict[Candidate, list[Ray]]:
    """Pairs candidates with groups of rays by place, by the cameras' tracks and by appearance."""
    if not candidates or not groups:
        return {}
    gaussians = [intersect(*stacked(g)) if g[1:] else (g[0].point, g[0].covariance) for g in groups]
    points, covariances = map(np.array, zip(*gaussians, strict=True))
    combined = np.array([c.motion.covariance for c in candidates])[:, None] + covariances
    offsets = points - np.array([c.motion.position for c in candidates])[:, None]
    # The determinant keeps a vaguely known head from claiming every ray near it.
    vagueness = np.log(np.linalg.det(combined) / np.linalg.det(covariances))
    costs = squared_distance(offsets, combined) + vagueness

    rays = [ray for members in groups for ray in members]
    seen = [UNKNOWN if (a := ray.view.sighting.appearance) is None else a for ray in rays]
    known = [[c.wardrobe.in_camera(ray.camera) for ray in rays] for c in candidates]
    of_rays = -2 * likeness(np.array(known), np.array(seen)).clip(*LIKENESS_RANGE)
    of_rays += SAME_TRACK * np.array([[c.owns(ray) for ray in rays] for c in candidates])
    of_rays -= 2 * np.log([max(ray.probability, 0.05) for ray in rays])
    sizes = np.array([len(members) for members in groups])
    costs += np.add.reduceat(of_rays, np.cumsum(sizes) - sizes, axis=1) / sizes
    pairs = assign(costs + handicaps[:, None], costs < GATE, GATE + HIDDEN + 2 * UNSUPPORTED)
    return {candidates[row]: groups[column] for row, column in pairs}


def without_outliers(rays: Sequence[Ray]) -> list[Ray]:
    """Drops the ray that misses the others by most, until all meet."""
    rays = list(rays)
    while len(rays) > 1:
        points, covariances = stacked(rays)
        misses = squared_distance(points - intersect(points, covariances)[0], covariances)
        if misses.max() < GATE:
            break
        del rays[int(misses.argmax())]
    return rays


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
