"""One camera's images with the heads drawn in, made only while someone looks at them."""

from collections import deque

from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage, Image

from headpose_ros import msg
from headpose_ros.drawing.heads import draw_heads
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_of
from headpose_ros.messages.ros_fields import image_of, stamp_of
from headpose_ros.nodes.base import StageNode
from headpose_ros.nodes.live_camera import image_type
from headpose_ros.observations import Correction, Corrections
from headpose_ros.results.run import pose_rows
from headpose_ros.room.feeds import Feed, ros_name


class AnnotatedCamera:
    """Publishes one camera's images with the heads drawn in, while someone subscribes."""

    def __init__(self, node: StageNode, feed: Feed) -> None:
        self._node, self._stated, self._feed = node, feed, feed
        annotated = f"{ros_name(feed.name)}/image_annotated"
        self._publisher = node.create_publisher(Image, annotated, QoSProfile(depth=1))
        self._subscription: Subscription | None = None
        self._recent: deque[Image | CompressedImage] = deque(maxlen=10)
        self._depth = BitDepth()

    @property
    def camera(self) -> Camera:
        return self._feed.camera

    def correct(self, corrections: Corrections) -> None:
        self._feed = self._stated.corrected(
            corrections.cameras.get(self._stated.name, Correction())
        )

    def follow_demand(self) -> None:
        wanted = self._publisher.get_subscription_count() > 0
        if wanted and self._subscription is None:
            topic = self._feed.topic
            self._subscription = self._node.create_subscription(
                image_type(topic),
                topic,
                lambda image: self._recent.append(image),
                qos_profile_sensor_data,
            )
        elif not wanted and self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
            self._recent.clear()

    def show(self, poses: msg.HeadPoses) -> None:
        """Draws poses, which come after their images, into the image that is nearest in time."""
        if self._recent:
            wanted_ns = stamp_of(poses) - self._feed.offset_ns
            if self._feed.stamp == "arrival":
                wanted_ns = stamp_of(self._recent[-1])
            nearest = min(self._recent, key=lambda image: abs(stamp_of(image) - wanted_ns))
            image = image_of(nearest, self._depth).copy()
            draw_heads(image, self.camera, pose_rows(poses_of(poses)))
            self._publisher.publish(RCLPY.image(image, nearest.header))
