"""Moves cameras until they explain the heads that they saw: a robust bundle adjustment."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import (
    SAME_PLACE_M,
    Meetings,
    instants_of,
    meetings_of,
    novelty,
)
from headpose_ros.calibration.misfit import Misfit
from headpose_ros.calibration.mount import Part, Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.geometry.head import USUAL_SIZE_BIAS

MIN_MEETINGS, MAX_MEETINGS = 8, 500
STRIDES = np.array([0.5, 0.5, 0.5, 3, 3, 3, 0.5, 0.2, 0.15, 0.02, 0.1, 0.1])
"""How far each part of a mount may go in one round. This also holds what nothing else holds."""
SIZE_BIAS, PAN_BIAS = 0.03, np.radians(3)
"""The standard deviations of a camera's biases."""
STEPS_PER_ROUND = 3
MAX_VISITS = 1.5
"""What all the heads in one place count for at most."""
Knowledge = Callable[[Rig], Array]
"""Gives the residuals of what else is known about a rig, in standard deviations."""


@dataclass(frozen=True, eq=False)
class Adjusted:
    """Holds a rig after an adjustment, and how sure that is."""

    rig: Rig
    is_free: Array
    """Cameras × the parts of a mount."""
    covariance: Array
    """Of the free parts."""

    def alternatives(self, count: int = 60) -> list[Rig]:
        """Returns rigs that the evidence allows as well, drawn from the covariance."""
        rng, middle = np.random.default_rng(0), np.zeros(len(self.covariance))
        steps = rng.multivariate_normal(middle, self.covariance, count, method="eigh")
        return [_moved(self.rig, self.is_free, step) for step in steps]


def adjust(
    rig: Rig,
    paths: Mapping[str, Paths],
    free: Mapping[str, Sequence[Part]],
    doubts_m: Sequence[float],
    knowledge: Sequence[Knowledge],
) -> Adjusted | None:
    """Matches heads and moves the `free` parts, once per doubt. None if too few heads meet."""
    is_free = np.zeros((len(rig), len(STRIDES)), bool)
    for row, camera in zip(is_free, rig, strict=True):
        for part in free.get(camera, ()):
            row[part] = True
    adjusted = None
    for doubt_m in doubts_m:
        meetings = meetings_of(rig, paths, instants_of(rig, paths), doubt_m).shared()
        if len(meetings) < MIN_MEETINGS:
            return None
        adjusted = _one_round(meetings, rig, is_free, knowledge)
        rig = adjusted.rig
    return adjusted


def _one_round(
    meetings: Meetings, rig: Rig, is_free: Array, knowledge: Sequence[Knowledge]
) -> Adjusted:
    """Runs one round on meetings that were found with this rig."""
    chosen, weights = _thinned(meetings.weights())
    # A head that turns in its place errs alike in all but its yaw.
    visits = meetings.weights() / novelty(meetings.points / SAME_PLACE_M)
    misfit = Misfit(meetings[chosen], rig, weights, np.minimum(1, MAX_VISITS / visits[chosen]))
    strides = np.tile(STRIDES, (len(rig), 1))[is_free]

    def residuals(scaled: Array) -> Array:
        moved = _moved(rig, is_free, scaled * strides)
        biases = [
            [(m.size_bias - USUAL_SIZE_BIAS) / SIZE_BIAS, m.pan_bias / PAN_BIAS]
            for m in moved.values()
        ]
        return np.concatenate(
            [
                misfit.residuals(moved),
                *(known(moved) for known in knowledge),
                np.ravel(biases),
                scaled,
            ]
        )

    result = scipy.optimize.least_squares(
        residuals, np.zeros(len(strides)), max_nfev=STEPS_PER_ROUND, ftol=1e-3
    )
    covariance = np.linalg.inv(result.jac.T @ result.jac) * np.outer(strides, strides)
    return Adjusted(_moved(rig, is_free, result.x * strides), is_free, covariance)


def _moved(rig: Rig, is_free: Array, step: Array) -> Rig:
    steps = np.zeros(is_free.shape)
    steps[is_free] = step
    return {
        camera: mount.moved(own) if own.any() else mount
        for (camera, mount), own in zip(rig.items(), steps, strict=True)
    }


def _thinned(weights: Array) -> tuple[Array, Array]:
    """Picks at most `MAX_MEETINGS` evenly by weight, and gives them the weight of all."""
    marks = np.linspace(0, weights.sum(), min(MAX_MEETINGS, len(weights)), endpoint=False)
    chosen, counts = np.unique(
        np.searchsorted(np.cumsum(weights), marks, "right"), return_counts=True
    )
    return chosen, counts * weights.sum() / len(marks)
