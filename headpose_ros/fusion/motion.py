"""A Kalman filter for the positions and velocities of heads."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from headpose_ros.arrays import Array

ACCELERATION = np.diag([1.2, 1.2, 0.15])
"""The variance that velocity gains per second, in m²/s³. Heads move less up and down."""
FIRST_SPEED = np.diag([0.8, 0.8, 0.2]) ** 2
VELOCITY_MEMORY_S = 0.8
"""An unseen head is expected to slow down, not to walk through the wall."""


class Motion:
    """Holds one head's position and velocity, with their covariance."""

    def __init__(self, point: Array, covariance: Array) -> None:
        self.state = np.concatenate([point, np.zeros(3)])
        self.state_covariance = np.zeros((6, 6))
        self.state_covariance[:3, :3], self.state_covariance[3:, 3:] = covariance, FIRST_SPEED

    @property
    def position(self) -> Array:
        return self.state[:3]

    @property
    def velocity(self) -> Array:
        return self.state[3:]

    @property
    def covariance(self) -> Array:
        return self.state_covariance[:3, :3]


def predict(motions: Sequence[Motion], dt: float) -> None:
    if not motions:
        return
    step, noise = _transition(dt)
    states, covariances = _stacked(motions)
    _store(motions, states @ step.T, step @ covariances @ step.T + noise)


def correct(motions: Sequence[Motion], points: Array, doubts: Array) -> None:
    """Takes in a measured point for each, with its covariance in `doubts`."""
    states, covariances = _stacked(motions)
    gains = np.linalg.solve(covariances[:, :3, :3] + doubts, covariances[:, :3]).swapaxes(1, 2)
    states = states + (gains @ (points - states[:, :3])[..., None])[..., 0]
    _store(motions, states, covariances - gains @ covariances[:, :3])


def _stacked(motions: Sequence[Motion]) -> tuple[Array, Array]:
    return np.array([m.state for m in motions]), np.array([m.state_covariance for m in motions])


def _store(motions: Sequence[Motion], states: Array, covariances: Array) -> None:
    for motion, state, covariance in zip(motions, states, covariances, strict=True):
        motion.state, motion.state_covariance = state, covariance


@lru_cache(maxsize=16)
def _transition(dt: float) -> tuple[Array, Array]:
    """Returns the step and the noise. A camera's intervals repeat."""
    kept = np.exp(-dt / VELOCITY_MEMORY_S)
    step = np.kron([[1, VELOCITY_MEMORY_S * (1 - kept)], [0, kept]], np.eye(3))
    return step, np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], ACCELERATION)
