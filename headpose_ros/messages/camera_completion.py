"""Completes a camera's calibration from `CameraInfo` and TF, live and in bags alike."""

from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.messages.ros_fields import info_topic
from headpose_ros.messages.tf_tree import TfTree
from headpose_ros.room.camera_info import with_info
from headpose_ros.room.feeds import Feed


class CameraCompletion:
    """Fills in what `feed` lacks, from the messages that go with its images on `topic`."""

    def __init__(self, feed: Feed, topic: str, tree: TfTree) -> None:
        self.feed, self._topic, self._tree = feed, topic, tree
        self.info_topic = info_topic(topic)
        self.is_placed_by_tf = feed.placement is None
        self._info_frame = self._image_frame = ""

    @property
    def optical_frame(self) -> str:
        """The frame of the `CameraInfo` or else of the images, if possible one that TF places."""
        frames = [frame.lstrip("/") for frame in (self._info_frame, self._image_frame) if frame]
        return min(frames, key=lambda frame: self._tree.root(frame) == frame, default="")

    def note_frames(self, info: Any = None, image: Any = None) -> None:
        if info:
            self._info_frame = info.header.frame_id
        if image:
            self._image_frame = image.header.frame_id

    def add_lens(self, info: Any) -> None:
        """Takes the lens from a `CameraInfo`, or crops the known one. Raises without either."""
        if info:
            self.feed = with_info(self.feed, info, self.info_topic)
        elif self.feed.needs_info:
            raise InputError(f"there is no {self.info_topic}")

    def place_in(self, room_frame: str) -> None:
        """Takes the placement from TF unless the feed came with one. Raises if TF has none."""
        if self.is_placed_by_tf:
            if not (frame := self.optical_frame):
                raise InputError(f"the images on {self._topic} have no frame_id")
            self.feed = self.feed.placed_by_tf(frame, self._tree.placement(frame, room_frame))
