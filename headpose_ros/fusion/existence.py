"""Weighs what all cameras say for and against each candidate, in log odds.

A camera that repeats itself says nothing new, so each counts once, by its latest image. Frame
rates, stills and the number of cameras then need no cases of their own.
"""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.candidate import Candidate, Odds
from headpose_ros.fusion.occlusion import is_in_a_body, passing_distances
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.odds import log_odds_of
from headpose_ros.room.space import Space

IMPOSSIBLE = -40.0
LONE_HEIGHTS_M = (0.0, 2.5)
ARM_M, SHOULDER_M = 0.75, 0.35
"""The first is around people whose place is known. With one camera, it would hide a crowd."""
DEPTH_SIGMAS = np.array([-1.5, 0, 1.5])
HARD_HEADS = 0.01
"""The share that nearly every camera misses, so that many misses count little more than three."""


def evidence(
    candidates: Sequence[Candidate],
    viewpoints: Sequence[Viewpoint],
    hidden: Array,
    space: Space,
    odds: Odds,
) -> Array:
    """Returns each candidate's log odds by the latest images. `hidden` is cameras × candidates."""
    places = np.array([candidate.motion.position for candidate in candidates])
    covariances = np.array([candidate.covariance for candidate in candidates])
    is_seen = np.array([[v.camera in c.rays for c in candidates] for v in viewpoints])
    eyes = np.array([viewpoint.position for viewpoint in viewpoints])
    clear = space.clear_shares(eyes, places, covariances)

    # A lone newcomer in line with someone's arms may be a hand, or that person again.
    is_lone, is_new = is_seen.sum(axis=0) == 1, np.array([not c.is_person for c in candidates])
    in_sight = [index for index, c in enumerate(candidates) if c.exists and c.rays]
    reaches_m = np.array([ARM_M if candidates[i].is_triangulated else SHOULDER_M for i in in_sight])
    is_in_reach = (passing_distances(eyes, places, places[in_sight]) < reaches_m).any(axis=-1)
    may_be_a_hand = is_lone & is_new & is_in_reach
    said = np.array([[_log_odds(c, v.camera, odds) for c in candidates] for v in viewpoints])
    sightings = (is_seen * clear * (said - odds.surest * may_be_a_hand)).sum(axis=0)
    crossings = odds.crossing * np.maximum(0, (is_seen * clear).sum(axis=0) - 1)

    # A camera that covers any likely depth has a say.
    variances, axes = np.linalg.eigh(covariances)
    depths = places + DEPTH_SIGMAS[:, None, None] * np.sqrt(variances[:, -1:]) * axes[..., -1]
    visible = np.array([v.covers(depths).any(axis=0) for v in viewpoints]) * (1 - hidden) * clear
    missed = np.where(is_seen, 1, 1 - odds.detection * visible).prod(axis=0)
    misses = np.log(HARD_HEADS + (1 - HARD_HEADS) * missed)

    as_picture = is_new * np.log(np.maximum((is_seen * clear).max(axis=0), 1e-9))
    support = odds.newcomer + sightings + crossings + misses + as_picture
    is_impossible = is_in_a_body(places, _ranks(candidates, support), is_new)
    if viewpoints[0].knows_floor:
        is_impossible |= is_lone & is_new & (places[:, 2].clip(*LONE_HEIGHTS_M) != places[:, 2])
    return np.asarray(support + space.log_inside(places, covariances) + IMPOSSIBLE * is_impossible)


def _log_odds(candidate: Candidate, camera: str, odds: Odds) -> float:
    if (ray := candidate.rays.get(camera)) is None:
        return 0.0
    has_stirred = ray.view.sighting.has_stirred or (candidate.is_person and candidate.is_alive)
    probability = min(max(ray.probability, 1e-3), 1 - 1e-3)
    against = odds.clutter * ray.clutter + (0 if has_stirred else odds.still)
    return min(log_odds_of(probability) - against, odds.surest)


def _ranks(candidates: Sequence[Candidate], support: Array) -> Array:
    """Returns who keeps a place: the oldest person, then the best of those with two rays."""
    ranks = [
        (1e3 + c.age_s if c.is_triangulated else own) if len(c.rays) > 1 else 0
        for c, own in zip(candidates, support, strict=True)
    ]
    return np.array(ranks)
