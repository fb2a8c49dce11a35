"""How the estimates of several views become one observation of a head's direction."""

import cmath
import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles, circular
from headpose_ros.observations import HeadView

REAR_WEIGHT = 0.4
"""Tilt and roll are harder to see from behind."""


class Witness(NamedTuple):
    """Holds one camera's view of a head, and how far other people hide it there."""

    view: HeadView
    hidden: float = 0.0
    """From 0 to 1, how far someone else stands in front of the head."""
    camera: str = ""

    @property
    def weight(self) -> float:
        """The view's weight: never zero, so that a head with only poor views has a direction."""
        return max(0.02, self.view.sighting.probability * (1 - self.hidden))


class Opinions:
    """Holds all estimates of some heads as arrays, with a row each. Every head needs one."""

    def __init__(self, heads: Sequence[Sequence[Witness]]) -> None:
        self.witnesses = [w for of_head in heads for w in of_head for _ in w.view.estimates]
        self.estimates = [e for of_head in heads for w in of_head for e in w.view.estimates]
        self.counts = [sum(len(w.view.estimates) for w in of_head) for of_head in heads]
        self._firsts = [0, *accumulate(self.counts[:-1])]
        self.weights = np.array([witness.weight for witness in self.witnesses])
        self.likelihoods = self.over_yaw([estimate.likelihood for estimate in self.estimates])

    def over_yaw(self, over_pan: Sequence[Array]) -> Array:
        """Turns distributions over pan into ones over yaw = azimuth(head → camera) + pan."""
        pairs = zip(over_pan, self.witnesses, strict=True)
        turned = [circular.rotate(d, angles.azimuth(-w.view.sighting.ray)) for d, w in pairs]
        return np.array(turned, np.float32)

    def per_head(self, rows: Array) -> Array:
        """Returns the sum of each head's rows."""
        return np.asarray(np.add.reduceat(rows, self._firsts, dtype=float))

    def per_row(self, of_heads: Array) -> Array:
        return of_heads.repeat(self.counts, axis=0)


def confusion_sum(opinions: Opinions, weights: Array) -> Array:
    """Returns π(θ) = Σ P(θ | h) (Voit eq. 3) per head, or zeros where every view was left out."""
    nothing = np.zeros(circular.CLASSES)
    posteriors = [nothing if e.posterior is None else e.posterior for e in opinions.estimates]
    sums = opinions.per_head(weights[:, None] * opinions.over_yaw(posteriors))
    return np.asarray(sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-300))


def product(opinions: Opinions, weights: Array, temper: float, floor: float) -> Array:
    """Returns Π (likelihood + floor) ^ (temper × weight) per head.

    Under the floor a view has no further say, so one that is sure and wrong is outvoted.
    """
    logarithms = np.log(opinions.likelihoods + floor / circular.CLASSES)
    return circular.of_logarithms(opinions.per_head(temper * weights[:, None] * logarithms))


def mean_leans(witnesses: Sequence[Witness]) -> tuple[float, float]:
    """Returns the mean tilt and the mean roll, or NaN where no estimator has one."""
    sums = [0j, 0j]
    for witness in witnesses:
        for estimate in witness.view.estimates:
            weight = witness.weight * (
                REAR_WEIGHT + (1 - REAR_WEIGHT) * estimate.facial_probability
            )
            for index, angle in enumerate((estimate.tilt, estimate.roll)):
                sums[index] += 0 if math.isnan(angle) else cmath.rect(weight, angle)
    tilt, roll = (cmath.phase(total) if total else math.nan for total in sums)
    return tilt, roll
