"""People with eye trackers in a virtual café: their heads, their gaze, and what it fell on."""

from dataclasses import dataclass

import numpy as np

from benchmarks.data import Data
from headpose_ros.arrays import Array
from headpose_ros.files.records import read_records
from headpose_ros.files.text import read_json
from headpose_ros.observations import SECOND, HeadPose, HeadPoses
from headpose_ros.room.targets import Target

HEADSET_TILT = np.radians(11)
"""The headset's axis lies this far above the gaze. Every method gets the tilt without it."""
FPS = 15
ANGLES = ("yaw_deg", "tilt_deg", "gaze_yaw_deg", "gaze_tilt_deg")


@dataclass(frozen=True, eq=False)
class Visit:
    """Holds one person's frames."""

    poses: list[HeadPoses]
    gazes: Array
    """Yaw and tilt, with NaN where the eyes were lost."""
    targets: Array
    """Empty where it is unknown."""


def cafe_targets(data: Data) -> list[Target]:
    corners = read_json(data.folder / "gaze" / "cafe" / "targets.json")
    return [Target(name, np.array(of_one)) for name, of_one in corners.items()]


def visits(data: Data, part: str) -> list[Visit]:
    found = []
    for path in sorted((data.folder / "gaze" / "cafe" / part).glob("*.csv")):
        poses, gazes, targets = [], [], []
        for record in read_records(path, ["time_s", "target"]):
            position = np.array([record.number(column) for column in ("x_m", "y_m", "z_m")])
            yaw, tilt, *gaze = map(record.angle, ANGLES)
            head = HeadPose(1, position, np.eye(3), yaw, 0.0, tilt - HEADSET_TILT, np.zeros(0), ())
            poses.append(HeadPoses(round(record.number("time_s") * SECOND), (head,)))
            gazes.append(gaze)
            targets.append(record.cells["target"])
        found.append(Visit(poses, np.array(gazes), np.array(targets)))
    return found
