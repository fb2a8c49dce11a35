"""Reads what is left of a ROS 2 bag that was cut short, which rosbags refuses whole."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader
from zstandard import ZstdError


class SalvagedMessage(NamedTuple):
    """Holds one serialised message from a bag that was cut short."""

    topic: str
    kind: str
    arrival_ns: int
    data: bytes
    definition: str = ""


def salvaged_messages(path: Path) -> Iterator[SalvagedMessage]:
    """Yields a bag's messages in the order of recording, up to the damage."""
    with suppress(McapError, struct.error, ZstdError, ValueError, sqlite3.DatabaseError):
        yield from _of_mcap(path) if path.suffix == ".mcap" else _of_sqlite(path)


def _of_mcap(path: Path) -> Iterator[SalvagedMessage]:
    with path.open("rb") as file:
        for schema, channel, message in NonSeekingReader(file).iter_messages(log_time_order=False):
            if schema:
                definition = schema.data.decode() if schema.encoding == "ros2msg" else ""
                yield SalvagedMessage(
                    channel.topic, schema.name, message.log_time, message.data, definition
                )


def _of_sqlite(path: Path) -> Iterator[SalvagedMessage]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute(
            "PRAGMA writable_schema = ON"
        )  # accepts a file shorter than its header says
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        for topic, arrival_ns, data in database.execute(
            "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
        ):
            yield SalvagedMessage(topics[topic][0], topics[topic][1], arrival_ns, data)
