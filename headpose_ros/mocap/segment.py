"""The heads that the cameras saw in the leading segment, against which motion capture is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.results.rows import PoseRow

MAX_TRACKS, MAX_SPREAD_INSTANTS = 24, 3000
REACH_M = 0.3
"""How far from a head its markers may seem to be, before their mounting is known."""


@dataclass(frozen=True, eq=False)
class Segment:
    """Holds a run's heads as arrays of tracks × instants, with NaN where a track was not seen."""

    times_s: Array
    positions: Array
    yaws: Array
    tilts: Array

    @classmethod
    def of(cls, rows: Sequence[PoseRow]) -> "Segment":
        """Takes the tracks of the person numbers that lasted longest."""
        times_s, instants = np.unique([row.time_s for row in rows], return_inverse=True)
        _, tracks, counts = np.unique(
            [row.person for row in rows], return_inverse=True, return_counts=True
        )
        ranks = np.argsort(np.argsort(-counts))[tracks]
        values = np.full((min(len(counts), MAX_TRACKS), len(times_s), 5), np.nan)
        for row, rank, instant in zip(rows, ranks, instants, strict=True):
            if rank < MAX_TRACKS:
                values[rank, instant] = *row.position, row.yaw, row.tilt
        return cls(times_s, values[..., :3], values[..., 3], values[..., 4])

    @classmethod
    def across(cls, rows: Sequence[PoseRow]) -> "Segment":
        """Takes every head at instants spread over a whole run. Its tracks are not people."""
        instants = [list(heads) for _, heads in groupby(rows, key=lambda row: row.time_s)]
        chosen = instants[:: 1 + len(instants) // MAX_SPREAD_INSTANTS]
        return cls.of([replace(r, person=str(n)) for heads in chosen for n, r in enumerate(heads)])

    @property
    def faces(self) -> Array:
        """The faces' directions as unit vectors, level where the tilt is unknown."""
        return np.moveaxis(angles.direction(self.yaws, np.nan_to_num(self.tilts)), 0, -1)

    def nearest(self, points: Array, is_known: Array) -> tuple[Array, Array]:
        """Returns the track and instant of each point, one per instant, with a head in reach."""
        gaps = np.nan_to_num(np.linalg.norm(self.positions - points, axis=-1), nan=np.inf)
        instants = np.flatnonzero(is_known & (gaps.min(axis=0) < REACH_M))
        return gaps.argmin(axis=0)[instants], instants
