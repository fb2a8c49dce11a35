"""The stages' observations as ROS messages. `io.own_messages` reads them back."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from headpose_ros import msg
from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.messages.ros_fields import JPEG_FORMAT, jpeg
from headpose_ros.observations import (
    SECOND,
    Attention,
    Estimate,
    HeadCrops,
    HeadPoses,
    HeadViews,
    Sighting,
)


def header(stamp_ns: int, frame: str) -> Header:
    return Header(stamp=_time(stamp_ns), frame_id=frame)


def xyz(kind: Any, values: Array) -> Any:
    """A `Point` or a `Vector3`."""
    x, y, z = map(float, values)
    return kind(x=x, y=y, z=z)


def pose(position: Array, rotation: Rotation) -> Pose:
    x, y, z, w = rotation.as_quat().tolist()
    return Pose(position=xyz(Point, position), orientation=Quaternion(x=x, y=y, z=z, w=w))


def image_message(image: Image, image_header: Header) -> ImageMessage:
    height, width, _ = image.shape
    message = ImageMessage(
        header=image_header, height=height, width=width, encoding="bgr8", step=3 * width
    )
    message.data.frombytes(np.ascontiguousarray(image).data.cast("B"))
    return message


def jpeg_message(image: Image, image_header: Header) -> CompressedImage:
    message = CompressedImage(header=image_header, format=JPEG_FORMAT)
    message.data.frombytes(jpeg(image).tobytes())
    return message


def crops_message(crops: HeadCrops, frame: str) -> msg.HeadCrops:
    stamped = header(crops.stamp_ns, frame)
    heads = [
        msg.HeadCrop(
            sighting=_sighting_message(crop.sighting),
            image=image_message(crop.image, stamped),
            ellipse=np.array(crop.ellipse, float),
        )
        for crop in crops.heads
    ]
    return msg.HeadCrops(header=stamped, viewpoint=_viewpoint_message(crops.viewpoint), heads=heads)


def views_message(views: HeadViews, frame: str) -> msg.HeadViews:
    heads = [
        msg.HeadView(
            sighting=_sighting_message(view.sighting),
            estimates=[_estimate_message(estimate) for estimate in view.estimates],
        )
        for view in views.heads
    ]
    viewpoint = _viewpoint_message(views.viewpoint)
    return msg.HeadViews(header=header(views.stamp_ns, frame), viewpoint=viewpoint, heads=heads)


def poses_message(poses: HeadPoses, frame: str) -> msg.HeadPoses:
    heads = [
        msg.HeadPose(
            person=head.person,
            pose=pose(
                head.position, Rotation.from_euler("ZY", [head.yaw, -np.nan_to_num(head.tilt)])
            ),
            position_covariance=head.position_covariance.ravel(),
            yaw=head.yaw,
            yaw_std=head.yaw_std,
            tilt=head.tilt,
            distribution=_floats(head.distribution),
            cameras=list(head.cameras),
        )
        for head in poses.heads
    ]
    return msg.HeadPoses(header=header(poses.stamp_ns, frame), heads=heads)


def attention_message(attention: Attention, frame: str) -> msg.Attention:
    stamped = header(attention.stamp_ns, frame)
    heads = [
        msg.HeadAttention(
            person=head.person,
            targets=list(head.probabilities),
            probabilities=list(head.probabilities.values()),
            target=head.target,
            face_camera=head.face_camera,
        )
        for head in attention.heads
    ]
    events = [
        msg.AttentionEvent(
            header=stamped,
            kind=event.kind,
            people=list(event.people),
            target=event.target,
            has_ended=event.end_ns is not None,
            start=_time(event.start_ns),
            end=_time(event.end_ns or 0),
        )
        for event in attention.events
    ]
    return msg.Attention(header=stamped, heads=heads, events=events)


def _time(stamp_ns: int) -> Time:
    seconds, nanoseconds = divmod(stamp_ns, SECOND)
    return Time(sec=seconds, nanosec=nanoseconds)


def _viewpoint_message(viewpoint: Viewpoint) -> msg.Viewpoint:
    placed = pose(viewpoint.position, Rotation.from_matrix(viewpoint.rotation.T))
    return msg.Viewpoint(camera=viewpoint.camera, pose=placed, bounds=viewpoint.bounds)


def _sighting_message(sighting: Sighting) -> msg.Sighting:
    given = [sighting.given] if sighting.given else []
    return msg.Sighting(
        track=sighting.track,
        ray=xyz(Vector3, sighting.ray),
        angular_size=sighting.angular_size,
        probability=sighting.probability,
        given=[msg.HeadPosition(person=g.person, position=xyz(Point, g.position)) for g in given],
    )


def _estimate_message(estimate: Estimate) -> msg.Estimate:
    return msg.Estimate(
        estimator=estimate.estimator,
        pan=estimate.pan,
        facial_probability=estimate.facial_probability,
        tilt=estimate.tilt,
        likelihood=_floats(estimate.likelihood),
        posterior=[] if estimate.posterior is None else _floats(estimate.posterior),
    )


def _floats(values: Array) -> "array[float]":
    return array("f", values.astype(np.float32).tobytes())
