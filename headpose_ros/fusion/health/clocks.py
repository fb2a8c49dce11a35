"""Estimates how far the cameras' clocks differ, from when they see heads move and turn alike."""

from collections.abc import Callable
from itertools import combinations, product
from statistics import median, median_low

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.health.traces import MAX_STEP_S, Trace, Traces
from headpose_ros.geometry import angles

STEP_S = 0.05
MAX_LAG_S = 60.0
MAX_PROBES, MIN_PROBES = 100, 20
"""One camera's heads that are looked for in another's images."""
PARTNERS = 3
"""Each camera is compared with this many of those after it, so that the work grows evenly."""
GAP_SIGMA_M, DEPTH_SIGMA_SHARE, YAW_SIGMA = 0.06, 0.25, np.radians(20)
PLACE_SHARE = 0.3
"""Of a perfect match, what a head gets that is in the right place and faces another way."""
MIN_GAIN, MIN_LEAD, PEAK_S = 0.15, 1.4, 2.0
"""The best lag gains this share on the usual one, and this many times what any far from it does."""
BIASES = list(product(np.linspace(-0.4, 0.4, 17), np.radians(np.arange(0, 360, 10))))
"""Metres between two cameras' rays, and radians between their yaws."""
NOWHERE = (np.nan, np.nan)
MIN_WIN, SURE = 0.05, 3.0
"""Over the stamps as they are, a lag has to gain this much a head, and these standard errors."""
BRISK_M_PER_S, BRISK_TURN = 0.7, np.radians(90)
FAR_OFF_S = 1.0
"""Beyond this, the stamps alone give a clock away."""


def offsets_by_arrival(traces: Traces) -> dict[str, float]:
    """Returns the seconds to add to each camera, by how stamps differ that arrived together."""
    far_off_s = max(FAR_OFF_S, 1.5 * max(trace.period_s for trace in traces.values()))
    offsets = _agreed(traces, _lag_by_arrival)
    return {camera: offset for camera, offset in offsets.items() if abs(offset) > far_off_s}


def offsets_by_motion(traces: Traces) -> dict[str, float]:
    """Returns the seconds to add to each camera, for those that saw enough motion to tell."""
    return _agreed(traces, _lag_by_motion)


def _agreed(traces: Traces, lag_of: Callable[[Trace, Trace], float | None]) -> dict[str, float]:
    """Turns the lags of pairs into one offset per camera, from the clock that most agree on."""
    behind: dict[str, dict[str, float]] = {camera: {} for camera in traces}
    for (first, a), (second, b) in combinations(enumerate(traces), 2):
        if second - first <= PARTNERS and (lag := lag_of(traces[a], traces[b])) is not None:
            behind[a][b], behind[b][a] = lag, -lag
    found = {max(behind, key=lambda camera: len(behind[camera])): 0.0}
    for _ in traces:
        for camera, lags in behind.items():
            if via := [lag + found[other] for other, lag in lags.items() if other in found]:
                found[camera] = median(via)
    common = median_low(found.values())
    return {camera: offset - common for camera, offset in found.items() if len(found) > 1}


def _lag_by_arrival(a: Trace, b: Trace) -> float | None:
    order = np.argsort(b.arrivals)
    lags = np.interp(a.arrivals, b.arrivals[order], b.times_s[order], np.nan, np.nan) - a.times_s
    return float(np.nanmedian(lags)) if np.isfinite(lags).any() else None


def _lag_by_motion(a: Trace, b: Trace) -> float | None:
    """Returns what to add to a's stamps for its heads to be where b's are, and face as they do."""
    times_s, offsets, pans = _probes(a)
    if len(times_s) < MIN_PROBES or not 0 < b.period_s <= MAX_STEP_S:
        return None
    reach = np.clip([b.times_s[0] - times_s[-1], b.times_s[-1] - times_s[0]], -MAX_LAG_S, MAX_LAG_S)
    lags_s = STEP_S * np.arange(*np.round(reach / STEP_S))
    scores = np.array(
        [
            np.interp(t + lags_s, b.times_s, _match(a, offset, pan, b, b.offsets, b.pans), *NOWHERE)
            for t, offset, pan in zip(times_s, offsets, pans, strict=True)
        ]
    )
    is_known = np.isfinite(scores)
    if not is_known.any():
        return None

    # What a head scores at any lag, as one that sits still does, says nothing about the clock.
    usual = np.nansum(scores, axis=1) / is_known.sum(axis=1).clip(1)
    gains = np.nansum(scores - usual[:, None], axis=0)
    best = int(gains.argmax())
    is_near, counted = np.abs(lags_s - lags_s[best]) <= PEAK_S, is_known[:, best]
    least_gain = max(MIN_GAIN * usual[counted].sum(), MIN_LEAD * gains[~is_near].max(initial=0))
    if gains[best] <= max(least_gain, 0) or counted.sum() < MIN_PROBES:
        return None
    lag_s = float(np.average(lags_s, weights=is_near * (gains - 0.8 * gains[best]).clip(0)))

    if abs(lag_s) <= STEP_S:
        return lag_s

    # The other explanation: the stamps are right, and a wrong pose shifts and turns all alike.
    offsets, pans, theirs = offsets[:, None], pans[:, None], b.at(times_s)
    unshifted = (_match(a, offsets, pans + turn, b, *theirs, m) for m, turn in BIASES)
    wins = (scores[:, best] - max(unshifted, key=lambda of_bias: of_bias[counted].sum()))[counted]
    if wins.sum() > max(MIN_WIN * len(wins), SURE * float(np.linalg.norm(wins))):
        return lag_s
    return 0.0 if abs(lag_s) <= PEAK_S else None


def _probes(trace: Trace) -> tuple[Array, Array, Array]:
    """Returns the times, offsets and pans of some heads, mostly of those that move or turn."""
    is_head = np.isfinite(trace.pans)
    offsets, velocities = trace.offsets[is_head], trace.velocities[is_head]
    speeds = np.linalg.norm(np.cross(velocities, offsets), axis=1) / np.linalg.norm(offsets, axis=1)
    briskness = np.minimum(speeds / BRISK_M_PER_S + trace.turn_rates[is_head] / BRISK_TURN, 1)
    effort = np.cumsum(0.05 + briskness)
    marks = np.linspace(0, effort.max(initial=0), min(MAX_PROBES, 2 * len(effort)))
    chosen = np.unique(np.searchsorted(effort, marks))
    return trace.times_s[is_head.nonzero()[0][chosen]], offsets[chosen], trace.pans[is_head][chosen]


def _match(
    a: Trace, offset: Array, pan: Array, b: Trace, offsets: Array, pans: Array, bias_m: float = 0.0
) -> Array:
    """Scores from 0 to 1, per image of b, how well one of its heads can be this head of a."""
    baseline = b.viewpoint.position - a.viewpoint.position
    normals = np.cross(offset, offsets)
    gaps_m = normals @ baseline / np.linalg.norm(normals, axis=-1).clip(1e-9) - bias_m
    apart_m = np.linalg.norm(baseline + offsets - offset, axis=-1)
    doubt_m = DEPTH_SIGMA_SHARE * np.linalg.norm(offset, axis=-1)
    yaw, yaws = angles.of_directions(-offset)[0] + pan, angles.of_directions(-offsets)[0] + pans
    place = np.exp(-0.5 * ((gaps_m / GAP_SIGMA_M) ** 2 + (apart_m / doubt_m) ** 2))
    alike = np.exp(-0.5 * (angles.distance(yaws, yaw) / YAW_SIGMA) ** 2)
    return np.asarray(np.nan_to_num(place * (PLACE_SHARE + (1 - PLACE_SHARE) * alike)).max(axis=1))
