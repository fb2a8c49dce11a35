"""Completes a camera's calibration from `camera_info`, `/tf_static` and its first image."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from tf2_msgs.msg import TFMessage

from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.ros_fields import COMPRESSED_SUFFIX, image_of, info_topic
from headpose_ros.messages.tf_tree import STATIC_TOPIC, TfTree
from headpose_ros.nodes.base import StageNode
from headpose_ros.nodes.feed_parameters import PARAMETERS, feed_of
from headpose_ros.room.camera_info import with_info
from headpose_ros.room.feeds import Feed
from headpose_ros.room.plausibility import placement_fault

ALL_STATIC_FRAMES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def image_type(topic: str) -> Any:
    return CompressedImage if topic.endswith(COMPRESSED_SUFFIX) else Image


class LiveCamera:
    """Declares the parameters `<prefix>.*`. Calls `on_ready` once, when nothing is missing.

    A camera that was given its lens is ready without `camera_info`. If that then says that the
    sensor is cropped, `feed` is replaced.
    """

    def __init__(
        self, node: StageNode, prefix: str, room_frame: str, on_ready: Callable[[Feed], None]
    ) -> None:
        values = {k: node.parameter(f"{prefix}.{k}", *about) for k, about in PARAMETERS.items()}
        self.feed = feed = feed_of(values, f"parameters {prefix}.* of {node.get_name()}")
        self.is_placed_by_tf = feed.placement is None
        self.depth = BitDepth()
        """For `image_of`, with all of this camera's images."""
        self._node, self._room_frame, self._on_ready = node, room_frame, on_ready
        self._frames, self._optical_frame = TfTree(), ""
        self._subscriptions: dict[str, Any] = {}
        self._info_topic = info_topic(feed.topic)
        self._needs_info = feed.lens is None and not feed.fov_deg
        self._awaits_info, self._is_ready = not feed.fov_deg, False
        self._size: tuple[int, int] | None = None
        if self._awaits_info:
            self._subscribe(CameraInfo, self._info_topic, self._on_info)
        if not self._needs_info and not feed.is_calibrated:
            self._subscribe(image_type(feed.topic), feed.topic, self._on_image)
        if self.is_placed_by_tf:
            self._subscribe(TFMessage, STATIC_TOPIC, self._frames.add, ALL_STATIC_FRAMES)
        self._timer = node.create_timer(0.05, self._try_to_finish)

    def waiting_for(self) -> str:
        if self.feed.is_calibrated:
            return ""
        if self.feed.lens is None and self._needs_info:
            return str(self._node.resolve_topic_name(self._info_topic))
        if self.feed.lens is None or not self._optical_frame:
            topic = self._node.resolve_topic_name(self.feed.topic)
            return f"images with a frame_id on {topic}" if self._size else str(topic)
        return f'{STATIC_TOPIC} to place "{self._optical_frame}" in "{self._room_frame}"'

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
        self.feed, self._awaits_info = with_info(self.feed, info, self._info_topic), False
        if self._is_ready:
            self._timer.reset()
        elif self._needs_info:
            self._optical_frame = info.header.frame_id
            if self.is_placed_by_tf and not self._optical_frame:
                self._subscribe(image_type(self.feed.topic), self.feed.topic, self._on_image)

    def _on_image(self, image: Image | CompressedImage) -> None:
        height, width = image_of(image, self.depth).shape[:2]
        self._size, self._optical_frame = (width, height), image.header.frame_id
        if self.feed.lens is None:
            self.feed = self.feed.with_size(self._size)

    def _try_to_finish(self) -> None:
        if self._is_ready:
            self._stop_listening()
            return
        frame = self._optical_frame
        if self.is_placed_by_tf and self._frames.connects(frame, self._room_frame):
            placement = self._frames.placement(frame, self._room_frame)
            self.feed = self.feed.placed_by_tf(frame, placement)
        if self.feed.is_calibrated:
            if fault := placement_fault([self.feed.camera]):
                self._node.complain(InputError(fault))  # until a better one is published
                return
            self._is_ready = True
            self._stop_listening()
            self._on_ready(self.feed)

    def _stop_listening(self) -> None:
        self._timer.cancel()
        for topic in list(self._subscriptions):
            if topic != self._info_topic or not self._awaits_info:
                self._node.destroy_subscription(self._subscriptions.pop(topic))


def declare_cameras(
    node: StageNode, room_frame: str, on_ready: Callable[[Feed], None]
) -> list[LiveCamera]:
    prefixes = node.parameter("cameras", [""], "The prefixes of the cameras' parameters.")
    return [LiveCamera(node, prefix, room_frame, on_ready) for prefix in prefixes if prefix]
