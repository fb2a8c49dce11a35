"""One camera's heads as smooth paths, which can be read at any time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.buffer import Footage
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import SECOND

SMOOTHING_S = 0.08
MAX_STEP_S = 0.35
"""Between images that are further apart, a head's path is not known."""
NEIGHBOURS = np.arange(-4, 5)
RAY, LOG_SIZE, PAN = slice(0, 3), 3, slice(4, 6)
"""The channels of a head: its ray in the optical frame, its angular size, cos and sin of pan."""


@dataclass(frozen=True, eq=False)
class Heads:
    """Holds heads with the same leading axes in each array. NaN marks where there is none."""

    channels: Array
    rates: Array
    """Of the channels, per second."""
    paths: Array
    """The number of the path that each is on."""

    def __getitem__(self, index: object) -> "Heads":
        return Heads(*(values[index] for values in vars(self).values()))

    @property
    def are_seen(self) -> Array:
        return np.asarray(np.isfinite(self.paths))

    def later(self, seconds: Array) -> Array:
        """Returns the channels a moment later."""
        return np.asarray(self.channels + seconds[..., None] * self.rates)


@dataclass(frozen=True, eq=False)
class Paths:
    """Holds one camera's heads as images × slots, with the images' times by its own clock."""

    viewpoint: Viewpoint
    times_s: Array
    heads: Heads
    crown: Array
    """The sum of the heads' rays and that of their crowns, in the optical frame."""

    @classmethod
    def of(cls, footage: Footage, origin_ns: int) -> "Paths":
        """Keeps one image per stamp, and no head that the image's edge cuts and so shifts."""
        viewpoint, by_stamp = footage.viewpoint, {i.stamp_ns: i.heads for i in footage.images}
        stamps_ns = sorted(by_stamp)
        times_s = np.array([stamp_ns - origin_ns for stamp_ns in stamps_ns]) / SECOND
        rows = [
            (image, slot, *head)
            for image, stamp_ns in enumerate(stamps_ns)
            for slot, head in enumerate(by_stamp[stamp_ns])
        ]
        table = np.reshape(rows, (-1, 10))
        table = table[_are_whole(viewpoint, table[:, 7:], table[:, 3])]
        table = table[np.argsort(table[:, 2], kind="stable")]
        (images, slots, tracks), (sizes, pans) = table[:, :3].astype(int).T, table[:, 3:5].T
        optical = table[:, 7:] @ viewpoint.rotation.T
        channels = np.column_stack([optical, np.log(sizes), np.cos(pans), np.sin(pans)])

        is_gap = np.diff(times_s[images], prepend=0) > MAX_STEP_S
        paths = np.cumsum(is_gap | (np.diff(tracks, prepend=0) != 0))
        parts = []
        for values in (*_smoothed(times_s[images], channels, paths, _period_s(times_s)), paths):
            parts.append(
                np.full((len(times_s), slots.max(initial=0) + 1, *values.shape[1:]), np.nan)
            )
            parts[-1][images, slots] = values
        return cls(viewpoint, times_s, Heads(*parts), _crown(table[:, 4:]) @ viewpoint.rotation.T)

    @cached_property
    def period_s(self) -> float:
        return _period_s(self.times_s)

    def at(self, times_s: Array) -> Heads:
        """Returns times × slots, from the nearest images."""
        nearest = np.searchsorted((self.times_s[1:] + self.times_s[:-1]) / 2, times_s)
        heads, rest_s = self.heads[nearest], times_s - self.times_s[nearest]
        reach_s = self.period_s if 0 < self.period_s <= MAX_STEP_S else SMOOTHING_S
        rest_s = np.where(np.abs(rest_s) < reach_s, rest_s, np.nan)[:, None]
        return Heads(heads.later(rest_s), heads.rates, heads.paths + 0 * rest_s)

    def with_channels(self, matrix: Array, shift: Array) -> "Paths":
        """Returns the paths with `matrix @ channels + shift`."""
        channels, rates = self.heads.channels @ matrix.T + shift, self.heads.rates @ matrix.T
        return replace(self, heads=Heads(channels, rates, self.heads.paths))


def _period_s(times_s: Array) -> float:
    return float(np.median(np.diff(times_s))) if len(times_s) > 1 else 0.0


def _are_whole(viewpoint: Viewpoint, rays: Array, sizes: Array) -> Array:
    sides = np.vstack([viewpoint.rotation[:2], -viewpoint.rotation[:2]])
    rims = viewpoint.position + rays[:, None] + sizes[:, None, None] / 2 * sides
    return np.asarray(viewpoint.covers(rims).all(axis=-1))


def _smoothed(times_s: Array, values: Array, paths: Array, period_s: float) -> tuple[Array, Array]:
    """Returns values and rates from a line through each sample's neighbours on its path."""
    near = np.arange(len(paths))[:, None] + NEIGHBOURS
    is_listed, near = (near >= 0) & (near < len(paths)), near.clip(0, len(paths) - 1)
    steps_s = times_s[near] - times_s[:, None]
    weights = np.exp(-0.5 * (steps_s / max(SMOOTHING_S, period_s / 2)) ** 2)
    weights *= is_listed & (paths[near] == paths[:, None])
    weights /= weights.sum(axis=1, keepdims=True)
    middle_s = (weights * steps_s).sum(axis=1, keepdims=True)
    levers = weights * (steps_s - middle_s)
    levers /= (levers * steps_s).sum(axis=1, keepdims=True) + 1e-6
    means, rates = np.einsum("kns,nsc->knc", np.array([weights, levers]), values[near])
    return means - middle_s * rates, rates


def _crown(rows: Array) -> Array:
    """Takes rows of pan, tilt, roll and a ray."""
    rows = rows[np.isfinite(rows).all(axis=1)]
    (pans, tilts, rolls), rays = rows[:, :3].T, rows[:, 3:]
    yaws = angles.of_directions(-rays)[0] + pans
    crowns = np.cos(rolls) * angles.direction(yaws, tilts + np.pi / 2)
    crowns += np.sin(rolls) * angles.direction(yaws - np.pi / 2, 0 * yaws)
    return np.array([rays.sum(axis=0), crowns.sum(axis=1)])
