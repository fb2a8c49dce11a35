"""What the launch files start, and what they refuse, without `launch` itself."""

import json
from dataclasses import replace

import pytest
import rclpy
from rclpy.subscription import Subscription
from ros_support import launch_values
from support import ROOT, WALKERS, corner_cameras

from headpose_ros.errors import InputError
from headpose_ros.nodes.startup.launch_arguments import REPLAY_ARGUMENTS, ROOM_ARGUMENTS
from headpose_ros.nodes.startup.launch_plan import (
    replay_processes,
    room_processes,
    usb_cam_arguments,
)
from headpose_ros.nodes.startup.running import ros
from headpose_ros.room.room import Room
from headpose_ros.room.room_file import read_room, write_room
from headpose_ros.room.target_entries import targets_of

EXAMPLE = ROOT / "config" / "room.yaml"


def room_launch(**given):
    return room_processes(launch_values(ROOM_ARGUMENTS, **given))


def replay_launch(**given):
    return replay_processes(launch_values(REPLAY_ARGUMENTS, recording=WALKERS, **given))


def install(prefix, monkeypatch, *packages):
    (index := prefix / "share/ament_index/resource_index/packages").mkdir(parents=True)
    for package in packages:
        (index / package).touch()
        (prefix / "share" / package).mkdir()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix))


def test_two_cameras_take_seven_nodes_which_are_restarted_and_say_what_they_wait_for(probe, capfd):
    processes, status = (
        room_launch(room=EXAMPLE, cameras="southwest,northeast"),
        probe.diagnostics(),
    )
    inputs = {"fusion": "/head_views", "attention": "/head_poses", "visualizer": "/head_poses"}
    for camera in ("southwest", "northeast"):
        inputs[f"{camera}_head_extractor"] = f"/{camera}/image_raw"
        inputs[f"{camera}_pose_estimator"] = f"/{camera}/head_crops"
    assert sorted(process.name for process in processes) == sorted(inputs)
    assert all(process.respawns and process.environment is None for process in processes)
    for process in processes:
        probe.host(*process.arguments)
    probe.until(lambda: all(status[n]["message"] == f"waiting for {t}" for n, t in inputs.items()))
    said = capfd.readouterr().err
    assert all(f"[{name}]: waiting for {topic}" in said for name, topic in inputs.items())
    assert "[WARN]" not in said


def test_a_replay_has_eleven_nodes_in_its_namespace_and_ends_the_launch():
    *nodes, replay = replay_launch(namespace="lab")
    assert (len(nodes), replay.name, replay.respawns) == (11, "replay", False)
    assert [process for process in [*nodes, replay] if process.ends_launch] == [replay]
    assert {process.namespace for process in [*nodes, replay]} == {"lab"}


@pytest.mark.parametrize("text", ["N", "08", "1e3", "True", "off", "it's: #1", "Tür"])
def test_any_text_reaches_the_nodes_as_it_was_written(probe, tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    room = Room.of([replace(corner_cameras()[0], name=text)])
    room = room.with_feeds([replace(room.feeds[text], topic="y")])
    write_room(tmp_path, replace(room, frame=text, targets=targets_of({text: {"frame": text}}, "")))
    processes = room_launch(room="room.yaml", cameras=text, record=text, record_topics="no")
    extractor, *_, recorder = nodes = [probe.host(*process.arguments) for process in processes]
    assert {node.get_parameter("frame").value for node in nodes} == {text}
    assert extractor.get_parameter("camera.name").value == text
    assert recorder.get_parameter("topics").value == ["no"]
    recorded = read_room(tmp_path / text / "room.yaml")
    assert (recorded.feeds[text].topic, recorded.targets[0].frame) == ("y", text)


def test_the_field_of_view_of_a_topic_is_used():
    extractor, *_ = room_launch(topic="/eye/image_raw", fov_deg=50)
    assert "camera.fov_deg:=50.0" in extractor.arguments


def test_rviz_shows_the_rooms_namespace(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "headpose_ros", "rviz2")
    *_, rviz = room_launch(room=EXAMPLE, rviz="true", namespace="lab")
    assert (rviz.package, rviz.namespace) == ("rviz2", "lab")
    layout = (ROOT / "config" / "room.rviz").read_text()
    topics = [word[1:] for word in layout.split() if word.startswith("/")]
    assert len(topics) == 5
    assert all(f"/{topic}:={topic}" in rviz.arguments for topic in topics)


@pytest.mark.parametrize(
    ("launch", "given", "advice"),
    [
        (room_launch, {"room": EXAMPLE, "rviz": "true"}, "install ros-jazzy-rviz2"),
        (replay_launch, {"rviz": "true"}, "install ros-jazzy-rviz2"),
        (room_launch, {}, "give either .*room:=, topic:=, source:="),
        (room_launch, {"room": EXAMPLE, "fov_deg": 50}, "give the camera a fov_deg"),
        (room_launch, {"topic": "eye", "fov_deg": "wide"}, "give a number"),
        (room_launch, {"room": EXAMPLE, "fusion": "maybe"}, "give fusion:=true or"),
        (room_launch, {"room": EXAMPLE, "namespace": "room 1"}, "use letters"),
        (replay_launch, {"rate": "0"}, "give a number above 0"),
        (replay_launch, {"loop": "true", "out": "out"}, "leave one of them out"),
    ],
)
def test_a_refusal_comes_before_any_process_and_names_the_next_step(
    tmp_path, monkeypatch, launch, given, advice
):
    install(tmp_path, monkeypatch, "headpose_ros")
    with pytest.raises(InputError, match=advice):
        launch(**given)


def test_humble_is_refused_by_name(monkeypatch):
    monkeypatch.delattr(Subscription, "CallbackType")
    monkeypatch.setenv("ROS_DISTRO", "humble")
    with pytest.raises(InputError, match="Humble is too old"):
        room_launch(room=EXAMPLE)
    with pytest.raises(InputError, match="Humble is too old"), ros():
        pass


def test_a_middleware_that_ignores_the_discovery_range_needs_the_network_option(monkeypatch):
    monkeypatch.setattr(rclpy, "get_rmw_implementation_identifier", lambda: "rmw_zenoh_cpp")
    with pytest.raises(InputError, match="rmw_zenoh_cpp cannot be kept to this machine"):
        replay_launch()
    assert "--network" in replay_launch(network="true")[-1].arguments


def test_every_process_of_a_replay_stays_on_this_machine(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "127.0.0.2")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", "with_peers.xml")
    for process in replay_launch():
        assert process.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert process.environment["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("fastdds_local.xml")
        assert "ROS_STATIC_PEERS" not in process.environment
    assert {process.environment for process in replay_launch(network="true")} == {None}


def test_the_arguments_show_their_choices_and_defaults():
    about = {name: argument.description for name, argument in ROOM_ARGUMENTS.items()}
    assert about["estimator"].endswith(
        "Choices: cnn, mlp, ferns, mlp+ferns. Default: the room file's, or else cnn."
    )
    assert about["localise"].endswith("true, false. Default: the room file's, or else false.")
    assert "Choices: classic." in about["preset"]
    assert "Choices: true, false." in about["rviz"]


def test_usb_cam_gets_the_real_device_and_leaves_the_brightness_alone(tmp_path):
    (tmp_path / "v4l" / "by-path").mkdir(parents=True)
    (link := tmp_path / "v4l" / "by-path" / "usb-0:1:1.0").symlink_to("../../video2")
    rules = (rule.split(":=") for rule in usb_cam_arguments("N", str(link), {"exposure": 9})[1::2])
    assert {name: json.loads(value) for name, value in rules} == {
        "video_device": str(tmp_path / "video2"),
        "brightness": -1,
        "camera_name": "N",
        "frame_id": "N_optical_frame",
        "exposure": 9,
    }
