"""What people can attend to: things in the room, and each other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array

ELSEWHERE = "elsewhere"
MAX_TARGETS = 64


@dataclass(frozen=True, eq=False)
class Target:
    """Describes something to look at: a point, a rectangle, a camera, or a TF frame's origin."""

    name: str
    corners: Array | None = None
    """1 × 3 for a point and 4 × 3, in order, for a rectangle. None until a frame is known."""
    frame: str = ""
    camera: str = ""

    def placed(self, positions: Mapping[str, ArrayLike]) -> "Target":
        """Turns a TF frame, or a camera by its `camera_key`, into a point if that is known."""
        key = camera_key(self.camera) if self.camera else self.frame
        if key not in positions:
            return self
        return Target(self.name, np.array([positions[key]], float))

    def lifted(self, height_m: float) -> "Target":
        if self.corners is None:
            return self
        return Target(self.name, self.corners + np.array([0, 0, height_m]))


def camera_key(camera: str) -> str:
    """Names a camera among TF frames, none of which has a space."""
    return f"camera {camera}"


def person_target(person: int | str) -> str:
    return f"person_{person}"


def person_of(target: str) -> int | None:
    """Returns the number of the person whom a target names, or None for a thing."""
    match = re.fullmatch(r"person_([0-9]+)", target)
    return int(match[1]) if match else None
