"""A camera's feed as ROS parameters, which are flat and cannot be absent."""

import json
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.files.text import yaml_of
from headpose_ros.files.validation import validated
from headpose_ros.room import calibration
from headpose_ros.room.feeds import FROZEN_S, Feed
from headpose_ros.room.room_file import CameraEntry

PARAMETERS: dict[str, tuple[Any, str]] = {
    "name": ("camera", "The camera's name."),
    "topic": ("image_raw", "Its images; CompressedImage if this ends in /compressed."),
    "size": ([0, 0], "Width and height in pixels. Zeros: take the lens from camera_info."),
    "matrix": ([0.0] * 9, "The camera matrix, row by row."),
    "distortions": ([0.0] * 5, "OpenCV's distortion coefficients."),
    "fisheye": (False, "Whether they are those of the equidistant model."),
    "fov_deg": (0.0, "If not zero, the field of view across that stands in for the lens."),
    "rectified": (False, "Whether to use camera_info's projection matrix."),
    "rectification": ([0.0] * 6, "From the TF frame to the rectified view: Rodrigues, metres."),
    "rotation": ([0.0] * 3, "Rodrigues, room to optical frame. Zeros: take the pose from TF."),
    "translation": ([0.0] * 3, "The room's origin in the optical frame, in metres."),
    "time_offset_s": (0.0, "Added to every stamp."),
    "stamp": ("header", "header, or arrival for a camera whose clock cannot be trusted."),
    "frozen_s": (FROZEN_S, "How long one image may repeat. 0 is for ever."),
    "may_stand_alone": (False, "If TF does not place it soon, it is the origin of the room."),
    "ignore": ("", "Polygons of pixels in which nobody is, as YAML or JSON text."),
}
"""Each with its default and description."""
PLAIN = ("name", "topic", "rectified", "time_offset_s", "stamp", "frozen_s", "may_stand_alone")


def parameters_of(feed: Feed, prefix: str) -> dict[str, Any]:
    values: dict[str, Any] = {key: getattr(feed, key) for key in PLAIN}
    values["fov_deg"] = float(feed.fov_deg or 0)
    values["ignore"] = json.dumps(feed.ignore) if feed.ignore else ""
    if feed.lens:
        values |= calibration.lens_table(feed.lens)
        values["matrix"] = [number for row in values["matrix"] for number in row]
    if feed.placement:
        values |= calibration.placement_table(feed.placement)
    if feed.rectification:
        turn = calibration.placement_table(feed.rectification)
        values["rectification"] = turn["rotation"] + turn["translation"]
    return {f"{prefix}.{key}": value for key, value in values.items()}


def feed_of(values: dict[str, Any], source: str) -> Feed:
    """Makes a feed of `values`, which has all of `PARAMETERS` without their prefix."""
    if values["stamp"] not in ("header", "arrival"):
        raise InputError(f'{source}: stamp is "{values["stamp"]}"; it must be header or arrival')
    table = values | {"matrix": [values["matrix"][start : start + 3] for start in (0, 3, 6)]}
    is_placed = any(values["rotation"]) or any(values["translation"])
    turn = {"rotation": values["rectification"][:3], "translation": values["rectification"][3:]}
    is_turned = any(values["rectification"])
    return Feed(
        **{key: values[key] for key in PLAIN},
        lens=calibration.lens_from_table(table, source) if any(values["size"]) else None,
        placement=calibration.placement_from_table(table, source) if is_placed else None,
        rectification=calibration.placement_from_table(turn, source) if is_turned else None,
        fov_deg=values["fov_deg"] or None,
        ignore=validated(CameraEntry, {"ignore": yaml_of(values["ignore"], source)}, source).ignore,
    )
