"""Guesses a camera's clock, heading and place, from how heads turn alike in all cameras."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import Meetings, meetings_of, pairs_at_one_instant
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.calibration.paths import Paths

STEP_S = 0.1
HARMONICS = np.arange(1, 4)
HEADINGS = np.radians(np.arange(0, 360, 5))
STEADY_S = 6.0
"""What stays the same for this long says nothing about the clock."""
PEAK_S, MAX_MATCHES = 0.7, 6
YAW_SIGMA, DEPTH_SIGMA_SHARE, MAX_VOTERS = 0.45, 0.1, 150
TURN_SIGMA = np.radians(1.5)


class Match(NamedTuple):
    """Says what clock a camera needs, and what turn about the vertical, for its faces to agree."""

    strength: float
    clock_s: float
    heading: float
    drift: float


class Sightings:
    """Holds the heads that a rig saw, in even steps of its clock."""

    def __init__(self, rig: Rig, paths: Mapping[str, Paths]) -> None:
        ends = [mount.room_time(paths[c].times_s[[0, -1]]) for c, mount in rig.items()]
        self.times_s = np.arange(np.min(ends), np.max(ends) + STEP_S, STEP_S)
        self.meetings = meetings_of(rig, paths, self.times_s)
        faces = self.meetings.faces[:, None]
        self.turning = np.zeros((len(self.times_s), len(HARMONICS)), complex)
        """Per step, the harmonics of the yaws of all heads."""
        waves = np.abs(faces) * np.exp(1j * HARMONICS * np.angle(faces))
        np.add.at(self.turning, self.meetings.instants, waves)
        steady = scipy.ndimage.uniform_filter1d(self.turning, round(STEADY_S / STEP_S), axis=0)
        self.change = self.turning - steady


def matches(
    room: Sightings, own: Sightings, max_lag_s: float, headings: Array = HEADINGS, drift: float = 0
) -> list[Match]:
    """Returns the clocks at which the yaws agree best. `own` is by the camera's own clock."""
    count = len(own.times_s)
    ours = own.change[np.rint(np.arange(0, count - 0.5, 1 / (1 + drift))).astype(int)]
    lags_s = STEP_S * np.arange(1 - len(ours), len(room.times_s))
    lags_s += room.times_s[0] - (1 + drift) * own.times_s[0]
    powers = [(np.abs(side) ** 2).sum(axis=1) for side in (room.change, ours)]
    energy = np.correlate(powers[0], powers[1], "full")
    scores = _agreement(room.change, ours, headings)
    scores /= np.sqrt(energy + 0.2 * energy.max() + 1e-9)[:, None]
    best = np.where(np.abs(lags_s) <= max_lag_s, scores.max(axis=1), -np.inf)
    highest = scipy.ndimage.maximum_filter1d(best, 2 * round(PEAK_S / STEP_S) + 1)
    peaks = sorted(np.flatnonzero((best == highest) & (best > 0)), key=lambda peak: -best[peak])
    return [
        Match(best[peak], lags_s[peak], headings[scores[peak].argmax()], drift)
        for peak in peaks[:MAX_MATCHES]
    ]


def at_lag(room: Sightings, own: Sightings, lag_s: float) -> Match:
    """Returns the best heading at one lag, to which heads that never turn also contribute."""
    scores = _agreement(room.turning, own.turning, HEADINGS)
    lag = len(own.times_s) - 1 + round((lag_s + own.times_s[0] - room.times_s[0]) / STEP_S)
    return Match(0, lag_s, HEADINGS[scores[np.clip(lag, 0, len(scores) - 1)].argmax()], 0)


def _agreement(theirs: Array, ours: Array, headings: Array) -> Array:
    """Returns lags × headings: how densely the differences of yaw lie there."""
    products = np.array([np.correlate(a, b, "full") for a, b in zip(theirs.T, ours.T, strict=True)])
    return np.asarray((products.T @ np.exp(-1j * np.outer(HARMONICS, headings))).real)


class _Pairs:
    """Pairs a camera's heads with the room's, and draws voters from those that face alike."""

    def __init__(self, room: Meetings, paths: Paths, mount: Mount) -> None:
        times_s, instants = np.unique(room.times_s, return_inverse=True)
        heads = paths.at(mount.own_time(times_s))
        seen = mount.read(heads.channels[heads.are_seen])
        theirs, ours = pairs_at_one_instant(instants, heads.are_seen.nonzero()[0])
        turns = np.angle(room.faces[theirs] * seen.faces[ours].conj())
        weights = room.weights()[theirs] * np.exp(-0.5 * (turns / YAW_SIGMA) ** 2)
        self.weight = float(weights.sum())
        marks = np.linspace(0, self.weight, min(MAX_VOTERS, len(weights)), endpoint=False)
        voters = np.searchsorted(np.cumsum(weights), marks)
        self.points = room.points[theirs[voters]]
        self.rays, self.depths = seen.rays[ours[voters]], seen.depths[ours[voters]]

    def elect(self, votes: Array, reaches: Array | float) -> tuple[float, Array]:
        """Returns the weight and the mean of the densest cluster of votes."""
        if not len(votes):
            return 0.0, np.zeros(3)
        nearness = np.exp(-0.5 * (np.linalg.norm(votes[:, None] - votes, axis=-1) / reaches) ** 2)
        best = nearness[nearness.sum(axis=1).argmax()]
        return float(best.mean() * self.weight), np.average(votes, axis=0, weights=best)


def located(room: Sightings, paths: Paths, mount: Mount, match: Match) -> tuple[float, Mount]:
    """Lets the heads vote for the camera's place. Returns its votes, and the camera there."""
    mount = replace(mount.turned(np.array([0, 0, match.heading])), clock_s=match.clock_s)
    pairs = _Pairs(room.meetings, paths, mount)
    places = pairs.points - pairs.rays * pairs.depths[:, None]
    votes, place = pairs.elect(places, DEPTH_SIGMA_SHARE * np.sqrt(2) * pairs.depths)
    return votes, replace(mount, position=place)


def aimed(room: Meetings, paths: Paths, mount: Mount) -> Mount:
    """Lets the heads vote for the turn that brings a camera's rays onto them."""
    pairs = _Pairs(room, paths, mount)
    sights = pairs.points - mount.position
    turns = np.cross(pairs.rays, sights / np.linalg.norm(sights, axis=1, keepdims=True))
    return mount.turned(pairs.elect(turns, TURN_SIGMA)[1])
