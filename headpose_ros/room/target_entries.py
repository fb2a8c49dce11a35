"""Targets as the room file lists them. Node parameters and `run.json` hold the same."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import require_distinct, spelled_as
from headpose_ros.files.text import named_entries
from headpose_ros.files.validation import validated
from headpose_ros.room.calibration import Triple
from headpose_ros.room.polygons import MAX_CORNERS, OutlineEntry
from headpose_ros.room.targets import ELSEWHERE, MAX_TARGETS, Target, person_of

MIN_SIDE_M, LEVEL_M = 0.01, 0.05
MAX_DISTANCE_M = 100
CORNER_TOLERANCE = 0.1
"""Of the diagonal: how far measured corners may be from those of a parallelogram."""


class TargetEntry(BaseModel):
    """Validates one target's keys in a room file."""

    model_config = ConfigDict(extra="forbid")

    point: Triple | None = None
    rectangle: list[Triple] | None = None
    polygon: list[Triple] | None = Field(default=None, min_length=3, max_length=MAX_CORNERS)
    pixels: dict[str, OutlineEntry] | None = Field(default=None, min_length=1)
    distance_m: FiniteFloat | None = Field(default=None, gt=0, le=MAX_DISTANCE_M)
    frame: str | None = Field(default=None, min_length=1)
    camera: str | None = Field(default=None, min_length=1)


def targets_of(entries: Any, source: object) -> tuple[Target, ...]:
    listed = list(named_entries(entries or {}))
    if len(listed) > MAX_TARGETS:
        raise InputError(f"{source}: {len(listed)} targets; a room can have {MAX_TARGETS}")
    names = [name for name, _ in listed]
    for name in names:
        if not name.strip() or name.lower() == ELSEWHERE or person_of(name.lower()) is not None:
            raise InputError(f'{source}: a target cannot be called "{name}"; rename it')
    require_distinct(names, "targets", source)
    return tuple(_target(name, content, f'{source}, target "{name}"') for name, content in listed)


def with_cameras_named(
    targets: Iterable[Target], cameras: Collection[str], source: object
) -> tuple[Target, ...]:
    """Spells the cameras that targets name as the room does, and refuses others."""

    def spelled(target: Target, camera: str) -> str:
        if camera and (camera := spelled_as(camera, cameras)) not in cameras:
            raise InputError(
                f'{source}, target "{target.name}": there is no camera "{camera}"; '
                f"name one of: {', '.join(cameras)}"
            )
        return camera

    return tuple(
        replace(
            target,
            camera=spelled(target, target.camera),
            pixels={spelled(target, name): own for name, own in target.pixels.items()},
        )
        for target in targets
    )


def entries_of(targets: Iterable[Target]) -> dict[str, Any]:
    return {target.name: _entry(target) for target in targets}


def _target(name: str, content: Any, source: str) -> Target:
    entry = validated(TargetEntry, content or {}, source)
    if len(entry.model_dump(exclude_none=True, exclude={"distance_m"})) != 1:
        raise InputError(
            f"{source}: give one of pixels, point, rectangle, polygon, camera and frame"
        )
    if entry.distance_m and len(entry.pixels or ()) != 1:
        raise InputError(f"{source}: distance_m goes with the pixels of one camera; remove it")
    if entry.pixels:
        pixels = {camera: np.array(own) for camera, own in entry.pixels.items()}
        return Target(name, pixels=pixels, distance_m=entry.distance_m, is_opaque=False)
    if entry.polygon:
        return Target(name, np.array(entry.polygon), is_opaque=False)
    if entry.camera:
        return Target(name, camera=entry.camera)
    if entry.frame:
        return Target(name, frame=entry.frame.lstrip("/"))
    if entry.point:
        return Target(name, np.array([entry.point]))
    return Target(name, rectangle_of(np.array(entry.rectangle), source))


def rectangle_of(corners: Array, source: str) -> Array:
    if len(corners) == 2:
        start, end = corners
        is_level = abs(end[2] - start[2]) < LEVEL_M
        side = (end - start) * np.eye(3)[1 if is_level else 2]
        corners = np.array([start, end - side, end, start + side])
    if len(corners) != 4:
        raise InputError(f"{source}: a rectangle is two opposite corners, or all four")
    first, *others = corners
    beside, other_side, opposite = sorted(others, key=lambda c: float(np.linalg.norm(c - first)))
    skew = np.linalg.norm(beside + other_side - first - opposite)
    is_flat = np.linalg.norm(beside - first) < MIN_SIDE_M
    if is_flat or skew > CORNER_TOLERANCE * np.linalg.norm(opposite - first):
        raise InputError(f"{source}: these are not the corners of a rectangle; measure them again")
    return np.array([first, beside, opposite, other_side])


def _entry(target: Target) -> dict[str, Any]:
    if target.pixels:
        pixels = {camera: own.tolist() for camera, own in target.pixels.items()}
        return {"pixels": pixels} | ({"distance_m": target.distance_m} if target.distance_m else {})
    if target.corners is None:
        return {"camera": target.camera} if target.camera else {"frame": target.frame}
    corners = target.corners.tolist()
    if len(corners) == 1:
        return {"point": corners[0]}
    return {"rectangle" if target.is_opaque else "polygon": corners}
