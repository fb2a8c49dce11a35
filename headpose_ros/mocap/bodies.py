"""A rigid body's poses, at any rate and with gaps."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.evaluation.matching import GAP_INTERVALS
from headpose_ros.mocap.flips import flipped

SHORTEST_GAP_S, LONGEST_STEP_S = 0.05, 3.0
"""Between these, a body's own rate decides whether a step from pose to pose is a gap."""
STILL_M = 0.005


@dataclass(frozen=True, eq=False)
class Body:
    """Holds the poses of one rigid body that can be believed, in order of time."""

    times_s: Array
    positions: Array
    quaternions: Array
    """x, y, z, w. Neighbours have the same sign, so that they can be interpolated."""
    flipped_poses: int = 0
    """How many were left out as flips."""

    @classmethod
    def of(cls, samples: Array) -> "Body":
        """Takes N × 8 times, positions and quaternions, and leaves out dropouts and flips."""
        samples = samples[np.isfinite(samples).all(axis=1)]
        samples = samples[samples[:, 1:4].any(axis=1) & samples[:, 4:].any(axis=1)]
        samples = samples[np.unique(samples[:, 0], return_index=True)[1]]
        samples = samples[~_held(samples[:, 1:])]
        quaternions = samples[:, 4:] / np.linalg.norm(samples[:, 4:], axis=1, keepdims=True)
        raw = cls(samples[:, 0], samples[:, 1:4], quaternions)
        if not raw.moves:
            return raw
        kept = ~flipped(raw.times_s, quaternions, raw.interval_s, raw.longest_step_s)
        quaternions = quaternions[kept]
        agree = (quaternions * np.roll(quaternions, 1, axis=0)).sum(axis=1) >= 0
        signs = np.cumprod(np.where(agree, 1, -1))
        return cls(
            raw.times_s[kept], raw.positions[kept], quaternions * signs[:, None], int((~kept).sum())
        )

    @property
    def moves(self) -> bool:
        return len(self.times_s) > 1

    @property
    def longest_step_s(self) -> float:
        return float(np.clip(GAP_INTERVALS * self.interval_s, SHORTEST_GAP_S, LONGEST_STEP_S))

    @cached_property
    def interval_s(self) -> float:
        """The usual time between two poses: not the median, as arrival stamps come in bursts."""
        return float(np.percentile(np.diff(self.times_s), 90))

    def counted_from(self, origin_s: float) -> "Body":
        return replace(self, times_s=self.times_s - origin_s)

    def is_known(self, times_s: Array) -> Array:
        _, start, end = self._steps_around(times_s)
        is_inside = (start <= times_s) & (times_s <= end)
        return np.asarray(is_inside & (end - start <= self.longest_step_s))

    def at(self, times_s: Array) -> tuple[Array, Rotation]:
        """Interpolates positions and rotations, also across gaps, so that a fit sees no steps.

        `is_known` says where to believe it.
        """
        after, start, end = self._steps_around(times_s)
        share = ((times_s - start) / (end - start)).clip(0, 1)[:, None]
        positions, quaternions = (
            (1 - share) * values[after - 1] + share * values[after]
            for values in (self.positions, self.quaternions)
        )
        return positions, Rotation.from_quat(quaternions)

    def _steps_around(self, times_s: Array) -> tuple[Array, Array, Array]:
        """Returns the index of the pose after each time, and the times of the two around it."""
        after = np.searchsorted(self.times_s, times_s).clip(1, len(self.times_s) - 1)
        return after, self.times_s[after - 1], self.times_s[after]


def _held(poses: Array) -> Array:
    """Finds the repeats that a tracker sends in a dropout, after which the body is elsewhere."""
    is_new = np.diff(poses, axis=0, prepend=np.nan).any(axis=1)
    steps_m = np.linalg.norm(np.diff(poses[is_new, :3], axis=0, append=np.inf), axis=1)
    return np.asarray(~is_new & (steps_m[np.cumsum(is_new) - 1] > STILL_M))
