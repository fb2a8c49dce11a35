"""A look: the time for which a head keeps its direction."""

import math

from headpose_ros.geometry import angles

NEW_LOOK = math.radians(5)
SETTLING_S = 0.25
"""A head that has not kept its direction for this long is on its way."""
LESSON_S = 0.7
"""After this long, most of what a look can teach is learned."""
MEMORY_S = 2.0
EYES_LEAD_S = 0.1
"""The eyes lead a turning head by this long."""
LONGEST_SHIFT_S = 1.0


class Look:
    """Follows how long a head has kept its direction, and averages over that time."""

    def __init__(self) -> None:
        self._yaw, self._before_s, self._age_s = 0.0, 0.0, 0.0
        self._shift_s = math.inf
        """Since the eyes left the last look that had settled."""
        self._mean: dict[str, float] = {}

    def follow(self, yaw: float, dt: float) -> None:
        self._shift_s += dt
        if angles.distance(yaw, self._yaw) > NEW_LOOK:
            if self._age_s >= SETTLING_S:
                self._shift_s = EYES_LEAD_S
            self._yaw, self._age_s = yaw, 0.0
        self._before_s, self._age_s = self._age_s, self._age_s + dt
        self._yaw = angles.interpolate(self._yaw, yaw, self._weight())

    def lateness_s(self) -> float:
        """Returns how long ago a change of target that shows now has happened."""
        return self._shift_s if self._shift_s <= LONGEST_SHIFT_S else 0.0

    def novelty(self) -> float:
        """Returns the weight of the latest pose as evidence.

        Those of one look err alike, and add up to one observation.
        """
        ages = (max(0.0, age_s - SETTLING_S) for age_s in (self._before_s, self._age_s))
        before, now = (math.exp(-age_s / LESSON_S) for age_s in ages)
        return before - now

    def averaged(self, chances: dict[str, float]) -> dict[str, float]:
        """Averages probabilities over the look so far, which delays no change of target."""
        kept = 1 - self._weight() if chances.keys() == self._mean.keys() else 0.0
        self._mean = {n: p + kept * (self._mean.get(n, p) - p) for n, p in chances.items()}
        return self._mean

    def _weight(self) -> float:
        dt = self._age_s - self._before_s
        span_s = min(self._age_s - SETTLING_S, MEMORY_S)
        return dt / span_s if span_s > dt else 1.0
