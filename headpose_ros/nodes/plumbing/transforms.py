"""Puts heads and cameras into TF, but never a frame that someone else publishes."""

from collections import deque

from geometry_msgs.msg import TransformStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import qos_profile_sensor_data
from tf2_msgs.msg import TFMessage

from headpose_ros import msg
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.ros_fields import optical_frame, stamp_of
from headpose_ros.messages.tf_tree import MOVING_TOPIC, STATIC_TOPIC, head_frame
from headpose_ros.nodes.plumbing.base import LATCHED, RELIABLE
from headpose_ros.nodes.plumbing.live_camera import ALL_STATIC_FRAMES
from headpose_ros.observations import MAX_HEADS

LISTEN_S = 3.0
"""The period at which DDS announces itself, so that every owner of a frame has been heard."""
ECHOES = 16 * MAX_HEADS
"""How many of its own transforms may still be on their way back to a node."""
Fingerprint = tuple[str, str, int, tuple[float, ...]]


def camera_transform(camera: Camera, room_frame: str, child: str) -> TransformStamped:
    return RCLPY.transform(RCLPY.header(0, room_frame), child, RCLPY.camera_pose(camera))


class Broadcaster:
    """Publishes heads and cameras in TF, and gives up a frame that someone else publishes."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._taken: set[str] = set()
        self._named: set[str] = set()
        self._cameras: dict[str, TransformStamped] = {}
        self._latched: list[TransformStamped] = []
        self._echoes: deque[Fingerprint] = deque(maxlen=ECHOES)
        self._static: Publisher | None = None
        self._moving: Publisher | None = None
        node.create_subscription(TFMessage, STATIC_TOPIC, self._hear, ALL_STATIC_FRAMES)
        node.create_subscription(TFMessage, MOVING_TOPIC, self._hear, qos_profile_sensor_data)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(LISTEN_S, self._start, clock=steady)

    def optical_frame(self, camera: str) -> str:
        return self._in_namespace(optical_frame(camera))

    def add_camera(self, camera: Camera, room_frame: str) -> None:
        self._cameras[camera.name] = camera_transform(
            camera, room_frame, self.optical_frame(camera.name)
        )
        self._latch_cameras()

    def send_heads(self, poses: msg.HeadPoses) -> None:
        transforms = [
            RCLPY.transform(poses.header, self._in_namespace(head_frame(head.person)), head.pose)
            for head in poses.heads
        ]
        if self._moving and (free := self._free(transforms)):
            self._echoes += map(_fingerprint, free)
            self._moving.publish(TFMessage(transforms=free))

    def _in_namespace(self, frame: str) -> str:
        """Puts the room's namespace before a frame's name, since all rooms share TF."""
        return f"{self._node.get_namespace()}/{frame}".lstrip("/")

    def _start(self) -> None:
        self._timer.cancel()
        self._moving = self._node.create_publisher(TFMessage, MOVING_TOPIC, RELIABLE)
        self._latch_cameras()

    def _hear(self, message: TFMessage) -> None:
        heads = self._in_namespace(head_frame(0)[:-1])
        for heard in message.transforms:
            child = heard.child_frame_id.lstrip("/")
            could_be_own = child.endswith("_frame") or child.startswith(heads)
            if could_be_own and child not in self._taken and not self._is_own(_fingerprint(heard)):
                self._taken.add(child)
                self._latch_cameras()

    def _is_own(self, fingerprint: Fingerprint) -> bool:
        latched = map(_fingerprint, self._latched)
        return fingerprint in latched or fingerprint in reversed(self._echoes)

    def _free(self, transforms: list[TransformStamped]) -> list[TransformStamped]:
        children = {transform.child_frame_id for transform in transforms}
        for child in sorted(children & self._taken - self._named):
            self._node.get_logger().info(f'leaving the frame "{child}" to its other publisher')
            self._named.add(child)
        return [
            transform for transform in transforms if transform.child_frame_id not in self._taken
        ]

    def _latch_cameras(self) -> None:
        if self._moving and (free := self._free(list(self._cameras.values()))) != self._latched:
            self._echoes += map(_fingerprint, self._latched)
            self._latched = free
            if self._static is None:
                self._static = self._node.create_publisher(TFMessage, STATIC_TOPIC, LATCHED)
            self._static.publish(TFMessage(transforms=free))


def _fingerprint(transform: TransformStamped) -> Fingerprint:
    """Identifies a transform but for rounding, so that replay and visualizer do not compete."""
    shift = transform.transform.translation
    place = tuple(round(value, 6) for value in (shift.x, shift.y, shift.z))
    return transform.child_frame_id, transform.header.frame_id, stamp_of(transform), place
