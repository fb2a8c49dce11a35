"""Learns how well each estimator does in each camera, by what the other cameras say."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from headpose_ros.fusion.rules import Witness, over_yaw
from headpose_ros.geometry import circular

FLOOR = 0.05 / circular.CLASSES
PRIOR_VIEWS, MEMORY_VIEWS = 5, 300


class Records:
    """Keeps a score per camera and estimator: 0 for guessing, and below 0 for misleading.

    The judge is not the fused yaw, which a wrong estimator would have pulled its own way.
    """

    def __init__(self) -> None:
        self._scores: dict[tuple[str, str], float] = {}
        self._counts: dict[tuple[str, str], int] = {}

    def weighted(self, witnesses: Mapping[str, Witness]) -> list[Witness]:
        """Returns the witnesses, with less weight on what does worse than guessing or its rival."""
        result = []
        for camera, witness in witnesses.items():
            names = [estimate.estimator for estimate in witness.view.estimates]
            scores = {name: self._scores.get((camera, name), 0.0) for name in names}
            best = max([0.0, *scores.values()])
            records = {name: math.exp(score - best) for name, score in scores.items()}
            result.append(witness._replace(records=records))
        return result

    def learn(self, witnesses: Mapping[str, Witness]) -> None:
        opinions = [(c, w, e) for c, w in witnesses.items() for e in w.view.estimates]
        cameras = np.array([camera for camera, _, _ in opinions])
        if len(set(cameras)) < 2:
            return
        likelihoods = np.array([over_yaw(e.likelihood, w.view) for _, w, e in opinions]) + FLOOR
        others = (cameras[:, None] != cameras) * [witness.weight for _, witness, _ in opinions]
        verdicts = softmax(others @ np.log(likelihoods), axis=1)
        scores = np.log(circular.CLASSES * (likelihoods * verdicts).sum(axis=1))
        for (camera, witness, estimate), score in zip(opinions, scores.tolist(), strict=True):
            key = camera, estimate.estimator
            count = self._counts[key] = min(self._counts.get(key, PRIOR_VIEWS) + 1, MEMORY_VIEWS)
            usual = self._scores.get(key, 0.0)
            self._scores[key] = usual + witness.weight * (score - usual) / count
