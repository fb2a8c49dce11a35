"""The nodes of a room as a plain list, which `ros2 launch`, `headpose up` and the tests start."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError, without_secrets
from headpose_ros.files.output import require_empty
from headpose_ros.messages.tf_tree import MOVING_TOPIC, STATIC_TOPIC
from headpose_ros.models import require_models_in_use
from headpose_ros.nodes.plumbing.feed_parameters import parameters_of
from headpose_ros.room.feeds import Feed, ros_name
from headpose_ros.room.plausibility import require_plausible
from headpose_ros.room.room import Room, split_names
from headpose_ros.room.room_file import TOPIC_PATTERN
from headpose_ros.room.sources import require_source, source_variable
from headpose_ros.room.target_entries import entries_of
from headpose_ros.settings import Settings
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT

SETTINGS_OF = {
    "head_extractor": ("alignment", "remember_s", "device", "models"),
    "pose_estimator": ("estimator", "localise", "device", "models"),
    "fusion": ("rule", "smoothing", "remember_s"),
    "attention": ("min_confidence",),
    "recorder": tuple(Settings().model_dump()),
}
STAY_ON_THIS_MACHINE = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
"""For recordings, whatever the user's environment says: sourcing ROS sets it to SUBNET."""
NAME_RULE = "use letters, digits and _ between the slashes, and start with a letter"
LOCKSTEP_TIMEOUT_S = 10.0
"""In a replay that waits for the nodes, a camera that is late is slow and not dead."""


def parameter_arguments(parameters: Mapping[str, Any]) -> list[str]:
    """Quotes every text, since ROS reads a bare N as false and a bare 08 as a number."""
    rules = (f"{key}:={json.dumps(value, ensure_ascii=False)}" for key, value in parameters.items())
    return [argument for rule in rules for argument in ("-p", rule)]


def absolute_namespace(name: str) -> str:
    if not re.match(TOPIC_PATTERN, name.rstrip("/") or "root"):
        raise InputError(f'"{name}" cannot be a namespace; {NAME_RULE}')
    return f"/{name.strip('/')}"


def namespace_arguments(name: str | None) -> list[str]:
    return ["--ros-args", "-r", f"__ns:={absolute_namespace(name)}"] if name else []


@dataclass(frozen=True)
class NodeSpec:
    """Describes one node of a room, as `headpose node` starts it."""

    kind: str
    name: str
    parameters: dict[str, Any]
    remappings: dict[str, str] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """Variables of its environment, for what must not be a parameter."""

    def ros_arguments(self) -> list[str]:
        arguments = ["--ros-args", "-r", f"__node:={self.name}"]
        arguments += parameter_arguments(self.parameters)
        for topic, target in self.remappings.items():
            arguments += ["-r", f"{topic}:={target}"]
        return arguments


@dataclass(frozen=True)
class RecordOptions:
    """Says what to keep of a live session, besides poses and attention."""

    folder: Path
    images: bool = False
    topics: Sequence[str] = ()

    @classmethod
    def of(cls, folder: Path | None, images: bool, topics: str | None) -> "RecordOptions | None":
        if folder is None:
            if images or topics:
                raise InputError(
                    "images and further topics need a folder to record into; "
                    "give --record DIR, or record:=DIR"
                )
            return None
        require_empty(folder)
        names = split_names(topics) or []
        if wrong := [name for name in names if not re.match(TOPIC_PATTERN, name)]:
            raise InputError(f'"{wrong[0]}" is not the name of a topic; {NAME_RULE}')
        if MOVING_TOPIC.lstrip("/") in (name.lstrip("/") for name in names):
            names.append(STATIC_TOPIC)
        return cls(folder.resolve(), images, names)


@dataclass(frozen=True)
class ViewOptions:
    """Says where the page is served, and where it saves targets."""

    host: str = VIEW_HOST
    port: int = VIEW_PORT
    room_file: Path | None = None


def room_nodes(
    room: Room,
    fusion: bool = True,
    camera_nodes: bool = True,
    lockstep: bool = False,
    record: RecordOptions | None = None,
    view: ViewOptions | None = None,
    ros4hri: bool = False,
    humans: str = "humans",
) -> list[NodeSpec]:
    """Lists two nodes per camera, then those that a room needs once."""
    if not fusion and not camera_nodes and not (record or view or ros4hri):
        raise InputError(
            "without fusion and without the cameras' nodes, nothing is left to run; "
            "turn one of them on, or record"
        )
    room = room.with_feeds(map(_ready_to_run, room.feeds.values()))
    require_plausible(room.calibrated_cameras)
    room.settings.require_live()
    shared = {"frame": room.frame, "lockstep": lockstep}
    cameras: dict[str, Any] = {"frame": room.frame, "cameras": list(map(ros_name, room.feeds))}
    for name, feed in room.feeds.items():
        cameras |= parameters_of(feed, prefix=ros_name(name))
    targets = {"targets": json.dumps(entries_of(room.placed_targets), ensure_ascii=False)}
    space = targets | {"bounds": json.dumps(room.bounds.entries())}
    nodes = []
    if camera_nodes:
        require_models_in_use(room.settings)
        nodes += source_nodes(room)
        for feed in room.feeds.values():
            nodes += _camera_nodes(room, feed, shared)
    if fusion:
        fusing = _settings(room.settings, "fusion") | shared | {"recorded": record is not None}
        fusing["level"] = room.is_one_assumed_camera
        fusing["time_offsets"] = json.dumps(room.time_offsets_s, ensure_ascii=False)
        if lockstep:
            fusing |= {"timeout_s": LOCKSTEP_TIMEOUT_S, "cameras": len(room.feeds)}
        nodes += [
            NodeSpec("fusion", "fusion", fusing | space),
            NodeSpec(
                "attention",
                "attention",
                _settings(room.settings, "attention") | targets | cameras | shared,
            ),
            NodeSpec("visualizer", "visualizer", cameras),
        ]
    if ros4hri:
        nodes.append(NodeSpec("ros4hri", "ros4hri", cameras | {"humans": humans}))
    if view:
        page = {
            "host": view.host,
            "port": view.port,
            "room_file": str(view.room_file.resolve()) if view.room_file else "",
            "new_room_file": "" if view.room_file else _as_room_file(room),
        }
        nodes.append(NodeSpec("viewer", "viewer", page | cameras))
    if record:
        kept = {
            "folder": str(record.folder),
            "images": record.images,
            "topics": list(record.topics) or [""],
            "head_positions": room.head_positions or "",
            **_settings(room.settings, "recorder"),
        }
        nodes.append(NodeSpec("recorder", "recorder", kept | cameras | space | shared))
    return nodes


def source_nodes(room: Room) -> list[NodeSpec]:
    """Lists a node for each camera that has no ROS driver."""
    for feed in room.feeds.values():
        if feed.source:
            require_source(feed.source)
    return [
        NodeSpec(
            "camera",
            f"{ros_name(name)}_camera",
            {
                "name": name,
                "topic": feed.topic,
                "certificate": feed.certificate,
                "crop": list(feed.crop or (0, 0, 0, 0)),
            },
            secrets={source_variable(name): feed.source},
        )
        for name, feed in room.feeds.items()
        if feed.source
    ]


def _as_room_file(room: Room) -> str:
    """Returns the start of a room file for a camera that was named by options."""
    cameras: dict[str, dict[str, object]] = {}
    for name, feed in room.feeds.items():
        origin = {"source": without_secrets(feed.source)} if feed.source else {"topic": feed.topic}
        cameras[name] = {**origin, **({"fov_deg": feed.fov_deg} if feed.fov_deg else {})}
    return f"cameras: {json.dumps(cameras)}\n"


def _ready_to_run(feed: Feed) -> Feed:
    """A source sends no calibration, so there is none to wait for."""
    if feed.crop and not feed.source:
        raise InputError(f'camera "{feed.name}": only a source or a video can be cropped, no topic')
    if feed.source and feed.is_assumed_level:
        return feed.uncalibrated()
    if feed.source and (feed.needs_info or not feed.placement):
        raise InputError(feed.calibration_fault())
    return feed


def _camera_nodes(room: Room, feed: Feed, shared: dict[str, Any]) -> list[NodeSpec]:
    name = ros_name(feed.name)
    crops = {"head_crops": f"{name}/head_crops"}
    tracker = {"head_positions": room.head_positions} if room.head_positions else {}
    extraction = {
        **parameters_of(feed, prefix="camera"),
        **_settings(room.settings, "head_extractor"),
        **shared,
        "alone": len(room.feeds) == 1,
        "use_head_positions": bool(tracker),
    }
    estimation = _settings(room.settings, "pose_estimator") | shared
    return [
        NodeSpec("head_extractor", f"{name}_head_extractor", extraction, tracker | crops),
        NodeSpec("pose_estimator", f"{name}_pose_estimator", estimation, crops),
    ]


def _settings(settings: Settings, kind: str) -> dict[str, Any]:
    values = settings.model_dump(mode="json", include=set(SETTINGS_OF[kind]))
    if models := values.get("models"):
        if not Path(models).is_dir():
            raise InputError(
                f"models: {models} is not a folder; name one that `headpose train` wrote"
            )
        values["models"] = str(Path(models).resolve())
    return values
