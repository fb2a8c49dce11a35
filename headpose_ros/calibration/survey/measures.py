"""Gives a rig its scale, its floor and its origin."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.meetings import Meetings
from headpose_ros.calibration.mount import Rig
from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.geometry.head import EAR_HEIGHT_SHARE, SEATED_EAR_HEIGHT_M, USUAL_EAR_HEIGHT_M
from headpose_ros.room.room import select

BY_HEADS, BY_STATURE, BY_FEET = 0.07, 0.06, 0.03
"""The doubt about a scale from the size of heads and from a usual height, and that from feet."""
MIN_WALKING = 8
FLOOR_BY_FEET_M, FLOOR_BY_STATURE_M = 0.05, 0.1


class Distance(NamedTuple):
    """Says how far apart two cameras are."""

    first: str
    second: str
    metres: float


@dataclass(frozen=True)
class Yardstick:
    """Holds what the user has measured."""

    height_m: float | None = None
    """Of the person who walks."""
    distance: Distance | None = None

    @classmethod
    def of(
        cls, height_m: float | None, distance: str | None, cameras: Mapping[str, object]
    ) -> "Yardstick":
        """Reads a distance as `A,B,METRES`."""
        if distance is None:
            return cls(height_m)
        try:
            first, second, metres = (part.strip() for part in distance.split(",", 2))
            length_m = float(metres.removesuffix("m").replace(",", "."))
        except ValueError:
            raise InputError(
                f'--distance is "{distance}"; give two cameras and the metres between them, '
                "as door,window,4.35"
            ) from None
        ends = select(cameras, [spelled_as(name, cameras) for name in (first, second)], "the room")
        if len(ends) < 2 or not 0.2 <= length_m <= 100:
            raise InputError(
                f'--distance is "{distance}"; name two cameras that are 0.2 to 100 metres apart'
            )
        first, second = ends
        return cls(height_m, Distance(first, second, length_m))


class Measures(NamedTuple):
    """Holds by how much a rig has to grow, and where its floor is before that."""

    scale: float
    scale_doubt: float
    scale_source: str
    floor_m: float
    floor_doubt_m: float
    floor_source: str


def measures_of(rig: Rig, heads: Meetings, feet_m: float | None, known: Yardstick) -> Measures:
    """`feet_m` is the height of the walkers' soles in the rig's frame."""
    walkers = heads[heads.are_walking()]
    if walkers.weights().sum() < MIN_WALKING:
        # In a meeting, the lower heads are those that sit.
        ears_m, feet_m = float(np.quantile(heads.points[:, 2], 0.4)), None
        true_ears_m, stature = SEATED_EAR_HEIGHT_M, "the usual height of people who sit"
    else:
        ears_m = float(np.median(walkers.points[:, 2]))
        true_ears_m = EAR_HEIGHT_SHARE * known.height_m if known.height_m else USUAL_EAR_HEIGHT_M
        stature = "the given height" if known.height_m else "a usual height"
    if known.distance:
        if absent := [camera for camera in known.distance[:2] if camera not in rig]:
            raise InputError(
                f'camera "{absent[0]}" could not be placed; give the --distance of two others'
            )
        apart_m = np.linalg.norm(
            rig[known.distance.first].position - rig[known.distance.second].position
        )
        scale, doubt, source = known.distance.metres / float(apart_m), 0.01, "the given distance"
    elif feet_m is None:
        scale, doubt, source = 1.0, BY_HEADS, "the size of heads, as no feet were seen"
    elif known.height_m:
        scale, doubt, source = true_ears_m / (ears_m - feet_m), BY_FEET, stature
    else:
        weights = np.array([BY_HEADS, np.hypot(BY_STATURE, BY_FEET)]) ** -2
        scale = (true_ears_m / (ears_m - feet_m)) ** (weights[1] / weights.sum())
        doubt, source = weights.sum() ** -0.5, f"the size of heads and {stature}"
    if feet_m is not None:
        return Measures(scale, doubt, source, feet_m, FLOOR_BY_FEET_M, "people's feet")
    floor_doubt_m = FLOOR_BY_FEET_M if "given" in stature else FLOOR_BY_STATURE_M
    return Measures(scale, doubt, source, ears_m - true_ears_m / scale, floor_doubt_m, stature)


def measured(rig: Rig, measures: Measures, fixed: Array, goal: Array) -> Rig:
    """Returns the rig at its scale, with the point `fixed` moved to `goal`."""
    shift = goal - measures.scale * fixed
    return {camera: m.in_frame(np.eye(3), shift, measures.scale) for camera, m in rig.items()}
