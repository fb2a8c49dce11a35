"""Measures how badly a rig explains some meetings, in standard deviations."""

from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import Meetings, information
from headpose_ros.calibration.mount import Reading, Rig
from headpose_ros.views.rays import ACROSS_M

LOOKS_SHARE = 0.2
"""What a size or a yaw counts, since it errs alike for as long as a person looks alike."""
MEDIAN_SIGMAS = 0.7
"""The median size of a normal error, which stands for its spread among outliers."""
OUTLIER_SIGMAS = 2.4
"""At which an error counts half, by Cauchy's loss."""


class Errors(NamedTuple):
    """Holds the four kinds of error, each as meetings × cameras × its components."""

    across: Array
    """By which a ray misses its head, in head heights. That favours no scale and no lens."""
    size: Array
    """The logarithm of the head's height over the usual one."""
    yaw: Array
    height: Array
    """Of a walking head over the mean of its path, in head heights."""


LEAST_SIGMAS = (0.04, 0.05, np.radians(5), 0.07)
"""Of each kind of error. Where the errors are larger, their own spread counts."""


class Misfit:
    """Weighs each error once, by the rig that the meetings were found with."""

    def __init__(self, meetings: Meetings, rig: Rig, weights: Array, of_place: Array) -> None:
        """`of_place` is the share of each meeting's weight that its place and size get."""
        self._is_seen = is_seen = meetings.heads.are_seen
        self._heads, self._times_s = meetings.heads, meetings.times_s
        self._read_at_s = self._own_times(rig)
        views = is_seen.sum(axis=1, keepdims=True)
        paths = np.where(is_seen, meetings.heads.paths * len(rig) + np.arange(len(rig)), -1)
        self._paths = np.unique(paths, return_inverse=True)[1].reshape(paths.shape)

        # A head's place takes up three of its rays' errors, and its yaw one of theirs.
        shrinkages = [np.sqrt(2 - 3 / views), 1, np.sqrt(1 - 1 / views), 1]
        counted = [is_seen, is_seen, is_seen, is_seen & meetings.are_walking()[:, None]]
        self._trust = Errors(*(mask.astype(float) for mask in counted))
        for _ in range(2):
            sigmas, trust = [], []
            for error, mask, shrinkage, least in zip(
                self.errors(rig), counted, shrinkages, LEAST_SIGMAS, strict=True
            ):
                sizes = np.linalg.norm(error, axis=-1) / np.asarray(shrinkage)
                sigma = max(least, np.median(sizes[mask]) / MEDIAN_SIGMAS if mask.any() else 0)
                sigmas.append(sigma)
                trust.append(mask / (1 + (sizes / sigma / OUTLIER_SIGMAS) ** 2))
            self._trust = Errors(*trust)
        # Where the rays miss, it is someone else's head, whose size and yaw say nothing.
        place, own = of_place[:, None], self._trust.across
        shares = [place, place * own * LOOKS_SHARE, own * LOOKS_SHARE, place * own / views]
        self._factors = [
            np.sqrt(weights[:, None] * trust * share)[mask][:, None] / sigma
            for trust, share, mask, sigma in zip(self._trust, shares, counted, sigmas, strict=True)
        ]
        self._counted = counted

    def residuals(self, rig: Rig) -> Array:
        weighed = zip(self.errors(rig), self._counted, self._factors, strict=True)
        return np.concatenate([(error[mask] * factor).ravel() for error, mask, factor in weighed])

    def errors(self, rig: Rig) -> Errors:
        seen, eyes = self._read(rig), np.array([mount.position for mount in rig.values()])
        points = self._points(seen, eyes)
        sights = points[:, None] - eyes
        distances = np.linalg.norm(sights, axis=-1, keepdims=True)
        faces = (seen.faces * self._trust.yaw).sum(axis=1, keepdims=True)
        trust, heights = self._trust.height, points[:, 2:]
        totals, counts = (
            np.bincount(self._paths.ravel(), w.ravel()) for w in (trust * heights, trust)
        )
        head_m = (distances[..., 0] * seen.sizes)[self._is_seen].mean()
        return Errors(
            across=(sights / distances - seen.rays) / seen.sizes[..., None],
            size=np.log(distances / seen.depths[..., None]),
            yaw=np.angle(seen.faces * faces.conj())[..., None],
            height=(heights - (totals / counts.clip(1e-9))[self._paths])[..., None] / head_m,
        )

    def _points(self, seen: Reading, eyes: Array) -> Array:
        across_m = ACROSS_M / np.sqrt(self._trust.across.clip(1e-9))
        matrices = information(seen.rays, seen.depths, across_m) * self._is_seen[..., None, None]
        guesses = eyes + seen.rays * seen.depths[..., None]
        vectors = np.einsum("mcij,mcj->mi", matrices, guesses)
        return np.asarray(np.linalg.solve(matrices.sum(axis=1), vectors[..., None])[..., 0])

    def _own_times(self, rig: Rig) -> Array:
        return np.transpose([mount.own_time(self._times_s) for mount in rig.values()])

    def _read(self, rig: Rig) -> Reading:
        shifts_s = self._own_times(rig) - self._read_at_s
        channels = np.where(self._is_seen[..., None], self._heads.later(shifts_s), _NOBODY)
        readings = [mount.read(channels[:, index]) for index, mount in enumerate(rig.values())]
        return Reading(*(np.stack(parts, axis=1) for parts in zip(*readings, strict=True)))


_NOBODY = np.array([0, 0, 1, 0, 1, 0.0])
"""Channels that keep the arithmetic finite where a camera saw no head."""
