import signal
import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose
from ros_support import PATIENCE_S, command_of, running
from support import FRAME_NS, ROOT, corner_cameras, environment, head_at
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_message
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.observations import HeadPoses
from headpose_ros.room.room import Room
from headpose_ros.room.target_entries import targets_of

ENTRIES = {"screen": {"rectangle": [[3, -0.5, 1], [3, 0.5, 2]]}, "rö'bot: 1": {"frame": "robot"}}
ROOM = replace(Room.of(corner_cameras()), targets=targets_of(ENTRIES, "test"))


def test_events_markers_a_moving_frame_and_the_example(probe, tmp_path):
    poses = probe.node.create_publisher(msg.HeadPoses, "head_poses", 10)
    tf, instants = probe.node.create_publisher(TFMessage, "/tf", 10), count(1)
    attention, status = probe.inbox(msg.Attention, "attention"), probe.diagnostics()
    events = probe.inbox(msg.AttentionEvent, "attention_events")
    markers = probe.inbox(MarkerArray, "attention_markers")

    def look(yaw_deg, robot=None):
        stamp_ns = next(instants) * FRAME_NS
        if robot:
            place = Pose(position=Point(x=robot[0], y=robot[1], z=1.5))
            tf.publish(
                TFMessage(
                    transforms=[RCLPY.transform(RCLPY.header(stamp_ns, "room"), "robot", place)]
                )
            )
        poses.publish(
            poses_message(HeadPoses(stamp_ns, (head_at(7, [0, 0, 1.5], yaw_deg),)), "room")
        )

    def lines():
        return [marker for marker in markers[-1].markers if marker.ns == "attention"]

    def target():
        return attention and attention[-1].heads and attention[-1].heads[0].target

    example = [sys.executable, ROOT / "examples" / "screen_watcher.py"]
    with (said := tmp_path / "said.txt").open("w") as file:
        watcher = subprocess.Popen(example, stdout=file, env=environment())
    try:
        with running(command_of(room_nodes(ROOM)[-2])):
            waiting = 'TF to place "robot"'
            probe.until(
                lambda: target() and waiting in status["attention"]["message"], lambda: look(180)
            )
            # To and fro, until the example too has been found by the node.
            probe.until(
                lambda: "looks away" in said.read_text(),
                lambda: look(180 * (len(attention) // 20 % 2)),
            )
            probe.until(lambda: target() == "rö'bot: 1", lambda: look(70, robot=(0.7, 2.0)))
            (head,) = attention[-1].heads
            markers.clear()
            probe.until(lambda: markers and lines(), lambda: look(70, robot=(0.7, 2.0)))
            probe.until(lambda: events[-1].has_ended and events[-1].target != "screen")  # no poses
        watcher.send_signal(signal.SIGINT)
        watcher.wait(PATIENCE_S)
    finally:
        watcher.kill()

    assert "Person 7 looks away from the screen" in said.read_text()
    assert watcher.returncode == 0
    assert [e.has_ended for e in events if e.target != "screen"][-2:] == [False, True]
    assert (head.targets, head.face_camera) == ([*ENTRIES, "elsewhere"], "a")
    assert sum(head.probabilities) == pytest.approx(1)
    (line,) = lines()
    assert np.allclose([(point.x, point.y) for point in line.points], [(0, 0), (0.7, 2)])
    assert {marker.text for marker in markers[-1].markers} >= set(ENTRIES)
