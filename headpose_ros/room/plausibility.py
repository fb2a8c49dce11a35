"""Recognises camera poses that cannot be those of a room, and the usual reasons."""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera, Viewpoint
from headpose_ros.geometry.head import HEAD_HEIGHT_M

MAX_HEIGHT_M, MAX_SPAN_M = 50, 200
MIN_TABLE_HEIGHT_M, USUAL_HEIGHT_M, HALL_HEIGHT_M = 0.3, 2.5, 15
UNITS_PER_METRE = {"millimetres": 1000, "centimetres": 100, "inches": 39.37}
MIN_HEAD_PX = 8
"""Cameras above a hall's height that see heads no larger are not measured in metres."""
CEILING_VIEW_SINE, CEILING_VIEW_HEIGHT_M = 0.7, 1.2
"""A camera this high that looks up this steeply can see no head."""
UPWARD_SINE, ABOVE_HEADS_M = 0.05, 2.1
ANCHOR_DRIFT_M, ANCHOR_DRIFT = 0.6, math.radians(30)
"""How far a bundle adjustment moves the camera that it started with at the origin."""
SAME_PLACE_M, SAME_DIRECTION = 0.005, math.radians(5)
"""No two lenses are closer. Rectifying one camera's images turns them by less."""
LEVEL_SINE = 0.25
"""Cameras are mounted with their rows, or on their side with their columns, about level."""
NOT_UPRIGHT = (
    "so it is not upright; the room frame needs z up and the floor at z = 0, "
    "which `headpose calibrate poses` finds"
)


def placement_fault(cameras: Iterable[Camera]) -> str | None:
    """Says why these cannot be the cameras of a room, and what to do. None if they can."""
    placed = list(cameras)
    if not any(camera.viewpoint.knows_floor for camera in placed) and len(placed) <= 1:
        return None
    return (
        shared_pose_fault([camera.viewpoint for camera in placed])
        or _unit_fault(placed)
        or _vertical_fault(placed)
        or _height_fault(placed)
    )


def require_plausible(cameras: Iterable[Camera]) -> None:
    if fault := placement_fault(cameras):
        raise InputError(fault)


def have_one_pose(a: Viewpoint, b: Viewpoint) -> bool:
    is_one_place = math.dist(a.position, b.position) < SAME_PLACE_M
    return is_one_place and _turn(a.rotation @ b.rotation.T) < SAME_DIRECTION


def shared_pose_fault(viewpoints: Sequence[Viewpoint]) -> str | None:
    """Names two cameras that are said to hang in one place and look one way."""
    for a, b in combinations(viewpoints, 2):
        if have_one_pose(a, b):
            return (
                f'cameras "{a.camera}" and "{b.camera}" have one pose; give each its own '
                "frame_id or calibration, or leave one out"
            )
    return None


def _unit_fault(cameras: list[Camera]) -> str | None:
    positions = np.array([camera.position for camera in cameras])
    heights, span = np.abs(positions[:, 2]), np.ptp(positions, axis=0).max()
    focal_px = np.array([camera.lens.matrix[1, 1] for camera in cameras])
    is_too_high = (
        heights > np.maximum(HALL_HEIGHT_M, focal_px * HEAD_HEIGHT_M / MIN_HEAD_PX)
    ).all()
    if heights.max() <= MAX_HEIGHT_M and span <= MAX_SPAN_M and not is_too_high:
        return None
    # Where the origin is level with the cameras, their span has to tell the unit.
    scale = max(heights.max(), span / 4) / USUAL_HEIGHT_M
    unit = min(UNITS_PER_METRE, key=lambda unit: abs(math.log(scale / UNITS_PER_METRE[unit])))
    return (
        f"the cameras span {max(heights.max(), span):.0f} m; is the calibration in {unit}, not "
        f"metres? Then divide each translation by {UNITS_PER_METRE[unit]:g}"
    )


def _vertical_fault(cameras: list[Camera]) -> str | None:
    rights, downs, forwards = np.array([camera.rotation for camera in cameras]).transpose(1, 0, 2)
    buried = np.array([camera.position[2] < 0 for camera in cameras])
    for camera in cameras:
        if _is_anchor(camera, [other for other in cameras if other is not camera]):
            return f'the calibration\'s origin is a camera, "{camera.name}", {NOT_UPRIGHT}'
    agree_on_y = (downs[:, 1] < -0.6).all() or (downs[:, 1] > 0.6).all()
    if agree_on_y and (buried.any() or (forwards[:, 2] > 0.3).any()):
        return f"the calibration has y as its vertical axis, {NOT_UPRIGHT}"
    if buried.all() and (downs[:, 2] > 0.3).all():
        return f"the calibration has z pointing down, {NOT_UPRIGHT}"
    askew = np.minimum(np.abs(rights[:, 2]), np.abs(downs[:, 2])) > LEVEL_SINE
    if len(cameras) >= 3 and askew.mean() >= 0.5:
        # The rows of level cameras lie in one plane, whose normal is the true vertical.
        _, spreads, axes = np.linalg.svd(rights / math.sqrt(len(cameras)))
        slope_deg = math.degrees(math.acos(min(1, abs(axes[2, 2]))))
        if spreads[2] < 0.1 and spreads[1] > 0.3 and slope_deg > 45:
            return f"the calibration's z is {slope_deg:.0f}° off the cameras' own up, {NOT_UPRIGHT}"
    return None


def _is_anchor(camera: Camera, others: list[Camera]) -> bool:
    """Tells whether the calibration is in this camera's optical frame, maybe raised."""
    is_on_axis = math.hypot(*camera.position[:2]) < ANCHOR_DRIFT_M
    # At a table's height and among upright cameras, it really lies there and looks up.
    upright = (o.rotation[1, 2] < -0.5 and abs(o.rotation[0, 2]) < LEVEL_SINE for o in others)
    is_on_a_table = (
        MIN_TABLE_HEIGHT_M < camera.position[2] <= CEILING_VIEW_HEIGHT_M and others and all(upright)
    )
    return is_on_axis and _turn(camera.rotation) < ANCHOR_DRIFT and not is_on_a_table


def _height_fault(cameras: list[Camera]) -> str | None:
    names = np.array([f'"{camera.name}"' for camera in cameras])
    positions = np.array([camera.position for camera in cameras])
    heights, upwards = positions[:, 2], np.array([camera.rotation[2, 2] for camera in cameras])
    if (buried := heights < 0).any():
        return (
            f"camera {', '.join(names[buried])} is under the floor, which has to be at z = 0; "
            "if the calibration's origin is above it, set origin_height_m in the room file"
        )
    if not positions.any(axis=1).all():
        return (
            "the calibration's origin is a camera; it has to be on the floor, "
            "so set origin_height_m in the room file"
        )
    skyward = (upwards > CEILING_VIEW_SINE) & (heights > CEILING_VIEW_HEIGHT_M)
    # The body frame of a camera that looks down steeply lies on its side, and looks a little up.
    is_on_its_side = np.array([abs(camera.rotation[1, 2]) < LEVEL_SINE for camera in cameras])
    skyward |= is_on_its_side & (upwards > UPWARD_SINE) & (heights > ABOVE_HEADS_M)
    if skyward.any():
        return (
            f"camera {', '.join(names[skyward])} looks at the ceiling; is its pose that of a body "
            "frame (x forward) instead of the optical frame (z forward, y down)?"
        )
    return None


def _turn(rotation: Array) -> float:
    """Returns the angle of a rotation matrix, in radians."""
    return math.acos(np.clip((np.trace(rotation) - 1) / 2, -1, 1))
