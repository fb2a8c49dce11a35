"""MCAP storage for rosbags' writer, whose own cannot be flushed and does not number its file."""

from pathlib import Path
from typing import Any

from mcap.writer import CompressionType, Writer
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionMode


class McapStorage:
    """Writes a bag's one uncompressed MCAP file, as a storage plugin of rosbags."""

    def __init__(self, path: Path, compression: CompressionMode) -> None:
        self.path = path / f"{path.name}_0.mcap"  # `ros2 bag reindex` finds only numbered files
        self._file = self.path.open("xb")
        self._writer: Any = Writer(self._file, compression=CompressionType.NONE, enable_crcs=False)
        self._writer.start(profile="ros2")
        self._schemas: dict[str, int] = {}
        self._channels: dict[int, int] = {}

    def add_msgtype(self, connection: Connection) -> None:
        kind, definition = connection.msgtype, connection.msgdef.data.encode()
        self._schemas[kind] = self._writer.register_schema(kind, "ros2msg", definition)

    def add_connection(self, connection: Connection, offered_qos_profiles: str) -> None:
        schema, qos = self._schemas[connection.msgtype], offered_qos_profiles
        self._channels[connection.id] = self._writer.register_channel(
            connection.topic, "cdr", schema, {"offered_qos_profiles": qos}
        )

    def write(self, connection: Connection, timestamp: int, data: bytes | memoryview) -> None:
        self._writer.add_message(self._channels[connection.id], timestamp, bytes(data), timestamp)

    def flush(self) -> None:
        self._writer.flush()

    def close(self, version: int, metadata: str) -> None:
        with self._file:
            self._writer.add_metadata("rosbag2", {"serialized_metadata": metadata})
            self._writer.finish()

    def abort(self) -> None:
        self._file.close()
