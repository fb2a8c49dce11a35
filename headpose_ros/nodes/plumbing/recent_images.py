"""One camera's last few images, received only while somebody wants them."""

import time
from collections import deque
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from rclpy.subscription import Subscription

from headpose_ros.arrays import Image
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.ros_fields import image_of, stamp_of
from headpose_ros.nodes.plumbing.base import StageNode
from headpose_ros.nodes.plumbing.live_camera import image_type
from headpose_ros.observations import Correction, Corrections
from headpose_ros.room.feeds import Feed


class RecentImages:
    """Finds the image that belongs to some poses, which come after it."""

    def __init__(self, node: StageNode, feed: Feed) -> None:
        self._node, self._stated, self._feed = node, feed, feed
        self._subscription: Subscription | None = None
        self._recent: deque[Any] = deque(maxlen=10)
        self._depth, self._heard_s = BitDepth(), 0.0

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_s

    @property
    def camera(self) -> Camera:
        return self._feed.camera

    def correct(self, corrections: Corrections) -> None:
        self._feed = self._stated.corrected(
            corrections.cameras.get(self._stated.name, Correction())
        )

    def receive(self, is_wanted: bool) -> None:
        if is_wanted and self._subscription is None:
            topic = self._feed.topic
            self._subscription = self._node.create_subscription(
                image_type(topic),
                topic,
                lambda image: self._keep(image),
                qos_profile_sensor_data,
            )
        elif not is_wanted and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
            self._recent.clear()

    def _keep(self, image: Any) -> None:
        self._recent.append(image)
        self._heard_s = time.monotonic()

    def nearest(self, stamp_ns: int | None) -> tuple[Any, Image] | None:
        """Returns the header and the image that are nearest to a stamp, or without one the last."""
        if not self._recent:
            return None
        message = self._recent[-1]
        if stamp_ns is not None and self._feed.stamp == "header":
            wanted_ns = stamp_ns - self._feed.offset_ns
            message = min(self._recent, key=lambda image: abs(stamp_of(image) - wanted_ns))
        return message.header, image_of(message, self._depth)
