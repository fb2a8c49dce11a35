from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import Pose, PoseArray
from ros_support import command_of
from sensor_msgs.msg import Image
from support import corner_cameras
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from headpose_ros import msg
from headpose_ros.geometry import circular
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_message
from headpose_ros.messages.ros_fields import image_of
from headpose_ros.nodes.plumbing.base import LATCHED
from headpose_ros.nodes.plumbing.live_camera import ALL_STATIC_FRAMES
from headpose_ros.nodes.plumbing.transforms import camera_transform
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.observations import HeadPose, HeadPoses
from headpose_ros.room.room import Room

ROOM = Room.of(corner_cameras())
PLACE = np.array([0.5, 0, 1.6])
HEAD = HeadPose(3, PLACE, np.eye(3), np.pi / 2, 0.2, np.nan, circular.bump(np.pi / 2, 0.2), ("a",))
SOMEONE, NOBODY = (poses_message(HeadPoses(5, heads), "room") for heads in [(HEAD,), ()])


@pytest.fixture(autouse=True)
def visualizer(probe):
    return probe.host(*command_of(room_nodes(ROOM)[-1]))


def test_cameras_are_shown_to_whoever_comes_later(probe):
    markers, links = (
        probe.inbox(MarkerArray, "camera_markers", LATCHED),
        probe.inbox(TFMessage, "/tf_static", LATCHED),
    )
    probe.until(lambda: markers and len(markers[-1].markers) == 8 and links)
    assert {marker.text for marker in markers[-1].markers if marker.text} == set("abcd")
    assert all(0 < m.scale.x < m.scale.z for m in markers[-1].markers if m.text)  # of a space
    first = links[0].transforms[0]
    assert first.child_frame_id[1:] == "_optical_frame"
    assert first.transform.translation.z == pytest.approx(2.7)


def children(messages):
    return {each.child_frame_id for message in messages for each in message.transforms}


def test_a_frame_that_someone_else_publishes_is_left_to_them(probe):
    def own(camera):
        mount = camera_transform(ROOM.cameras[camera], "mount", f"{camera}_optical_frame")
        publisher = probe.node.create_publisher(TFMessage, "/tf_static", LATCHED)
        publisher.publish(TFMessage(transforms=[mount]))

    def ours(messages):
        return [m for m in messages if m.transforms[0].header.frame_id == "room"]

    def publish():
        mocap.publish(
            TFMessage(transforms=[RCLPY.transform(RCLPY.header(5, "mocap"), "head_3", Pose())])
        )
        poses.publish(poses_message(HeadPoses(5, (HEAD, replace(HEAD, person=4))), "room"))

    own("a")
    mocap = probe.node.create_publisher(TFMessage, "/tf", 5)
    poses = probe.node.create_publisher(msg.HeadPoses, "head_poses", 5)
    static = probe.inbox(TFMessage, "/tf_static", ALL_STATIC_FRAMES)
    moving = probe.inbox(TFMessage, "/tf")
    probe.until(lambda: len(children(ours(static))) >= 3 and len(ours(moving)) > 5, publish)
    assert children(ours(static)) == {f"{camera}_optical_frame" for camera in "bcd"}
    assert children(ours(moving)) == {"head_4"}

    own("b")  # a driver that starts later
    probe.until(lambda: children(ours(static)[-1:]) == {"c_optical_frame", "d_optical_frame"})


def test_a_room_in_a_namespace_has_frames_of_its_own(probe):
    probe.host(*command_of(room_nodes(ROOM)[-1]), "-r", "__ns:=/lab")
    rooms = [probe.node.create_publisher(msg.HeadPoses, f"{n}/head_poses", 5) for n in ("", "/lab")]
    static = probe.inbox(TFMessage, "/tf_static", ALL_STATIC_FRAMES)
    moving = probe.inbox(TFMessage, "/tf")
    probe.until(
        lambda: len(children(moving)) == 2 and len(children(static)) == 8,
        lambda: [room.publish(SOMEONE) for room in rooms],
    )
    assert children(moving) == {"head_3", "lab/head_3"}
    assert children(static) >= {"a_optical_frame", "lab/a_optical_frame"}


def test_a_head_is_shown_until_it_leaves(probe):
    poses = probe.node.create_publisher(msg.HeadPoses, "head_poses", 5)
    markers, links = probe.inbox(MarkerArray, "head_markers"), probe.inbox(TFMessage, "/tf")
    arrays = probe.inbox(PoseArray, "head_pose_array")
    probe.until(lambda: markers and links and arrays, lambda: poses.publish(SOMEONE))
    shown = {marker.ns: marker for marker in markers[0].markers}
    tip = max(shown["distribution"].points, key=lambda p: np.hypot(p.x - PLACE[0], p.y))
    assert (tip.x, tip.y) == pytest.approx((0.5, 0.5), abs=0.03)
    assert (shown["label"].text, links[0].transforms[0].child_frame_id) == ("3", "head_3")
    assert arrays[0].poses == [shown["direction"].pose]

    poses.publish(NOBODY)
    probe.until(lambda: markers[-1].markers[0].action == Marker.DELETE)
    assert {(m.ns, m.id) for m in markers[-1].markers} == {(m.ns, m.id) for m in shown.values()}


def test_images_are_read_only_while_someone_watches(probe):
    poses = probe.node.create_publisher(msg.HeadPoses, "head_poses", 5)
    camera = probe.node.create_publisher(Image, "a/image_raw", 1)
    probe.until(poses.get_subscription_count)
    assert camera.get_subscription_count() == 0

    def publish():
        camera.publish(RCLPY.image(np.zeros((120, 160, 3), np.uint8), RCLPY.header(5, "a")))
        poses.publish(SOMEONE)

    annotated = probe.inbox(Image, "a/image_annotated", 1)
    probe.until(lambda: annotated, publish)
    x, y = (ROOM.cameras["a"].project(PLACE)[0] / 4).round().astype(int)
    assert image_of(annotated[0])[y, x].any()

    probe.node.destroy_subscription(next(iter(probe.node.subscriptions)))
    probe.until(lambda: camera.get_subscription_count() == 0)
