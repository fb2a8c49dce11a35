"""Weighs what all cameras say for and against each candidate, in log odds.

A camera that repeats itself says nothing new, so each counts once, by its latest image. Frame
rates, stills and the number of cameras then need no cases of their own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.fusion.occlusion import is_in_a_body, is_within_reach
from headpose_ros.fusion.rays import Ray
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.room.space import Space

IMPOSSIBLE = -40.0
LONE_HEIGHTS_M = (0.0, 2.5)
HARD_HEADS = 0.01
"""The share that nearly every camera misses, so that many misses count little more than three."""


@dataclass(frozen=True)
class Odds:
    """Holds the tracker's constants. `python -m benchmarks tracker_tuning` fits them."""

    newcomer: float = -0.5
    """Before any camera has spoken."""
    surest: float = 3.5
    """The most that one sighting counts, since networks can be sure and wrong."""
    crossing: float = 3.0
    """For each further ray through the same place."""
    detection: float = 0.85
    """The probability that a camera finds a head that it can see."""
    still: float = 1.0
    clutter: float = 2.5
    """Against a sighting that has never stirred, and against one on known clutter."""
    most_credit: float = 5.0
    settling_s: float = 0.15
    """The time constant with which a candidate's odds follow the evidence."""


def evidence(
    candidates: Sequence[Candidate],
    viewpoints: Sequence[Viewpoint],
    hidden: Array,
    space: Space,
    odds: Odds,
) -> Array:
    """Returns each candidate's log odds by the latest images. `hidden` is cameras × candidates."""
    places = np.array([candidate.motion.position for candidate in candidates])
    covariances = np.array([candidate.motion.covariance for candidate in candidates])
    rays = [[c.rays.get(viewpoint.camera) for c in candidates] for viewpoint in viewpoints]
    is_seen = np.array([[ray is not None for ray in row] for row in rays])
    eyes = np.array([viewpoint.position for viewpoint in viewpoints])
    clear = space.clear_shares(eyes, places, covariances)

    # A lone view behind someone's arms may be of a hand, which passes for a head further away.
    is_lone, is_firm = is_seen.sum(axis=0) == 1, np.array([c.is_triangulated for c in candidates])
    may_be_a_hand = is_lone & is_within_reach(eyes, places, places[is_firm])
    said = np.array([[_log_odds(ray, odds) if ray else 0 for ray in row] for row in rays])
    said = np.minimum(said - [0 if c.has_stirred else odds.still for c in candidates], odds.surest)
    sightings = (is_seen * clear * (said - odds.surest * may_be_a_hand)).sum(axis=0)
    crossings = odds.crossing * np.maximum(0, (is_seen * clear).sum(axis=0) - 1)

    visible = np.array([v.covers(places) for v in viewpoints]) * (1 - hidden) * clear
    missed = np.where(is_seen, 1, 1 - odds.detection * visible).prod(axis=0)
    misses = np.log(HARD_HEADS + (1 - HARD_HEADS) * missed)

    support = odds.newcomer + sightings + crossings + misses
    is_impossible = is_in_a_body(places, _ranks(candidates, support))
    if viewpoints[0].knows_floor:
        is_impossible |= is_lone & (places[:, 2].clip(*LONE_HEIGHTS_M) != places[:, 2])
    return np.asarray(support + space.log_inside(places, covariances) + IMPOSSIBLE * is_impossible)


def _log_odds(ray: Ray, odds: Odds) -> float:
    probability = min(max(ray.view.sighting.probability, 1e-3), 1 - 1e-3)
    return math.log(probability / (1 - probability)) - odds.clutter * ray.clutter


def _ranks(candidates: Sequence[Candidate], support: Array) -> Array:
    """Returns who keeps a contested place: the oldest person in sight, then the best newcomer."""
    ranks = [
        (1e3 + c.age_s if c.is_person else own) if c.rays else 0
        for c, own in zip(candidates, support, strict=True)
    ]
    return np.array(ranks)
