"""Counts how far a rig's cameras confirm each other, by tolerances that no fit can widen.

This one measure chooses between explanations, accepts a calibration, and gives the verdict.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import Meetings, instants_of, meetings_of
from headpose_ros.calibration.misfit import Misfit
from headpose_ros.calibration.mount import Mount, Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.geometry.head import HEAD_HEIGHT_M

HALF_ACROSS, HALF_SIZE, HALF_YAW = 0.25, 0.3, np.radians(30)
"""The errors at which a view counts half."""
LEAST_YAW_ERROR = np.radians(1)
WRONG_SHARE, SOUND_SHARE, SURE_SHARE = 0.3, 0.4, 0.6
"""A wrong rig reaches a share of about 0.2, and a right one 0.5 to 0.9."""
MIN_EVIDENCE = 4.0
"""Heads, each in a pose of its own. A poster is one."""


class Support(NamedTuple):
    """Holds what the other cameras say of one camera's heads. Repeats of a pose count once."""

    met: float = 0.0
    """Those that they confirm in place, size and direction."""
    compared: float = 0.0
    """Those that they should have confirmed: both sides saw a head where the other was looking."""
    joined: float = 0.0
    """Those whose rays come near another camera's at all."""
    seen: float = 0.0
    missed: float = 0.0
    """Those that nobody else saw, although somebody was looking there."""
    joined_s: float = 0.0
    """For how long any was joined."""
    miss_m: float = math.nan
    height_m: float = math.nan
    yaw_error: float = math.nan
    """Of the joined heads: how far its rays pass them, their height, and how its yaws differ."""

    @property
    def share(self) -> float:
        return self.met / max(self.compared, 1e-9)

    @property
    def is_sound(self) -> bool:
        return self.share >= SOUND_SHARE

    @property
    def is_contradicted(self) -> bool:
        return round(self.compared) > 0 and self.share < WRONG_SHARE

    @property
    def is_wrong(self) -> bool:
        return self.compared >= MIN_EVIDENCE and self.is_contradicted

    def beats(self, rival: "Support") -> bool:
        """Tells whether its share is higher by two standard errors, each at most 0.5 / √n."""
        return (self.share - rival.share) * math.sqrt(max(self.compared, rival.compared)) > 1

    def beats_in_time(self, rival: "Support") -> bool:
        """The same for clocks. Each second tests anew whether the heads turn together."""
        is_closer = math.log(rival.yaw_error / self.yaw_error) * math.sqrt(self.joined_s) > 2
        return self.beats(rival) or (is_closer and self.share > rival.share)


def total(supports: Mapping[str, Support]) -> Support:
    return Support(*(sum(support[index] for support in supports.values()) for index in range(5)))


def support_for_all(rig: Rig, paths: Mapping[str, Paths]) -> Support:
    return total(support_of(rig, paths))


def support_of(rig: Rig, paths: Mapping[str, Paths]) -> dict[str, Support]:
    meetings = meetings_of(rig, paths, instants_of(rig, paths))
    is_seen, weights = meetings.heads.are_seen, meetings.weights()
    is_joined = is_seen & (is_seen.sum(axis=1, keepdims=True) > 1)
    credits, misses_m, turns = _credits(meetings, rig)

    # A head that only one side finds is hidden or false. Two that miss each other contradict.
    viewpoints = [mount.viewpoint(paths[camera].viewpoint) for camera, mount in rig.items()]
    is_overlooked = np.array([v.covers(meetings.points) for v in viewpoints]).T & ~is_seen
    is_missed = is_seen & ~is_joined & is_overlooked.any(axis=1, keepdims=True)
    own, others = np.zeros((2, meetings.instants.max(initial=0) + 1, len(rig)))
    np.add.at(own, meetings.instants, weights[:, None] * is_missed)
    np.add.at(others, meetings.instants, weights[:, None] * is_overlooked)
    joined = weights @ is_joined
    compared = joined + np.minimum(own, others).sum(axis=0)
    counts = [weights @ credits, compared, joined, weights @ is_seen, own.sum(axis=0)]
    counts.append([len(np.unique(meetings.times_s[mask] // 1)) for mask in is_joined.T])
    return {
        camera: Support._make(
            [
                *(float(count[index]) for count in counts),
                _median(misses_m[mask, index]),
                _median(meetings.points[mask, 2]),
                LEAST_YAW_ERROR + turns[mask, index].sum() / (mask.sum() or math.nan),
            ]
        )
        for index, (camera, mask) in enumerate(zip(rig, is_joined.T, strict=True))
    }


def onset_s(camera: str, old: Mount, rig: Rig, paths: Mapping[str, Paths]) -> float:
    """Returns up to when a camera's old mount explains more, or -inf if it never clearly does."""
    start_s = max(mount.room_time(paths[camera].times_s)[0] for mount in (old, rig[camera]))
    times_s = instants_of(rig, paths)
    times_s = times_s[times_s >= start_s]
    gains = np.zeros(len(times_s))
    for sign, option in ((1, rig | {camera: old}), (-1, rig)):
        meetings = meetings_of(option, paths, times_s)
        np.add.at(gains, meetings.instants, sign * _credits(meetings, option)[0].sum(axis=1))
    leads = np.cumsum(gains)
    return float(times_s[leads.argmax()]) if leads.max(initial=0) > MIN_EVIDENCE else -math.inf


def _credits(meetings: Meetings, rig: Rig) -> tuple[Array, Array, Array]:
    """Returns meetings × cameras: how far a view is confirmed, its miss, and its error of yaw."""
    is_seen = meetings.heads.are_seen
    credits, misses_m, turns = np.zeros((3, *is_seen.shape))
    if (is_shared := is_seen.sum(axis=1) > 1).any():
        errors = Misfit(meetings[is_shared], rig, *np.ones((2, is_shared.sum()))).errors(rig)
        across = np.linalg.norm(errors.across, axis=-1)
        squares = (across / HALF_ACROSS) ** 2
        squares += (errors.size[..., 0] / HALF_SIZE) ** 2 + (errors.yaw[..., 0] / HALF_YAW) ** 2
        credits[is_shared] = is_seen[is_shared] * 0.5**squares
        misses_m[is_shared] = across * HEAD_HEIGHT_M
        turns[is_shared] = np.minimum(np.abs(errors.yaw[..., 0]), HALF_YAW)
    return credits, misses_m, turns


def _median(values: Array) -> float:
    return float(np.median(values)) if len(values) else math.nan
