"""`calibration.toml`: one table per camera, as Anipose, Pose2Sim and Caliscope write it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import tomli
import tomli_w
from pydantic import BaseModel, Field, FiniteFloat, field_validator

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import composed, require_distinct
from headpose_ros.files.text import read_text
from headpose_ros.files.validation import lower_case_keys, require_no_misspelling, validated
from headpose_ros.geometry.camera import Camera, Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.room.feeds import MAX_IMAGE_SIDE, Feed, usual_topic

CALIBRATION_FILE = "calibration.toml"
Triple = tuple[FiniteFloat, FiniteFloat, FiniteFloat]
Matrix = tuple[Triple, Triple, Triple]
Side = Annotated[int, Field(ge=16, le=MAX_IMAGE_SIDE)]
MAX_TURN = 4 * np.pi
"""No program writes a longer Rodrigues vector, but people who type degrees do."""


class LensTable(BaseModel):
    """Validates the keys of a camera's table that describe its lens."""

    size: tuple[Side, Side]
    matrix: Matrix
    distortions: list[FiniteFloat]
    fisheye: bool = False

    @field_validator("matrix")
    @classmethod
    def _has_focal_lengths(cls, matrix: Matrix) -> Matrix:
        if matrix[0][0] <= 0 or matrix[1][1] <= 0 or matrix[2] != (0, 0, 1):
            raise ValueError("it must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]] with fx, fy > 0")
        return matrix

    @field_validator("distortions")
    @classmethod
    def _is_an_opencv_model(cls, distortions: list[float]) -> list[float]:
        if len(distortions) not in (0, 4, 5, 8, 12, 14):
            raise ValueError("OpenCV's lens models have 4, 5, 8, 12 or 14 coefficients")
        return distortions or [0.0] * 5


class PlacementTable(BaseModel):
    """Validates the keys of a camera's table that place it in the room."""

    rotation: Triple | Matrix
    translation: Triple


def lens_from_table(table: dict[str, Any], source: object) -> Lens:
    lens = validated(LensTable, table, source)
    if lens.fisheye and any(lens.distortions[4:]):
        raise InputError(f"{source}: a fisheye lens has 4 distortion coefficients")
    distortions = lens.distortions[:4] if lens.fisheye else lens.distortions
    return Lens(lens.size, np.array(lens.matrix), np.array(distortions), lens.fisheye)


def placement_from_table(table: dict[str, Any], source: object) -> Placement:
    placement = validated(PlacementTable, table, source)
    rotation = np.array(placement.rotation)
    if rotation.ndim == 1:
        if np.linalg.norm(rotation) > MAX_TURN:
            raise InputError(f"{source}: rotation looks like degrees; give a Rodrigues vector")
        rotation = cv2.Rodrigues(rotation.astype(float))[0]
    if not is_rotation(rotation):
        raise InputError(f"{source}: rotation is no rotation matrix; check its numbers and signs")
    return Placement(rotation, np.array(placement.translation))


def is_rotation(matrix: Array) -> bool:
    return np.allclose(matrix @ matrix.T, np.eye(3), atol=0.01) and bool(np.linalg.det(matrix) > 0)


def lens_table(lens: Lens) -> dict[str, Any]:
    return {
        "size": list(lens.size),
        "matrix": lens.matrix.astype(float).tolist(),
        "distortions": lens.distortions.astype(float).tolist(),
        "fisheye": lens.fisheye,
    }


def placement_table(placement: Placement) -> dict[str, Any]:
    return {
        "rotation": cv2.Rodrigues(placement.rotation)[0].ravel().tolist(),
        "translation": placement.translation.astype(float).tolist(),
    }


def camera_table(camera: Camera | Feed) -> dict[str, Any]:
    """Returns a camera's table, or for a feed as much of it as is known."""
    lens = lens_table(camera.lens) if camera.lens else {}
    placement = placement_table(camera.placement) if camera.placement else {}
    return {"name": camera.name} | lens | placement


def read_calibration(path: Path) -> dict[str, Camera]:
    """Returns the cameras that have both a lens and a pose."""
    cameras = {name: feed.camera for name, feed in read_feeds(path).items() if feed.is_calibrated}
    if not cameras:
        raise InputError(f"{path}: no camera has a pose; see `headpose calibrate poses`")
    return cameras


def read_feeds(path: Path) -> dict[str, Feed]:
    """Returns every camera, also one whose calibration is unfinished."""
    try:
        content = lower_case_keys(tables := tomli.loads(read_text(path)))
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}; correct that line") from error
    if isinstance(content.get("cameras"), dict):  # Caliscope, whose videos are cam_<id>.mp4
        tables = {f"cam_{number}": table for number, table in content["cameras"].items()}
    feeds = [
        _feed(key, table, path)
        for key, table in tables.items()
        if isinstance(table, dict) and key.lower() != "metadata"
    ]
    if not feeds:
        raise InputError(f"{path}: holds no camera; give each a table such as [cam_0]")
    require_distinct((feed.name for feed in feeds), "cameras", path)
    return {feed.name: feed for feed in feeds}


def _feed(key: str, table: dict[str, Any], path: Path) -> Feed:
    source = f"{path}, [{key}]"
    # TOML cannot say that a value is unknown, so Caliscope writes "null".
    table = {field: value for field, value in table.items() if value != "null"}
    for model in (LensTable, PlacementTable):
        require_no_misspelling(model, table, source)
    entries = lower_case_keys(table)
    if not isinstance(name := entries.get("name", ""), str | int):
        raise InputError(f"{source}: its name is not text; put it in quotes")
    name = composed(str(name).strip() or key)
    has_pose = any(field in entries for field in PlacementTable.model_fields)
    placement = placement_from_table(table, source) if has_pose else None
    is_listed_only = (
        ("size" in entries or list(entries) == ["name"])
        and not has_pose
        and "matrix" not in entries
    )
    lens = None if is_listed_only else lens_from_table(table, source)
    cause = "" if placement else f"{path.name} gives it no rotation and translation"
    return Feed(name, usual_topic(name), lens, placement, why_uncalibrated=cause)


def write_calibration(path: Path, cameras: Iterable[Camera | Feed]) -> None:
    tables = {f"cam_{i}": camera_table(camera) for i, camera in enumerate(cameras)}
    note = "# Metres, z up. rotation (Rodrigues) and translation map room to camera.\n"
    path.write_text(note + tomli_w.dumps(tables), encoding="utf-8")
