"""Shares out all visits among a known number of people."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from headpose_ros.hindsight.visits import Visit
from headpose_ros.observations import SECOND

OVERLAP_COST, MAX_OVERLAP_SHARE = 3.0, 0.5
"""In log odds for each second that two would be there at once, and the most of the shorter."""
SPARE = 8
"""So many more visits than people are compared at a time, the surest first."""


def among(visits: Sequence[Visit], people: int) -> list[Visit]:
    """Joins the two that are most alike, until few enough are left.

    Where all are there at once, the least sure one is nobody.
    """
    waiting, held = sorted(visits, key=lambda visit: visit.evidence), list[Visit]()
    odds: dict[tuple[Visit, Visit], float] = {}
    while waiting or len(held) > people:
        while waiting and len(held) < people + SPARE:
            held.append(waiting.pop())
        if len(held) > people:
            odds = {p: odds[p] if p in odds else _log_odds(*p) for p in combinations(held, 2)}
            best = max(odds, key=odds.__getitem__)
            if odds[best] == -np.inf:
                held.remove(min(held, key=lambda visit: visit.evidence))
            else:
                held = [*(visit for visit in held if visit not in best), Visit.joined(best)]
    return held


def _log_odds(first: Visit, second: Visit) -> float:
    ours, theirs = (
        np.array([(p.first.stamp_ns, p.last.stamp_ns + 1) for p in visit.pieces])
        for visit in (first, second)
    )
    both = np.minimum.outer(ours[:, 1], theirs[:, 1]) - np.maximum.outer(ours[:, 0], theirs[:, 0])
    both_ns = both.clip(0).sum()
    if both_ns > MAX_OVERLAP_SHARE * min(np.diff(ours).sum(), np.diff(theirs).sum()):
        return -np.inf
    return first.outfit.likeness(second.outfit) - OVERLAP_COST * float(both_ns) / SECOND
