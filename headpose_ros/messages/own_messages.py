"""The package's own messages, to and from the stages' observations.

The readers take what rclpy or rosbags has made, and refuse bad messages.
"""

import math
from array import array
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry import circular
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import CROP_PX
from headpose_ros.geometry.orientation import quaternion_of
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.ros_fields import image_of, nanoseconds, stamp_of
from headpose_ros.observations import (
    APPEARANCE_SHAPE,
    MAX_HEADS,
    Attention,
    Correction,
    Corrections,
    Ellipse,
    Episode,
    Estimate,
    Groups,
    HeadCrop,
    HeadCrops,
    HeadPose,
    HeadPoses,
    HeadPosition,
    HeadView,
    HeadViews,
    Sighting,
)

MAX_VIEWPOINTS = 64
"""Those that are kept converted, since each message of a camera repeats its own."""


def crops_of(message: Any) -> HeadCrops:
    heads = tuple(
        HeadCrop(
            _sighting_of(crop.sighting), image_of(crop.image), Ellipse(*_numbers(*crop.ellipse))
        )
        for crop in _heads_of(message)
    )
    if any(crop.image.shape != (CROP_PX, CROP_PX, 3) or min(crop.ellipse) <= 0 for crop in heads):
        raise InputError(f"a crop is not {CROP_PX} pixels square, or its ellipse is empty")
    return HeadCrops(stamp_of(message), viewpoint_of(message.viewpoint), heads)


def views_of(message: Any) -> HeadViews:
    heads = tuple(
        HeadView(_sighting_of(view.sighting), tuple(map(_estimate_of, view.estimates)))
        for view in _heads_of(message)
    )
    return HeadViews(stamp_of(message), viewpoint_of(message.viewpoint), heads)


def poses_of(message: Any) -> HeadPoses:
    heads = tuple(
        HeadPose(
            person=head.person,
            position=_vector_of(head.pose.position),
            position_covariance=head.position_covariance.reshape(3, 3),
            yaw=head.yaw,
            yaw_std=head.yaw_std,
            tilt=head.tilt,
            distribution=_distribution_of(head.distribution),
            cameras=tuple(head.cameras),
            roll=_roll_of(head),
            velocity=_velocity_of(head),
            seen_yaw=getattr(head, "seen_yaw", head.yaw),  # older bags have only smoothed ones
            seen_tilt=getattr(head, "seen_tilt", head.tilt),
        )
        for head in message.heads
    )
    return HeadPoses(stamp_of(message), heads)


def positions_of(message: Any) -> list[HeadPosition]:
    return list(map(_position_of, _heads_of(message)))


def event_of(message: Any) -> Episode:
    people, end_ns = tuple(map(int, message.people)), nanoseconds(message.end)
    confidence = getattr(message, "confidence", math.nan)  # bags of format 1 have none
    started = Episode(
        message.kind, people, message.target, nanoseconds(message.start), None, confidence
    )
    return replace(started, end_ns=end_ns) if message.has_ended else started


def corrections_of(message: Any) -> Corrections:
    cameras = {
        one.camera: Correction(
            _numbers(one.time_offset_s)[0],
            next(map(viewpoint_of, one.viewpoint), None),
            one.turn,
            one.height_m,
        )
        for one in message.cameras
    }
    return Corrections(stamp_of(message), cameras)


def corrections_message(corrections: Corrections, frame: str) -> Any:
    cameras = [
        _new(
            "Correction",
            camera=camera,
            time_offset_s=float(one.time_offset_s),
            viewpoint=[_viewpoint_message(one.viewpoint)] if one.viewpoint else [],
            turn=one.turn,
            height_m=one.height_m,
        )
        for camera, one in corrections.cameras.items()
    ]
    return _new("Corrections", header=RCLPY.header(corrections.stamp_ns, frame), cameras=cameras)


def crops_message(crops: HeadCrops, frame: str) -> Any:
    stamped = RCLPY.header(crops.stamp_ns, frame)
    heads = [
        _new(
            "HeadCrop",
            sighting=_sighting_message(crop.sighting),
            image=RCLPY.image(crop.image, stamped),
            ellipse=np.array(crop.ellipse, float),
        )
        for crop in crops.heads
    ]
    return _new(
        "HeadCrops", header=stamped, viewpoint=_viewpoint_message(crops.viewpoint), heads=heads
    )


def views_message(views: HeadViews, frame: str) -> Any:
    heads = [
        _new(
            "HeadView",
            sighting=_sighting_message(view.sighting),
            estimates=[_estimate_message(estimate) for estimate in view.estimates],
        )
        for view in views.heads
    ]
    viewpoint = _viewpoint_message(views.viewpoint)
    return _new(
        "HeadViews", header=RCLPY.header(views.stamp_ns, frame), viewpoint=viewpoint, heads=heads
    )


def poses_message(poses: HeadPoses, frame: str) -> Any:
    heads = [
        _new(
            "HeadPose",
            person=head.person,
            pose=RCLPY.pose_of(head.position, quaternion_of(head.yaw, head.tilt, head.roll)),
            position_covariance=head.position_covariance.ravel(),
            velocity=RCLPY.vector(head.velocity),
            yaw=head.yaw,
            yaw_std=head.yaw_std,
            tilt=head.tilt,
            roll=head.roll,
            seen_yaw=head.seen_yaw,
            seen_tilt=head.seen_tilt,
            distribution=_floats(head.distribution),
            cameras=list(head.cameras),
        )
        for head in poses.heads
    ]
    return _new("HeadPoses", header=RCLPY.header(poses.stamp_ns, frame), heads=heads)


def attention_message(attention: Attention, frame: str) -> Any:
    stamped = RCLPY.header(attention.stamp_ns, frame)
    heads = [
        _new(
            "HeadAttention",
            person=head.person,
            targets=list(head.probabilities),
            probabilities=list(head.probabilities.values()),
            target=head.target,
            face_camera=head.face_camera,
        )
        for head in attention.heads
    ]
    events = [
        _new(
            "AttentionEvent",
            header=stamped,
            kind=event.kind,
            people=list(event.people),
            target=event.target,
            confidence=event.confidence,
            has_ended=event.end_ns is not None,
            start=RCLPY.time(event.start_ns),
            end=RCLPY.time(event.end_ns or 0),
        )
        for event in attention.events
    ]
    return _new("Attention", header=stamped, heads=heads, events=events)


def groups_message(groups: Groups, frame: str) -> Any:
    listed = [
        _new("Group", people=list(g.people), confidence=g.confidence, start=RCLPY.time(g.start_ns))
        for g in groups.groups
    ]
    return _new("Groups", header=RCLPY.header(groups.stamp_ns, frame), groups=listed)


def gesture_message(gesture: Episode, stamp_ns: int, frame: str) -> Any:
    return _new(
        "Gesture",
        header=RCLPY.header(stamp_ns, frame),
        kind=gesture.kind,
        person=gesture.people[0],
        confidence=gesture.confidence,
        start=RCLPY.time(gesture.start_ns),
        end=RCLPY.time(gesture.end_ns or stamp_ns),
    )


def positions_message(heads: Iterable[HeadPosition], stamp_ns: int, frame: str) -> Any:
    return _new(
        "HeadPositions",
        header=RCLPY.header(stamp_ns, frame),
        heads=list(map(_position_message, heads)),
    )


def _heads_of(message: Any) -> Any:
    if len(message.heads) > MAX_HEADS:
        raise InputError(f"a message holds {len(message.heads)} heads; the limit is {MAX_HEADS}")
    return message.heads


def _position_of(message: Any) -> HeadPosition:
    return HeadPosition(message.person, _vector_of(message.position))


def viewpoint_of(message: Any) -> Viewpoint:
    turn, at = message.pose.orientation, message.pose.position
    numbers = _numbers(turn.x, turn.y, turn.z, turn.w, at.x, at.y, at.z, *message.bounds)
    return _viewpoint(message.camera, getattr(message, "shot", 0), *numbers)  # older bags lack it


@lru_cache(maxsize=MAX_VIEWPOINTS)
def _viewpoint(camera: str, shot: int, *numbers: float) -> Viewpoint:
    quaternion, position, bounds = np.split(np.array(numbers), [4, 7])
    if not quaternion.any():
        raise InputError(f'camera "{camera}" has no orientation')
    rotation = scipy.spatial.transform.Rotation.from_quat(quaternion).as_matrix().T
    return Viewpoint(camera, position, rotation, bounds, shot=shot)


def _sighting_of(message: Any) -> Sighting:
    ray = _vector_of(message.ray)
    size, probability = _numbers(message.angular_size, message.probability)
    if size <= 0 or not math.isclose(ray @ ray, 1, abs_tol=1e-3):
        raise InputError("a head has no size, or its ray is no unit vector")
    given = next(map(_position_of, message.given), None)
    # Bags of format 1 may have neither.
    (still_s,) = _numbers(getattr(message, "still_s", 0))
    colours = getattr(message, "appearance", [])
    if len(colours) not in (0, math.prod(APPEARANCE_SHAPE)) or np.isinf(colours).any():
        raise InputError(f"an appearance is not {math.prod(APPEARANCE_SHAPE)} numbers")
    appearance = np.reshape(colours, APPEARANCE_SHAPE).astype(float) if len(colours) else None
    return Sighting(message.track, ray, size, probability, given, still_s, appearance)


def _estimate_of(message: Any) -> Estimate:
    pan, facial_probability = _numbers(message.pan, message.facial_probability)
    return Estimate(
        estimator=message.estimator,
        pan=pan,
        facial_probability=facial_probability,
        likelihood=_distribution_of(message.likelihood),
        posterior=_distribution_of(message.posterior) if len(message.posterior) else None,
        tilt=message.tilt if math.isfinite(message.tilt) else math.nan,
        roll=_roll_of(message),
    )


def _roll_of(message: Any) -> float:
    roll = getattr(message, "roll", math.nan)  # bags of format 1 have none
    return roll if math.isfinite(roll) else math.nan


def _velocity_of(message: Any) -> Array:
    if not hasattr(message, "velocity"):  # bags of format 1 have none
        return np.full(3, math.nan)
    return np.array([message.velocity.x, message.velocity.y, message.velocity.z])


def _distribution_of(values: Any) -> Array:
    distribution = np.asarray(values, float)
    (total,) = _numbers(distribution.sum())
    if len(distribution) != circular.CLASSES or distribution.min() < 0 or not total:
        raise InputError(f"a distribution does not have {circular.CLASSES} probabilities")
    return distribution


def _vector_of(message: Any) -> Array:
    return np.array(_numbers(message.x, message.y, message.z))


def _numbers(*values: float) -> list[float]:
    if not all(map(math.isfinite, values)):
        raise InputError("a message holds NaN or infinity")
    return list(map(float, values))


def _position_message(head: HeadPosition) -> Any:
    return _new("HeadPosition", person=head.person, position=RCLPY.point(head.position))


@lru_cache(maxsize=MAX_VIEWPOINTS)
def _viewpoint_message(viewpoint: Viewpoint) -> Any:
    placed = RCLPY.camera_pose(viewpoint)
    return _new(
        "Viewpoint",
        camera=viewpoint.camera,
        pose=placed,
        bounds=viewpoint.bounds,
        shot=viewpoint.shot,
    )


def _sighting_message(sighting: Sighting) -> Any:
    return _new(
        "Sighting",
        track=sighting.track,
        ray=RCLPY.vector(sighting.ray),
        angular_size=sighting.angular_size,
        probability=sighting.probability,
        given=[_position_message(sighting.given)] if sighting.given else [],
        still_s=sighting.still_s,
        appearance=[] if sighting.appearance is None else _floats(sighting.appearance),
    )


def _estimate_message(estimate: Estimate) -> Any:
    return _new(
        "Estimate",
        estimator=estimate.estimator,
        pan=estimate.pan,
        facial_probability=estimate.facial_probability,
        tilt=estimate.tilt,
        roll=estimate.roll,
        likelihood=_floats(estimate.likelihood),
        posterior=[] if estimate.posterior is None else _floats(estimate.posterior),
    )


def _floats(values: Array) -> "array[float]":
    return array("f", values.astype(np.float32).tobytes())


def _new(name: str, **fields: Any) -> Any:
    return RCLPY.new(f"headpose_ros/{name}", **fields)
