"""Where the eyes probably point, from how the head has moved. No target has a say in that."""

import math
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.observations import HeadPose

RATE_S, BODY_S, POSTURE_S = 0.12, 5.0, 20.0
"""Time constants: of the rates of turn, of the body behind the head, and of the usual tilt."""
FULL_RATE, FULL_TURN = 1.0, 0.6
"""Radians a second, and radians. Beyond these, the eyes go little further."""
RELIABLE_STD = math.radians(6)
"""At this doubt about yaw, half of a rate of turn is taken for noise."""
TILT_PER_YAW_STD = 1.5
NO_TILT, NO_TILT_SIGMA = math.radians(-12), math.radians(18)
"""Of the gaze, where the estimator gives no tilt."""

# Fitted to people with eye trackers, by `python -m benchmarks attention_weights`.
LEAD_WEIGHTS = np.array([[0.26, 0.11], [0.27, 0.27]])
"""For yaw and for tilt: how far the eyes lead the head, by each of its two cues."""
SCATTERS = np.radians([11.1, 8.7])


class Gaze(NamedTuple):
    """Holds a direction of gaze, and its standard deviations to the side and upwards."""

    yaw: float
    tilt: float
    sigma_across: float
    sigma_up: float


class HeadHistory:
    """Follows one head. The body is taken to face where the head has lately faced."""

    def __init__(self) -> None:
        self._last: HeadPose | None = None
        self._yaw_rate = self._tilt_rate = self._from_body = self._from_posture = 0.0

    def add(self, head: HeadPose, dt: float) -> None:
        last, self._last = self._last, head
        if last is None or dt <= 0:
            return
        turn, nod = angles.wrap(head.yaw - last.yaw), head.tilt - last.tilt
        nod, step = 0.0 if math.isnan(nod) else nod, 1 - math.exp(-dt / RATE_S)
        self._yaw_rate += step * (turn / dt - self._yaw_rate)
        self._tilt_rate += step * (nod / dt - self._tilt_rate)
        self._from_body = (self._from_body + turn) * math.exp(-dt / BODY_S)
        self._from_posture = (self._from_posture + nod) * math.exp(-dt / POSTURE_S)

    def cues(self, yaw_std: float) -> Array:
        """Returns for yaw and for tilt: how fast the head turns, and how far it is from rest."""
        trust = 1 / (1 + (yaw_std / RELIABLE_STD) ** 2)
        return np.array(
            [
                [trust * _eased(self._yaw_rate, FULL_RATE), _eased(self._from_body, FULL_TURN)],
                [trust * _eased(self._tilt_rate, FULL_RATE), self._from_posture],
            ]
        )

    def gaze(self, head: HeadPose) -> Gaze:
        yaw_std = head.yaw_std if head.yaw_std > 0 else 0.0  # a table may have none
        ahead, above = (LEAD_WEIGHTS * self.cues(yaw_std)).sum(axis=1).tolist()
        across = math.hypot(SCATTERS[0], yaw_std)
        if math.isnan(head.tilt):
            return Gaze(head.yaw + ahead, NO_TILT, across, NO_TILT_SIGMA)
        up = math.hypot(SCATTERS[1], min(TILT_PER_YAW_STD * yaw_std, NO_TILT_SIGMA))
        return Gaze(head.yaw + ahead, head.tilt + above, across, up)


def _eased(value: float, limit: float) -> float:
    return limit * math.tanh(value / limit)
