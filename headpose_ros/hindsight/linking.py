"""Joins visits that are one person's, by where and when they end and begin, and by clothes."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.hindsight.visits import Visit

HORIZONS_S = (0.5, 2.0, 5.0, 15.0, math.inf, math.inf)
"""Short gaps are closed first, so that longer ones are judged by whole visits."""
RIVALS_REACH, ROUNDS = 2, 30
CERTAINTY = 0.75
"""Below it, an extra number is better than someone else's."""
OVERLAP_S = 0.7
"""Someone's new piece may begin for this long before the old one ends."""
STRAY_M, WANDER_M_PER_S, COURSE_S = 0.3, 0.5, 2.0
"""How far a head is from where its course leads, which it keeps for about that long."""
JUMP_LOG_ODDS, ROUND_TRIP_S = -4.0, 5.0
"""That someone turns up anywhere at once, and the time in which that stops being a surprise."""
FOLLOWED_LOG_ODDS = 1.5
"""What it adds that fusion has followed both as one."""
ROOM_M2 = np.diag([4, 4, 0.25])
"""Strangers turn up about where people have, and so much further."""
SURE_LOOK_S = 1.0
CHANGED_SHARE = 0.05
"""Of people, who look quite different when they bend, turn, or stand behind something."""


class Linker:
    """Weighs visits against each other."""

    def __init__(self, visits: Sequence[Visit], remember_s: float) -> None:
        """Nobody is recognised after more than `remember_s`, or than fusion follows them."""
        places = np.array([t.position for v in visits for t in (v.first.first, v.last.last)])
        self._middle, self._spread = places.mean(axis=0), np.cov(places.T) + ROOM_M2
        self._longest_s = remember_s

    def linked(self, visits: Sequence[Visit]) -> list[Visit]:
        for horizon_s in HORIZONS_S:
            visits = self.linked_within(visits, horizon_s)
        return list(visits)

    def linked_within(self, visits: Sequence[Visit], horizon_s: float) -> list[Visit]:
        """Those that are a little further apart are weighed too, as rivals."""
        pairs = list(self.pairs(visits, RIVALS_REACH * horizon_s))
        odds = np.exp(np.minimum(25, [self.log_odds(*pair) for pair in pairs]))
        sure = compress(pairs, _chances(pairs, odds) > CERTAINTY)
        prequels = {b: a for a, b in sure if b.start_s - a.end_s <= horizon_s}
        return _chained(visits, {a: b for b, a in prequels.items()})

    def pairs(self, visits: Sequence[Visit], longest_s: float) -> Iterator[tuple[Visit, Visit]]:
        later = sorted(visits, key=lambda visit: visit.start_s)
        starts_s = [visit.start_s for visit in later]
        for visit in visits:
            first = bisect_right(starts_s, max(visit.end_s - OVERLAP_S, visit.start_s))
            last = bisect_left(starts_s, visit.end_s + min(longest_s, self._longest_s))
            for other in later[first:last]:
                if other.first.shot == visit.last.shot and other.end_s > visit.end_s:
                    yield visit, other

    def log_odds(self, earlier: Visit, later: Visit) -> float:
        """That the later one is the same person, and no stranger."""
        gone, come = earlier.last.last, later.first.first
        gap_s = later.start_s - earlier.end_s
        course = (gone.velocity + come.velocity) / 2 * gap_s / (1 + abs(gap_s) / COURSE_S)
        stray = (STRAY_M + WANDER_M_PER_S * abs(gap_s)) ** 2 * np.diag([1, 1, 0.3])
        doubt = gone.covariance + come.covariance
        nearness = _log_density(come.position - gone.position - course, doubt + stray)
        nearness -= _log_density(come.position - self._middle, come.covariance + self._spread)
        nearness = np.logaddexp(nearness, JUMP_LOG_ODDS * math.exp(-abs(gap_s) / ROUND_TRIP_S))
        seen_s = min(earlier.outfit.seconds, later.outfit.seconds)
        likeness = earlier.outfit.likeness(later.outfit) * seen_s / (seen_s + SURE_LOOK_S)
        likeness = np.logaddexp(likeness, math.log(CHANGED_SHARE))
        return float(nearness + likeness) + FOLLOWED_LOG_ODDS * (
            earlier.last.key == later.first.key
        )


def _chances(pairs: Sequence[tuple[Visit, Visit]], odds: Array) -> Array:
    """Shares out the odds so that each visit has one sequel and one prequel at most.

    This is belief propagation over all pairings (Williams and Lau 2014).
    """
    index: dict[Visit, int] = defaultdict(lambda: len(index))
    ends, starts = np.reshape([[index[a], index[b]] for a, b in pairs], (-1, 2)).T.astype(int)
    back = np.ones(len(pairs))
    for _ in range(ROUNDS):
        pulls = odds * back
        forth = odds / (1 + np.maximum(0, np.bincount(ends, pulls)[ends] - pulls))
        back = 1 / (1 + np.maximum(0, np.bincount(starts, forth)[starts] - forth))
    return np.asarray(odds * back / (1 + np.bincount(ends, odds * back)[ends]))


def _chained(visits: Sequence[Visit], sequels: dict[Visit, Visit]) -> list[Visit]:
    chains, later = [], set(sequels.values())
    for first in (visit for visit in visits if visit not in later):
        chain = [first]
        while chain[-1] in sequels:
            chain.append(sequels[chain[-1]])
        chains.append(Visit.joined(chain))
    return chains


def _log_density(offset: Array, covariance: Array) -> float:
    """Of Student's distribution with four degrees of freedom, up to a constant."""
    squared = offset @ np.linalg.solve(covariance, offset)
    return float(-3.5 * math.log1p(squared / 4) - np.linalg.slogdet(covariance)[1] / 2)
