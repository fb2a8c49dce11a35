"""Learns where one camera keeps seeing heads that are none."""

import numpy as np

from headpose_ros.arrays import Array

SAME_PLACE, SAME_SIZE = 0.4, 1.6
"""In head heights, and as a ratio."""
LEARNING_S, FORGETTING_S = 4.0, 120.0
MAX_SPOTS = 256


class Clutter:
    """Holds spots of one camera's view, each with how far it is known as clutter, from 0 to 1."""

    def __init__(self) -> None:
        self._spots = np.zeros((0, 4))
        """A ray and an angular size each."""
        self._levels = np.zeros(0)

    def at(self, marks: Array) -> Array:
        """Returns the level at each of N × 4 marks, which are laid out like spots."""
        return np.asarray((self._matches(marks) * self._levels).max(axis=1, initial=0))

    def learn(self, marks: Array, is_clutter: Array, elapsed_s: float) -> None:
        """Moves the level under each mark towards 1 if it seems to be clutter, or else to 0."""
        matches, step = self._matches(marks), 1 - np.exp(-elapsed_s / LEARNING_S)
        rises, falls = matches[is_clutter].any(axis=0), matches[~is_clutter].any(axis=0)
        self._levels += step * (rises | falls) * (rises - self._levels)
        self._levels *= np.exp(-elapsed_s / FORGETTING_S)
        if len(new := marks[is_clutter & ~matches.any(axis=1)]):
            levels = np.append(self._levels, np.full(len(new), step))
            kept = np.argsort(-levels, kind="stable")[:MAX_SPOTS]
            self._spots, self._levels = np.vstack([self._spots, new])[kept], levels[kept]

    def _matches(self, marks: Array) -> Array:
        sizes, ratios = marks[:, 3:], marks[:, 3:] / self._spots[:, 3]
        is_near = marks[:, :3] @ self._spots[:, :3].T > np.cos(SAME_PLACE * sizes)
        return np.asarray(is_near & (ratios > 1 / SAME_SIZE) & (ratios < SAME_SIZE))
