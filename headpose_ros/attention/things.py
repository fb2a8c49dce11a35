"""The targets that stay in place. Where one's distance is unknown, people's looks show it."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.chances import Scenery
from headpose_ros.attention.gaze import Gaze
from headpose_ros.room.targets import Target

LESSON_S = 5.0
"""Looks are so alike that this long counts as one piece of evidence."""


class Things:
    """Weighs each target's possible places."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.names = [target.name for target in targets]
        places = [target.possible_places() for target in targets]
        self._owners = np.repeat(np.arange(len(places)), list(map(len, places))).astype(int)
        self._is_own = self._owners[:, None] == np.arange(len(places))
        self.scenery = Scenery.of(
            [corners for own in places for corners in own],
            [targets[owner].eye is not None for owner in self._owners],
        )
        self._shares = 1 / np.bincount(self._owners)[self._owners]

    def odds(self, eyes: Array, gazes: Sequence[Gaze], points: Array, dt: float) -> Array:
        """Returns people × (targets and then the `points`)."""
        odds, count = self.scenery.with_points(points).odds(eyes, gazes), len(self._owners)
        if count > len(self.names):
            shares = self._shares * (1 + odds[:, :count]).prod(axis=0) ** (dt / LESSON_S) + 1e-6
            self._shares = shares / (shares @ self._is_own)[self._owners]
        return np.hstack([odds[:, :count] * self._shares @ self._is_own, odds[:, count:]])
