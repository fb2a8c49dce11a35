"""One camera's images with the heads drawn in, made only while someone looks at them."""

from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from headpose_ros import msg
from headpose_ros.drawing.heads import draw_heads
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_of
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.plumbing.base import StageNode
from headpose_ros.nodes.plumbing.recent_images import RecentImages
from headpose_ros.results.run import pose_rows
from headpose_ros.room.feeds import Feed, ros_name


class AnnotatedCamera(RecentImages):
    """Publishes one camera's images with the heads drawn in, while someone subscribes."""

    def __init__(self, node: StageNode, feed: Feed) -> None:
        super().__init__(node, feed)
        annotated = f"{ros_name(feed.name)}/image_annotated"
        self._publisher = node.create_publisher(Image, annotated, QoSProfile(depth=1))

    def follow_demand(self) -> None:
        self.receive(self._publisher.get_subscription_count() > 0)

    def show(self, poses: msg.HeadPoses) -> None:
        if found := self.nearest(stamp_of(poses)):
            draw_heads(image := found[1].copy(), self.camera, pose_rows(poses_of(poses)))
            self._publisher.publish(RCLPY.image(image, found[0]))
