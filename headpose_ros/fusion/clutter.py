"""Learns where one camera keeps seeing heads that are none."""

import math
from collections.abc import Sequence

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
        self._marks, self._matches = np.zeros((0, 4)), np.zeros((0, 0), bool)
        """The latest marks, and the spots that each lies on."""

    def at(self, marks: Array) -> list[float]:
        """Returns the level at each of N × 4 marks, which are laid out like spots."""
        sizes, ratios = marks[:, 3:], marks[:, 3:] / self._spots[:, 3]
        is_near = marks[:, :3] @ self._spots[:, :3].T > np.cos(SAME_PLACE * sizes)
        self._marks = marks
        self._matches = is_near & (ratios > 1 / SAME_SIZE) & (ratios < SAME_SIZE)
        return list((self._matches * self._levels).max(axis=1, initial=0).tolist())

    def learn(self, verdicts: Sequence[bool], elapsed_s: float) -> None:
        """Moves the level under each latest mark towards 1 if it seems clutter, or else to 0."""
        matches, step = self._matches, 1 - math.exp(-elapsed_s / LEARNING_S)
        if any(verdicts) or matches.any():
            is_clutter = np.array(verdicts)
            rises = is_clutter @ matches
            self._levels += step * matches.any(axis=0) * (rises - self._levels)
            if len(new := self._marks[is_clutter & ~matches.any(axis=1)]):
                levels = np.append(self._levels, np.full(len(new), step))
                kept = np.argsort(-levels, kind="stable")[:MAX_SPOTS]
                self._spots, self._levels = np.vstack([self._spots, new])[kept], levels[kept]
        self._levels *= math.exp(-elapsed_s / FORGETTING_S)
