"""How wrong one person's yaw may be.

Errors persist from frame to frame, so the doubt comes from what single instants say, and does not
shrink with their number. It grows where the views disagree by more than they claim to err.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from headpose_ros.fusion.rules import Witness, over_yaw
from headpose_ros.geometry import circular

MEMORY_S = 1.0
FLOOR = 1e-3 / circular.CLASSES
USUAL_DISAGREEMENT = 0.5
"""As a share of the error that the views claim."""
USUAL_SCALE, SCALES = 0.8, {"mlp": 0.72, "ferns": 0.55}
"""From the expected turn to the standard deviation. The filter takes more off errors that flicker.
They were chosen on the validation people."""


class Doubt:
    """Keeps running means of how one person's views fit their yaw."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._means = np.zeros(3)
        """The turn that all views expect together, their disagreement, and their own claims."""

    def update(self, witnesses: Sequence[Witness], yaw: float, dt: float) -> float:
        """Returns the standard deviation of the yaw, which was fused from these witnesses."""
        opinions = [(w, e) for w in witnesses for e in w.view.estimates]
        likelihoods = np.array([over_yaw(e.likelihood, w.view) for w, e in opinions])
        weights, peaks = np.array([w.weight for w, _ in opinions]), likelihoods.argmax(axis=1)
        turns = circular.turns_from(yaw)
        expected = softmax(weights @ np.log(likelihoods + FLOOR)) @ turns
        own_turns = map(circular.turns_from, circular.ANGLES[peaks])
        claims = [row @ own for row, own in zip(likelihoods, own_turns, strict=True)]
        shares = weights / weights.sum()

        dt = min(dt or MEMORY_S / 10, MEMORY_S)
        self._seconds = min(MEMORY_S, self._seconds + dt)
        now = np.array([expected, shares @ turns[peaks], shares @ claims])
        self._means += dt / self._seconds * (now - self._means)

        lately, disagreement, claim = self._means
        excess = disagreement / (USUAL_DISAGREEMENT * claim + circular.CLASS_WIDTH)
        scale = max(SCALES.get(estimate.estimator, USUAL_SCALE) for _, estimate in opinions)
        return float(scale * (expected + lately) / 2 * math.sqrt(max(1, excess)))
