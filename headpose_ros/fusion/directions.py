"""Follows which way each person faces."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion import rules
from headpose_ros.fusion.doubt import Doubt, fits
from headpose_ros.fusion.hmm import Hmm
from headpose_ros.fusion.scores import Scores
from headpose_ros.geometry import angles, circular
from headpose_ros.observations import SECOND
from headpose_ros.settings import Rule, Settings, Smoothing

TILT_AND_ROLL_MEMORY_S = 0.1


@dataclass(frozen=True)
class Tuning:
    """Holds a rule's constants, which `python -m benchmarks tuning` has fitted."""

    k_deg: float
    """The HMM's, per √s."""
    temper: float = 1.0
    floor: float = 0.0


TUNINGS = {
    Rule.PRODUCT: Tuning(k_deg=50, temper=0.6, floor=0.3),
    Rule.CONFUSION_SUM: Tuning(k_deg=100),
}


@dataclass(frozen=True, eq=False)
class Direction:
    """Holds the belief about one person's yaw, tilt and roll at one instant."""

    stamp_ns: int
    belief: Array
    """Over yaw."""
    observation: Array | None = None
    tilt: float = math.nan
    roll: float = math.nan
    std: float = math.pi
    """Of yaw. The belief is surer, since it takes each frame for new evidence."""
    seen_tilt: float = math.nan


class Directions:
    """Fuses each person's views into a belief about their yaw, and filters it over time."""

    def __init__(self, settings: Settings, tuning: Tuning | None = None) -> None:
        self._rule, self._has_memory = settings.rule, settings.smoothing != Smoothing.NONE
        self._tuning = tuning or TUNINGS[settings.rule]
        self.hmm = Hmm(np.radians(self._tuning.k_deg))
        self._latest: dict[int, Direction] = {}
        self._doubts: dict[int, Doubt] = defaultdict(Doubt)
        self._scores = Scores()

    def update(
        self, stamp_ns: int, seen_by: Mapping[int, Sequence[rules.Witness]]
    ) -> dict[int, Direction]:
        """Returns everyone's direction, given each person's witnesses, who may be none."""
        if not seen_by:
            return {}
        lasts = [self._latest.get(p) or Direction(stamp_ns, circular.uniform()) for p in seen_by]
        dts = [(stamp_ns - last.stamp_ns) / SECOND for last in lasts]
        beliefs = self.hmm.predict(
            np.array([last.belief for last in lasts]), np.array(dts)[:, None]
        )
        predicted = dict(zip(seen_by, beliefs, strict=True))
        seen = {p: of for p, of in seen_by.items() if any(w.view.estimates for w in of)}
        observed = self._observed(seen, predicted) if seen else {}
        for (person, witnesses), last, dt in zip(seen_by.items(), lasts, dts, strict=True):
            belief, observation = predicted[person], None
            std = math.hypot(last.std, self.hmm.k * math.sqrt(dt))
            if person in observed:
                belief, observation, fit = observed[person]
                std = self._doubts[person].update(witnesses, fit, dt)
            seen_tilt, roll = rules.mean_leans(witnesses)
            tilt, roll = (
                self._smoothed(seen_tilt, last.tilt, dt),
                self._smoothed(roll, last.roll, dt),
            )
            self._latest[person] = Direction(
                stamp_ns, belief, observation, tilt, roll, std, seen_tilt
            )
        return {person: self._latest[person] for person in seen_by}

    def _observed(
        self, seen_by: Mapping[int, Sequence[rules.Witness]], predicted: Mapping[int, Array]
    ) -> dict[int, tuple[Array, Array, Array]]:
        """Returns the belief, the observation and the fit of those whose views have a say."""
        opinions = rules.Opinions(list(seen_by.values()))
        weights = opinions.weights * self._scores.shares(opinions)
        self._scores.learn(opinions)
        if self._rule == Rule.CONFUSION_SUM:
            observations = rules.confusion_sum(opinions, weights)
        else:
            observations = rules.product(opinions, weights, self._tuning.temper, self._tuning.floor)
        has_say = observations.max(axis=1) > 0
        beliefs = np.where(has_say[:, None], observations, 1)
        if self._has_memory:
            beliefs = self.hmm.correct(np.array([predicted[p] for p in seen_by]), beliefs)
        yaws = np.array([circular.mode(belief) for belief in beliefs])
        rows = zip(beliefs, observations, fits(opinions, yaws), strict=True)
        return dict(compress(zip(seen_by, rows, strict=True), has_say))

    def forget(self, before_ns: float) -> None:
        self._latest = {p: d for p, d in self._latest.items() if d.stamp_ns >= before_ns}
        for person in self._doubts.keys() - self._latest.keys():
            del self._doubts[person]

    def _smoothed(self, seen: float, last: float, dt: float) -> float:
        if math.isnan(seen):
            return last
        if math.isnan(last) or not self._has_memory:
            return seen
        return angles.interpolate(seen, last, math.exp(-dt / TILT_AND_ROLL_MEMORY_S))
