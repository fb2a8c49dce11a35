"""A Kalman filter for one head's position and velocity."""

import numpy as np

from headpose_ros.arrays import Array

ACCELERATION = np.diag([1.2, 1.2, 0.15])
"""The variance that velocity gains per second, in m²/s³. Heads move less up and down."""
FIRST_SPEED = np.diag([0.8, 0.8, 0.2]) ** 2
VELOCITY_MEMORY_S = 0.8
"""An unseen head is expected to slow down, not to walk through the wall."""


class Motion:
    """Follows a head's position and velocity with a Kalman filter."""

    def __init__(self, point: Array, covariance: Array) -> None:
        self._state = np.concatenate([point, np.zeros(3)])
        self._covariance = np.zeros((6, 6))
        self._covariance[:3, :3], self._covariance[3:, 3:] = covariance, FIRST_SPEED

    @property
    def position(self) -> Array:
        return self._state[:3]

    @property
    def velocity(self) -> Array:
        return self._state[3:]

    @property
    def covariance(self) -> Array:
        return self._covariance[:3, :3]

    def predict(self, dt: float) -> None:
        kept = np.exp(-dt / VELOCITY_MEMORY_S)
        step = _blocks([[1, VELOCITY_MEMORY_S * (1 - kept)], [0, kept]], np.eye(3))
        noise = _blocks([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], ACCELERATION)
        self._state = step @ self._state
        self._covariance = step @ self._covariance @ step.T + noise

    def correct(self, point: Array, covariance: Array) -> None:
        gain = np.linalg.solve(self.covariance + covariance, self._covariance[:3]).T
        self._state = self._state + gain @ (point - self.position)
        self._covariance = self._covariance - gain @ self._covariance[:3]


def _blocks(factors: list[list[float]], block: Array) -> Array:
    """Returns the Kronecker product, several times as fast as NumPy's general one."""
    return np.asarray((np.array(factors)[:, None, :, None] * block[:, None]).reshape(6, 6))
