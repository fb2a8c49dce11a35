"""Writes a ROS 2 bag, of messages that rclpy has received or that are made here."""

import re
from collections.abc import Mapping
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

from headpose_ros.messages.builder import MessageBuilder, message_class
from headpose_ros.messages.tf_tree import STATIC_TOPIC
from headpose_ros.recordings.mcap_storage import McapStorage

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


class _Writer(Writer):
    STORAGE_PLUGINS = {**Writer.STORAGE_PLUGINS, StoragePlugin.MCAP: McapStorage}  # noqa: RUF012


class BagWriter:
    """Writes a ROS 2 bag into a new folder, with no ROS installed."""

    def __init__(self, folder: Path, storage: str = "mcap") -> None:
        self._writer = _Writer(folder, version=8, storage_plugin=StoragePlugin[storage.upper()])
        self._types = get_typestore(Stores.ROS2_JAZZY)
        self.build = MessageBuilder(lambda kind: self._types.types[kind.replace("/", "/msg/")])
        self._connections: dict[str, Connection] = {}
        self._writer.open()
        assert self._writer.storage
        self.file = self._writer.storage.path

    def add_topic(self, topic: str, kind: Any, is_latched: bool = False) -> None:
        """Adds a topic whose `kind` is the name of a standard type, or any of rclpy's classes."""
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

    def write_message(self, topic: str, arrival_ns: int, message: Any) -> None:
        """Writes a message that `build` has made."""
        if not self.has(topic):
            self.add_topic(topic, message.__msgtype__, is_latched=topic == STATIC_TOPIC)
        self.write(topic, arrival_ns, self._types.serialize_cdr(message, message.__msgtype__))

    def write_transforms(
        self, topic: str, stamp_ns: int, parent: str, poses: Mapping[str, Any]
    ) -> None:
        """Writes one TF message, which puts each frame of `poses` at its `Pose` in `parent`."""
        header = self.build.header(stamp_ns, parent)
        transforms = [self.build.transform(header, child, pose) for child, pose in poses.items()]
        self.write_message(topic, stamp_ns, self.build.new("tf2_msgs/TFMessage", transforms))

    def flush(self) -> None:
        """Makes what an MCAP bag holds so far survive this process being killed."""
        if isinstance(storage := self._writer.storage, McapStorage):
            storage.flush()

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
