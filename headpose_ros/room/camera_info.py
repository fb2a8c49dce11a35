"""Lenses as ROS describes them: in `CameraInfo`, and in the YAML files of camera drivers."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import scipy
from pydantic import BaseModel, FiniteFloat, NonNegativeInt, field_validator

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.text import read_yaml, write_yaml
from headpose_ros.files.validation import lower_case_keys, require_no_misspelling, validated
from headpose_ros.geometry.camera import Placement
from headpose_ros.geometry.lens import Lens
from headpose_ros.room.calibration import Side, is_rotation, lens_from_table
from headpose_ros.room.feeds import Feed

YAML_MATRICES = {
    "k": ("camera_matrix", 3),
    "d": ("distortion_coefficients", 1),
    "r": ("rectification_matrix", 3),
    "p": ("projection_matrix", 3),
}
"""The field of `CameraInfo`, its key in a file, and its rows."""
PINHOLE_MODELS, FISHEYE_MODELS = (
    ("", "plumb_bob", "rational_polynomial"),
    ("equidistant", "fisheye"),
)
USE_ROOM_FILE = "give the camera a lens or a fov_deg in the room file"


class Region(BaseModel):
    """Says which part of the sensor is read out. Zeros stand for all of it."""

    x_offset: NonNegativeInt = 0
    y_offset: NonNegativeInt = 0
    width: NonNegativeInt = 0
    height: NonNegativeInt = 0


class LensFile(BaseModel):
    """Validates the keys of a camera driver's YAML file."""

    image_width: Side
    image_height: Side
    camera_name: Any = None
    distortion_model: str = ""
    camera_matrix: list[FiniteFloat] = []
    distortion_coefficients: list[FiniteFloat] = []
    rectification_matrix: list[FiniteFloat] = []
    projection_matrix: list[FiniteFloat] = []
    binning_x: NonNegativeInt = 0
    binning_y: NonNegativeInt = 0
    roi: dict[str, Any] = {}

    @field_validator(*(key for key, _ in YAML_MATRICES.values()), mode="before")
    @classmethod
    def _data_of(cls, matrix: Any) -> Any:
        return lower_case_keys(matrix).get("data") if isinstance(matrix, dict) else matrix


def with_info(feed: Feed, info: Any, source: object) -> Feed:
    """Returns the feed with what a `CameraInfo` says, as image_geometry reads it.

    A lens that the feed has already is kept, but if it is that of the whole sensor, it is cut to
    the region that the driver reads out.
    """
    if feed.needs_info:
        rectification = _rectification(info, source) if feed.rectified else None
        lens = lens_of_info(info, feed.rectified, source)
        return replace(feed, lens=lens, rectification=rectification)
    if feed.lens and feed.lens.size == (info.width, info.height):
        lens = _cropped(feed.lens, info.roi)
        return feed if lens is feed.lens else replace(feed, lens=lens)
    return feed


def with_lens_file(feed: Feed, path: Path) -> Feed:
    """Returns the feed with the lens of a driver's YAML file, in place of any that it had."""
    return with_info(replace(feed, lens=None, fov_deg=None), _read_info(path, feed.rectified), path)


def read_lens(path: Path, rectified: bool = False) -> Lens:
    return lens_of_info(_read_info(path, rectified), rectified, path)


def lens_of_info(info: Any, rectified: bool, source: object) -> Lens:
    """Returns the lens of the images as published: cropped, binned, and maybe rectified."""
    matrix = _matrix(info, "p" if rectified else "k", source)[:, :3]
    model = info.distortion_model.strip().lower()
    if not matrix.any():
        raise InputError(
            f"{source} is all zeros, so its driver has no calibration; {USE_ROOM_FILE}"
        )
    if not rectified and model not in PINHOLE_MODELS + FISHEYE_MODELS:
        raise InputError(
            f'{source}: the distortion model "{model}" is not supported; use the rectified '
            "images, or calibrate with plumb_bob, rational_polynomial or equidistant"
        )
    table = {
        "size": (info.width, info.height),
        "matrix": matrix.tolist(),
        "distortions": [] if rectified else _numbers(info, "d").tolist(),
        "fisheye": not rectified and model in FISHEYE_MODELS,
    }
    lens = _cropped(lens_from_table(table, source), info.roi)
    return lens.binned(info.binning_x or 1, info.binning_y or 1)


def _cropped(lens: Lens, roi: Any) -> Lens:
    x, y = roi.x_offset, roi.y_offset
    size = (roi.width or lens.size[0] - x, roi.height or lens.size[1] - y)
    return lens if (x, y, size) == (0, 0, lens.size) else lens.cropped((x, y), size)


def _rectification(info: Any, source: object) -> Placement | None:
    """Returns the turn R into the rectified frame, and the shift in P's last column."""
    turn = _matrix(info, "r", source) if _numbers(info, "r").any() else np.eye(3)
    projection = _matrix(info, "p", source)
    if not is_rotation(turn) or not np.isfinite(projection).all():
        raise InputError(f"{source}: its rectification is no rotation; calibrate the camera again")
    if np.array_equal(turn, np.eye(3)) and not projection[:, 3].any():
        return None
    shift = np.linalg.lstsq(projection[:, :3], projection[:, 3], rcond=None)[0]
    return Placement(scipy.spatial.transform.Rotation.from_matrix(turn).as_matrix(), shift)


def _numbers(info: Any, field: str) -> Array:
    # ROS 1 has K, D, R and P.
    return np.array(getattr(info, field if hasattr(info, field) else field.upper()), float)


def _matrix(info: Any, field: str, source: object) -> Array:
    numbers, count = _numbers(info, field), 12 if field == "p" else 9
    if len(numbers) != count:
        key = YAML_MATRICES[field][0]
        raise InputError(f"{source}: {key} has {len(numbers)} numbers; give it {count}")
    return numbers.reshape(3, -1)


def _read_info(path: Path, rectified: bool) -> Any:
    """Returns the file's content, under the names that `CameraInfo` has for it."""
    content = read_yaml(path, as_typed=True)
    file = validated(LensFile, content, path)
    require_no_misspelling(LensFile, content, path)
    for field in "p" if rectified else "kd":
        if (key := YAML_MATRICES[field][0]) not in file.model_fields_set:
            raise InputError(f"{path}: {key} is missing; give a camera's YAML as ROS writes it")
    return SimpleNamespace(
        width=file.image_width,
        height=file.image_height,
        roi=validated(Region, file.roi, f"{path}, roi"),
        **file.model_dump(include={"distortion_model", "binning_x", "binning_y"}),
        **{field: getattr(file, key) for field, (key, _) in YAML_MATRICES.items()},
    )


def info_fields(lens: Lens, rectification: Placement | None = None) -> dict[str, Any]:
    """Returns the fields of a `CameraInfo`, but for its header, binning and region."""
    model, distortions = "equidistant", lens.distortions
    if not lens.fisheye:
        distortions = np.pad(distortions, (0, max(0, 5 - len(distortions))))
        model = "plumb_bob" if len(distortions) == 5 else "rational_polynomial"
    rectification = rectification or Placement(np.eye(3), np.zeros(3))
    return {
        "width": lens.size[0],
        "height": lens.size[1],
        "distortion_model": model,
        "d": distortions,
        "k": lens.matrix.ravel(),
        "r": rectification.rotation.ravel(),
        "p": np.column_stack([lens.matrix, lens.matrix @ rectification.translation]).ravel(),
    }


def write_lens(path: Path, name: str, lens: Lens, rectification: Placement | None = None) -> None:
    fields = info_fields(lens, rectification)
    content = {"image_width": fields["width"], "image_height": fields["height"]}
    content |= {"camera_name": name, "distortion_model": fields["distortion_model"]}
    for field, (key, rows) in YAML_MATRICES.items():
        data = fields[field].tolist()
        content[key] = {"rows": rows, "cols": len(data) // rows, "data": data}
    write_yaml(path, content)
