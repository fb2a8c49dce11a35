"""Finds a camera that has been turned or moved, and where it is now."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.calibration.adjustment import adjust
from headpose_ros.calibration.meetings import instants_of, meetings_of
from headpose_ros.calibration.mount import BIASES, PLACE, TURN, Mount, Part, Rig
from headpose_ros.calibration.paths import Paths
from headpose_ros.calibration.proposals import aimed
from headpose_ros.calibration.support import support_of

LEAST_TURN, MAX_TURN = np.radians([2, 40])
"""A calibration is off by the first without any bump. Beyond the second, it is another camera's."""
USUAL_SHIFT_M, MAX_SHIFT_M = 0.08, 0.5
DOUBTS_M = (0.2, 0.1, 0.06)


def placed_again(camera: str, rig: Rig, paths: Mapping[str, Paths]) -> Mount | None:
    """Returns the pose near its old one that explains a camera's heads best, if it differs."""
    old, others = rig[camera], {name: mount for name, mount in rig.items() if name != camera}
    guess = aimed(meetings_of(others, paths, instants_of(rig, paths)), paths[camera], old)
    if not LEAST_TURN < old.turn_to(guess) < MAX_TURN:
        return None

    def stays_near(moved: Rig) -> Array:
        return np.asarray(np.arcsinh((moved[camera].position - old.position) / USUAL_SHIFT_M))

    free: dict[str, list[Part]] = {name: [BIASES] for name in rig}
    free[camera] += [TURN, PLACE]
    if (adjusted := adjust(others | {camera: guess}, paths, free, DOUBTS_M, [stays_near])) is None:
        return None
    new = replace(
        old, rotation=adjusted.rig[camera].rotation, position=adjusted.rig[camera].position
    )
    after = support_of(rig | {camera: new}, paths)[camera]
    is_near = np.linalg.norm(new.position - old.position) < MAX_SHIFT_M
    return new if is_near and after.is_sound else None
