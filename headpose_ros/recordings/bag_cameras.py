"""The cameras of a bag: its image topics, calibrated by `CameraInfo` and `/tf_static`."""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.messages.camera_completion import CameraCompletion
from headpose_ros.messages.ros_fields import COMPRESSED_SUFFIX, info_topic, is_camera_image
from headpose_ros.messages.tf_tree import STATIC_TOPIC, TfTree
from headpose_ros.recordings.bag import Bag
from headpose_ros.room.feeds import Feed, is_rectified
from headpose_ros.room.room import ROOM_FRAME

USUAL_ENDING = r"/image(_raw|_color|_mono|_rect|_compressed)*$"
NO_CAMERA = re.compile(r"(?i)depth[^/]*(/[^/]+)?$|image_annotated$|/(zstd|compressedDepth|theora)$")
"""Depth, our own drawings, and the transports of image_transport that are not read."""


def feeds_of_topics(image_topics: Iterable[str]) -> dict[str, Feed]:
    """Makes a feed per camera, of its least processed image topic that is not depth."""
    feeds: dict[str, Feed] = {}
    for topic in sorted(image_topics, key=lambda t: ("image_raw" not in t, t)):
        path = topic.removesuffix(COMPRESSED_SUFFIX).strip("/")
        name = re.sub(USUAL_ENDING, "", path).replace("/", "_")
        if not NO_CAMERA.search(path):
            feeds.setdefault(name, Feed(name, topic, rectified=is_rectified(topic)))
    return feeds


class BagCameras:
    """Looks up what a bag says about cameras."""

    def __init__(self, bag: Bag) -> None:
        self._bag, self._frames = bag, TfTree()
        self._firsts: dict[str, Any] = {}
        for message in bag.messages([STATIC_TOPIC]):
            self._frames.add(message.content)

    def feeds(self) -> tuple[dict[str, Feed], list[str]]:
        """Returns the bag's cameras, and notes on topics that might have been one."""
        topics = [t for t in self._bag.image_topics() if is_camera_image(self._first(t))]
        found = feeds_of_topics(topics)
        copies = [feed for feed in found.values() if self._is_drawn_from(feed, found.values())]
        notes = [f"left out {f.topic}: it has another camera's info and frame" for f in copies]
        used = {info_topic(feed.topic) for feed in found.values()}
        notes += [
            f"left out {topic}: record that camera raw or as /compressed"
            for topic in self._bag.image_topics()
            if topic.endswith("/zstd")
            and not NO_CAMERA.search(raw := topic.removesuffix("/zstd"))
            and info_topic(raw) not in used
        ]
        return {name: feed for name, feed in found.items() if feed not in copies}, notes

    def recorded_topics(self, feeds: Iterable[Feed]) -> dict[str, str]:
        """Returns each camera's topic in the bag.

        Relative topics are also found in a namespace that the room ran in.
        """
        feeds, topics = list(feeds), self._bag.image_topics()
        namespaces = {t[:slash] for t in topics for slash in range(1, len(t)) if t[slash] == "/"}
        options = {
            space: {feed.name: t for feed in feeds if (t := self._recorded_topic(feed, space))}
            for space in ["", *namespaces]
        }
        fitting = [option for option in options.values() if option]
        return fitting[0] if len(fitting) == 1 else options[""]

    def room_frame(self, feed: Feed) -> str:
        """Returns "room" if that frame holds the camera, or else the root of its TF tree."""
        own = self._completion(feed, feed.topic).optical_frame
        root = self._frames.root(own)
        return ROOM_FRAME if self._frames.connects(own, ROOM_FRAME) or root == own else root

    def completed(self, feed: Feed, topic: str, room_frame: str) -> Feed:
        """Returns the feed with as much of its missing calibration as the bag has."""
        camera, causes = self._completion(feed, topic), [feed.why_uncalibrated]
        try:
            camera.add_lens(self._first(camera.info_topic))
        except InputError as error:
            causes.append(str(error))
        try:
            camera.place_in(room_frame)
        except InputError as error:
            causes.append(str(error))
        return replace(camera.feed, why_uncalibrated="; ".join(filter(None, causes)))

    def _completion(self, feed: Feed, topic: str) -> CameraCompletion:
        camera = CameraCompletion(feed, topic, self._frames)
        if camera.is_placed_by_tf:
            camera.note_frames(self._first(camera.info_topic), self._first(topic))
        return camera

    def _recorded_topic(self, feed: Feed, namespace: str) -> str | None:
        """Finds a camera's topic, also if it was recorded compressed or raw instead."""
        topic = feed.topic if feed.topic.startswith("/") else f"{namespace}/{feed.topic}"
        topic = topic.lstrip("/")
        raw = topic.removesuffix(COMPRESSED_SUFFIX)
        recorded = {name.lstrip("/"): name for name in self._bag.image_topics()}
        candidates = (topic, raw, raw + COMPRESSED_SUFFIX)
        return next((recorded[name] for name in candidates if name in recorded), None)

    def _is_drawn_from(self, feed: Feed, others: Iterable[Feed]) -> bool:
        """Tells whether a feed repeats a camera's images, as door/debug does door/image."""
        if _has_usual_ending(feed.topic) or info_topic(feed.topic) == "/camera_info":
            return False
        return any(
            _has_usual_ending(other.topic)
            and info_topic(other.topic) == info_topic(feed.topic)
            and self._frame_of(other.topic) == self._frame_of(feed.topic)
            for other in others
        )

    def _frame_of(self, topic: str) -> str:
        message = self._first(topic)
        return str(message.header.frame_id).lstrip("/") if message else ""

    def _first(self, topic: str) -> Any:
        if topic not in self._firsts:
            self._firsts[topic] = next((m.content for m in self._bag.messages([topic])), None)
        return self._firsts[topic]


def _has_usual_ending(topic: str) -> bool:
    return bool(re.search(USUAL_ENDING, topic.removesuffix(COMPRESSED_SUFFIX)))
