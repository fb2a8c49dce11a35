import signal
import subprocess
import time
from dataclasses import replace
from itertools import count, islice

import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped
from ros_support import command_of, launch_values, running, spec_of
from sensor_msgs.msg import Image
from support import (
    FRAME_NS,
    HEADPOSE,
    corner_cameras,
    environment,
    head_at,
    headpose,
    perfect_views,
    scored,
)

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import poses_message, views_message
from headpose_ros.nodes.plumbing.base import LATCHED
from headpose_ros.nodes.startup.graph import RecordOptions, room_nodes
from headpose_ros.nodes.startup.launch_arguments import REPLAY_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import replay_processes
from headpose_ros.observations import HeadPoses
from headpose_ros.recordings.bag import Bag
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.stored import read_results
from headpose_ros.room.room import Room
from headpose_ros.room.room_file import read_room, write_room


def test_a_live_session_scores_as_its_own_replay_does(clip, probe, tmp_path):
    session, status = tmp_path / "session", probe.diagnostics()
    room = open_recording(clip).room.with_settings({"rule": "confusion_sum", "min_confidence": 0.1})
    markers = probe.node.create_publisher(PoseStamped, "/mocap/cap", LATCHED)
    markers.publish(PoseStamped(pose=Pose(position=Point(x=4.0))))
    record = RecordOptions.of(session, images=True, topics="mocap/cap,head_views")
    specs = [s for s in room_nodes(room, lockstep=True, record=record) if s.kind != "visualizer"]
    with running(*map(command_of, specs)) as (*_, recorder):
        probe.until(lambda: markers.get_subscription_count() and all(status[s.name] for s in specs))
        headpose("replay", clip, "--lockstep")
        probe.until(lambda: status["recorder"]["heads"] and not status["recorder"]["rate_hz"])
        for _ in range(20):  # as when launch repeats the terminal's Ctrl-C
            recorder.send_signal(signal.SIGINT)
            time.sleep(0.005)
    headpose("run", session, "--out", tmp_path / "again")
    assert "holds a recorded" in headpose("run", session, "--out", session, succeeds=False).stderr

    kept = [h.sighting for m in Bag(session).messages(["/head_views"]) for h in m.content.heads]
    assert len(kept) > 100
    assert not any(len(sighting.appearance) for sighting in kept)

    live, again = scored(session, clip), scored(tmp_path / "again", clip)
    assert min(live.found, again.found) > 0.98
    assert live.yaw_error_deg == pytest.approx(again.yaw_error_deg, abs=1)
    recorded, repeated = read_results(session), read_results(tmp_path / "again")
    assert recorded.settings == repeated.settings == room.settings.model_dump(mode="json")
    assert recorded.first_stamp_ns == repeated.first_stamp_ns
    assert (len(recorded.cameras), recorded.cut_short) == (4, "")
    assert recorded.episodes
    assert (len(recorded.health.cameras), recorded.health.faults) == (4, [])
    assert [m.content.pose.position.x for m in Bag(session).messages(["/mocap/cap"])] == [4]


def test_by_default_no_image_is_kept_and_a_killed_recording_opens(probe, tmp_path):
    write_room(tmp_path, Room.of(corner_cameras()))
    session, instants = tmp_path / "session", count(1)
    poses = probe.node.create_publisher(msg.HeadPoses, "head_poses", 10)

    def publish():
        instant = HeadPoses(next(instants) * FRAME_NS, (head_at(5, [1, 2, 1.5], 30),))
        poses.publish(poses_message(instant, "room"))

    command = [
        "up",
        tmp_path / "room.yaml",
        "--no-camera-nodes",
        "--no-fusion",
        "--record",
        session,
    ]
    with subprocess.Popen([*HEADPOSE, *command], env=environment()) as process:
        try:
            probe.until(
                lambda: sum(f.stat().st_size for f in session.glob("*.mcap")) > 9000, publish
            )
        finally:
            process.kill()
    results = read_results(session)
    assert results.cut_short
    assert [file.name for file in session.glob("*.mcap")] == ["session_0.mcap"]
    assert (results.rows[0].person, results.rows[0].position[1]) == ("5", 2)
    assert set(Bag(session).types) == {"/head_poses"}
    assert list(read_room(session / "room.yaml").feeds) == list("abcd")

    before = {path: path.read_bytes() for path in session.iterdir()}
    assert "is not empty" in headpose(*command, succeeds=False).stderr
    assert {path: path.read_bytes() for path in session.iterdir()} == before


def test_a_restarted_fusion_uses_no_number_of_the_session_again(probe, tmp_path):
    specs = room_nodes(Room.of(corner_cameras()), record=RecordOptions(tmp_path / "session"))
    views, instants = probe.node.create_publisher(msg.HeadViews, "head_views", 64), count(1)
    poses, status = probe.inbox(msg.HeadPoses, "head_poses"), probe.diagnostics()

    def publish():
        stamp_ns, heads = next(instants) * FRAME_NS, [([1, 1, 1.6], 0), ([-1, 0, 1.6], 0)]
        for camera in corner_cameras():
            views.publish(views_message(perfect_views(camera, stamp_ns, heads), "room"))

    fusion = probe.host(*command_of(spec_of("fusion", specs)))
    probe.until(lambda: status["fusion"]["message"] == "waiting for the recorder")
    recorder = probe.host(*command_of(spec_of("recorder", specs)))
    for numbers in ({0, 1}, {2, 3}):
        poses.clear()
        recorder.heads = 0
        probe.until(lambda: poses and len(poses[-1].heads) == recorder.heads == 2, publish)
        assert {head.person for head in poses[-1].heads} == numbers
        probe.dismiss(fusion)
        probe.until(lambda: not recorder.count_publishers("head_poses"))
        fusion = probe.host(*command_of(spec_of("fusion", specs)))


def test_a_session_with_a_tracker_in_a_namespace_repeats(clip, probe, tmp_path):
    room = replace(open_recording(clip, cameras=["southwest"]).room, head_positions="tracker")
    session, frames = tmp_path / "session", open_recording(clip, cameras=["southwest"]).frames()
    specs = room_nodes(room, lockstep=True, record=RecordOptions(session, images=True))
    nodes = [probe.host(*command_of(spec), "-r", "__ns:=/lab") for spec in specs]
    images = probe.node.create_publisher(Image, "lab/southwest/image_raw", LATCHED)
    tracker = probe.node.create_publisher(msg.HeadPositions, "lab/tracker", 10)
    views = probe.inbox(msg.HeadViews, "lab/head_views")
    probe.until(lambda: images.get_subscription_count() == tracker.get_subscription_count() == 2)
    for number, frame in enumerate(islice(frames, 6), start=1):
        stamped = RCLPY.header(number * FRAME_NS, "room")
        head = msg.HeadPosition(person=41, position=Point(x=number / 10, z=1.6))
        tracker.publish(msg.HeadPositions(header=stamped, heads=[head]))
        images.publish(RCLPY.image(frame.image, stamped))
        probe.until(lambda sent=number: len(views) == sent)
    for node in nodes:
        probe.dismiss(node)

    given = {"recording": session, "lockstep": "true", "out": tmp_path / "replayed"}
    *processes, replay = replay_processes(launch_values(REPLAY_ARGUMENTS, **given))
    for process in processes:
        probe.host(*process.arguments)
    with subprocess.Popen([*HEADPOSE, *replay.arguments], env=environment()) as replaying:
        probe.until(lambda: replaying.poll() is not None)
    headpose("run", session, "--out", tmp_path / "again")
    for run in ("replayed", "again"):
        rows = read_results(tmp_path / run).rows
        assert [row.person for row in rows] == ["41"] * 6
        assert [row.position[0] for row in rows] == pytest.approx([0.1, 0.2, 0.3, 0.4, 0.5, 0.6])


@pytest.mark.parametrize("kind", [msg.HeadViews, msg.HeadCrops, msg.HeadPoses, msg.Attention])
def test_a_bag_describes_a_type_as_ros_does(kind, probe, tmp_path):
    probe.node.create_publisher(kind, "own", 1)
    (publisher,) = probe.until(lambda: probe.node.get_publishers_info_by_topic("own"))
    bag = BagWriter(tmp_path / "bag")
    bag.add_topic("/own", kind)
    bag.close()
    assert publisher.topic_type_hash.value.hex() in (tmp_path / "bag" / "metadata.yaml").read_text()


def test_images_and_topics_need_a_folder_and_names(tmp_path):
    with pytest.raises(InputError, match="not the name of a topic"):
        RecordOptions.of(tmp_path, images=False, topics="/a b")
    with pytest.raises(InputError, match="need a folder"):
        RecordOptions.of(None, images=True, topics=None)
