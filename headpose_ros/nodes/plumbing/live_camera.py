"""Completes a camera's calibration from `camera_info`, `/tf_static` and its first image."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.camera_completion import CameraCompletion
from headpose_ros.messages.ros_fields import COMPRESSED_SUFFIX, image_of
from headpose_ros.messages.tf_tree import STATIC_TOPIC, TfTree
from headpose_ros.nodes.plumbing.base import StageNode
from headpose_ros.nodes.plumbing.feed_parameters import PARAMETERS, feed_of
from headpose_ros.room.feeds import Feed
from headpose_ros.room.plausibility import placement_fault

ALL_STATIC_FRAMES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
TF_PATIENCE_S = 6.0
"""Two of the periods at which DDS announces itself."""


def image_type(topic: str) -> Any:
    return CompressedImage if topic.endswith(COMPRESSED_SUFFIX) else Image


class LiveCamera(CameraCompletion):
    """Completes the camera of the parameters `<prefix>.*` from its topics, and calls `on_ready`.

    A camera whose lens is among the parameters is ready without `camera_info`. If that then says
    that the sensor is cropped, `feed` is replaced.
    """

    def __init__(
        self, node: StageNode, prefix: str, room_frame: str, on_ready: Callable[[Feed], None]
    ) -> None:
        values = {k: node.parameter(f"{prefix}.{k}", *about) for k, about in PARAMETERS.items()}
        feed = feed_of(values, f"parameters {prefix}.* of {node.get_name()}")
        super().__init__(feed, feed.topic, tree := TfTree())
        self.depth = BitDepth()
        """For `image_of`, with all of this camera's images."""
        self._node, self._room_frame, self._on_ready = node, room_frame, on_ready
        self._subscriptions: dict[str, Any] = {}
        self._awaits_info, self._is_ready = not feed.fov_deg, False
        self._alone_from_s = time.monotonic() + (
            TF_PATIENCE_S if feed.may_stand_alone else math.inf
        )
        self._size: tuple[int, int] | None = None
        if self._awaits_info:
            self._subscribe(CameraInfo, self.info_topic, self._on_info)
        if not feed.needs_info and not feed.is_calibrated:
            self._subscribe(image_type(feed.topic), feed.topic, self._on_image)
        if self.is_placed_by_tf:
            self._subscribe(TFMessage, STATIC_TOPIC, tree.add, ALL_STATIC_FRAMES)
        self._timer = node.create_timer(0.05, self._try_to_finish)

    def waiting_for(self) -> str:
        if self.feed.is_calibrated:
            return ""
        if self.feed.needs_info:
            return str(self._node.resolve_topic_name(self.info_topic))
        if self.feed.lens is None or not self.optical_frame:
            topic = self._node.resolve_topic_name(self.feed.topic)
            return f"images with a frame_id on {topic}" if self._size else str(topic)
        return f'{STATIC_TOPIC} to place "{self.optical_frame}" in "{self._room_frame}"'

    def _subscribe(
        self, kind: Any, topic: str, handle: Callable[[Any], None], qos: Any = None
    ) -> None:
        def receive(message: Any) -> None:
            self._node.guarded(handle, message)

        if topic not in self._subscriptions:
            qos = qos or qos_profile_sensor_data
            self._subscriptions[topic] = self._node.create_subscription(kind, topic, receive, qos)

    def _on_info(self, info: CameraInfo) -> None:
        if not self._awaits_info:
            return
        needed_info = self.feed.needs_info
        self.add_lens(info)
        self._awaits_info = False
        if self._is_ready:
            self._timer.reset()
        elif needed_info:
            self.note_frames(info=info)
            if self.is_placed_by_tf and not self.optical_frame:
                self._subscribe(image_type(self.feed.topic), self.feed.topic, self._on_image)

    def _on_image(self, image: Image | CompressedImage) -> None:
        height, width = image_of(image, self.depth).shape[:2]
        self._size = (width, height)
        self.note_frames(image=image)
        if self.feed.lens is None:
            self.feed = self.feed.with_size(self._size)

    def _try_to_finish(self) -> None:
        if self._is_ready:
            self._stop_listening()
            return
        with suppress(InputError):  # `waiting_for` says what is missing
            self.place_in(self._room_frame)
        if self.feed.is_assumed_level and time.monotonic() > self._alone_from_s:
            self._stand_alone()
        if self.feed.is_calibrated:
            if fault := placement_fault([self.feed.camera]):
                self._node.report_error(InputError(fault))  # until a better one is published
                return
            self._is_ready = True
            self._stop_listening()
            self._on_ready(self.feed)

    def _stand_alone(self) -> None:
        self.feed, self.is_placed_by_tf = self.feed.uncalibrated(), False
        self._subscribe(image_type(self.feed.topic), self.feed.topic, self._on_image)

    def _stop_listening(self) -> None:
        self._timer.cancel()
        for topic in list(self._subscriptions):
            if topic != self.info_topic or not self._awaits_info:
                self._node.destroy_subscription(self._subscriptions.pop(topic))


def declare_cameras(
    node: StageNode, room_frame: str, on_ready: Callable[[Feed], None]
) -> list[LiveCamera]:
    prefixes = node.parameter("cameras", [""], "The prefixes of the cameras' parameters.")
    return [LiveCamera(node, prefix, room_frame, on_ready) for prefix in prefixes if prefix]
