"""How motion capture relates to the cameras: its clock, its frame, and each head's markers."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.evaluation.references import nearest_axis
from headpose_ros.files.names import Names
from headpose_ros.files.text import named_entries, read_yaml
from headpose_ros.files.validation import validated
from headpose_ros.mocap.bodies import Body
from headpose_ros.room.calibration import Triple
from headpose_ros.room.plausibility import MAX_SPAN_M

MAX_EARS_M = 1.0
"""From a rigid body's origin. More is a length in another unit."""


@dataclass(frozen=True, eq=False)
class Transform:
    """Maps from the motion capture's frame into the room."""

    rotation: Rotation
    translation: Array

    def apply(self, points: Array) -> Array:
        return np.asarray(self.rotation.apply(points) + self.translation)


@dataclass(frozen=True, eq=False)
class Mounting:
    """Says where the face points and the ears are, in the rigid body's own frame."""

    forward: Array
    """The unit vector out of the face."""
    ears_m: Array


@dataclass(frozen=True)
class Registration:
    """Places the poses of motion capture on the cameras' clock and in the room."""

    clock_offset_s: float
    """How much later than the cameras the motion capture stamps one moment."""
    transform: Transform
    mountings: dict[str, Mounting]

    def heads(self, name: str, body: Body, times_s: Array) -> tuple[Array, Array]:
        """Returns the room positions and the faces' directions, at times of the cameras' clock."""
        mounting = self.mountings.get(name, Mounting(np.zeros(3), np.zeros(3)))
        positions, rotations = body.at(times_s + self.clock_offset_s)
        ears = self.transform.apply(positions + rotations.apply(mounting.ears_m))
        return ears, self.transform.rotation.apply(rotations.apply(mounting.forward))

    def text(self) -> str:
        """Returns the registration as `read_fixed_parts` reads it."""
        lines = [
            f"clock_offset_s: {self.clock_offset_s:.4f}  # how late the motion capture stamps",
            "transform:  # from its frame into the room",
            f"  translation_m: {_listed(self.transform.translation, 4)}",
            f"  quaternion: {_listed(self.transform.rotation.as_quat(), 6)}  # x, y, z, w",
        ]
        lines.append("mountings:  # in each rigid body's frame")
        for name, mounting in self.mountings.items():
            nearest, off_deg = nearest_axis(mounting.forward)
            lines += [
                f"  {json.dumps(name)}:",
                f"    forward: {_listed(mounting.forward, 5)}  # {off_deg:.1f}° from {nearest}",
                f"    ears_m: {_listed(mounting.ears_m, 4)}",
            ]
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class FixedParts:
    """Holds the parts of a registration that the user has fixed, so that they need no fit."""

    clock_offset_s: float | None = None
    transform: Transform | None = None
    mountings: dict[str, Mounting] = field(default_factory=dict)

    def whole(self, bodies: Collection[str]) -> Registration | None:
        if self.clock_offset_s is None or not self.transform or set(bodies) - self.mountings.keys():
            return None
        return Registration(self.clock_offset_s, self.transform, self.mountings)


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _File(_Entry):
    clock_offset_s: FiniteFloat | None = None
    transform: dict[str, Any] | None = None
    mountings: dict[Any, Any] | list[Any] = {}


class _TransformEntry(_Entry):
    translation_m: Triple
    quaternion: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class _MountingEntry(_Entry):
    forward: Triple
    ears_m: Triple = (0, 0, 0)


def read_fixed_parts(path: Path, bodies: Collection[str]) -> FixedParts:
    file, names = validated(_File, read_yaml(path, as_typed=True), path), Names(bodies)
    mountings = {}
    for typed, content in named_entries(file.mountings):
        source = f'{path}, mounting "{typed}"'
        if not (name := names.find(typed.strip("/"))):
            raise InputError(f"{source}: no such body; name one of: {', '.join(bodies)}")
        if name in mountings:
            raise InputError(f'{source}: "{name}" has a mounting already; keep one')
        mountings[name] = _mounting(content, source)
    transform = None if file.transform is None else _transform(file.transform, f"{path}, transform")
    return FixedParts(file.clock_offset_s, transform, mountings)


def _transform(content: Any, source: str) -> Transform:
    entry = validated(_TransformEntry, content, source)
    if max(map(abs, entry.quaternion)) > 1:
        raise InputError(f"{source}: quaternion has a value above 1; write fractions as 0.7")
    rotation = Rotation.from_quat(_unit(entry.quaternion, f"{source}: quaternion"))
    return Transform(rotation, _metres(entry.translation_m, MAX_SPAN_M, f"{source}: translation_m"))


def _mounting(content: Any, source: str) -> Mounting:
    entry = validated(_MountingEntry, content, source)
    forward = _unit(entry.forward, f"{source}: forward")
    return Mounting(forward, _metres(entry.ears_m, MAX_EARS_M, f"{source}: ears_m"))


def _metres(values: tuple[float, ...], longest_m: float, source: str) -> Array:
    if (length_m := math.hypot(*values)) > longest_m:
        raise InputError(f"{source} is {length_m:g} m long; give it in metres")
    return np.array(values, float)


def _unit(values: tuple[float, ...], source: str) -> Array:
    if not any(values):
        raise InputError(f"{source} is all zeros; give it a direction")
    return np.asarray(np.divide(values, math.hypot(*values)))


def _listed(values: Array, digits: int) -> str:
    return f"[{', '.join(f'{value:.{digits}f}' for value in values)}]"
