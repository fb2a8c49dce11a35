"""How the estimates of several views become one observation of a head's direction."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles, circular
from headpose_ros.observations import Estimate, HeadView

REAR_WEIGHT = 0.4
"""Tilt and roll are harder to see from behind."""


class Witness(NamedTuple):
    """Holds one camera's view of a head, and how far other people hide it there."""

    view: HeadView
    hidden: float = 0.0
    """From 0 to 1, how far someone else stands in front of the head."""
    records: Mapping[str, float] = {}
    """From 0 to 1, how well each estimator has lately done in this camera."""

    @property
    def weight(self) -> float:
        """The view's weight: never zero, so that a head with only poor views has a direction."""
        return max(0.02, self.view.sighting.probability * (1 - self.hidden))

    def weight_of(self, estimate: Estimate) -> float:
        return self.weight * self.records.get(estimate.estimator, 1.0)


def over_yaw(over_pan: Array, view: HeadView) -> Array:
    """Turns a distribution over pan into one over yaw = azimuth(head → camera) + pan."""
    return circular.rotate(over_pan, angles.azimuth(-view.sighting.ray))


def confusion_sum(witnesses: Sequence[Witness]) -> Array | None:
    """Returns π(θ) = Σ P(θ | h) (Voit eq. 3) with weights, or None when every view was left out."""
    posteriors = [
        witness.weight_of(estimate) * over_yaw(estimate.posterior, witness.view)
        for witness in witnesses
        for estimate in witness.view.estimates
        if estimate.posterior is not None
    ]
    return circular.normalise(np.sum(posteriors, axis=0)) if posteriors else None


def product(witnesses: Sequence[Witness], temper: float, floor: float) -> Array | None:
    """Returns Π (likelihood + floor) ^ (temper × weight).

    Under the floor a view has no further say, so one that is sure and wrong is outvoted.
    """
    logarithms = [
        witness.weight_of(estimate)
        * np.log(over_yaw(estimate.likelihood, witness.view) + floor / circular.CLASSES)
        for witness in witnesses
        for estimate in witness.view.estimates
    ]
    if not logarithms:
        return None
    return np.asarray(softmax(temper * np.sum(logarithms, axis=0)))


def mean_angle(witnesses: Sequence[Witness], name: Literal["tilt", "roll"]) -> float:
    """Returns the mean of the witnesses' tilts or rolls, or NaN where no estimator has one."""
    known = [
        (angle, w.weight * (REAR_WEIGHT + (1 - REAR_WEIGHT) * e.facial_probability))
        for w in witnesses
        for e in w.view.estimates
        if not math.isnan(angle := getattr(e, name))
    ]
    return angles.mean(*zip(*known, strict=True)) if known else math.nan
