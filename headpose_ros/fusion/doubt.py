"""How wrong one person's yaw may be.

Errors persist from frame to frame, so the doubt comes from what single instants say, and does not
shrink with their number. It grows where the views disagree by more than they claim to err.
"""

import math
from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.rules import Opinions, Witness
from headpose_ros.geometry import angles, circular

MEMORY_S = 1.0
FLOOR = 1e-3 / circular.CLASSES
USUAL_DISAGREEMENT = 0.5
"""As a share of the error that the views claim."""
USUAL_SCALE, SCALES = 0.8, {"mlp": 0.72, "ferns": 0.55}
"""From the expected turn to the standard deviation. The filter takes more off errors that flicker.
They were chosen on the validation people."""


def fits(opinions: Opinions, yaws: Array) -> Array:
    """Returns per head: the turn that its views expect together, their disagreement, and claims."""
    likelihoods, weights = opinions.likelihoods, opinions.weights
    turns, peaks = circular.turns_from(yaws), circular.ANGLES[likelihoods.argmax(axis=1)]
    together = opinions.per_head(weights[:, None] * np.log(likelihoods + FLOOR))
    expected = (circular.of_logarithms(together) * turns).sum(axis=1)
    misses = angles.distance(peaks, opinions.per_row(yaws))
    claims = (likelihoods * circular.turns_from(peaks)).sum(axis=1)
    totals, *sums = opinions.per_head(np.array([weights, weights * misses, weights * claims]).T).T
    return np.array([expected, *(sums / totals)]).T


class Doubt:
    """Keeps running means of how one person's views fit their yaw."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._means = np.zeros(3)

    def update(self, witnesses: Sequence[Witness], fit: Array, dt: float) -> float:
        """Returns the standard deviation of the yaw, given its row of `fits`."""
        dt = min(dt or MEMORY_S / 10, MEMORY_S)
        self._seconds = min(MEMORY_S, self._seconds + dt)
        self._means += dt / self._seconds * (fit - self._means)

        lately, disagreement, claim = self._means.tolist()
        excess = disagreement / (USUAL_DISAGREEMENT * claim + circular.CLASS_WIDTH)
        scale = max(
            SCALES.get(e.estimator, USUAL_SCALE) for w in witnesses for e in w.view.estimates
        )
        return float(scale * (fit[0] + lately) / 2 * math.sqrt(max(1, excess)))
