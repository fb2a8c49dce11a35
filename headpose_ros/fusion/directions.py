"""Follows which way each person faces."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion import rules
from headpose_ros.fusion.doubt import Doubt
from headpose_ros.fusion.hmm import Hmm
from headpose_ros.fusion.records import Records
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


class Directions:
    """Fuses each person's views into a belief about their yaw, and filters it over time."""

    def __init__(self, settings: Settings, tuning: Tuning | None = None) -> None:
        self._rule, self._has_memory = settings.rule, settings.smoothing != Smoothing.NONE
        self._tuning = tuning or TUNINGS[settings.rule]
        self.hmm = Hmm(np.radians(self._tuning.k_deg))
        self._latest: dict[int, Direction] = {}
        self._doubts: dict[int, Doubt] = defaultdict(Doubt)
        self._records = Records()

    def update(self, person: int, stamp_ns: int, seen_by: Mapping[str, rules.Witness]) -> Direction:
        last = self._latest.get(person) or Direction(stamp_ns, circular.uniform())
        dt, witnesses = (stamp_ns - last.stamp_ns) / SECOND, self._records.weighted(seen_by)
        self._records.learn(seen_by)
        observation = self._observe(witnesses)
        if self._has_memory or observation is None:
            belief = self.hmm.step(last.belief, dt, observation)
        else:
            belief = observation
        if observation is None:
            std = math.hypot(last.std, self.hmm.k * math.sqrt(dt))
        else:
            std = self._doubts[person].update(witnesses, circular.mode(belief), dt)
        tilt = self._smoothed(rules.mean_angle(witnesses, "tilt"), last.tilt, dt)
        roll = self._smoothed(rules.mean_angle(witnesses, "roll"), last.roll, dt)
        self._latest[person] = Direction(stamp_ns, belief, observation, tilt, roll, std)
        return self._latest[person]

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

    def _observe(self, witnesses: Sequence[rules.Witness]) -> Array | None:
        if self._rule == Rule.CONFUSION_SUM:
            return rules.confusion_sum(witnesses)
        return rules.product(witnesses, self._tuning.temper, self._tuning.floor)
