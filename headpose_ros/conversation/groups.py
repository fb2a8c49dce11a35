"""Who stands or sits in conversation with whom: Kendon's F-formations."""

import math
from collections import defaultdict

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.observations import SECOND, Episode, Groups, HeadPose, HeadPoses
from headpose_ros.views.steady import Holding, Steady

# These five were chosen on the CocktailParty recording.
STRIDE_M, FACING_S = 0.5, 3.5
"""Someone's space is this far ahead, by where their head has faced over this time."""
NEIGHBOUR_M, WIDTH_M = 1.05, 1.3
"""In a group, each one's space is this near to another's, and on average to all the others'."""
STEADY_NS = 3 * SECOND // 2
MEMORY_NS = 4 * SECOND


class GroupTracker:
    """Tells from everyone's head poses who forms a group."""

    def __init__(self) -> None:
        self._steady, self._stamp_ns = Steady(STEADY_NS), 0
        self._facings: dict[int, tuple[int, complex]] = {}
        """When each was last seen, and their mean direction. It is short for a head that sweeps."""

    def add(self, poses: HeadPoses) -> Groups:
        has_jumped = not 0 <= poses.stamp_ns - self._stamp_ns <= MEMORY_NS
        ends, self._stamp_ns = self.flush() if has_jumped else [], poses.stamp_ns
        self._facings = {
            person: known
            for person, known in self._facings.items()
            if 0 <= poses.stamp_ns - known[0] <= MEMORY_NS
        }
        spaces = {head.person: self._space_of(head) for head in poses.heads}
        events = ends + self._steady.update(poses.stamp_ns, _formations(spaces))
        return Groups(poses.stamp_ns, tuple(self._steady.running()), tuple(events))

    def flush(self) -> list[Episode]:
        """At the end of a recording, ends the groups that are there."""
        return self._steady.flush()

    def _space_of(self, head: HeadPose) -> complex:
        now = complex(math.cos(head.yaw), math.sin(head.yaw))
        last_ns, facing = self._facings.get(head.person, (self._stamp_ns, now))
        facing += (1 - math.exp((last_ns - self._stamp_ns) / SECOND / FACING_S)) * (now - facing)
        self._facings[head.person] = self._stamp_ns, facing
        return complex(*head.position[:2].tolist()) + STRIDE_M * facing


def _formations(spaces: dict[int, complex]) -> Holding:
    people, points = list(spaces), np.array(list(spaces.values()))
    gaps = np.abs(points[:, None] - points)
    if (gaps <= NEIGHBOUR_M).sum() <= len(people):
        return {}
    chains = _clusters(gaps, "single", NEIGHBOUR_M)
    apart = gaps + len(people) ** 2 * WIDTH_M * (chains[:, None] != chains)
    members = defaultdict(list)
    for index, cluster in enumerate(_clusters(apart, "average", WIDTH_M).tolist()):
        members[cluster].append(index)
    holding: Holding = {}
    for own in (own for own in members.values() if own[1:]):
        group = tuple(sorted(people[index] for index in own))
        mean_m = gaps[own][:, own].sum() / len(own) / (len(own) - 1)
        holding["group", group, ""] = group, 0.5 ** float(mean_m / WIDTH_M) ** 2
    return holding


def _clusters(gaps: Array, method: str, reach_m: float) -> Array:
    tree = scipy.cluster.hierarchy.linkage(gaps[np.triu_indices(len(gaps), 1)], method)
    return np.asarray(scipy.cluster.hierarchy.fcluster(tree, reach_m, "distance"))
