"""A robot that turns its head to whoever looks at it.

Give the room the target `robot: {frame: robot_head}`, start it, and then:
python examples/turning_robot.py --ros-args -p position:=[0.0,2.0,1.2]
"""

import math
from contextlib import suppress

import rclpy
from geometry_msgs.msg import Quaternion, TransformStamped, Vector3
from headpose_ros.msg import Attention, HeadPoses
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

PERIOD_S, TURN_RATE = 0.05, math.radians(120)


class TurningRobot(Node):  # type: ignore[misc]
    """Publishes its head as a TF frame. A real robot would command its neck instead."""

    def __init__(self) -> None:
        super().__init__("turning_robot")
        self.position = self.declare_parameter("position", [0.0, 0.0, 1.2]).value
        self.poses, self.partner, self.yaw = HeadPoses(), None, 0.0
        self.tf = self.create_publisher(TFMessage, "/tf", 10)
        self.create_subscription(HeadPoses, "head_poses", self.on_poses, 10)
        self.create_subscription(Attention, "attention", self.on_attention, 10)
        self.create_timer(PERIOD_S, self.turn)

    def on_poses(self, poses: HeadPoses) -> None:
        self.poses = poses

    def on_attention(self, attention: Attention) -> None:
        """Stays with its partner for as long as they look."""
        looking = [head.person for head in attention.heads if head.target == "robot"]
        if self.partner not in looking:
            self.partner = next(iter(looking), None)

    def turn(self) -> None:
        x, y, z = self.position
        for head in (head for head in self.poses.heads if head.person == self.partner):
            bearing = math.atan2(head.pose.position.y - y, head.pose.position.x - x)
            way = math.remainder(bearing - self.yaw, math.tau)
            self.yaw += math.copysign(min(abs(way), TURN_RATE * PERIOD_S), way)
        head = TransformStamped(child_frame_id="robot_head")
        head.header.stamp = self.get_clock().now().to_msg()
        head.header.frame_id = self.poses.header.frame_id or "room"
        head.transform.translation = Vector3(x=x, y=y, z=z)
        head.transform.rotation = Quaternion(z=math.sin(self.yaw / 2), w=math.cos(self.yaw / 2))
        self.tf.publish(TFMessage(transforms=[head]))


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(TurningRobot())
