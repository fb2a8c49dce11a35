"""What one person looks at, given that the head turns only part of the way and the eyes the rest.

    yaw = rest + share × (the target's bearing − rest) + scatter

Neither the direction of rest, which is about that of the chest, nor the share is seen. They are
learned from where the head dwells: values that explain those directions by targets are believed.
"""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.look import EYES_LEAD_S, Look
from headpose_ros.geometry import angles, circular
from headpose_ros.observations import SECOND, HeadPose
from headpose_ros.room.targets import ELSEWHERE

REST_CLASSES = 72
RESTS = circular.centres(REST_CLASSES)
SHARES = np.linspace(0.4, 1.0, 13)
SCATTERS = np.radians([1.5, 6])
"""Some people aim their heads more exactly than others."""
_SHARE_PRIOR = circular.normalise(np.exp(-0.5 * ((SHARES - 0.7) / 0.17) ** 2))
SCATTER_AND_SHARE_PRIOR = np.tile(_SHARE_PRIOR / len(SCATTERS), (len(SCATTERS), 1))[..., None]
FORGETTING_S = 600
"""How long what was learned about someone's scatter and share holds."""
TILT_SHARE = 0.7
IDLE_TILT, IDLE_TILT_SIGMA = math.radians(-14), math.radians(15)
"""Whoever looks at no target tends to look down."""
TURNED_AWAY = 0.003
"""The odds of each direction of rest from which the targets are awkward to see."""
RESTING_RATE = math.radians(20)
"""Per second. Slower turns are noise."""
STRIDE_S, WALKING_M_PER_S = 0.5, 0.4
WALKING_SIGMA = math.radians(20)
"""Of the chest, around the direction in which someone walks."""

# The following were chosen on simulated meetings of the validation people.
TILT_SCATTER = math.radians(7)
REACH = math.radians(105)
"""How far from rest people look with ease."""
ELSEWHERE_PRIOR = 0.3
"""How often they look at no target."""
ROAMING_SIGMA = math.radians(38)
"""The spread of the head's yaw while they do."""
FACING_CONCENTRATION = 12.0
"""How firmly they face the middle of their targets, if these all lie in one direction."""
TURNING_S = 600.0
"""How long someone who stays in place keeps their chest's direction."""
CHEST_DRIFT = math.radians(0.5)
"""Per √s."""


class Focus:
    """Infers one person's target from their head's direction, and learns how they turn it."""

    def __init__(self) -> None:
        self._belief = SCATTER_AND_SHARE_PRIOR * np.full(REST_CLASSES, 1 / REST_CLASSES)
        """Over scatters, shares and rests."""
        self._stamp_ns: int | None = None
        self._footprint: tuple[int, Array] | None = None
        self.look = Look()
        self._last: HeadPose | None = None

    def update(
        self, stamp_ns: int, head: HeadPose, targets: Mapping[str, Array]
    ) -> dict[str, float]:
        """Returns the probability of each target, which is a grid of spots, and that of none."""
        if not targets:
            return {ELSEWHERE: 1.0}
        dt = 0.0 if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / SECOND
        self._stamp_ns = stamp_ns
        head = self._extrapolated(head, dt)
        self.look.follow(head.yaw, dt)
        self._predict(dt, self._walking_direction(stamp_ns, head.position))

        # Each target is one or more columns of spots, and each column one turn from each rest.
        columns = np.array([len(spots) for spots in targets.values()])
        weights = 1 / np.repeat(columns, columns)
        spots = np.concatenate(list(targets.values()))
        bearings, elevations = angles.of_directions(spots - head.position)
        turns = angles.difference(bearings[:, 0], RESTS[:, None])
        tilt_odds = self._tilt_odds(head.tilt, elevations)
        of_columns, of_none = self._likelihoods(
            head, turns, self._priors(turns, weights) * tilt_odds
        )

        # People place themselves so that they face what there is to see.
        view = FACING_CONCENTRATION * np.cos(turns) @ weights / len(targets)
        belief = self._belief * (np.exp(view - view.max()) + TURNED_AWAY)
        by_column = np.tensordot(belief, of_columns, axes=3)
        by_target = np.add.reduceat(by_column, np.cumsum(columns) - columns)
        chances = circular.normalise(np.append(by_target, (belief * of_none).sum()))

        if head.cameras:
            self._belief *= (of_columns.sum(axis=-1) + of_none) ** self.look.novelty()
            self._belief /= self._belief.sum()
        return self.look.averaged(dict(zip([*targets, ELSEWHERE], chances.tolist(), strict=True)))

    def _extrapolated(self, head: HeadPose, dt: float) -> HeadPose:
        last, self._last = self._last, head
        if last is None or dt <= 0:
            return head
        rate = float(angles.difference(head.yaw, last.yaw)) / dt
        turn = math.copysign(max(0.0, abs(rate) - RESTING_RATE), rate) * EYES_LEAD_S
        ahead = circular.rotate(head.distribution, turn)
        return replace(head, yaw=angles.wrap(head.yaw + turn), distribution=ahead)

    def _predict(self, dt: float, walking: float | None) -> None:
        if walking is None:
            rests = circular.diffuse(self._belief, CHEST_DRIFT * dt**0.5)
            turned = 1 - math.exp(-dt / TURNING_S)
            rests = (1 - turned) * rests + turned / REST_CLASSES
        else:
            rests = circular.bump(walking, WALKING_SIGMA, REST_CLASSES) + 0.01 / REST_CLASSES
        learned, changed = (
            self._belief.sum(axis=-1, keepdims=True),
            1 - math.exp(-dt / FORGETTING_S),
        )
        self._belief = ((1 - changed) * learned + changed * SCATTER_AND_SHARE_PRIOR) * rests

    def _walking_direction(self, stamp_ns: int, position: Array) -> float | None:
        """Returns the direction in which the person walks, once per stride."""
        then_ns, place = self._footprint = self._footprint or (stamp_ns, position)
        step, seconds = (position - place)[:2], (stamp_ns - then_ns) / SECOND
        if seconds < STRIDE_S:
            return None
        self._footprint = (stamp_ns, position)
        return angles.azimuth(step) if math.hypot(*step) > WALKING_M_PER_S * seconds else None

    def _priors(self, turns: Array, weights: Array) -> Array:
        """Returns each column's prior, as rests × columns.

        Nobody attends to what is behind their back.
        """
        strain = np.square(turns / REACH)
        ease = np.exp(-0.5 * strain**2) * weights
        total = np.maximum(1, ease.sum(axis=1, keepdims=True))
        return np.asarray((1 - ELSEWHERE_PRIOR) * ease / total)

    def _likelihoods(self, head: HeadPose, turns: Array, priors: Array) -> tuple[Array, Array]:
        """Returns P(yaw, column | scatter, share, rest) and P(yaw, no target | rest)."""
        sigmas = np.append(SCATTERS, ROAMING_SIGMA)
        densities = circular.diffuse(head.distribution, sigmas[:, None])
        yaws = circular.class_of(RESTS[:, None] + SHARES[:, None, None] * turns)
        of_columns = np.take(densities[:-1], yaws, axis=1) * priors
        return of_columns, ELSEWHERE_PRIOR * densities[-1, circular.class_of(RESTS)]

    def _tilt_odds(self, tilt: float, elevations: Array) -> Array | float:
        """Returns how much likelier this tilt is for each column than for looking at nothing."""
        if math.isnan(tilt):
            return 1.0
        misses = angles.difference(tilt, TILT_SHARE * elevations) / TILT_SCATTER
        idleness = angles.difference(tilt, IDLE_TILT) / IDLE_TILT_SIGMA
        odds = IDLE_TILT_SIGMA / TILT_SCATTER * np.exp(0.5 * (idleness**2 - misses**2))
        return np.asarray(odds.mean(axis=1))
