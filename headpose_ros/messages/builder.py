"""Builds standard ROS messages, as rclpy's classes or as rosbags' types."""

from array import array
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import cv2
import numpy as np
import scipy

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera, Viewpoint
from headpose_ros.geometry.lens import Lens
from headpose_ros.observations import SECOND
from headpose_ros.room.camera_info import info_fields

JPEG_FORMAT, JPEG_QUALITY = "bgr8; jpeg compressed bgr8", 92


class MessageBuilder:
    """Makes messages of the classes that `class_of` gives for names such as `std_msgs/Header`."""

    def __init__(self, class_of: Callable[[str], Any]) -> None:
        self._class_of = cache(class_of)

    def new(self, kind: str, /, *values: Any, **fields: Any) -> Any:
        """Makes a message of any type. rosbags needs every field, and rclpy their names."""
        return self._class_of(kind)(*values, **fields)

    def time(self, stamp_ns: int) -> Any:
        seconds, nanoseconds = divmod(stamp_ns, SECOND)
        return self.new("builtin_interfaces/Time", sec=seconds, nanosec=nanoseconds)

    def header(self, stamp_ns: int, frame: str) -> Any:
        return self.new("std_msgs/Header", stamp=self.time(stamp_ns), frame_id=frame)

    def point(self, values: Array) -> Any:
        x, y, z = map(float, values)
        return self.new("geometry_msgs/Point", x=x, y=y, z=z)

    def vector(self, values: Array) -> Any:
        x, y, z = map(float, values)
        return self.new("geometry_msgs/Vector3", x=x, y=y, z=z)

    def pose(self, position: Array, rotation: "scipy.spatial.transform.Rotation") -> Any:
        return self.pose_of(position, rotation.as_quat().tolist())

    def pose_of(self, position: Array, quaternion: list[float]) -> Any:
        x, y, z, w = quaternion
        orientation = self.new("geometry_msgs/Quaternion", x=x, y=y, z=z, w=w)
        return self.new(
            "geometry_msgs/Pose", position=self.point(position), orientation=orientation
        )

    def camera_pose(self, camera: Camera | Viewpoint) -> Any:
        """Makes the pose of a camera's optical frame in the room."""
        return self.pose(
            camera.position, scipy.spatial.transform.Rotation.from_matrix(camera.rotation.T)
        )

    def transform(self, header: Any, child: str, pose: Any) -> Any:
        """Makes the `TransformStamped` that puts `child` at `pose` in the header's frame."""
        at = pose.position
        shift = self.new("geometry_msgs/Vector3", x=at.x, y=at.y, z=at.z)
        moved = self.new("geometry_msgs/Transform", translation=shift, rotation=pose.orientation)
        return self.new(
            "geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=moved
        )

    def image(self, image: Image, header: Any) -> Any:
        height, width, _ = image.shape
        layout = {"height": height, "width": width, "step": 3 * width, "is_bigendian": 0}
        message = self.new("sensor_msgs/Image", header=header, encoding="bgr8", data=[], **layout)
        return _filled(message, "data", image)

    def jpeg(self, image: Image, header: Any) -> Any:
        _, data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
        message = self.new(
            "sensor_msgs/CompressedImage", header=header, format=JPEG_FORMAT, data=[]
        )
        return _filled(message, "data", data)

    def camera_info(self, lens: Lens, header: Any) -> Any:
        zeros = dict.fromkeys(["x_offset", "y_offset", "height", "width"], 0)
        whole = self.new("sensor_msgs/RegionOfInterest", do_rectify=False, **zeros)
        fields = info_fields(lens) | {"binning_x": 0, "binning_y": 0, "roi": whole}
        message = self.new("sensor_msgs/CameraInfo", header=header, **fields | {"d": []})
        return _filled(message, "d", np.asarray(fields["d"], float))


def message_class(kind: str) -> Any:
    """Imports rclpy's class for `geometry_msgs/msg/PoseStamped` or `geometry_msgs/PoseStamped`."""
    package, *_, name = kind.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the message type {kind} is not installed here; source the workspace that has it"
        ) from error


RCLPY = MessageBuilder(message_class)
"""Makes the messages that nodes publish. It needs ROS only once it is used."""


def _filled(message: Any, field: str, values: Array) -> Any:
    """Fills a sequence at once, since rclpy would check or convert each number."""
    if isinstance(sequence := getattr(message, field), array):
        sequence.frombytes(np.ravel(values).data.cast("B"))
    else:
        setattr(message, field, np.ravel(values))
    return message
