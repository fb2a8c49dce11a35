from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import FIRST_NS, ROOT, corner_cameras

from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_cameras
from headpose_ros.results.recorded_heads import POSITIONS_TYPE, recorded_heads
from headpose_ros.room.room import Room


def write_positions(folder, xs):
    """One report every half second, from half a second before the first image."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name in ("HeadPosition", "HeadPositions"):
        definition = (ROOT / "msg" / f"{name}.msg").read_text()
        store.register(get_types_from_msg(definition, f"headpose_ros/msg/{name}"))

    def new(kind, *fields):
        return store.types[kind.replace("/", "/msg/")](*fields)

    with Writer(folder, version=8) as writer:
        topic = writer.add_connection("/tracker/heads", POSITIONS_TYPE, typestore=store)
        for n, x in enumerate(xs):
            stamp_ns = FIRST_NS + (n - 1) * SECOND // 2
            stamp = new("builtin_interfaces/Time", *divmod(stamp_ns, SECOND))
            head = new("headpose_ros/HeadPosition", 7, new("geometry_msgs/Point", x or 0, 0, 1.7))
            heads = [] if x is None else [head]
            report = new("headpose_ros/HeadPositions", new("std_msgs/Header", stamp, "room"), heads)
            writer.write(topic, stamp_ns, store.serialize_cdr(report, POSITIONS_TYPE))


def test_a_recorded_tracker_gives_what_it_gave_live(tmp_path):
    camera = corner_cameras()[0]
    with closing(BagWriter(tmp_path / "images")) as bag:
        write_cameras(bag, [camera], [Frame("a", FIRST_NS, np.zeros((480, 640, 3), np.uint8))])
    write_positions(tmp_path / "tracker", [0.0, 1.0, 2.0, None, 4.0])
    room = replace(Room.of([camera]), head_positions="tracker/heads")
    tracker = recorded_heads(open_recording(tmp_path, room))
    (head,) = tracker(0.25)
    assert (head.person, head.position[0]) == (7, pytest.approx(1.5))
    assert tracker(1.0) == []
    assert recorded_heads(open_recording(tmp_path / "images", room)) is None
    assert recorded_heads(open_recording(tmp_path)) is None
