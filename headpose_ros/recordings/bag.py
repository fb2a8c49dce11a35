"""Streams messages out of ROS bags, with no ROS installed."""

import heapq
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from rosbags.highlevel import AnyReader
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from headpose_ros.errors import InputError
from headpose_ros.files.text import read_text
from headpose_ros.recordings.footage import footage_in
from headpose_ros.recordings.pictures import counting_order
from headpose_ros.recordings.salvage import salvaged_messages

SUFFIXES = {".mcap", ".db3", ".bag"}
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
MOCAP4R2_TYPES = {
    "Marker": "int8 id_type\nint32 marker_index\nstring marker_name\n"
    "geometry_msgs/Point translation",
    "RigidBody": "string rigid_body_name\nMarker[] markers\ngeometry_msgs/Pose pose",
    "RigidBodies": "std_msgs/Header header\nuint32 frame_number\nRigidBody[] rigidbodies",
}
"""For Humble's SQLite bags, which do not hold the definitions of their types."""


def is_bag(path: Path) -> bool:
    """Tells whether it is a bag's file or folder, or a folder of bags."""
    if path.is_file():
        return path.suffix in SUFFIXES
    return (path / "metadata.yaml").exists() or bool(_storage(path))


def _storage(folder: Path) -> list[Path]:
    """Returns what rosbags opens one by one: the folder's own bag, or those in its folders."""
    if (own := _own_storage(folder)) or footage_in(folder):
        return own
    folders = (p for p in folder.iterdir() if p.is_dir() and not p.name.startswith("."))
    return [path for inner in sorted(folders, key=counting_order) for path in _own_storage(inner)]


def _own_storage(folder: Path) -> list[Path]:
    """Returns a bag's files, or its folder if it is compressed and so needs `metadata.yaml`.

    rosbags drops every message of a topic that the two describe differently, as they do in
    converted bags.
    """
    files = [path for path in folder.glob("*") if not path.name.startswith(".")]
    metadata, pattern = folder / "metadata.yaml", r"compression_format: *['\"]?zstd"
    if metadata in files and re.search(pattern, read_text(metadata)):
        return [folder]
    return sorted((p for p in files if p.suffix in SUFFIXES and p.is_file()), key=counting_order)


class Message(NamedTuple):
    """Holds one deserialised message of a bag, with the time at which it was recorded."""

    topic: str
    arrival_ns: int
    content: Any


@dataclass(frozen=True)
class _Part:
    """One file of a bag that was split, or recorded on several machines."""

    path: Path
    topics: list[tuple[str, str, int]]
    """Each with its type and its number of messages."""
    start_ns: int
    is_whole: bool

    def messages(self, topics: Collection[str]) -> Iterator[Message]:
        return (_read if self.is_whole else _salvaged)(self.path, topics)


class Bag:
    """Reads all files of a bag, or of a folder of bags, as one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._parts: list[_Part] = []
        for file in [path] if path.is_file() else _storage(path):
            self._parts.append(part := self._listed(file))
            for topic, kind, count in part.topics:
                self.types[topic] = kind
                self.counts[topic] += count

    @property
    def is_whole(self) -> bool:
        return all(part.is_whole for part in self._parts)

    def topics_of(self, *kinds: str) -> list[str]:
        return sorted(t for t, kind in self.types.items() if kind in kinds and self.counts[t])

    def require_whole(self) -> None:
        if cut := [part.path for part in self._parts if not part.is_whole]:
            raise InputError(f"{cut[0]}: the bag is cut short")

    def image_topics(self) -> list[str]:
        return self.topics_of(*IMAGE_TYPES)

    def messages(
        self, topics: Collection[str], offsets_ns: Mapping[str, int] | None = None
    ) -> Iterator[Message]:
        """Yields the messages on these topics, in the order of recording.

        A file is open only while its messages are due.

        `offsets_ns` correct the clock of the machine that recorded a topic, for the order only.
        """
        unopened = []
        for number, part in enumerate(self._parts):
            if held := [topic for topic, _, count in part.topics if count and topic in topics]:
                offset_ns = median_low((offsets_ns or {}).get(topic, 0) for topic in held)
                unopened.append((part.start_ns + offset_ns, number, offset_ns))
        return self._merged(deque(sorted(unopened)), topics)

    def _merged(
        self, unopened: deque[tuple[int, int, int]], topics: Collection[str]
    ) -> Iterator[Message]:
        due: list[tuple[int, int, int, Message, Iterator[Message]]] = []
        while unopened or due:
            if unopened and (not due or unopened[0] < due[0][:3]):
                _, number, offset_ns = unopened.popleft()
                stream = self._parts[number].messages(topics)
            else:
                _, number, offset_ns, message, stream = heapq.heappop(due)
                yield message
            if following := next(stream, None):
                time_ns = following.arrival_ns + offset_ns
                heapq.heappush(due, (time_ns, number, offset_ns, following, stream))

    def _listed(self, file: Path) -> _Part:
        try:
            with _opened(file) as reader:
                topics = [(c.topic, c.msgtype, c.msgcount) for c in reader.connections]
                return _Part(file, topics, reader.start_time, is_whole=True)
        except InputError:
            counts = Counter((message.topic, message.kind) for message in salvaged_messages(file))
            if not counts and not self.types:
                raise
            topics = [(topic, kind, count) for (topic, kind), count in counts.items()]
            start_ns = next((message.arrival_ns for message in salvaged_messages(file)), 0)
            return _Part(file, topics, start_ns, is_whole=False)


def _read(path: Path, topics: Collection[str]) -> Iterator[Message]:
    with _opened(path) as reader:
        wanted = [c for c in reader.connections if c.topic in topics]
        for connection, arrival_ns, data in reader.messages(wanted) if wanted else ():
            yield Message(
                connection.topic, arrival_ns, reader.deserialize(data, connection.msgtype)
            )


def _salvaged(path: Path, topics: Collection[str]) -> Iterator[Message]:
    types = _new_types()  # its own, since another release's bag defines our messages otherwise
    with suppress(SerdeError):  # the last one may be torn
        for topic, kind, arrival_ns, data, definition in salvaged_messages(path):
            if topic in topics:
                if kind not in types.types:
                    types.register(get_types_from_msg(definition, kind))
                yield Message(topic, arrival_ns, types.deserialize_cdr(data, kind))


def _new_types() -> Typestore:
    types = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in MOCAP4R2_TYPES.items():
        types.register(get_types_from_msg(definition, f"mocap4r2_msgs/msg/{name}"))
    return types


_types = cache(_new_types)


@contextmanager
def _opened(path: Path) -> Iterator[AnyReader]:
    try:
        with AnyReader([path], default_typestore=_types()) as reader:
            yield reader
    except Exception as error:  # each storage backend has errors of its own
        raise InputError(
            f"{path}: the bag is damaged or cut short ({error}); copy it again, or move it away"
        ) from error
