"""What people can attend to: things in the room, and each other."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array

ELSEWHERE = "elsewhere"
MAX_TARGETS = 64
FURTHEST_M, DEPTHS = 8.0, 7
"""Of a thing in a picture, unless the floor is nearer."""
DEPTH_SHARES = (np.arange(1, DEPTHS + 1) / DEPTHS) ** (1 / 3)
"""Of that distance. Each stands for as much of the room."""


@dataclass(frozen=True, eq=False)
class Target:
    """Describes something to look at: a point, a surface, a camera, or a TF frame's origin."""

    name: str
    corners: Array | None = None
    """1 × 3 for a point, and N × 3 in order for a surface. None until its place is known."""
    frame: str = ""
    camera: str = ""
    pixels: Mapping[str, Array] = field(default_factory=dict)
    """Its point or outline in the picture of each camera."""
    distance_m: float | None = None
    """From the one camera in whose picture it is."""
    is_opaque: bool = True
    """Whether a rectangle may show faces, and hides whoever is behind it."""
    eye: Array | None = None
    """The place from which only its direction is known. Its corners are then at a likely depth."""
    floor_m: float = -math.inf

    def placed(self, positions: Mapping[str, ArrayLike]) -> "Target":
        """Turns a TF frame, or a camera by its `camera_key`, into a point if that is known."""
        key = camera_key(self.camera) if self.camera else self.frame
        if key not in positions:
            return self
        return Target(self.name, np.array([positions[key]], float))

    def moved(self, turn: Array, lift_m: float = 0.0) -> "Target":
        """Returns it after a turn about the origin and a lift, as of a lone camera."""
        if self.corners is None:
            return self
        lift = np.array([0, 0, lift_m])
        eye = None if self.eye is None else turn @ self.eye + lift
        return replace(self, corners=self.corners @ turn.T + lift, eye=eye)

    def possible_places(self) -> list[Array]:
        """Returns its corners at depths that are equally likely, from near to far."""
        if self.corners is None or self.eye is None:
            return [] if self.corners is None else [self.corners]
        sights = self.corners - self.eye
        sights = sights / np.linalg.norm(sights.mean(axis=0))
        drop = max(-sights[:, 2].min(), 1e-9)
        far_m = min(FURTHEST_M, max(self.eye[2] - self.floor_m, 0.1) / drop)
        return [self.eye + far_m * share * sights for share in DEPTH_SHARES]


def camera_key(camera: str) -> str:
    """Names a camera among TF frames, none of which has a space."""
    return f"camera {camera}"


def person_target(person: int | str) -> str:
    return f"person_{person}"


def person_of(target: str) -> int | None:
    """Returns the number of the person whom a target names, or None for a thing."""
    match = re.fullmatch(r"person_([0-9]+)", target)
    return int(match[1]) if match else None
