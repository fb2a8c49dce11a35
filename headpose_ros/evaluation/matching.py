"""Pairs the heads of a result with those of a reference."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from headpose_ros.arrays import Array
from headpose_ros.geometry.assignment import assign
from headpose_ros.results.frame_rates import usual_interval
from headpose_ros.results.tables import Fit, PoseRow, column
from headpose_ros.results.trajectories import Trajectories

MATCH_RADIUS_M = 0.25
GAP_INTERVALS = 2.5
"""A reference that skips more than this many of its usual intervals has a gap."""
DROPOUT_S, DROPOUT_RADIUS_M = 3.0, 0.5
"""In a gap this short, a head this near to where its person went is neither right nor false."""


@dataclass(frozen=True)
class Comparison:
    """Says which heads of a result and of its reference belong together."""

    pairs: list[tuple[PoseRow, PoseRow]]
    """Reference first."""
    missed: list[PoseRow]
    false_heads: int
    fits: Mapping[str, Fit] = field(default_factory=dict)
    """Per person of a reference from motion capture."""
    overlaps: Counter[tuple[str, str]] = field(default_factory=Counter)
    """At how many instants each person of the reference is near each number of the result."""

    def known_false_heads(self, partial_reference: bool) -> int | None:
        """Returns None for a reference that does not list everyone, and so calls nobody false."""
        return None if partial_reference else self.false_heads


def compare(
    poses: Sequence[PoseRow], reference: Sequence[PoseRow], frame_rate: float | None = None
) -> Comparison:
    """Pairs the heads of a result with those of a reference, instant by instant.

    Rows are in order of time. Without a `frame_rate`, the result's usual interval gives it.
    """
    output = _by_instant(poses)
    times = np.array(list(output))
    period = 1 / frame_rate if frame_rate else usual_interval(poses) or usual_interval(reference)
    pairs: list[tuple[PoseRow, PoseRow]] = []
    missed, false_heads, overlaps = [], 0, Counter[tuple[str, str]]()
    bridged = Trajectories(reference, DROPOUT_S, hold_s=0)
    for time_s, truth in _reference_instants(reference, times, period):
        nearest = _nearest(times, time_s, period / 2)
        found = [] if nearest is None else output[nearest]
        gaps = _gaps(truth, found)
        matches = {truth[r]: found[c] for r, c in _match(gaps, MATCH_RADIUS_M)}
        spare = [row for row in found if row not in matches.values()]
        pairs += matches.items()
        near = np.argwhere(gaps <= MATCH_RADIUS_M)
        overlaps.update((truth[r].person, found[c].person) for r, c in near)
        missed += [row for row in truth if row not in matches]
        dropouts = bridged.at(time_s, without={row.person for row in truth}) if spare else []
        false_heads += len(spare) - len(_match(_gaps(dropouts, spare), DROPOUT_RADIUS_M))
    fits = {row.person: row.fit for row in reference if row.fit}
    return Comparison(pairs, missed, false_heads if reference else len(poses), fits, overlaps)


def _by_instant(rows: Sequence[PoseRow], span_s: float = 0) -> dict[float, list[PoseRow]]:
    """Groups rows into instants of up to `span_s`, as each person may have their own stamp."""
    instants: dict[float, list[PoseRow]] = {}
    start_s = -math.inf
    for row in rows:
        if row.time_s > start_s + span_s:
            start_s = row.time_s
        instants.setdefault(start_s, []).append(row)
    return instants


def _reference_instants(
    reference: Sequence[PoseRow], output_times: Array, period: float
) -> Iterator[tuple[float, list[PoseRow]]]:
    interval = usual_interval(reference)
    if not 0 < interval < 0.9 * period:
        yield from _by_instant(reference, min(period, interval) / 2).items()
        return
    # A faster reference is brought to the cameras' instants, also those at which nobody was found.
    trajectories = Trajectories(reference, GAP_INTERVALS * interval, hold_s=1e-4)
    for start, end in stretches(column(reference, "time_s"), GAP_INTERVALS * period):
        closest = _nearest(output_times, start, math.inf)
        anchor = reference[0].time_s if closest is None else closest
        time_s = start + (anchor - start + 1e-3 * period) % period - 1e-3 * period
        while time_s <= end + period / 2:
            nearest = _nearest(output_times, time_s, 0.499 * period)
            time_s = time_s if nearest is None else nearest
            if truth := trajectories.at(time_s):
                yield time_s, truth
            # Beside a stamp in nanoseconds, a period is lost in rounding.
            time_s = max(time_s + period, math.nextafter(time_s, math.inf))


def stretches(times_s: Array, longest_gap_s: float) -> list[tuple[float, float]]:
    """Returns the start and end of each run of sorted times, so that gaps need not be walked."""
    breaks = np.flatnonzero(np.diff(times_s) > longest_gap_s)
    starts, ends = times_s[np.append(0, breaks + 1)], times_s[np.append(breaks, -1)]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _nearest(times: Array, time_s: float, tolerance: float) -> float | None:
    index = int(np.searchsorted(times, time_s))
    around: list[float] = times[max(0, index - 1) : index + 1].tolist()
    best = min(around, key=lambda time: abs(time - time_s), default=None)
    return best if best is not None and abs(best - time_s) <= tolerance else None


def _match(gaps: Array, radius_m: float) -> list[tuple[int, int]]:
    return assign(gaps, gaps <= radius_m, penalty=1e3)


def _gaps(truth: list[PoseRow], found: list[PoseRow]) -> Array:
    places = (column(rows, "position").reshape(-1, 3) for rows in (truth, found))
    return np.asarray(cdist(*places))
