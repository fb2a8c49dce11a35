"""How likely each person looks at each other one, by what is known of conversations."""

import math
from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.gaze import Gaze
from headpose_ros.geometry import angles
from headpose_ros.observations import HeadPose

FACE_ODDS, TALK_M = 1.5, 2.5
"""That someone in company looks at a face, and the distance at which that begins to fade."""
SHORTFALL = np.radians([10, 17])
"""Adds to the gaze's scatter, across and up. A head turns only part of the way, and hardly nods to
meet a face."""
ELSEWHERE_TILT, ELSEWHERE_TILT_SIGMA, ELSEWHERE_SPAN = np.radians([-15, 20, 150])
"""Where other looks go: anywhere in front of the body, and often down to the table."""
SPEAKER_PULL = 1.5
"""What each other listener's look adds to the odds of the one who gets it."""
LENS_SHARE = 0.2
"""The doubt about a guessed field of view, which stretches all depths alike."""
KNOWN_M = 0.08
"""A depth that is surer than this shows that the room has several cameras."""
DRAWS = np.array(
    [
        [0.0, 0.0, 0.0],
        *(
            way * np.array(draw)
            for way in (1, -1)
            for draw in [(1, -1, 1), (1.7, -1.2, -1), (0.3, -0.7, -1.3), (0.9, 0.4, 1)]
        ),
    ]
)
"""Equally likely errors of the looker's depth, the other's depth, and the lens."""


def face_chances(heads: Sequence[HeadPose], gazes: Sequence[Gaze]) -> Array:
    """Returns people × people. Faces compete with each other, and with everything else."""
    if len(heads) < 2:
        return np.zeros((len(heads), len(heads)))
    sights = _possible_sights(heads)
    level_m = np.hypot(sights[..., 0], sights[..., 1])
    yaws, tilts, across, up = np.transpose(gazes)[..., None]
    across, up = np.hypot(across, SHORTFALL[0]), np.hypot(up, SHORTFALL[1])
    aside = angles.difference(np.arctan2(sights[..., 1], sights[..., 0]), yaws) / across
    above = (np.arctan2(sights[..., 2], level_m) - tilts) / up
    at_face = np.exp(-(aside**2 + above**2) / 2) / (math.tau * across * up)
    spread = np.hypot(ELSEWHERE_TILT_SIGMA, up)
    bowed = 1 / (1 + ((tilts - ELSEWHERE_TILT) / spread) ** 2 / 2) / (math.sqrt(math.tau) * spread)
    elsewhere = bowed / ELSEWHERE_SPAN

    nearness = (1 - np.eye(len(heads))) / (1 + (level_m / TALK_M) ** 2)
    shares = nearness / np.maximum(1, nearness.sum(axis=2, keepdims=True))
    odds = FACE_ODDS * (shares * at_face).mean(axis=0) / elsewhere
    first = odds / (1 + odds.sum(axis=1, keepdims=True))
    odds *= 1 + SPEAKER_PULL * (first.sum(axis=0) - first)
    return np.asarray(odds / (1 + odds.sum(axis=1, keepdims=True)))


def _possible_sights(heads: Sequence[HeadPose]) -> Array:
    """Returns draws × lookers × others × 3. One camera knows a head's ray, but hardly its depth."""
    places = np.array([head.position for head in heads])
    sights = places - places[:, None]
    variances, axes = np.linalg.eigh([head.position_covariance for head in heads])
    depths = np.sqrt(variances[:, 2:] - variances[:, 1:2]) * axes[..., 2]
    depths *= np.where(depths @ depths[0] < 0, -1, 1)[:, None]
    if np.linalg.norm(depths, axis=1).min() < KNOWN_M:
        return np.asarray(sights[None])
    along = depths.sum(axis=0) / np.linalg.norm(depths.sum(axis=0))
    stretch = LENS_SHARE * (sights @ along)[..., None] * along
    own, other, lens = DRAWS.T[..., None, None, None]
    return np.asarray(sights + other * depths - own * depths[:, None] + lens * stretch)
