"""The processes that the launch files start, as a plain list that needs no `launch`."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes

from headpose_ros.errors import InputError
from headpose_ros.messages.ros_fields import optical_frame
from headpose_ros.nodes.plumbing.transport import image_transport, local_environment
from headpose_ros.nodes.startup.graph import (
    NodeSpec,
    RecordOptions,
    ViewOptions,
    absolute_namespace,
    parameter_arguments,
    room_nodes,
)
from headpose_ros.nodes.startup.launch_arguments import LaunchValues
from headpose_ros.nodes.startup.requirements import (
    require_confinable_middleware,
    require_message_info,
)
from headpose_ros.recordings.recording import open_recording
from headpose_ros.room.feeds import ros_name
from headpose_ros.room.room import Room, split_names
from headpose_ros.room.room_file import live_room, read_room

PACKAGE, EXECUTABLE = "headpose_ros", "headpose"
RVIZ_TOPICS = ("camera_markers", "head_markers", "attention_markers", "head_pose_array")


@dataclass(frozen=True)
class Process:
    """Describes one program that launch starts."""

    name: str
    arguments: list[str]
    package: str = PACKAGE
    executable: str = EXECUTABLE
    namespace: str | None = None
    environment: dict[str, str] | None = field(default=None, repr=False)
    """All of its variables, if they are not those of launch."""
    respawns: bool = False
    ends_launch: bool = False


def room_processes(values: LaunchValues) -> list[Process]:
    fov_deg = values.positive_number("fov_deg")
    room = live_room(values.path("room"), values["topic"], values["source"], fov_deg)
    room = room.with_cameras(split_names(values["cameras"])).with_settings(values.settings())
    record = RecordOptions.of(
        values.path("record"), values.flag("record_images"), values["record_topics"]
    )
    nodes = room_nodes(
        room, values.flag("fusion"), values.flag("camera_nodes"), record=record, **_outputs(values)
    )
    return _processes(room, nodes, values, values.flag("use_sim_time"))


def replay_processes(values: LaunchValues) -> list[Process]:
    if values.flag("loop") and values["out"]:
        raise InputError("a loop has no end at which to write out:=; leave one of them out")
    values.positive_number("rate")
    file = values.path("room")
    recording = open_recording(
        values.path("recording") or Path(),
        read_room(file) if file else None,
        split_names(values["cameras"]),
        values.positive_number("fps"),
    )
    room = recording.room.with_settings(values.settings()).without_sources()
    # Where a camera goes by arrival, the replay has put the recorded arrival into the header.
    room = room.with_feeds(replace(feed, stamp="header") for feed in room.feeds.values())
    nodes = room_nodes(room, lockstep=values.flag("lockstep"), **_outputs(values))

    command = ["replay", str(recording.path), "--wait"]
    command += [f"--node-settings={room.settings.model_dump_json()}"]
    command += [f"--{name}={values.path(name)}" for name in ("room", "out") if values[name]]
    command += [f"--{name}={values[name]}" for name in ("cameras", "fps", "rate") if values[name]]
    command += [f"--{name}" for name in ("loop", "lockstep", "network") if values.flag(name)]
    replay = Process("replay", command, namespace=_namespace(values), ends_launch=True)
    processes = [*_processes(room, nodes, values), replay]
    if values.flag("network"):
        return processes
    require_confinable_middleware()
    return [replace(process, environment=local_environment()) for process in processes]


def _outputs(values: LaunchValues) -> dict[str, Any]:
    port = values["view_port"]
    if not port.isdecimal() or int(port) > 65535:
        raise InputError(f'view_port is "{port}"; give a number up to 65535')
    view = ViewOptions(values["view_host"], int(port), values.path("room"))
    return {
        "view": view if values.flag("view") else None,
        "ros4hri": values.flag("ros4hri"),
        "humans": values["humans"],
    }


def usb_cam_arguments(name: str, device: str, settings: dict[str, Any]) -> list[str]:
    """Returns the ROS arguments of one usb_cam node."""
    parameters = {
        "video_device": str(Path(device).resolve()),  # 0.8.1 misreads the links in /dev/v4l
        "brightness": -1,  # leaves it alone; 0.8.1 would set it to 50
        "camera_name": name,
        "frame_id": optical_frame(name),
    }
    return parameter_arguments(parameters | settings)


def _processes(
    room: Room, nodes: list[NodeSpec], values: LaunchValues, use_sim_time: bool = False
) -> list[Process]:
    require_message_info()
    clock, namespace = parameter_arguments({"use_sim_time": use_sim_time}), _namespace(values)
    processes = [
        Process(
            spec.name,
            ["node", spec.kind, *spec.ros_arguments(), *clock],
            namespace=namespace,
            environment=_environment_of(spec),
            respawns=spec.kind != "recorder",  # which would find its folder taken
        )
        for spec in nodes
    ]
    if values.flag("rviz"):
        arguments = [*_rviz_arguments(room), *clock]
        processes.append(Process("rviz2", arguments, "rviz2", "rviz2", namespace))
    return processes


def _environment_of(spec: NodeSpec) -> dict[str, str] | None:
    return os.environ | image_transport() | spec.secrets if spec.secrets else None


def _rviz_arguments(room: Room) -> list[str]:
    # Launch would notice only after it has started the nodes, and would not stop them.
    if "rviz2" not in get_packages_with_prefixes():
        raise InputError("rviz2 is not installed; install ros-jazzy-rviz2, or leave out rviz:=true")
    layout = get_package_share_path(PACKAGE) / "config" / "room.rviz"
    arguments = ["-d", str(layout), "-f", room.frame, "--ros-args"]
    # The layout's topics are absolute, and the room may have a namespace.
    for topic in [*RVIZ_TOPICS, *(f"{ros_name(name)}/image_annotated" for name in room.feeds)]:
        arguments += ["-r", f"/{topic}:={topic}"]
    return arguments


def _namespace(values: LaunchValues) -> str | None:
    """Keeps a relative name relative, so that an including launch file can push its own."""
    absolute = absolute_namespace(name := values["namespace"])
    return absolute if name.startswith("/") else absolute.lstrip("/") or None
