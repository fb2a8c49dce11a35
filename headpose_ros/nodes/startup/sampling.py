"""Takes a short sample of the live cameras as a bag, which `init` and `check` then read."""

import math
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo
from tf2_msgs.msg import TFMessage

from headpose_ros.errors import InputError
from headpose_ros.messages.ros_fields import info_topic
from headpose_ros.messages.tf_tree import STATIC_TOPIC
from headpose_ros.nodes.plumbing.live_camera import ALL_STATIC_FRAMES, image_type
from headpose_ros.nodes.plumbing.transport import shared_memory_for_images
from headpose_ros.nodes.startup.graph import source_nodes
from headpose_ros.nodes.startup.running import add_nodes, ros
from headpose_ros.recordings.bag import IMAGE_TYPES
from headpose_ros.recordings.bag_cameras import feeds_of_topics
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.room.room import Room, select

DISCOVERY_S, CONNECTING_S = 3.0, 8.0
MAX_BYTES = 10**9
"""Images are left out evenly to keep the sample below this size."""


class SamplerNode(Node):
    """Writes the live cameras' images and calibration into a bag."""

    def __init__(self, bag: BagWriter) -> None:
        super().__init__("headpose_sampler")
        self._bag = bag
        self._unheard: set[str] = set()
        self.start_s = math.inf
        """Until then, only the static frames are kept."""

    def hears_all(self) -> bool:
        return not any(map(self.count_publishers, self._unheard))

    def camera_topics(self, names: Sequence[str] | None) -> list[str]:
        give_up_s = time.monotonic() + CONNECTING_S  # on a busy machine, discovery takes longer
        while not self._image_topics() and time.monotonic() < give_up_s:
            time.sleep(DISCOVERY_S)
        images = self._image_topics()
        if not images:
            raise InputError(
                "no camera is publishing; start the drivers, with this shell's ROS_DOMAIN_ID"
            )
        return [feed.topic for feed in select(feeds_of_topics(images), names, "ROS").values()]

    def _image_topics(self) -> list[str]:
        graph = self.get_topic_names_and_types()
        return [t for t, kinds in graph if kinds[0] in IMAGE_TYPES and self.count_publishers(t)]

    def record_cameras(self, topics: Sequence[str], seconds: float) -> None:
        bytes_per_s = MAX_BYTES / len(topics) / seconds
        self._record(TFMessage, STATIC_TOPIC, ALL_STATIC_FRAMES)
        for topic in dict.fromkeys(topics):
            self._record(image_type(topic), topic, qos_profile_sensor_data, bytes_per_s)
        for topic in set(map(info_topic, topics)):
            self._record(CameraInfo, topic, qos_profile_sensor_data)

    def _record(self, kind: Any, topic: str, qos: Any, bytes_per_s: float = math.inf) -> None:
        self._bag.add_topic(recorded := f"/{topic.lstrip('/')}", kind)
        self._unheard.add(topic)
        written = 0

        def write(data: bytes, info: dict[str, Any]) -> None:
            nonlocal written
            self._unheard.discard(topic)
            if topic == STATIC_TOPIC or written < bytes_per_s * (time.monotonic() - self.start_s):
                written += len(data)
                self._bag.write(recorded, info["received_timestamp"], data)

        self.create_subscription(kind, topic, write, qos, raw=True)


@contextmanager
def live_cameras(room: Room | None, arguments: Sequence[str]) -> Iterator[SingleThreadedExecutor]:
    """Runs ROS with a node for each of the room's sources, unless the room is running already."""
    feeds = list(room.feeds.values()) if room else []
    with ExitStack() as stack:
        with shared_memory_for_images(feeds):
            executor = stack.enter_context(ros(arguments, quiet=False))
            executor.add_node(scout := Node("headpose_scout"))
        time.sleep(DISCOVERY_S)
        if room:
            silent = [feed for feed in feeds if not scout.count_publishers(feed.topic)]
            add_nodes(executor, source_nodes(room.with_feeds(silent)))
        yield executor


@contextmanager
def live_sample(
    room: Room | None,
    cameras: Sequence[str] | None,
    seconds: float,
    arguments: Sequence[str],
) -> Iterator[Path]:
    """Yields a short bag of the room's cameras, or without one of the `cameras`, or else of all.

    No image outlasts the process.
    """
    with ExitStack() as stack:
        bag = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "live topics"
        writer = BagWriter(bag)
        stack.enter_context(_unlinked(writer.file))
        with closing(writer), live_cameras(room, arguments) as executor:
            executor.add_node(sampler := SamplerNode(writer))
            topics = [feed.topic for feed in room.feeds.values()] if room else None
            sampler.record_cameras(topics or sampler.camera_topics(cameras), seconds)
            # All cameras have to start together, also if one takes longer to connect.
            give_up_s = time.monotonic() + CONNECTING_S
            while not sampler.hears_all() and time.monotonic() < give_up_s:
                executor.spin_once(0.1)
            sampler.start_s = time.monotonic()
            while time.monotonic() < sampler.start_s + seconds:
                executor.spin_once(0.1)
        yield bag


@contextmanager
def _unlinked(file: Path) -> Iterator[None]:
    """Leaves a link in place of an open file, whose content then ends with this process."""
    with file.open("rb") as opened:
        file.unlink()
        file.symlink_to(f"/proc/{os.getpid()}/fd/{opened.fileno()}")
        yield
