"""Measures whether the rays of different cameras meet at heads, as fusion needs them to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.fusion.health.traces import Trace, Traces
from headpose_ros.fusion.matching import PAIR_GATE, group_indices
from headpose_ros.geometry import angles
from headpose_ros.views.rays import ACROSS_M, ACROSS_RAD, covariances_of, intersect

MAX_INSTANTS, MAX_RAYS, MAX_RAYS_AT_ONCE = 40, 1200, 100
"""Of one stretch of time, this much is compared."""
SAME_PLACE_M, SAME_PAN = 0.05, np.radians(15)
STILL_SHARE, STILL_WEIGHT = 0.9, 0.25
"""A head that keeps one pose for this share of the time may be a poster, and counts this much."""
SAME_YAW, MIN_ALIKE = np.radians(45), 0.6
LOOSE_M = 0.15
"""The doubt about a ray under which those of one head still meet in a poor calibration."""
MIN_EVIDENCE = 4.0
"""The heads, each in a pose of its own, by which a camera is judged."""
MIN_SHARE = 0.45
"""Sound cameras reach about 0.9 even in a crowd. Rays meet by chance at about 0.25."""


class Agreement:
    """Compares the cameras of some traces. Arrays have an entry per camera, in their order.

    A head that keeps its place and direction counts once, however long it is seen.
    """

    def __init__(self, traces: Traces, across_m: float = ACROSS_M) -> None:
        """`across_m` is the doubt about a ray, by which rays count as meeting."""
        self.cameras = list(traces)
        self._instants = list(_instants(traces))
        count = len(traces)
        met, unmet, self.seen = np.zeros((count, count)), np.zeros((count, count)), np.zeros(count)
        sighted, joined, self.alike = np.zeros((3, count))
        """How often a camera's heads met another camera's, and faced the same way there."""
        for rays in self._instants:
            partners = np.zeros((len(rays.cameras), count))
            for members in rays.groups(across_m):
                weights = np.minimum.outer(rays.weights[members], rays.weights[members])
                partners[np.ix_(members, rays.cameras[members])] = weights
                is_alike = angles.distance(rays.yaws[members, None], rays.yaws[members]) < SAME_YAW
                self.alike[rays.cameras[members]] += (weights * is_alike).sum(
                    1
                ) - weights.diagonal()
            is_in_view = np.array([t.viewpoint.covers(rays.points) for t in traces.values()]).T
            owners = np.arange(count)[:, None] == rays.cameras
            alone = owners @ np.where(is_in_view & (partners == 0), rays.weights[:, None], 0)
            # A head that only one of two cameras finds is hidden or false, and no contradiction.
            unmet += np.minimum(alone, alone.T)
            met += owners @ partners
            self.seen += owners @ rays.weights
            sighted += owners.sum(axis=1)
            joined += (owners & partners.any(axis=1)).sum(axis=1)
        self.joined: Array = joined / np.where(sighted > 0, sighted, np.nan)
        """The plain share of a camera's heads that meet any other's, in its view or not."""
        self.met: Array = met.sum(axis=1) - met.diagonal()
        """How often a camera's heads met another camera's."""
        self.compared: Array = self.met + unmet.sum(axis=1) - unmet.diagonal()
        """How often they should have: both saw a head where the other was looking."""

    @property
    def shares(self) -> Array:
        """Returns the share of each camera's compared heads that met, or NaN without any."""
        return np.asarray(self.met / np.where(self.compared > 0, self.compared, np.nan))

    @cached_property
    def misses(self) -> Array:
        """Cameras × 2: how far a usual ray passes its head, in metres and in what fusion allows."""
        samples: list[list[tuple[float, float, float]]] = [[] for _ in self.cameras]
        for rays in self._instants:
            covariances = rays.covariances(ACROSS_M)
            allowed_m = PAIR_GATE**0.5 * np.hypot(ACROSS_M, ACROSS_RAD * rays.depths)
            for members in rays.groups(LOOSE_M):
                head, _ = intersect(rays.points[members], covariances[members])
                gaps = np.cross(rays.points[members] - head, rays.directions[members])
                for ray, gap_m in zip(members, np.linalg.norm(gaps, axis=1), strict=True):
                    weight = rays.weights[members].min()
                    samples[rays.cameras[ray]].append((gap_m, gap_m / allowed_m[ray], weight))
        return np.array([_weighted_median(of_camera) for of_camera in samples])

    def suspects(self, tolerance: float = 1.0) -> list[str]:
        """Returns the cameras whose rays seldom meet, or miss widely, the worst first.

        `tolerance` is the share of what fusion allows by which a usual ray may miss.
        """
        is_off = (self.shares < MIN_SHARE) | (self.misses[:, 1] > tolerance)
        is_suspect = is_off & (self.compared >= MIN_EVIDENCE)
        return [self.cameras[index] for index in np.argsort(self.shares) if is_suspect[index]]

    def oddities(self) -> list[str]:
        """Returns the cameras whose heads mostly meet none, or face other ways than in the rest.

        That proves nothing: such a camera may see other places, or see poorly.
        """
        is_odd = (self.joined < MIN_SHARE) | (self.alike < MIN_ALIKE * self.met)
        return [camera for camera, odd in zip(self.cameras, is_odd, strict=True) if odd]


@dataclass(frozen=True, eq=False)
class _Rays:
    """The rays of all cameras at one instant."""

    cameras: Array
    points: Array
    directions: Array
    depths: Array
    yaws: Array
    weights: Array

    def covariances(self, across_m: float) -> Array:
        return covariances_of(self.directions, self.depths, across_m)

    def groups(self, across_m: float) -> list[Array]:
        return group_indices(self.points, self.covariances(across_m), self.cameras)


def _instants(traces: Traces) -> Iterator[_Rays]:
    """Yields the rays at instants that are spread over the time in which heads were seen."""
    times_s = _busy_times(list(traces.values()))
    positions = np.array([trace.viewpoint.position for trace in traces.values()])
    offsets, pans = zip(*(trace.at(times_s) for trace in traces.values()), strict=True)
    cameras = np.repeat(np.arange(len(traces)), [of_camera.shape[1] for of_camera in pans])
    weights = np.hstack(list(map(_rarity, offsets, pans)))
    for of_instant, pan, rarity in zip(np.hstack(offsets), np.hstack(pans), weights, strict=True):
        kept, points = np.flatnonzero(rarity), positions[cameras] + of_instant
        if len(kept) > MAX_RAYS_AT_ONCE:  # then the same part of the room for every camera
            kept = kept[np.argsort(points[kept, 0])[:MAX_RAYS_AT_ONCE]]
        if len(kept):
            depths = np.linalg.norm(of_instant[kept], axis=1)
            directions = of_instant[kept] / depths[:, None]
            yaws = angles.of_directions(-directions)[0] + pan[kept]
            yield _Rays(cameras[kept], points[kept], directions, depths, yaws, rarity[kept])


def _busy_times(traces: list[Trace]) -> Array:
    counts = [np.isfinite(trace.pans).sum(axis=1) for trace in traces]
    busy = [trace.times_s[heads > 0] for trace, heads in zip(traces, counts, strict=True)]
    times_s = np.unique(np.concatenate(busy))
    rays = min(MAX_RAYS_AT_ONCE, max(1, sum(heads.mean() for heads in counts)))
    wanted = min(len(times_s), MAX_INSTANTS, int(MAX_RAYS / rays))
    return np.asarray(times_s[np.linspace(0, len(times_s) - 1, wanted).astype(int)])


def _rarity(offsets: Array, pans: Array) -> Array:
    """Weighs each head by one over how often its camera sees it in that pose."""
    is_head = np.isfinite(offsets[..., 0])
    depths = np.linalg.norm(offsets[is_head], axis=1)
    directions = offsets[is_head] / depths[:, None]
    gaps_m = depths * np.linalg.norm(directions[:, None] - directions, axis=-1)
    turns = angles.distance(pans[is_head][:, None], pans[is_head])
    repeats = ((gaps_m < SAME_PLACE_M) & (turns < SAME_PAN)).sum(axis=0)
    is_still = repeats >= STILL_SHARE * is_head.any(axis=1).sum()
    weights = np.zeros(is_head.shape)
    weights[is_head] = np.where(is_still, STILL_WEIGHT, 1) / repeats
    return weights


def _weighted_median(samples: list[tuple[float, float, float]]) -> Array:
    """Returns the medians of the first two columns, by the weights in the third."""
    if not samples:
        return np.full(2, np.nan)
    table = np.array(sorted(samples))
    weights = np.cumsum(table[:, 2])
    return np.asarray(table[np.searchsorted(weights, weights[-1] / 2), :2])
