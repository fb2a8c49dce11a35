"""Writes a ROS 2 bag, of messages that rclpy has received or that are made here."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.messages.tf_tree import STATIC_TOPIC
from headpose_ros.observations import SECOND

NO_LIMIT = QosTime(0, 0)
LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=NO_LIMIT,
    lifespan=NO_LIMIT,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=NO_LIMIT,
    avoid_ros_namespace_conventions=False,
)
IDL_TO_MSG = {
    r"^sequence<(.+), (\d+)>$": r"\1[<=\2]",
    r"^sequence<(.+)>$": r"\1[]",
    r"string<(\d+)>": r"string<=\1",
    r"^double\b": "float64",
    r"^float\b(?!/)": "float32",
    r"^boolean\b": "bool",
    r"^octet\b": "byte",
}
"""rclpy describes a field in IDL's words, and a bag in those of a .msg file."""


def message_class(kind: str) -> Any:
    """Of a name such as `geometry_msgs/msg/PoseStamped` or `geometry_msgs/PoseStamped`."""
    package, *_, name = kind.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"the message type {kind} is not installed here; source the workspace that has it"
        ) from error


class BagWriter:
    def __init__(self, folder: Path, storage: str = "mcap") -> None:
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self._connections: dict[str, Connection] = {}
        self._is_flushed = True
        self._writer.open()
        files: Any = self._writer.storage
        if storage == "mcap":  # `ros2 bag reindex` finds only numbered files
            files.path = files.path.rename(files.path.with_stem(f"{files.path.stem}_0"))
        self.file: Path = files.path

    def add_topic(self, topic: str, kind: Any, is_latched: bool = False) -> None:
        """`kind` is the name of a standard type, or any of rclpy's classes."""
        self._connections[topic] = self._writer.add_connection(
            topic,
            kind if isinstance(kind, str) else self._register(kind),
            typestore=self._types,
            offered_qos_profiles=[LATCHED] if is_latched else [],
        )

    def has(self, topic: str) -> bool:
        return topic in self._connections

    def write(self, topic: str, arrival_ns: int, data: bytes | memoryview) -> None:
        self._writer.write(self._connections[topic], arrival_ns, data)
        self._is_flushed = False

    def write_message(self, topic: str, arrival_ns: int, message: Any) -> None:
        """One that `new` has made."""
        if not self.has(topic):
            self.add_topic(topic, message.__msgtype__, is_latched=topic == STATIC_TOPIC)
        self.write(topic, arrival_ns, self._types.serialize_cdr(message, message.__msgtype__))

    def new(self, kind: str, *values: Any, **fields: Any) -> Any:
        return self._types.types[kind.replace("/", "/msg/")](*values, **fields)

    def header(self, stamp_ns: int, frame: str) -> Any:
        stamp = self.new("builtin_interfaces/Time", *divmod(stamp_ns, SECOND))
        return self.new("std_msgs/Header", stamp, frame)

    def link(self, stamp_ns: int, parent: str, child: str, shift: Array, turn: Rotation) -> Any:
        transform = self.new(
            "geometry_msgs/Transform",
            self.new("geometry_msgs/Vector3", *shift),
            self.new("geometry_msgs/Quaternion", *turn.as_quat()),
        )
        return self.new(
            "geometry_msgs/TransformStamped", self.header(stamp_ns, parent), child, transform
        )

    def flush(self) -> None:
        """What has been written so far then survives this process being killed."""
        if not self._is_flushed:
            storage: Any = self._writer.storage
            storage.close_chunk()
            storage.bio.flush()
            self._is_flushed = True

    def close(self) -> None:
        self._writer.close()

    def _register(self, kind: Any) -> str:
        name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        if name not in self._types.types:
            lines = []
            for field, form in kind.get_fields_and_field_types().items():
                for pattern, replacement in IDL_TO_MSG.items():
                    form = re.sub(pattern, replacement, form)
                if nested := re.match(r"\w+/\w+", form):
                    self._register(message_class(nested[0]))
                lines.append(f"{form} {field}")
            self._types.register(get_types_from_msg("\n".join(lines), name))
        return name
