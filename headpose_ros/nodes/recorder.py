"""Keeps a live session in a new folder: a bag, and the calibration and settings that made it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import UInt64

from headpose_ros import msg
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.errors import InputError
from headpose_ros.files.output import require_empty, scratch
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.messages.builder import RCLPY, message_class
from headpose_ros.messages.own_messages import views_of
from headpose_ros.messages.ros_fields import COMPRESSED_SUFFIX, image_of, stamp_of
from headpose_ros.nodes.plumbing.base import (
    CORRECTIONS_TOPIC,
    DEEP_QUEUE,
    LATCHED,
    NEXT_NUMBER_TOPIC,
    StageNode,
)
from headpose_ros.nodes.plumbing.live_camera import declare_cameras, image_type
from headpose_ros.observations import Corrections
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.results.run import describe, provenance_of
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import ROOM_FRAME, Room
from headpose_ros.room.room_file import write_room
from headpose_ros.room.targets import Target
from headpose_ros.stages.room import RoomStage

FLUSH_S = 5.0
FAST_TOPIC_DEPTH = 2000
IMAGES = QoSProfile(depth=30, reliability=ReliabilityPolicy.BEST_EFFORT)
POSITIONS = QoSProfile(depth=FAST_TOPIC_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
OWN_TOPICS = {"attention": msg.Attention, "attention_events": msg.AttentionEvent}


class RecorderNode(StageNode):
    """Writes a room's results into a bag, and its images if asked to."""

    def __init__(self, **options: Any) -> None:
        super().__init__("recorder", **options)
        folder = self.parameter("folder", "", "A new or empty folder for the recording.")
        with_images = self.parameter("images", False, "Also keep the cameras' images, as JPEG.")
        topics = self.parameter("topics", [""], "Further topics to keep, such as motion capture.")
        tracker = self.parameter("head_positions", "", "The topic of the room's own head tracker.")
        self._frame = self.declare_room_frame()
        frame = self._frame.name or ROOM_FRAME
        settings, targets = self.declare_settings(), self.declare_targets()
        self._cameras = declare_cameras(self, frame, lambda _: self._attempt(self._describe))
        self._room = Room({}, settings, frame, tracker or None, targets, self.declare_bounds())
        self._wanted = {self.resolve_topic_name(topic) for topic in topics if topic}
        if not folder:
            raise InputError("the recorder has nowhere to write; give it -p folder:=DIR")

        self._folder, self._failure = Path(folder), ""
        require_empty(self._folder)
        if self._folder.exists():
            self._folder.rmdir()  # rosbags insists on making it
        self._bag = BagWriter(self._folder)
        self._provenance = provenance_of(settings)
        offsets_s = {camera.feed.name: camera.feed.time_offset_s for camera in self._cameras}
        self._stage = RoomStage(None, Monitor(False, offsets_s, is_live=not self.is_lockstep))
        self._corrections: list[Corrections] = []
        self._first_ns = 0
        self._describe()

        self._bag.add_topic(poses := self.resolve_topic_name("head_poses"), msg.HeadPoses)
        self.listen(
            msg.HeadPoses,
            poses,
            self._on_poses,
            DEEP_QUEUE,
            "all",
            record=lambda data: self._write(poses, self.arrival_ns, data),
        )
        self.subscribe(
            msg.HeadViews,
            "head_views",
            lambda message, _: self.guarded(self._on_views, message),
            DEEP_QUEUE,
        )
        self.follow_targets(self._on_targets)
        self.follow_corrections(self._on_corrections)
        self._keep(
            CORRECTIONS_TOPIC,
            self.resolve_topic_name(CORRECTIONS_TOPIC),
            msg.Corrections,
            LATCHED,
            True,
        )
        for topic, kind in OWN_TOPICS.items():
            self._keep_results(self.resolve_topic_name(topic), kind)
        for camera in self._cameras if with_images else ():
            self._keep_images(camera.feed)
        if tracker:
            self._keep(tracker, _as_in_room_file(tracker), msg.HeadPositions, POSITIONS)
        self._next_number = UInt64()
        self._numbers = self.create_publisher(UInt64, NEXT_NUMBER_TOPIC, LATCHED)
        self._numbers.publish(self._next_number)
        self.every(0.2, self._find_topics)
        self.every(FLUSH_S, lambda: self._attempt(self._bag.flush))

    def also_waiting_for(self) -> str:
        return ", ".join(sorted(self._wanted))

    def running_message(self) -> str:
        return f"recording into {self._folder}"

    def destroy_node(self) -> None:
        with suppress(OSError):  # what is on a full disk can still be read
            self._bag.close()
            self._describe(health=self._stage.health(self._first_ns).as_json())
        super().destroy_node()

    def _describe(self, **facts: object) -> None:
        room = self._room.with_feeds(camera.feed for camera in self._cameras)
        with scratch(self._folder) as stage:  # a full disk must not empty the earlier files
            describe(stage, room, self._provenance, self._corrections, **facts)
            if room.calibrated_cameras:
                write_room(stage, room)
            for file in list(stage.iterdir()):
                file.replace(self._folder / file.name)

    def _on_targets(self, targets: tuple[Target, ...]) -> None:
        self._room = replace(self._room, targets=targets)
        self._attempt(self._describe)

    def _on_corrections(self, corrections: Corrections) -> None:
        self._corrections.append(corrections)
        self._attempt(self._describe)

    def _on_views(self, message: msg.HeadViews) -> None:
        self._frame.require(message)
        self._stage.add(views_of(message))

    def _on_poses(self, message: msg.HeadPoses) -> None:
        self.heads = len(message.heads)
        highest = max((head.person for head in message.heads), default=-1)
        if highest >= self._next_number.data:
            self._next_number.data = highest + 1
            self._numbers.publish(self._next_number)
        if self._failure:
            raise InputError(self._failure)
        self._first_ns = self._first_ns or stamp_of(message)

    def _keep(
        self,
        topic: str,
        recorded: str,
        kind: Any,
        qos: QoSProfile,
        is_latched: bool = False,
        drain: bool = True,
    ) -> None:
        self._bag.add_topic(recorded, kind, is_latched)

        def receive(data: bytes, info: dict[str, Any]) -> None:
            self._write(recorded, self.arrival_of(info), _without_appearance(data, kind))

        self.subscribe(kind, topic, receive, qos, raw=True, drain=drain)

    def _keep_results(self, topic: str, kind: Any) -> None:
        self._bag.add_topic(topic, kind)

        def write(arrival_ns: int, data: bytes) -> None:
            self._frame.require(deserialize_message(data, kind))
            self._write(topic, arrival_ns, data)

        def receive(data: bytes, info: dict[str, Any]) -> None:
            self.guarded(partial(write, self.arrival_of(info)), data)

        self.subscribe(kind, topic, receive, DEEP_QUEUE, raw=True)

    def _keep_images(self, feed: Feed) -> None:
        topic = _as_in_room_file(feed.topic)
        if image_type(feed.topic) is CompressedImage:
            self._keep(feed.topic, topic, CompressedImage, self.lockstep_qos(IMAGES), drain=False)
            return
        topic += COMPRESSED_SUFFIX
        self._bag.add_topic(topic, CompressedImage)
        depth = BitDepth()

        def receive(image: Image, info: dict[str, Any]) -> None:
            def compress(raw: Image) -> None:
                message = RCLPY.jpeg(image_of(raw, depth), raw.header)
                self._write(topic, self.arrival_of(info), serialize_message(message))

            self.guarded(compress, image)

        self.create_subscription(Image, feed.topic, receive, self.lockstep_qos(IMAGES))

    def _find_topics(self) -> None:
        """Joins the wanted topics that have a publisher, who tells their type and QoS."""
        for topic in sorted(self._wanted):
            if self._bag.has(topic):
                self._wanted.remove(topic)
            elif publishers := self.get_publishers_info_by_topic(topic):
                self.guarded(partial(self._join, topic), publishers)

    def _join(self, topic: str, publishers: list[Any]) -> None:
        offers = [publisher.qos_profile for publisher in publishers]
        is_latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        qos = QoSProfile(depth=FAST_TOPIC_DEPTH)
        if is_latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if any(offer.reliability != ReliabilityPolicy.RELIABLE for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        self._keep(topic, topic, message_class(publishers[0].topic_type), qos, is_latched)
        self._wanted.remove(topic)

    def _write(self, topic: str, arrival_ns: int, data: bytes) -> None:
        self._attempt(lambda: self._bag.write(topic, arrival_ns, data))

    def _attempt(self, writing: Callable[[], None]) -> None:
        """Writes, unless a full disk has ended the recording. The room goes on."""
        try:
            if not self._failure:
                writing()
        except OSError as error:
            self._failure = (
                f"{self._folder}: {error.strerror}; the recording has stopped, "
                "so free some space and record into a new folder"
            )


def _without_appearance(data: bytes, kind: Any) -> bytes:
    if kind not in (msg.HeadCrops, msg.HeadViews):
        return data
    message = deserialize_message(data, kind)
    for head in message.heads:
        head.sighting.appearance = []
    return bytes(serialize_message(message))


def _as_in_room_file(topic: str) -> str:
    """Leaves out the namespace, so that the session's room file finds the topic in its bag."""
    return f"/{topic.lstrip('/')}"
