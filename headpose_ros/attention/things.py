"""The targets that stay in place, each with all the places where it may be."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.attention.chances import Scenery
from headpose_ros.attention.gaze import Gaze
from headpose_ros.room.targets import Target


class Things:
    """Averages over each target's possible places."""

    def __init__(self, targets: Sequence[Target]) -> None:
        self.names = [target.name for target in targets]
        places = [target.possible_places() for target in targets]
        owners = np.array([number for number, own in enumerate(places) for _ in own], int)
        is_own = owners[:, None] == np.arange(len(places))
        self._shares = is_own / is_own.sum(axis=0)
        self._scenery = Scenery.of(
            [corners for own in places for corners in own],
            [targets[owner].eye is not None for owner in owners],
        )

    def chances(self, eyes: Array, gazes: Sequence[Gaze], points: Array) -> Array:
        """Returns people × (targets and then the `points`)."""
        if not self.names and not len(points):
            return np.zeros((len(eyes), 0))
        odds, count = self._scenery.with_points(points).odds(eyes, gazes), len(self._shares)
        chances = odds / (1 + odds)
        return np.hstack([chances[:, :count] @ self._shares, chances[:, count:]])
