"""Finds the offsets and rates of the clocks of cameras that are placed."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headpose_ros.calibration.adjustment import adjust
from headpose_ros.calibration.mount import BIASES, CLOCK, DRIFT, Mount, Part, Rig
from headpose_ros.calibration.paths import MAX_STEP_S, Paths
from headpose_ros.calibration.proposals import STEP_S, Match, Sightings, matches
from headpose_ros.calibration.support import Support, support_for_all, support_of

LEAST_OFFSET_S = 0.04
"""Clocks that differ by less agree."""
MAX_RATE, SURE_SIGMAS = 2.1, 8.0
"""A rate is believed if it is this many standard errors from the stated one."""
DOUBTS_M = (0.1, 0.06)
UNRELATED_S = 5.0
"""Stamps that are further from their arrival are of another clock than this machine's."""


def timed(
    rig: Rig, paths: Mapping[str, Paths], supports: Mapping[str, Support], with_rates: bool = False
) -> Rig:
    """Returns the rig with the clocks that explain its heads clearly better, if there are any.

    The best confirmed camera keeps its clock, and the others join it one by one. If some cannot,
    its pose may be what is wrong, so the second best is tried too.
    """
    order = sorted(rig, key=lambda c: (-supports[c].met, -supports[c].compared))
    order = [c for c in order if 0 < paths[c].period_s <= MAX_STEP_S and supports[c].seen]
    options = [rig]
    for first in order[:2]:
        joined = {first: rig[first]}
        for camera in order:
            for beside in [joined, {first: rig[first]}][: len(joined)] if camera != first else ():
                if mount := _clock_beside(beside, camera, rig[camera], paths, with_rates):
                    joined[camera] = mount
                    break
        if len(joined) == len(order):
            return rig | joined
        options.append(rig | joined)
    return max(options, key=lambda option: support_for_all(option, paths).met)


def _clock_beside(
    joined: Rig, camera: str, mount: Mount, paths: Mapping[str, Paths], with_rates: bool
) -> Mount | None:
    """Returns None where the camera's heads contradict the others' at any time."""
    room, own = Sightings(joined, paths), Sightings({camera: mount.untimed()}, paths)
    span_s = np.ptp(own.times_s)

    def support(option: Mount) -> Support:
        return support_of(joined | {camera: option}, paths)[camera]

    def proposed(drift: float) -> list[Match]:
        return matches(room, own, math.inf, np.zeros(1), drift)

    def fitted(found: list[Match], parts: list[Part]) -> tuple[Support, Mount]:
        guesses = [replace(mount, clock_s=m.clock_s, drift=m.drift) for m in found[:2]]
        guesses = [guess for guess in guesses if differ(guess, mount, span_s)]
        best, guess = max(((support(g), g) for g in guesses), default=kept, key=lambda g: g[0].met)
        if best.met <= kept[0].met:
            return kept
        free = {name: [BIASES] for name in joined} | {camera: [*parts, BIASES]}
        if adjusted := adjust(joined | {camera: guess}, paths, free, DOUBTS_M, []):
            fit = adjusted.rig[camera]
            drifts = [rig[camera].drift for rig in adjusted.alternatives()]
            if DRIFT in parts and abs(fit.drift) < SURE_SIGMAS * np.std(drifts):
                return kept
            guess = replace(mount, clock_s=fit.clock_s, drift=fit.drift)
        return support(guess), guess

    best = kept = support(mount), mount
    if (shifted := fitted(proposed(0), [CLOCK]))[0].beats_in_time(kept[0]):
        best = shifted
    if with_rates:
        # Neighbouring rates differ by two steps of the search over the whole time.
        rates = np.geomspace(1 / MAX_RATE, MAX_RATE, round(span_s / STEP_S * np.log(MAX_RATE)) + 1)
        found = sorted((match for rate in rates for match in proposed(rate - 1)), reverse=True)
        drifting = fitted(found, [CLOCK, DRIFT])
        if drifting[0].beats_in_time(kept[0]) and drifting[0].met > best[0].met:
            best = drifting
    return best[1] if best[0].is_sound or (best is kept and not kept[0].is_wrong) else None


def differ(a: Mount, b: Mount, span_s: float = 0.0) -> bool:
    """Tells whether two clocks disagree now, or did `span_s` ago."""
    times_s = np.array([-span_s, 0])
    return bool(np.abs(a.room_time(times_s) - b.room_time(times_s)).max() >= LEAST_OFFSET_S)


def by_true_clock(
    rig: Rig, voters: Mapping[str, Paths], delays_s: Mapping[str, float]
) -> dict[str, Mount]:
    """Returns the voters with their clocks counted from that on which most of them agree.

    In a tie, frame rates are whole numbers, images arrive soon after they are taken, and stamps
    are late rather than early.
    """

    def merit(camera: str) -> tuple[float, ...]:
        true, fps = rig[camera], 1 / (voters[camera].period_s or 1)
        agreeing = sum(not differ(rig[c], true, np.ptp(voters[c].times_s)) for c in voters)
        soonest_s = abs(min(delays_s[c] - rig[c].clock_s + true.clock_s for c in voters))
        oddness = abs(fps - round(fps)) * any(rig[c].drift for c in voters)
        return agreeing, -oddness, -soonest_s if soonest_s < UNRELATED_S else true.clock_s

    true = rig[max(voters, key=merit)]
    return {
        camera: replace(
            rig[camera],
            clock_s=float(true.own_time(np.array(rig[camera].clock_s))),
            drift=(1 + rig[camera].drift) / (1 + true.drift) - 1,
        )
        for camera in voters
    }
