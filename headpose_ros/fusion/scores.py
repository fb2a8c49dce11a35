"""Learns how well each estimator does in each camera, by what the other cameras say."""

import math
from collections import defaultdict

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.rules import Opinions
from headpose_ros.geometry import circular

FLOOR = 0.05 / circular.CLASSES
PRIOR_VIEWS, MEMORY_VIEWS = 5, 300


class Scores:
    """Keeps a score per camera and estimator: 0 for guessing, and below 0 for misleading.

    The judge is not the fused yaw, which a wrong estimator would have pulled its own way.
    """

    def __init__(self) -> None:
        self._scores: dict[str, dict[str, float]] = defaultdict(dict)
        self._counts: dict[tuple[str, str], int] = {}

    def shares(self, opinions: Opinions) -> Array:
        """Returns for each opinion 1, or less where it does worse than guessing or its rival."""
        shares = []
        for witness, estimate in zip(opinions.witnesses, opinions.estimates, strict=True):
            scores = self._scores[witness.camera]
            shares.append(math.exp(scores.get(estimate.estimator, 0) - max([0, *scores.values()])))
        return np.array(shares)

    def learn(self, opinions: Opinions) -> None:
        likelihoods, witnesses = opinions.likelihoods + FLOOR, opinions.witnesses
        logarithms = opinions.weights[:, None] * np.log(likelihoods)
        sizes = np.array([len(witness.view.estimates) for witness in witnesses])
        is_first = [
            e is w.view.estimates[0] for w, e in zip(witnesses, opinions.estimates, strict=True)
        ]
        firsts = np.flatnonzero(is_first)
        own = np.add.reduceat(logarithms, firsts).repeat(sizes[firsts], axis=0)
        others = opinions.per_row(opinions.per_head(logarithms)) - own
        verdicts = circular.of_logarithms(others.astype(np.float32))
        scores = np.log(circular.CLASSES * (likelihoods * verdicts).sum(axis=1)).tolist()
        for index in np.flatnonzero(opinions.per_row(np.array(opinions.counts)) > sizes).tolist():
            witness, name = witnesses[index], opinions.estimates[index].estimator
            key = witness.camera, name
            count = self._counts[key] = min(self._counts.get(key, PRIOR_VIEWS) + 1, MEMORY_VIEWS)
            usual = self._scores[witness.camera].get(name, 0.0)
            self._scores[witness.camera][name] = (
                usual + witness.weight * (scores[index] - usual) / count
            )
