"""What a robot gets: ROS4HRI, targets that change, and the example that turns its head."""

import gc
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from hri_msgs.msg import EngagementLevel, Gaze, Group, IdsList, NormalizedRegionOfInterest2D
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_system_default
from ros_support import PATIENCE_S, command_of, spec_of
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Bool, Float32, String
from support import FRAME_NS, ROOT, corner_cameras, environment, head_at
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_message
from headpose_ros.nodes.plumbing.base import LATCHED
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.observations import HeadPoses
from headpose_ros.room.room import Room
from headpose_ros.room.targets import Target

ROOM = replace(Room.of(corner_cameras()), targets=(Target("robot", np.array([[0, -2, 1.5]])),))
SPECS = room_nodes(ROOM, camera_nodes=False, ros4hri=True)
PAIR = (head_at(3, [0, 0, 1.5], -90), head_at(4, [2, 0, 1.5], 180))
"""One looks at the robot, and the other at them."""


@pytest.fixture
def show(probe):
    poses, instants = probe.node.create_publisher(msg.HeadPoses, "head_poses", 10), count(1)
    return lambda *heads: poses.publish(
        poses_message(HeadPoses(next(instants) * FRAME_NS, heads), "room")
    )


def frames_in(messages):
    return {t.child_frame_id: t.transform for message in messages for t in message.transforms}


def axes_of(transform):
    turn = transform.rotation
    return Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix().T


def test_a_subscriber_that_knows_only_rep_155_finds_people_frames_and_gaze(probe, show):
    for name in ("attention", "ros4hri"):
        probe.host(*command_of(spec_of(name, SPECS)))

    def latest(kind, topic, qos=qos_profile_system_default):
        inbox = probe.inbox(kind, f"/humans/{topic}", qos)
        return probe.until(lambda: inbox, lambda: show(*PAIR))[-1]

    tf, gazes = probe.inbox(TFMessage, "/tf"), probe.inbox(Gaze, "/humans/interactions/gazing")
    watcher, other = persons = latest(IdsList, "persons/tracked").ids
    assert latest(IdsList, "persons/known").ids == persons
    assert latest(Bool, f"persons/{watcher}/anonymous", LATCHED).data
    assert latest(Float32, f"persons/{watcher}/location_confidence").data == 1
    face = latest(String, f"persons/{watcher}/face_id", LATCHED).data
    assert face in latest(IdsList, "faces/tracked").ids
    box = latest(NormalizedRegionOfInterest2D, f"faces/{face}/roi")
    u, v = ROOM.cameras["a"].project(PAIR[0].position)[0] / (640, 480)
    assert (box.xmin < u < box.xmax < box.xmin + 0.1, box.ymin < v < box.ymax) == (True, True)

    wanted = {(watcher, ""), (other, watcher)}
    probe.until(lambda: {(g.sender, g.receiver) for g in gazes} == wanted, lambda: show(*PAIR))
    frames = frames_in(tf)
    assert axes_of(frames[f"face_{face}"])[[0, 2]] == pytest.approx(
        np.array([[0, -1, 0], [0, 0, 1]])
    )
    assert axes_of(frames[f"gaze_{face}"])[[2, 1]] == pytest.approx(
        np.array([[0, -1, 0], [0, 0, -1]])
    )
    assert frames[f"person_{watcher}"] == frames[f"face_{face}"]
    assert frames[f"face_{face}"].translation.y == pytest.approx(-0.1, abs=0.02)

    # A person manager starts, and calls that face's person otherwise.
    manager = probe.node.create_publisher(IdsList, "/humans/persons/tracked", 1)
    probe.node.create_publisher(String, "/humans/persons/ann/face_id", LATCHED).publish(
        String(data=face)
    )
    probe.until(
        lambda: gazes[-1].sender == "ann",
        lambda: (manager.publish(IdsList(ids=["ann"])), show(*PAIR)),
    )
    assert probe.node.count_publishers("/humans/persons/known") == 0
    probe.until(lambda: probe.node.count_publishers(f"/humans/faces/{face}/roi") == 0, show)


def test_a_thousand_visits_leave_nothing_behind(probe):
    node = probe.host(*command_of(spec_of("ros4hri", SPECS)))
    probe.until(lambda: probe.node.count_publishers("/humans/persons/known"))

    def after(visits):
        for first in range(visits.start, visits.stop, 5):
            heads = tuple(head_at(n, [0, 0, 1.5], 0) for n in range(first, first + 5))
            node._on_poses(poses_message(HeadPoses(first, heads), "room"))
        gc.collect()
        # rclpy's C++ makes up attribute names, and Python caches the last few thousand.
        sys._clear_type_cache()
        return len(list(node.publishers)), tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        (publishers, memory), later = after(range(10)), after(range(10, 1000))
    finally:
        tracemalloc.stop()
    assert later[0] == publishers
    assert later[1] < memory + 50_000


def test_targets_change_through_the_parameter_and_bad_ones_are_refused(probe, show):
    node = probe.host(*command_of(spec_of("attention", SPECS)))
    attention = probe.inbox(msg.Attention, "attention")
    (refusal,) = node.set_parameters([Parameter("targets", value="door: {point: [1, 2]}")])
    assert 'target "door"' in refusal.reason
    assert node.set_parameters([Parameter("targets", value="door: {point: [0, -3, 1.5]}")])[
        0
    ].successful
    probe.until(lambda: attention and attention[-1].heads[0].target == "door", lambda: show(*PAIR))
    announced = probe.inbox(String, "targets", LATCHED)
    assert "door" in probe.until(lambda: announced)[0].data


def test_the_example_robot_turns_to_whoever_looks_at_it(probe, show):
    room = replace(ROOM, targets=(Target("robot", frame="robot_head"),))
    probe.host(*command_of(spec_of("attention", room_nodes(room, camera_nodes=False))))
    tf = probe.inbox(TFMessage, "/tf")

    def faces(direction):
        head = frames_in(tf[-1:]).get("robot_head")
        return head and np.allclose(axes_of(head)[0], direction, atol=0.02)

    example = [sys.executable, ROOT / "examples" / "turning_robot.py"]
    with subprocess.Popen(example, env=environment()) as robot:
        try:
            for left, right, direction in [(-90, 0, [0, 1, 0]), (90, 180, [1, 0, 0])]:
                heads = head_at(0, [0, 2, 1.3], left), head_at(1, [2, 0, 1.3], right)
                probe.until(lambda d=direction: faces(d), lambda h=heads: show(*h))
            robot.send_signal(signal.SIGINT)
            assert robot.wait(PATIENCE_S) == 0
        finally:
            robot.kill()


def test_a_restart_beside_a_manager_that_latches_its_list_finds_its_persons(probe, show):
    for kind, topic, message in [
        (IdsList, "tracked", IdsList(ids=["ann", "bo"])),
        (String, "ann/face_id", String(data="f0003")),
        (String, "bo/face_id", String(data="f0004")),
    ]:
        probe.node.create_publisher(kind, f"/humans/persons/{topic}", LATCHED).publish(message)
    gazes = probe.inbox(Gaze, "/humans/interactions/gazing")
    for name in ("attention", "ros4hri"):
        probe.host(*command_of(spec_of(name, SPECS)))
    probe.until(lambda: len({gaze.sender for gaze in gazes}) == 2, lambda: show(*PAIR))
    assert {gaze.sender: gaze.receiver for gaze in gazes} == {"ann": "", "bo": "ann"}


def test_a_room_in_a_namespace_can_use_the_global_names_and_gives_crops_on_demand(probe):
    spec = spec_of("ros4hri", room_nodes(ROOM, ros4hri=True, humans="/humans"))
    node = probe.host(*command_of(spec), "-r", "__ns:=/lab")
    assert node.running_message() == "running: ROS4HRI is under /humans"
    poses = probe.node.create_publisher(msg.HeadPoses, "/lab/head_poses", 10)
    images = probe.node.create_publisher(Image, "/lab/a/image_raw", 2)

    def publish():
        images.publish(RCLPY.image(np.full((480, 640, 3), 77, np.uint8), RCLPY.header(1, "a")))
        poses.publish(poses_message(HeadPoses(1, PAIR), "room"))

    probe.until(lambda: probe.node.count_publishers("/humans/faces/lab_f0003/cropped"), publish)
    assert images.get_subscription_count() == 0
    lists = probe.inbox(IdsList, "/humans/faces/tracked", LATCHED)
    assert "lab_f0003" in probe.until(lambda: lists)[0].ids
    crops = probe.inbox(Image, "/humans/faces/lab_f0003/cropped")
    (crop, *_) = probe.until(lambda: crops, publish)
    assert (crop.width, crop.height, crop.data[128 * 64 * 3 + 192]) == (128, 128, 77)


def test_an_installed_hri_msgs_wins_and_ours_is_on_no_library_path(tmp_path):
    (tmp_path / "hri_msgs").mkdir()
    (tmp_path / "hri_msgs" / "__init__.py").touch()
    program = (
        f"import sys; sys.path.append({str(tmp_path)!r}); import hri_msgs, ctypes, rclpy;"
        "print(hri_msgs.__file__); ctypes.CDLL('libhri_msgs__rosidl_generator_c.so')"
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout.startswith(str(tmp_path))
    assert "cannot open shared object file" in result.stderr


def test_groups_gestures_and_engagement_are_published(probe, show):
    groups, gestures = probe.inbox(msg.Groups, "groups"), probe.inbox(msg.Gesture, "gestures")
    theirs = probe.inbox(Group, "/humans/interactions/groups")
    levels = probe.inbox(EngagementLevel, "/humans/persons/p0003/engagement_status")
    markers, steps = probe.inbox(MarkerArray, "attention_markers"), count()
    for name in ("attention", "ros4hri"):
        probe.host(*command_of(spec_of(name, SPECS)))

    def talk():
        step = next(steps) % 45
        nodding = head_at(4, [0.6, -0.7, 1.5], 135)
        show(PAIR[0], replace(nodding, seen_yaw=2.4, seen_tilt=0.15 * np.sin(step) * (step < 13)))

    def kinds():
        return {marker.ns for shown in markers for marker in shown.markers}

    probe.until(lambda: gestures and theirs and {"group", "gesture"} <= kinds(), talk)
    probe.until(lambda: levels and levels[-1].level == EngagementLevel.ENGAGED, talk)
    assert (gestures[0].kind, gestures[0].person) == ("nod", 4)
    assert list(groups[-1].groups[0].people) == [3, 4]
    assert theirs[0].members == ["p0003", "p0004"]
    probe.until(lambda: not theirs[-1].members, lambda: show(head_at(3, [0, 0, 1.5], 90)))
    probe.until(
        lambda: levels[-1].level == EngagementLevel.DISENGAGED,
        lambda: show(head_at(3, [0, 0, 1.5], 90)),
    )


def test_a_target_in_pixels_is_placed_live(probe, show):
    pixels = {c.name: c.project(np.array([0, -2, 1.5])).tolist() for c in corner_cameras()[2:]}
    specs = room_nodes(ROOM.with_targets({"lamp": {"pixels": pixels}}), camera_nodes=False)
    said = probe.inbox(msg.Attention, "attention")
    probe.host(*command_of(spec_of("attention", specs)))
    probe.until(lambda: said and said[-1].heads[0].target == "lamp", lambda: show(PAIR[0]))
    assert said[-1].heads[0].probabilities[0] > 0.5
