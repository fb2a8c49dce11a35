"""Guesses where a further camera hangs and how late it started, from how heads turn alike."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.fusion.fitting.meetings import meetings_of, pairs_at_one_instant
from headpose_ros.fusion.fitting.mount import Mount, Rig
from headpose_ros.fusion.fitting.paths import Paths

STEP_S = 0.1
HARMONICS = np.arange(1, 4)
HEADINGS = np.radians(np.arange(0, 360, 5))
STEADY_S = 6.0
"""What stays the same for this long says nothing about the clock."""
PEAK_S, MAX_MATCHES = 0.7, 6
YAW_SIGMA, DEPTH_SIGMA_SHARE, MAX_VOTERS = 0.45, 0.1, 150


class Match(NamedTuple):
    """Says what to add to a camera's clock and to its heading for its faces to agree."""

    strength: float
    clock_s: float
    heading: float


class Sightings:
    """Holds the heads that a rig saw, in even steps of its clock."""

    def __init__(self, rig: Rig, paths: dict[str, Paths]) -> None:
        ends = [(paths[c].start_s + m.clock_s, paths[c].end_s + m.clock_s) for c, m in rig.items()]
        self.times_s = np.arange(np.min(ends), np.max(ends) + STEP_S, STEP_S)
        self.meetings = meetings_of(rig, paths, self.times_s, 0.08)
        faces = self.meetings.faces[:, None]
        self.turning = np.zeros((len(self.times_s), len(HARMONICS)), complex)
        """Per step, the harmonics of the yaws of all heads."""
        waves = np.abs(faces) * np.exp(1j * HARMONICS * np.angle(faces))
        np.add.at(self.turning, self.meetings.instants, waves)


def matches(room: Sightings, own: Sightings, max_lag_s: float) -> list[Match]:
    """Returns the lags at which the yaws agree best, and then that of no lag at all."""
    lags = np.arange(1 - len(own.times_s), len(room.times_s))
    lags_s = STEP_S * lags + room.times_s[0] - own.times_s[0]
    ours, theirs = (
        side.turning - uniform_filter1d(side.turning, round(STEADY_S / STEP_S), axis=0)
        for side in (own, room)
    )
    powers = [(np.abs(side) ** 2).sum(axis=1) for side in (theirs, ours)]
    energy = np.correlate(powers[0], powers[1], "full")
    scores = _agreement(theirs, ours) / np.sqrt(energy + 0.2 * energy.max() + 1e-9)[:, None]
    best = np.where(np.abs(lags_s) <= max_lag_s, scores.max(axis=1), -np.inf)
    is_peak = (best == maximum_filter1d(best, 2 * round(PEAK_S / STEP_S) + 1)) & (best > 0)
    peaks = sorted(np.flatnonzero(is_peak), key=lambda peak: -best[peak])[:MAX_MATCHES]
    found = [Match(best[peak], lags_s[peak], HEADINGS[scores[peak].argmax()]) for peak in peaks]
    in_step = _agreement(room.turning, own.turning)[np.abs(lags_s).argmin()]
    return [*found, Match(0.0, 0.0, HEADINGS[in_step.argmax()])]


def _agreement(theirs: Array, ours: Array) -> Array:
    """Returns lags × headings: how densely the differences of yaw lie there."""
    products = np.array([np.correlate(a, b, "full") for a, b in zip(theirs.T, ours.T, strict=True)])
    return np.asarray((products.T @ np.exp(-1j * np.outer(HARMONICS, HEADINGS))).real)


def located(
    room: Sightings, paths: Paths, mount: Mount, match: Match, is_placed: bool
) -> tuple[float, Mount]:
    """Lets each pair of heads that face alike vote for the camera's place.

    Returns the votes of the best place, and the camera there. One that `is_placed` stays.
    """
    turn = Rotation.from_euler("z", 0 if is_placed else -match.heading).as_matrix()
    mount = replace(mount, rotation=mount.rotation @ turn, clock_s=match.clock_s)
    heads = paths.at(room.times_s - match.clock_s)
    seen = mount.read(heads.channels[heads.are_seen])
    theirs, ours = pairs_at_one_instant(room.meetings.instants, heads.are_seen.nonzero()[0])
    if not len(ours):
        return 0.0, mount
    turns = np.angle(room.meetings.faces[theirs] * seen.faces[ours].conj())
    weights = room.meetings.weights()[theirs] * np.exp(-0.5 * (turns / YAW_SIGMA) ** 2)
    votes = room.meetings.points[theirs] - (seen.rays * seen.depths[:, None])[ours]
    marks = np.linspace(0, weights.sum(), MAX_VOTERS, endpoint=False)
    voters = np.searchsorted(np.cumsum(weights), marks)
    places = mount.position[None] if is_placed else votes[voters]
    reaches_m = DEPTH_SIGMA_SHARE * np.sqrt(2) * seen.depths[ours[voters]]
    gaps = np.linalg.norm(places[:, None] - votes[voters], axis=-1) / reaches_m
    nearness = np.exp(-0.5 * gaps**2)
    best = nearness[nearness.sum(axis=1).argmax()]
    if not is_placed:
        mount = replace(mount, position=np.average(votes[voters], axis=0, weights=best))
    return float(best.mean() * weights.sum()), mount
