"""Plays the head positions of a recorded session beside its images."""

from collections.abc import Iterator
from typing import Any

from rclpy.node import Node

from headpose_ros import msg
from headpose_ros.messages.own_messages import positions_message, positions_of
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.recordings.recording import Recording


class RecordedTracker:
    """Stands in for the room's own tracker, if the recording is a bag that has its topic."""

    def __init__(self, node: Node, recording: Recording) -> None:
        topic = recording.room.head_positions
        self._bag = Bag(recording.path) if topic and is_bag(recording.path) else None
        recorded = self._bag.topics_of("headpose_ros/msg/HeadPositions") if self._bag else []
        self._topics = [name for name in recorded if name.lstrip("/") == str(topic).lstrip("/")]
        if self._topics:
            self._publisher = node.create_publisher(msg.HeadPositions, topic, DEEP_QUEUE)
        self._reports: Iterator[Any] = iter(())
        self._reached_ns = -1

    def rewind(self) -> None:
        if self._bag:
            self._reports = (message.content for message in self._bag.messages(self._topics))
            self._reached_ns = -1

    def publish_past(self, stamp_ns: int, shift_ns: int) -> None:
        """Publishes up to the first report that is not before an image, which waits for that."""
        while self._reached_ns < stamp_ns and (report := next(self._reports, None)):
            self._reached_ns = stamp_of(report)
            heads, frame = positions_of(report), report.header.frame_id
            self._publisher.publish(positions_message(heads, self._reached_ns + shift_ns, frame))
