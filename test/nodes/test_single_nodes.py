"""Faults that one node has to deal with."""

import re
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest
from ros_support import command_of, running
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from support import FRAME_NS, HEADPOSE, WALKERS, corner_cameras, environment, perfect_views, walkers

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import views_message
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE, StageNode
from headpose_ros.nodes.plumbing.drops import Drops
from headpose_ros.nodes.plumbing.shared_memory import SHARED_MEMORY
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.nodes.startup.running import ros
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import open_recording
from headpose_ros.room.room import Room

FUSION = command_of(room_nodes(Room.of(corner_cameras()))[-3])
HEADS = [([0.5, 1, 1.6], 0)]


def test_fusion_skips_nan_and_names_a_bumped_camera(probe):
    views, frames = probe.node.create_publisher(msg.HeadViews, "head_views", 64), count(1)
    poses, status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()
    *steady, bumped = corner_cameras()
    really = Rotation.from_euler("z", 10, degrees=True).apply(HEADS[0][0] - bumped.position)

    def publish():
        frame = next(frames)
        for camera in (*steady, bumped):
            heads = [(bumped.position + really, 0)] if camera is bumped else HEADS
            message = views_message(perfect_views(camera, frame * SECOND // 5, heads), "room")
            if frame % 10 == 0:
                message.heads[0].estimates[0].likelihood[3] = np.nan
            views.publish(message)

    probe.host(*FUSION)
    probe.until(lambda: 'camera "d": its rays miss' in status["fusion"]["message"], publish)
    assert status["fusion"]["skipped"] > 0
    assert stamp_of(poses[-1]) - stamp_of(poses[0]) < 30 * SECOND
    assert np.isfinite([(h.yaw, h.pose.position.x) for p in poses for h in p.heads]).all()


def test_fusion_reports_each_cameras_health_and_says_when_it_cannot_be_trusted(probe):
    views, frames = probe.node.create_publisher(msg.HeadViews, "head_views", 64), count(1)
    poses, status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()
    cameras, late_s = corner_cameras(), {}

    def publish():
        frame = next(frames)
        for camera in cameras:
            heads = walkers(frame / 3 + late_s.get(camera.name, 0))
            views.publish(views_message(perfect_views(camera, frame * SECOND // 3, heads), "room"))

    probe.host(*FUSION, "-p", "timeout_s:=10.0")
    probe.until(lambda: "d.miss_m" in status["fusion"] and poses, publish)
    assert status["fusion"]["d.met_share"] > 0.95
    assert status["fusion"]["message"] == "running"
    late_s["d"] = 3  # too far to be corrected
    clock = 'cannot be trusted: camera "d": its clock is 3.0'
    probe.until(lambda: clock in status["fusion"]["message"], publish)
    cameras[1] = replace(cameras[0], name="b")
    probe.until(lambda: '"a" and "b" have one pose' in status["fusion"]["message"], publish)


def killed_with_its_segments(command, sign):
    """It runs in a domain of its own, since Fast DDS tidies up after a dead peer at any moment."""
    variables = environment() | {"ROS_DOMAIN_ID": "7"}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(sign in line for line in process.stderr)
            opened = [path.resolve() for path in Path(f"/proc/{process.pid}/fd").iterdir()]
        finally:
            process.kill()
    locks = [path for path in opened if re.fullmatch(r"fast\w+_[0-9a-f]{16}_el", path.name)]
    return [path for lock in locks for path in (lock, SHARED_MEMORY / lock.name[:-3])]


def test_a_start_frees_a_killed_nodes_shared_memory_and_nobody_elses():
    program = (
        "import rclpy; rclpy.init(); node = rclpy.create_node('stranger'); "
        "node.get_logger().info('is up'); rclpy.spin(node)"
    )
    foreign = killed_with_its_segments([sys.executable, "-c", program], "is up")
    own = killed_with_its_segments([*HEADPOSE, *FUSION], "waiting for")
    try:
        assert {path.exists() for path in own + foreign} == {True}
        with ros():
            assert {path.exists() for path in own} == {False}
            assert {path.exists() for path in foreign} == {True}
    finally:
        for path in foreign:
            path.unlink(missing_ok=True)


def test_one_uncalibrated_topic_with_switched_lights_and_too_slow_a_machine(probe, tmp_path):
    still, rng = next(open_recording(WALKERS).frames()).image, np.random.default_rng(0)
    camera, frames = probe.node.create_publisher(CompressedImage, "eye/compressed", 50), count(1)
    poses, status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()

    def publish(gain=1.0):
        image = cv2.convertScaleAbs(still, alpha=gain + rng.normal(0, 0.01))
        stamped, data = RCLPY.header(next(frames) * FRAME_NS, ""), cv2.imencode(".jpg", image)[1]
        camera.publish(CompressedImage(header=stamped, format="jpeg", data=data.tobytes()))

    def people_after(instants, gain):
        """Sends each image when the one before has been answered."""
        poses.clear()
        while len(poses) <= instants:
            views.clear()
            publish(gain)
            probe.until(lambda: views)
        return {head.person for head in poses[-1].heads}

    up = ["up", "--topic", "eye/compressed"]
    with (log := tmp_path / "log.txt").open("w") as file, running(up, stderr=file) as (process,):
        views = probe.inbox(msg.HeadViews, "head_views")
        probe.until(
            lambda: views and "running: the poses are on /head_poses" in log.read_text(), publish
        )
        until_running = log.read_text().partition("running")[0]
        assert "assuming a field of view of 70°" in until_running
        assert "[WARN]" not in until_running
        people = people_after(20, gain=1)
        assert len(people) >= 2
        in_dim_light = people_after(20, gain=0.5)
        assert people <= in_dim_light <= {0, 1, 2, 3}  # the last may be found only now

        process.send_signal(signal.SIGSTOP)
        for _ in range(30):
            publish()
        poses.clear()
        process.send_signal(signal.SIGCONT)
        last_ns = (next(frames) - 1) * FRAME_NS
        probe.until(lambda: poses and stamp_of(poses[-1]) >= last_ns, publish)
        probe.until(lambda: status["camera_head_extractor"]["dropped"] > 10, publish)
    assert sum(stamp_of(instant) < last_ns for instant in poses) < 20


@pytest.mark.parametrize("has_numbers", [True, False], ids=["Fast DDS", "Cyclone DDS"])
def test_dropped_images_are_counted_with_and_without_sequence_numbers(has_numbers):
    drops, jitter = Drops(), np.random.default_rng(0).integers(-5_000_000, 5_000_000, 100)
    handled = [*range(10), *range(11, 60, 2), *range(70, 100)]
    for number in handled:
        drops.note(number if has_numbers else None, number * FRAME_NS + int(jitter[number]))
    assert drops.count == 100 - len(handled)


def test_a_fast_topic_is_caught_up_with_in_one_round():
    with ros() as executor:
        executor.add_node(node := StageNode("busy"))
        received, publisher = [], node.create_publisher(Header, "fast", DEEP_QUEUE)
        node.subscribe(Header, "fast", lambda message, _: received.append(message), DEEP_QUEUE)
        while not publisher.get_subscription_count():
            executor.spin_once(0.01)
        for _ in range(50):
            publisher.publish(Header())
        publisher.wait_for_all_acked()
        while not received:
            executor.spin_once()
    assert len(received) == 50


def test_fusion_takes_the_newest_of_a_backlog_and_counts_the_rest(probe):
    views, frames = probe.node.create_publisher(msg.HeadViews, "head_views", 500), count(1)
    poses, status = probe.inbox(msg.HeadPoses, "head_poses", 500), probe.diagnostics()

    def publish():
        stamp_ns = next(frames) * SECOND // 100
        views.publish(views_message(perfect_views(corner_cameras()[0], stamp_ns, HEADS), "room"))
        return stamp_ns

    probe.host(*FUSION)
    probe.until(lambda: len(poses) > 3, publish)
    before, last_ns = len(poses), [publish() for _ in range(190)][-1]  # more than its queue holds
    time.sleep(0.2)  # the node is not spinning, as if it were busy
    probe.until(lambda: stamp_of(poses[-1]) == last_ns and status["fusion"].get("dropped", 0) > 180)
    assert len(poses) - before < 10
