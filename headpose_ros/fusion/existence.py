"""Weighs what all cameras say for and against each candidate, in log odds.

A camera that repeats itself says nothing new, so each counts once, by its latest image. Frame
rates, stills and the number of cameras then need no cases of their own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.candidate import Candidate
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.odds import log_odds_of
from headpose_ros.room.space import Bounds, Space

WEIGHTS = {
    "prior": 0.0,
    "sightings": 1.0,
    "crossings": 1.7,
    "misses": 1.2,
    "confirmed": 0.5,
    "walked": 2.7,
    "flatness": -1.4,
    "height": 2.3,
}
"""Of each of the `Cues`. `python -m benchmarks existence` fits them."""
SUREST = 0.95
"""The most that one sighting counts, since networks can be sure and wrong."""
DETECTION = 0.85
"""The probability that a camera finds a head that it can see."""
WALK_HEADS = 4.0
USUAL_HEIGHTS = Space(Bounds(z=(0, 2.1)))
UNHEARD_OF = -6.0
"""No cue is surer than this log probability, since calibrations and people surprise."""


class Cues(NamedTuple):
    """Holds a number per candidate for each thing that speaks for or against it."""

    prior: Array
    sightings: Array
    """The mean of the cameras' log odds that it is a head. What fools one fools the next."""
    crossings: Array
    """The further rays through its place."""
    misses: Array
    """The log probability that the other cameras would all miss a head there, until confirmed."""
    confirmed: Array
    """Whether it has been a person whom several cameras saw."""
    walked: Array
    """How far it has gone across a camera's view, up to a few steps. Things and hands stay."""
    flatness: Array
    """How far it faces all cameras alike, as a picture does. Squared, since people may a little."""
    height: Array
    """The log probability that it is between the floor and the tallest people."""


def evidence(
    candidates: Sequence[Candidate], viewpoints: Sequence[Viewpoint], hidden: Array, space: Space
) -> tuple[Cues, Array]:
    """Returns the cues, and each candidate's log odds. `hidden` is cameras × candidates."""
    places = np.array([candidate.motion.position for candidate in candidates])
    covariances = np.array([candidate.covariance for candidate in candidates])
    said = np.array([[_log_odds(c, v.camera) for c in candidates] for v in viewpoints])
    is_seen = np.array([[v.camera in c.rays for c in candidates] for v in viewpoints])
    clear = space.clear_shares(viewpoints, places, covariances)
    seen, visible = (
        is_seen * clear,
        _covered(viewpoints, places, covariances) * (1 - hidden) * clear,
    )
    confirmed = np.array([candidate.lone_s < np.inf for candidate in candidates], float)
    misses = np.log(1 - DETECTION * visible * ~is_seen).sum(axis=0)
    knows_floor = len(viewpoints) > 1 and viewpoints[0].knows_floor  # a lone camera only guesses it
    cues = Cues(
        prior=np.ones(len(candidates)),
        sightings=(seen * said).sum(axis=0) / np.maximum(1, is_seen.sum(axis=0)),
        crossings=np.maximum(0, seen.sum(axis=0) - 1),
        misses=np.maximum(misses, UNHEARD_OF) * (1 - confirmed),
        confirmed=confirmed,
        walked=np.array(
            [min(1, candidate.walked_heads / WALK_HEADS) ** 2 for candidate in candidates]
        ),
        flatness=np.array([max(0, candidate.flatness or 0) ** 2 for candidate in candidates]),
        height=np.maximum(USUAL_HEIGHTS.log_inside(places, covariances), UNHEARD_OF) * knows_floor,
    )
    # What the room file rules out is no cue, and nothing outweighs it.
    is_known = np.array([candidate.is_person for candidate in candidates])
    on_screen = ~is_known * np.log(np.maximum(seen.max(axis=0), 1e-9))
    weighed = np.array([WEIGHTS[name] for name in Cues._fields]) @ np.array(cues)
    return cues, weighed + on_screen + space.log_inside(places, covariances)


def _log_odds(candidate: Candidate, camera: str) -> float:
    ray = candidate.rays.get(camera)
    return log_odds_of(min(max(ray.probability, 1 - SUREST), SUREST)) if ray else 0.0


def _covered(viewpoints: Sequence[Viewpoint], places: Array, covariances: Array) -> Array:
    """Tells for cameras × candidates whether the camera covers a likely depth."""
    variances, axes = np.linalg.eigh(covariances)
    reach = 1.5 * np.sqrt(variances[:, -1:]) * axes[..., -1]
    depths = np.array([places - reach, places, places + reach])
    return np.array([viewpoint.covers(depths).any(axis=0) for viewpoint in viewpoints])
