"""A device, a stream or a video → image_raw, for a camera that has no ROS driver."""

import os
from typing import Any

from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from headpose_ros.errors import InputError
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.ros_fields import optical_frame
from headpose_ros.nodes.plumbing.base import StageNode
from headpose_ros.recordings.live_source import LiveSource
from headpose_ros.room.feeds import Feed
from headpose_ros.room.sources import source_variable


class CameraNode(StageNode):
    """Publishes the images of one source, and opens it again whenever it drops."""

    offers_lockstep = False

    def __init__(self, **options: Any) -> None:
        super().__init__("camera", **options)
        name = self.parameter(
            "name", "camera", "Its source is in the variable HEADPOSE_SOURCE_<name>."
        )
        topic = self.parameter("topic", "image_raw", "Where its images go.")
        certificate = self.parameter("certificate", "", "The file of its server's own certificate.")
        crop = self.parameter("crop", [0] * 4, "Left, top, width and height. Zeros: all.")
        self._feed = Feed(name, topic, crop=tuple(crop) if any(crop) else None)
        if not (source := os.environ.get(variable := source_variable(name))):
            raise InputError(f'camera "{name}" has no source; set the variable {variable}')
        self._frame = f"{self.get_namespace()}/{optical_frame(name)}".lstrip("/")
        self._images = self.create_publisher(Image, topic, QoSProfile(depth=2))
        self._has_image = self.create_guard_condition(self._publish)
        self._source = LiveSource(source, self._has_image.trigger, certificate)

    def waiting_for(self) -> str:
        problem = self._source.problem
        return f"images from {self._source.name}" + (f": {problem}" if problem else "")

    def running_message(self) -> str:
        return f"running: {self._source.name} is on {self._images.topic_name}"

    def dropped(self) -> int:
        return self._source.dropped

    def destroy_node(self) -> None:
        self._source.close()
        super().destroy_node()

    def _publish(self) -> None:
        if timed := self._source.take():
            self._images.publish(
                RCLPY.image(self._feed.cropped(timed[1]), RCLPY.header(timed[0], self._frame))
            )
            self.count_input()
