"""The heads that one camera saw during a stretch of time, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import SECOND, HeadViews

MIN_PROBABILITY = 0.6
MAX_HEADS = 24
"""Of one image, the surest."""
MAX_STEP_S = 0.35
"""Between images that are further apart, a head's path is not known."""
SAME_TIME_S = 0.04


class ViewSummary(NamedTuple):
    """Holds what is kept of one image's views."""

    arrival: int
    """Its place among the images of all cameras."""
    stamp_ns: int
    heads: list[tuple[float, ...]]
    """Track, pan, distance by size, the ray's x, y and z, tilt, and roll."""

    @classmethod
    def of(cls, views: HeadViews, arrival: int) -> "ViewSummary":
        surest = sorted(views.heads, key=lambda view: -view.sighting.probability)[:MAX_HEADS]
        heads = [
            (
                view.sighting.track,
                # An estimator that knows only faces leaves out the back of a head.
                next((e.pan for e in view.estimates if e.posterior is not None), np.pi),
                HEAD_HEIGHT_M / view.sighting.angular_size,
                *view.sighting.ray.tolist(),
                *next(((e.tilt, e.roll) for e in view.estimates), (np.nan, np.nan)),
            )
            for view in surest
            if view.sighting.probability >= MIN_PROBABILITY
        ]
        return cls(arrival, views.stamp_ns, heads)


@dataclass(frozen=True, eq=False)
class Trace:
    """Holds one camera's heads over time. Arrays are images × heads, padded with NaN."""

    viewpoint: Viewpoint
    arrivals: Array
    times_s: Array
    tracks: Array
    pans: Array
    offsets: Array
    """From the camera to each head, at the distance that its size suggests."""
    leans: Array
    """Tilt and roll, where they are estimated."""

    @classmethod
    def of(cls, viewpoint: Viewpoint, summaries: Sequence[ViewSummary], origin_ns: int) -> "Trace":
        """Puts the images in order of their stamps, and keeps one per stamp."""
        ordered = [summary for _, summary in sorted({g.stamp_ns: g for g in summaries}.items())]
        table = np.full((len(ordered), max(1, *(len(g.heads) for g in ordered)), 8), np.nan)
        for rows, summary in zip(table, ordered, strict=True):
            rows[: len(summary.heads)] = np.reshape(summary.heads, (-1, 8))
        return cls(
            viewpoint,
            arrivals=np.array([summary.arrival for summary in ordered]),
            times_s=np.array([(summary.stamp_ns - origin_ns) / SECOND for summary in ordered]),
            tracks=table[..., 0],
            pans=table[..., 1],
            offsets=table[..., 2:3] * table[..., 3:6],
            leans=table[..., 6:],
        )

    @cached_property
    def period_s(self) -> float:
        """The usual time between two images, or 0 for a single one."""
        return float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0

    @cached_property
    def velocities(self) -> Array:
        """The velocity of each head's offset on its way to the next image.

        Zero where that is unknown.
        """
        successors, steps_s = self._steps
        return np.asarray((self.offsets[successors] - self.offsets) / steps_s[..., None])

    @cached_property
    def turn_rates(self) -> Array:
        """How fast each head turns until the next image, in radians a second."""
        successors, steps_s = self._steps
        return np.asarray(angles.distance(self.pans[successors], self.pans) / steps_s)

    @cached_property
    def _steps(self) -> tuple[tuple[Array, Array], Array]:
        """The index of each head in the next image, or else its own, and the time to there."""
        images, heads = np.indices(self.tracks.shape)
        following = np.minimum(images + 1, len(self.tracks) - 1)
        steps_s = self.times_s[following] - self.times_s[images]
        is_same = self.tracks[..., None] == self.tracks[following[:, :1]]
        goes_on = is_same.any(axis=2) & (steps_s > 0) & (steps_s <= MAX_STEP_S)
        successors = np.where(goes_on, [following, is_same.argmax(axis=2)], [images, heads])
        return (successors[0], successors[1]), np.where(goes_on, steps_s, 1.0)

    @cached_property
    def longest_walk_m(self) -> float:
        """How far the head that moved most went across the view."""
        walks = [0.0]
        for track in np.unique(self.tracks[np.isfinite(self.tracks)]):
            path = self.offsets[self.tracks == track]
            sideways = np.cross(path, path[0] / np.linalg.norm(path[0]))
            walks.append(float(np.linalg.norm(sideways, axis=1).max()))
        return max(walks)

    def at(self, times_s: Array) -> tuple[Array, Array]:
        """Returns the heads' offsets and pans at these times, with NaN where it has no image."""
        index = (np.searchsorted(self.times_s, times_s + SAME_TIME_S) - 1).clip(0)
        since_s = (times_s - self.times_s[index])[..., None]
        reach_s = self.period_s if 0 < self.period_s <= MAX_STEP_S else 0
        since_s = np.where(np.abs(since_s) <= reach_s + SAME_TIME_S, since_s, np.nan)
        return self.offsets[index] + since_s[..., None] * self.velocities[index], self.pans[index]

    def crown(self) -> Array:
        """Returns the sum of the heads' rays and that of their crowns, in the optical frame."""
        is_read = np.isfinite(self.leans).all(axis=-1)
        offsets, (tilts, rolls) = self.offsets[is_read], self.leans[is_read].T
        yaws = angles.of_directions(-offsets)[0] + self.pans[is_read]
        crowns = np.cos(rolls) * angles.direction(yaws, tilts + np.pi / 2)
        crowns += np.sin(rolls) * angles.direction(yaws - np.pi / 2, 0 * yaws)
        rays = offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
        return np.asarray([rays.sum(axis=0), crowns.sum(axis=1)] @ self.viewpoint.rotation.T)

    def shifted(self, seconds: float) -> "Trace":
        """Returns the trace with `seconds` added to its times."""
        return replace(self, times_s=self.times_s + seconds)

    def optical(self) -> Array:
        """Returns the offsets in the camera's optical frame, which its pose does not change."""
        return np.asarray(self.offsets @ self.viewpoint.rotation.T)

    def seen_from(self, viewpoint: Viewpoint, optical: Array) -> "Trace":
        """Returns the trace that a camera at `viewpoint` gives of heads at these optical places."""
        return replace(self, viewpoint=viewpoint, offsets=optical @ viewpoint.rotation)


Traces = dict[str, Trace]
"""By camera."""
