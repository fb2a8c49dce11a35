"""Reads the package's own messages, whether rclpy or rosbags made them, and refuses bad ones."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry import circular
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.geometry.head import CROP_PX
from headpose_ros.messages.ros_fields import image_of, nanoseconds, stamp_of
from headpose_ros.observations import (
    MAX_HEADS,
    Ellipse,
    Episode,
    Estimate,
    HeadCrop,
    HeadCrops,
    HeadPose,
    HeadPoses,
    HeadPosition,
    HeadView,
    HeadViews,
    Sighting,
)


def crops_of(message: Any) -> HeadCrops:
    heads = tuple(
        HeadCrop(_sighting_of(crop.sighting), image_of(crop.image), Ellipse(*_finite(crop.ellipse)))
        for crop in _heads_of(message)
    )
    if any(crop.image.shape != (CROP_PX, CROP_PX, 3) or min(crop.ellipse) <= 0 for crop in heads):
        raise InputError(f"a crop is not {CROP_PX} pixels square, or its ellipse is empty")
    return HeadCrops(stamp_of(message), _viewpoint_of(message.viewpoint), heads)


def views_of(message: Any) -> HeadViews:
    heads = tuple(
        HeadView(_sighting_of(view.sighting), tuple(map(_estimate_of, view.estimates)))
        for view in _heads_of(message)
    )
    return HeadViews(stamp_of(message), _viewpoint_of(message.viewpoint), heads)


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
        )
        for head in message.heads
    )
    return HeadPoses(stamp_of(message), heads)


def positions_of(message: Any) -> list[HeadPosition]:
    return list(map(_position_of, _heads_of(message)))


def event_of(message: Any) -> Episode:
    people, end_ns = tuple(map(int, message.people)), nanoseconds(message.end)
    started = Episode(message.kind, people, message.target, nanoseconds(message.start))
    return replace(started, end_ns=end_ns) if message.has_ended else started


def _heads_of(message: Any) -> Any:
    if len(message.heads) > MAX_HEADS:
        raise InputError(f"a message holds {len(message.heads)} heads; the limit is {MAX_HEADS}")
    return message.heads


def _position_of(message: Any) -> HeadPosition:
    return HeadPosition(message.person, _vector_of(message.position))


def _viewpoint_of(message: Any) -> Viewpoint:
    turn = message.pose.orientation
    quaternion = _finite([turn.x, turn.y, turn.z, turn.w])
    if not quaternion.any():
        raise InputError(f'camera "{message.camera}" has no orientation')
    rotation = Rotation.from_quat(quaternion).as_matrix().T
    return Viewpoint(
        message.camera, _vector_of(message.pose.position), rotation, _finite(message.bounds)
    )


def _sighting_of(message: Any) -> Sighting:
    ray = _vector_of(message.ray)
    size, probability = _finite([message.angular_size, message.probability]).tolist()
    if size <= 0 or not math.isclose(ray @ ray, 1, abs_tol=1e-3):
        raise InputError("a head has no size, or its ray is no unit vector")
    return Sighting(
        message.track, ray, size, probability, next(map(_position_of, message.given), None)
    )


def _estimate_of(message: Any) -> Estimate:
    pan, facial_probability = _finite([message.pan, message.facial_probability]).tolist()
    return Estimate(
        estimator=message.estimator,
        pan=pan,
        facial_probability=facial_probability,
        likelihood=_distribution_of(message.likelihood),
        posterior=_distribution_of(message.posterior) if len(message.posterior) else None,
        tilt=message.tilt if math.isfinite(message.tilt) else math.nan,
    )


def _distribution_of(values: Any) -> Array:
    distribution = _finite(values)
    if len(distribution) != circular.CLASSES or distribution.min() < 0 or not distribution.any():
        raise InputError(f"a distribution does not have {circular.CLASSES} probabilities")
    return distribution


def _vector_of(message: Any) -> Array:
    return _finite([message.x, message.y, message.z])


def _finite(values: Any) -> Array:
    numbers = np.asarray(values, float)
    if not np.isfinite(numbers).all():
        raise InputError("a message holds NaN or infinity")
    return numbers
