"""The hidden Markov model over a head's yaw (Benfold section 3)."""

from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import circular


@dataclass(frozen=True)
class Hmm:
    """Filters a belief over yaw with Voit's hidden Markov model."""

    k: float
    """How far a head turns in a second, in radians per √s."""

    def predict(self, belief: Array, dt: Array | float) -> Array:
        """Returns T^Δt s, with Gaussian transitions (eq. 7) of σ = k√Δt (eq. 10)."""
        return circular.diffuse(belief, self.k * np.sqrt(dt))

    def step(self, belief: Array, dt: Array | float, observation: Array | None) -> Array:
        """Applies eq. 9, s ∝ O T^Δt s. Without an observation the belief only widens."""
        predicted = self.predict(belief, dt)
        return predicted if observation is None else self.correct(predicted, observation)

    def correct(self, predicted: Array, observation: Array) -> Array:
        return circular.normalise(observation * predicted)
