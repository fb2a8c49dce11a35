"""Pairs the heads of a result with those of a reference."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array
from headpose_ros.geometry.assignment import assign
from headpose_ros.results.frame_rates import usual_interval
from headpose_ros.results.rows import Fit, PoseRow, PoseTable, column
from headpose_ros.results.trajectories import Trajectories

MATCH_RADIUS_M = 0.25
GAP_INTERVALS = 2.5
"""A reference that skips more than this many of its usual intervals has a gap."""
PAIRS_AT_ONCE = 200_000
DROPOUT_S, DROPOUT_RADIUS_M = 3.0, 0.5
"""In a gap this short, a head this near to where its person went is neither right nor false."""


@dataclass(frozen=True)
class Comparison:
    """Says which heads of a result and of its reference belong together."""

    truths: PoseTable
    founds: PoseTable
    """The two are paired row by row, in order of time."""
    missed: PoseTable
    false_heads: int
    fits: Mapping[str, Fit] = field(default_factory=dict)
    """Per person of a reference from motion capture."""
    overlaps: Counter[tuple[str, str]] = field(default_factory=Counter)
    """At how many instants each person of the reference is near each number of the result."""

    @property
    def pairs(self) -> list[tuple[PoseRow, PoseRow]]:
        return list(zip(self.truths, self.founds, strict=True))

    def known_false_heads(self, partial_reference: bool) -> int | None:
        """Returns None for a reference that does not list everyone, and so calls nobody false."""
        return None if partial_reference else self.false_heads


def compare(
    poses: Sequence[PoseRow], reference: Sequence[PoseRow], frame_rate: float | None = None
) -> Comparison:
    """Pairs the heads of a result with those of a reference, instant by instant.

    Rows are in order of time. Without a `frame_rate`, the result's usual interval gives it.
    """
    poses, reference = PoseTable.of(poses), PoseTable.of(reference)
    period = 1 / frame_rate if frame_rate else usual_interval(poses) or usual_interval(reference)
    output = _Instants.of(poses, 0)
    truth = _reference_instants(reference, output.times_s, period)
    found = output.at(truth.times_s, period / 2)

    # Most heads are near one head of the other table, which is near no other.
    near = _near_pairs(truth, found)
    is_contested = (np.bincount(near[0])[near[0]] > 1) | (np.bincount(near[1])[near[1]] > 1)
    contested = np.unique(truth.owners()[near[0, is_contested]])
    settled = [near[:, ~np.isin(truth.owners()[near[0]], contested)]]
    for instant in contested.tolist():
        pairs = _match(truth.rows_of(instant), found.rows_of(instant), MATCH_RADIUS_M)
        settled.append(np.transpose(np.add(pairs, [truth.firsts[instant], found.firsts[instant]])))
    matches = np.hstack(settled)
    matches = matches[:, np.argsort(matches[0])]

    is_missed, is_spare = np.ones(len(truth.rows), bool), np.ones(len(found.rows), bool)
    is_missed[matches[0]] = is_spare[matches[1]] = False
    false_heads = _false_heads(reference, truth, found, is_spare) if reference else len(poses)
    people, fits = reference.column("person"), reference.column("fit")
    return Comparison(
        truth.rows[matches[0]],
        found.rows[matches[1]],
        truth.rows[is_missed],
        false_heads,
        {person: fit for person, fit in zip(people, fits, strict=True) if fit},
        Counter(
            zip(
                truth.rows[near[0]].column("person"),
                found.rows[near[1]].column("person"),
                strict=True,
            )
        ),
    )


class _Instants(NamedTuple):
    """Holds rows that are grouped by time."""

    rows: PoseTable
    times_s: Array
    counts: Array
    firsts: Array

    @classmethod
    def counted(cls, rows: PoseTable, times_s: ArrayLike, counts: ArrayLike) -> "_Instants":
        counts = np.array(counts, int)
        return cls(rows, np.array(times_s, float), counts, np.cumsum(counts) - counts)

    @classmethod
    def of(cls, rows: PoseTable, span_s: float) -> "_Instants":
        """Groups rows into instants of up to `span_s`, as each person may have their own stamp."""
        times_s, starts_s = rows.column("time_s"), [-math.inf]
        for time_s in np.unique(times_s).tolist():
            if time_s > starts_s[-1] + span_s:
                starts_s.append(time_s)
        counts = np.diff(np.searchsorted(times_s, starts_s[1:]), append=len(rows))
        return cls.counted(rows, starts_s[1:], counts)

    def at(self, times_s: Array, tolerance_s: float) -> "_Instants":
        """Returns the nearest instant for each of these times, or an empty one."""
        nearest = _nearest(self.times_s, times_s, tolerance_s)
        counts, firsts = (np.append(values, 0)[nearest] for values in (self.counts, self.firsts))
        return self.counted(self.rows[_ranges(firsts, counts)], times_s, counts)

    def owners(self) -> Array:
        """Returns the instant of each row."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def span(self, instant: int) -> slice:
        return slice(self.firsts[instant], self.firsts[instant] + self.counts[instant])

    def rows_of(self, instant: int) -> PoseTable:
        return self.rows[self.span(instant)]


def _ranges(firsts: Array, counts: Array) -> Array:
    """Returns `range(first, first + count)` of each, one after the other."""
    return np.asarray(
        np.arange(counts.sum()) + np.repeat(firsts + counts - np.cumsum(counts), counts)
    )


def _near_pairs(truth: _Instants, found: _Instants) -> Array:
    """Returns 2 × N indices of rows that are of one instant and within the radius."""
    true_places, found_places = truth.rows.column("position"), found.rows.column("position")
    counts, firsts = (values[truth.owners()] for values in (found.counts, found.firsts))
    near = []
    for part in np.array_split(np.arange(len(counts)), 1 + counts.sum() // PAIRS_AT_ONCE):
        pairs = np.array([part.repeat(counts[part]), _ranges(firsts[part], counts[part])])
        offsets = true_places.take(pairs[0], axis=0) - found_places.take(pairs[1], axis=0)
        near.append(pairs[:, np.sqrt(np.einsum("nx,nx->n", offsets, offsets)) <= MATCH_RADIUS_M])
    return np.hstack(near)


def _false_heads(reference: PoseTable, truth: _Instants, found: _Instants, is_spare: Array) -> int:
    """Counts the spare heads, but for those near someone who has briefly left the reference."""
    false_heads, bridged = int(is_spare.sum()), Trajectories(reference, DROPOUT_S, hold_s=0)
    for instant in np.unique(found.owners()[is_spare]).tolist():
        listed = set(truth.rows_of(instant).column("person"))
        if dropouts := bridged.at(truth.times_s.item(instant), without=listed):
            spare = found.rows_of(instant)[is_spare[found.span(instant)]]
            false_heads -= len(_match(dropouts, spare, DROPOUT_RADIUS_M))
    return false_heads


def _reference_instants(reference: PoseTable, output_times: Array, period: float) -> _Instants:
    interval = usual_interval(reference)
    if not 0 < interval < 0.9 * period:
        return _Instants.of(reference, min(period, interval) / 2)
    # A faster reference is brought to the cameras' instants, also those at which nobody was found.
    trajectories = Trajectories(reference, GAP_INTERVALS * interval, hold_s=1e-4)
    times_s = list(_camera_times(reference.column("time_s"), output_times, period))
    instants = list(map(trajectories.at, times_s))
    rows = PoseTable.of([row for instant in instants for row in instant])
    counts = np.array(list(map(len, instants)))
    return _Instants.counted(rows, np.array(times_s)[counts > 0], counts[counts > 0])


def _camera_times(reference_times: Array, output_times: Array, period: float) -> Iterator[float]:
    def snapped(time_s: float, tolerance_s: float, otherwise_s: float) -> float:
        nearest = _nearest(output_times, np.array([time_s]), tolerance_s).item()
        return otherwise_s if nearest < 0 else float(output_times[nearest])

    for start, end in stretches(reference_times, GAP_INTERVALS * period):
        anchor = snapped(start, math.inf, float(reference_times[0]))
        time_s = start + (anchor - start + 1e-3 * period) % period - 1e-3 * period
        while time_s <= end + period / 2:
            time_s = snapped(time_s, 0.499 * period, time_s)
            yield time_s
            # Beside a stamp in nanoseconds, a period is lost in rounding.
            time_s = max(time_s + period, math.nextafter(time_s, math.inf))


def stretches(times_s: Array, longest_gap_s: float) -> list[tuple[float, float]]:
    """Returns the start and end of each run of sorted times, so that gaps need not be walked."""
    breaks = np.flatnonzero(np.diff(times_s) > longest_gap_s)
    starts, ends = times_s[np.append(0, breaks + 1)], times_s[np.append(breaks, -1)]
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


def _nearest(times_s: Array, wanted_s: Array, tolerance_s: float) -> Array:
    """Returns the index of the time that is nearest to each wanted one, or −1."""
    if not len(times_s):
        return np.full(len(wanted_s), -1)
    after = np.minimum(np.searchsorted(times_s, wanted_s), len(times_s) - 1)
    before = np.maximum(after - 1, 0)
    best = np.where(wanted_s - times_s[before] <= times_s[after] - wanted_s, before, after)
    return np.where(np.abs(times_s[best] - wanted_s) <= tolerance_s, best, -1)


def _match(
    truth: Sequence[PoseRow], found: Sequence[PoseRow], radius_m: float
) -> list[tuple[int, int]]:
    gaps = np.linalg.norm(column(truth, "position")[:, None] - column(found, "position"), axis=2)
    return assign(gaps, gaps <= radius_m, penalty=1e3)
