"""One camera's heads as smooth paths, which can be read at any time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.fusion.health.traces import MAX_STEP_S, Trace
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M

STEP_S, SMOOTHING_S = 0.05, 0.08
TRIMMED_STEPS = 3
"""At each end of a path, where smoothing lags and the head is half hidden."""
MIN_STEPS = 2 * TRIMMED_STEPS + 4
RAY, LOG_SIZE, PAN = slice(0, 3), 3, slice(4, 6)
"""The channels of a head: its ray in the optical frame, its angular size, cos and sin of pan."""
CHANNELS = 6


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

    def later(self, seconds: Array | float) -> Array:
        """Returns the channels a moment later."""
        return np.asarray(self.channels + np.asarray(seconds)[..., None] * self.rates)


@dataclass(frozen=True, eq=False)
class Paths:
    """Holds one camera's heads in even steps of its own clock, as steps × slots."""

    viewpoint: Viewpoint
    start_s: float
    heads: Heads
    crown: Array
    """As `Trace.crown` gives it."""

    @classmethod
    def of(cls, trace: Trace) -> "Paths":
        start_s = float(trace.times_s[0])
        steps = int((trace.times_s[-1] - start_s) / STEP_S) + 1
        pieces, filled = list(_pieces(trace)), np.zeros(steps, int)
        slots = []
        for at, _ in pieces:
            slots.append(filled[at].copy())
            filled[at] += 1
        table = np.full((steps, max(1, filled.max()), 2 * CHANNELS + 1), np.nan)
        for number, ((at, values), slot) in enumerate(zip(pieces, slots, strict=True)):
            table[at, slot, :-1], table[at, slot, -1] = values, number
        heads = Heads(table[..., :CHANNELS], table[..., CHANNELS:-1], table[..., -1])
        return cls(trace.viewpoint, start_s, heads, trace.crown())

    @property
    def end_s(self) -> float:
        return self.start_s + STEP_S * (len(self.heads.paths) - 1)

    def at(self, times_s: Array) -> Heads:
        """Returns times × slots."""
        steps = np.rint((times_s - self.start_s) / STEP_S).astype(int)
        is_within = (steps >= 0) & (steps < len(self.heads.paths))
        heads = self.heads[np.where(is_within, steps, 0)]
        rest_s = np.where(is_within, times_s - self.start_s - STEP_S * steps, np.nan)[:, None]
        return Heads(heads.later(rest_s), heads.rates, heads.paths + 0 * rest_s)


def _pieces(trace: Trace) -> Iterator[tuple[Array, Array]]:
    """Yields each unbroken path's steps, with its channels and their rates at those."""
    depths = np.linalg.norm(trace.offsets, axis=-1, keepdims=True)
    pans = np.stack([np.cos(trace.pans), np.sin(trace.pans)], axis=-1)
    channels = np.dstack([trace.optical() / depths, np.log(HEAD_HEIGHT_M / depths), pans])
    is_whole = _is_whole(trace)
    for track in np.unique(trace.tracks[is_whole]):
        images, slots = np.nonzero(is_whole & (trace.tracks == track))
        times_s, values = trace.times_s[images] - trace.times_s[0], channels[images, slots]
        breaks = np.flatnonzero(np.diff(times_s) > MAX_STEP_S) + 1
        for times, part in zip(np.split(times_s, breaks), np.split(values, breaks), strict=True):
            at = np.arange(np.ceil(times[0] / STEP_S), times[-1] / STEP_S).astype(int)
            if len(at) >= MIN_STEPS:
                even = np.column_stack([np.interp(at * STEP_S, times, c) for c in part.T])
                smooth = scipy.ndimage.gaussian_filter1d(
                    even, SMOOTHING_S / STEP_S, axis=0, mode="nearest"
                )
                both = np.hstack([smooth, np.gradient(smooth, STEP_S, axis=0)])
                kept = slice(TRIMMED_STEPS, -TRIMMED_STEPS)
                yield at[kept], both[kept]


def _is_whole(trace: Trace) -> Array:
    """Tells which heads are clear of the image's edge, which would shift their middle."""
    viewpoint = trace.viewpoint
    margins = HEAD_HEIGHT_M / 2 * np.vstack([viewpoint.rotation[:2], -viewpoint.rotation[:2]])
    return np.asarray(
        viewpoint.covers(viewpoint.position + trace.offsets[..., None, :] + margins).all(axis=-1)
    )
