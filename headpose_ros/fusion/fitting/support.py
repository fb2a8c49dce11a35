"""Counts how far a rig's cameras confirm each other, by tolerances that no fit can widen."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from headpose_ros.fusion.fitting.adjustment import instants_of
from headpose_ros.fusion.fitting.meetings import meetings_of
from headpose_ros.fusion.fitting.misfit import Misfit
from headpose_ros.fusion.fitting.mount import Rig
from headpose_ros.fusion.fitting.paths import Paths

DOUBT_M = 0.06
HALF_ACROSS, HALF_SIZE, HALF_YAW = 0.25, 0.3, np.radians(30)
"""The errors at which a view counts half."""


class Support(NamedTuple):
    """Holds one camera's heads that others confirm, and those that they should have."""

    met: float = 0.0
    compared: float = 0.0

    @property
    def share(self) -> float:
        return self.met / max(self.compared, 1e-9)


def support_of(rig: Rig, paths: Mapping[str, Paths]) -> dict[str, Support]:
    meetings = meetings_of(rig, paths, instants_of(rig, paths), DOUBT_M)
    is_seen, weights = meetings.heads.are_seen, meetings.weights()
    if not (is_shared := is_seen.sum(axis=1) > 1).any():
        return dict.fromkeys(rig, Support())
    errors = Misfit(meetings[is_shared], rig, weights[is_shared]).errors(rig)
    squares = (errors.across**2).sum(axis=-1) / HALF_ACROSS**2
    squares += (errors.size[..., 0] / HALF_SIZE) ** 2 + (errors.yaw[..., 0] / HALF_YAW) ** 2
    met = weights[is_shared] @ (is_seen[is_shared] * 0.5**squares)

    # A head that only one side finds is hidden or false. Two that miss each other contradict.
    viewpoints = [mount.viewpoint(paths[camera].viewpoint) for camera, mount in rig.items()]
    is_missed = np.array([v.covers(meetings.points) for v in viewpoints]).T & ~is_seen
    is_alone = is_seen & ~is_shared[:, None] & is_missed.any(axis=1, keepdims=True)
    own, others = np.zeros((2, meetings.instants.max() + 1, len(rig)))
    np.add.at(own, meetings.instants, weights[:, None] * is_alone)
    np.add.at(others, meetings.instants, weights[:, None] * is_missed)
    compared = weights[is_shared] @ is_seen[is_shared] + np.minimum(own, others).sum(axis=0)
    return dict(zip(rig, map(Support, met.tolist(), compared.tolist()), strict=True))
