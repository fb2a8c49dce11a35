"""Compares two calibrations of one room, whose frames may differ by a turn and a shift."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles


class Posed(Protocol):
    """Anything that hangs somewhere and looks some way."""

    @property
    def position(self) -> Array: ...

    @property
    def rotation(self) -> Array: ...


class Difference(NamedTuple):
    """Holds how one calibration differs from another, with an entry per camera in the arrays."""

    turns: Array
    gaps_m: Array
    scale: float
    """How many times as large it is."""
    rotation: Array
    shift: Array
    """Its points, divided by the scale if asked, are `rotation @ point + shift` in the other."""


def difference(
    cameras: Sequence[Posed], others: Sequence[Posed], without_scale: bool = False
) -> Difference:
    """Returns what is left after the best turn about the vertical, and the best shift."""
    turns = np.array([b.rotation.T @ a.rotation for a, b in zip(cameras, others, strict=True)])
    total = turns.sum(axis=0)
    heading = angles.azimuth(np.array([total[0, 0] + total[1, 1], total[1, 0] - total[0, 1]]))
    rotation = scipy.spatial.transform.Rotation.from_euler("z", heading).as_matrix()
    ours, theirs = (np.array([camera.position for camera in rig]) for rig in (cameras, others))
    spreads = [np.linalg.norm(places - places.mean(axis=0)) for places in (ours, theirs)]
    scale = float(spreads[0] / spreads[1]) if len(cameras) > 1 else 1.0
    gaps = theirs - ours @ rotation.T / (scale if without_scale else 1)
    shift = gaps.mean(axis=0)
    left = scipy.spatial.transform.Rotation.from_matrix(turns @ rotation.T).magnitude()
    return Difference(left, np.linalg.norm(gaps - shift, axis=1), scale, rotation, shift)
