"""How far the heads that motion capture gives are from those that the cameras saw."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.registration import Registration
from headpose_ros.mocap.search import MIN_INSTANTS
from headpose_ros.mocap.segment import Segment

MIN_SHARE_ON_HEADS, MAX_INSTANTS = 0.4, 600
FLOORS = (0.005, 1.0, 1.0, 0.002)
"""Of position, yaw, tilt and height. Misses below them tell no reading from another."""
Matches = dict[str, tuple[Array, Array]]
"""Per body, the tracks and instants of the segment at which it is on a head."""


def match(bodies: Mapping[str, Body], segment: Segment, fit: Registration) -> Matches:
    """Leaves out the bodies that are seldom on a head."""
    matches = {}
    for name, body in bodies.items():
        ears, _ = fit.heads(name, body, segment.times_s)
        is_known = body.is_known(segment.times_s + fit.clock_offset_s)
        tracks, instants = segment.nearest(ears, is_known)
        if len(instants) >= max(MIN_INSTANTS, MIN_SHARE_ON_HEADS * is_known.sum()):
            step = math.ceil(len(instants) / MAX_INSTANTS)
            matches[name] = (tracks[::step], instants[::step])
    return matches


def misses(
    bodies: Mapping[str, Body], segment: Segment, fit: Registration, matches: Matches
) -> Array:
    """Returns 5 × N: x, y and z in metres, yaw and tilt in radians. An unknown tilt is level."""
    parts = []
    for name, seen in matches.items():
        ears, faces = fit.heads(name, bodies[name], segment.times_s[seen[1]])
        yaws, tilts = angles.of_directions(faces)
        of_yaw = angles.difference(yaws, segment.yaws[seen])
        of_tilt = angles.difference(tilts, np.nan_to_num(segment.tilts[seen]))
        parts.append(np.vstack([(ears - segment.positions[seen]).T, of_yaw, of_tilt]))
    return np.hstack(parts)


@dataclass(frozen=True)
class Residual:
    """Holds the medians of the misses, over the bodies that are on heads."""

    position_m: float
    yaw_deg: float
    tilt_deg: float | None
    """None where the estimator gives no tilt."""
    height_m: float
    """A mirrored room, turned upside down, fits in all but this and the tilt."""
    bodies: int

    @classmethod
    def of(
        cls, bodies: Mapping[str, Body], segment: Segment, fit: Registration
    ) -> "Residual | None":
        """Returns None if no body is on a head."""
        mounted = {name: body for name, body in bodies.items() if name in fit.mountings}
        if not (matches := match(mounted, segment, fit)):
            return None
        missed = np.abs(misses(bodies, segment, fit, matches))
        _, _, height_m, yaw, _ = np.median(missed, axis=1).tolist()
        has_tilt = np.concatenate([~np.isnan(segment.tilts[seen]) for seen in matches.values()])
        tilt_deg = math.degrees(np.median(missed[4, has_tilt])) if has_tilt.any() else None
        position_m = float(np.median(np.linalg.norm(missed[:3], axis=0)))
        return cls(position_m, math.degrees(yaw), tilt_deg, height_m, len(matches))

    @property
    def size(self) -> float:
        """Multiplies the misses, so that a ratio of two sizes is free of units and of noise."""
        medians = (self.position_m, self.yaw_deg, self.tilt_deg or 0, self.height_m)
        return math.prod(map(math.hypot, medians, FLOORS)) / self.bodies

    def __str__(self) -> str:
        text = f"{self.position_m:.3f} m, {self.yaw_deg:.1f}° of yaw"
        return text if self.tilt_deg is None else f"{text}, {self.tilt_deg:.1f}° of tilt"
