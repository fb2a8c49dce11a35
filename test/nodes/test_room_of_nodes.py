"""The whole graph, as launch would start it, fed over DDS."""

import json
import shutil
import subprocess
from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import Point
from ros_support import command_of, launch_values, running, spec_of
from sensor_msgs.msg import CompressedImage
from support import DEMO, FRAME_NS, HEADPOSE, WALKERS, environment, headpose, scored

from headpose_ros import msg
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.startup.graph import room_nodes
from headpose_ros.nodes.startup.launch_arguments import REPLAY_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import replay_processes
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.tables import TRUTH_COLUMNS, read_rows, write_rows


@pytest.mark.parametrize(("preset", "limit_deg"), [("", 2.5), ("classic", 13)])
def test_separate_processes_give_the_poses_of_the_offline_run(clip, tmp_path, preset, limit_deg):
    given = {"recording": clip, "lockstep": "true", "out": tmp_path / "live", "preset": preset}
    *nodes, replay = replay_processes(launch_values(REPLAY_ARGUMENTS, **given))
    variables = replay.environment | {"PYTHONPATH": environment()["PYTHONPATH"]}
    with running(*(node.arguments for node in nodes), env=variables):
        headpose(*replay.arguments)
    options = ["--no-hindsight", *(["--preset", preset] if preset else [])]
    headpose("run", clip, "--out", tmp_path / "offline", *options)
    live = scored(tmp_path / "live", clip)
    assert live.found > 0.98
    assert live.yaw_error_deg < limit_deg
    agreement = scored(tmp_path / "live", tmp_path / "offline" / "poses.csv")
    assert (agreement.found, agreement.false) == (1, 0)
    assert agreement.yaw_error_deg < 0.1
    looks = [(tmp_path / run / "attention.csv").read_text() for run in ("live", "offline")]
    assert looks[0] == looks[1]
    runs = [json.loads((tmp_path / run / "run.json").read_text()) for run in ("live", "offline")]
    assert all(runs[0][key] == runs[1][key] for key in ("settings", "models"))
    assert runs[0]["health"]["trusted"]
    assert runs[0]["health"]["cameras"].keys() == runs[1]["health"]["cameras"].keys()


def test_lockstep_loses_nothing_to_a_slow_start_or_a_camera_that_ends_early(clip, probe, tmp_path):
    recording = open_recording(clip, cameras=["southwest", "southeast"])
    frames = [f for f in recording.frames() if f.camera == "southwest" or f.stamp_ns < 2.7e9]
    write_videos(tmp_path, recording.room.calibrated_cameras, frames)
    specs = room_nodes(recording.room, lockstep=True)
    late, status = spec_of("southeast_pose_estimator", specs), probe.diagnostics()
    # An idle one stands in for it, so that the replay counts two estimators at once.
    idle = replace(late, name="idle", remappings={"head_crops": "elsewhere"})
    replay = [*HEADPOSE, "replay", tmp_path, "--lockstep", "--out", tmp_path / "live"]
    with (
        running(*(command_of(idle if spec is late else spec) for spec in specs[:5])),
        subprocess.Popen(replay, env=environment()) as replaying,
    ):
        try:
            probe.until(lambda: status["fusion"]["rate_hz"])
            probe.until(lambda: not status["fusion"]["rate_hz"])  # a second without a view
            probe.host(*command_of(late))
            probe.until(lambda: replaying.poll() is not None)
        finally:
            replaying.kill()
        assert replaying.returncode == 0
    headpose("run", tmp_path, "--out", tmp_path / "offline", "--no-hindsight")
    agreement = scored(tmp_path / "live", tmp_path / "offline" / "poses.csv")
    assert (agreement.found, agreement.false) == (1, 0)
    assert agreement.yaw_error_deg < 0.1


def test_up_serves_a_room_file_with_a_compressed_camera(clip, tmp_path):
    shutil.copy(clip / "calibration.toml", tmp_path)
    room = tmp_path / "room.yaml"
    room.write_text("cameras: {southwest: {topic: /sw/image/compressed}, southeast: , northeast: }")
    up = ["up", room, "--namespace", "lab", "--ros-args", "-p", "timeout_s:=10.0"]
    replay = ["replay", clip, "--room", room, "--namespace", "lab", "--lockstep"]
    with running(up):
        headpose(*replay, "--out", tmp_path / "live")
    # These nodes are not in lockstep, so the first instant may pass before all have met.
    later = [row for row in read_rows(clip / "reference.csv") if row.time_s > 0]
    write_rows(tmp_path / "later.csv", later, TRUTH_COLUMNS)
    assert scored(tmp_path / "live", tmp_path / "later.csv").found > 0.98


def test_a_trackers_positions_are_interpolated_and_bad_images_skipped(probe):
    room = open_recording(WALKERS, cameras=["southwest"]).room
    room = room.with_feeds([replace(room.feeds["southwest"], topic="eye/compressed")])
    room = replace(room, head_positions="tracker")
    images = probe.node.create_publisher(CompressedImage, "eye/compressed", 5)
    tracker = probe.node.create_publisher(msg.HeadPositions, "tracker", 5)
    poses, frames = probe.inbox(msg.HeadPoses, "head_poses"), count(1)
    picture = cv2.imencode(".jpg", np.zeros((480, 640, 3), np.uint8))[1].tobytes()

    def publish():
        frame = next(frames)
        data = picture if frame % 3 else b"not a picture"
        images.publish(
            CompressedImage(header=RCLPY.header(frame * FRAME_NS, ""), format="jpeg", data=data)
        )
        head = msg.HeadPosition(person=41, position=Point(x=(frame + 0.5) / 1e4, z=1.6))
        tracker.publish(
            msg.HeadPositions(
                header=RCLPY.header(round((frame + 0.5) * FRAME_NS), "room"), heads=[head]
            )
        )

    for spec in room_nodes(room)[:3]:
        probe.host(*command_of(spec))
    probe.until(lambda: sum(bool(message.heads) for message in poses) > 8, publish)
    last = [message for message in poses if message.heads][-1]
    assert last.heads[0].person == 41
    assert last.heads[0].pose.position.x == pytest.approx(stamp_of(last) / FRAME_NS / 1e4)


def test_the_demo_shows_its_score_and_attention_and_writes_a_video_and_a_report(
    tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("HOME", str(home := tmp_path_factory.mktemp("home")))
    for name in ("ROS_HOME", "ROS_LOG_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    printed = headpose("demo", "--out", tmp_path).stdout
    assert all(word in printed for word in ("Mean yaw error", "whiteboard", "person_1"))
    assert scored(tmp_path, DEMO).found > 0.98
    files = "attention.csv gestures.csv groups.csv poses.csv poses.mp4 report.html run.json"
    assert sorted(path.name for path in tmp_path.iterdir()) == files.split()
    left = {str(path.parent.relative_to(home)) for path in home.rglob("*") if path.is_file()}
    assert left <= {".ros/log", ".cache/matplotlib"}
