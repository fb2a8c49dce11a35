"""Writes a commented room file for the cameras of a recording."""

import json
import math
import textwrap
from pathlib import Path

from headpose_ros.files.output import staged
from headpose_ros.geometry.camera import Placement, ray_axes
from headpose_ros.room.calibration import CALIBRATION_FILE, write_calibration
from headpose_ros.room.camera_info import write_lens
from headpose_ros.room.feeds import ASSUMED_FOV_DEG, Feed
from headpose_ros.room.plausibility import placement_fault
from headpose_ros.room.room import Room
from headpose_ros.room.room_file import ROOM_FILE
from headpose_ros.settings import Settings

HEADING = """\
# Try this room with:  headpose check room.yaml
# Run it with:         ros2 launch headpose_ros room.launch.py room:=room.yaml

# The frame of all results: metres, z up, the floor at z = 0.
frame: {frame}

cameras:
"""
TARGETS = """
# What people may look at, besides each other:
# targets:
#   screen: {rectangle: [[-1.0, 3.0, 1.0], [1.0, 3.0, 2.0]]}  # two opposite corners
#   lamp: {point: [2.0, 0.0, 1.5]}
#   robot: {frame: robot_head}
#   lens: {camera: door}
"""
UNPLACED = """\
    # Its pose is unknown. Type it in, publish it on /tf_static, or run `headpose calibrate people`.
    # position: [0.0, 0.0, 2.5]  # of the lens
    # look_at: [3.0, 2.0, 0.0]   # any point that is in the middle of its image
"""


def write_first_room(room: Room, out: Path) -> list[str]:
    """Returns what is left to do."""
    with staged(out) as stage:
        text = HEADING.format(frame=json.dumps(room.frame))
        is_whole = len(room.calibrated_cameras) == len(room.feeds)
        for feed in room.feeds.values():
            text += f"  {json.dumps(feed.name)}:\n    topic: {json.dumps(feed.topic)}\n"
            text += "" if is_whole else _lens(feed, stage) + _pose(feed.placement)
        if is_whole:
            write_calibration(stage / CALIBRATION_FILE, room.calibrated_cameras)
        (stage / ROOM_FILE).write_text(text + TARGETS + _settings(), encoding="utf-8")
    feeds = room.feeds.values()
    guesses = [f'camera "{f.name}": its field of view is a guess' for f in feeds if not f.lens]
    unplaced = [f'camera "{f.name}": its pose is missing' for f in feeds if not f.placement]
    fault = room.shared_frame() or placement_fault(room.calibrated_cameras)
    return [*guesses, *unplaced, *filter(None, [fault])]


def _lens(feed: Feed, folder: Path) -> str:
    if feed.lens is None:
        return f"    fov_deg: {ASSUMED_FOV_DEG:g}  # a guess, which a calibration replaces\n"
    file = f"{feed.name}_lens.yaml"
    write_lens(folder / file, feed.name, feed.lens, feed.rectification)
    return f"    lens: {json.dumps(file)}\n"


def _pose(placement: Placement | None) -> str:
    if placement is None:
        return UNPLACED
    right, _, forward = placement.rotation
    across, down, _ = ray_axes(forward) @ right
    return (
        f"    position: {placement.position.round(6).tolist()}\n"
        f"    look_at: {(placement.position + 3 * forward).round(6).tolist()}\n"
        f"    roll_deg: {math.degrees(math.atan2(down, across)):.5f}\n"
    )


def _settings() -> str:
    defaults = Settings().model_dump(mode="json", exclude={"models"})
    lines = [
        f"{name}: {json.dumps(value).strip(chr(34)):8} # {Settings.model_fields[name].description}"
        for name, value in defaults.items()
    ]
    return textwrap.indent("\nSettings, with their defaults:\n" + "\n".join(lines) + "\n", "# ")
