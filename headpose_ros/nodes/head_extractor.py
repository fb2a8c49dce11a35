"""image_raw → head_crops, once per camera."""

import math
from collections import deque
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.extraction.extractor import FrozenError, HeadExtractor
from headpose_ros.messages.own_messages import crops_message, positions_of
from headpose_ros.messages.ros_fields import image_of, stamp_of
from headpose_ros.nodes.plumbing.base import RELIABLE, TRACKER_REPORTS, StageNode
from headpose_ros.nodes.plumbing.frame_checks import FrameChecks
from headpose_ros.nodes.plumbing.live_camera import LiveCamera, image_type
from headpose_ros.observations import Frame
from headpose_ros.results.given_heads import PositionHistory
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import ROOM_FRAME

NEWEST_IMAGE = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
MAX_HELD_IMAGES = 5
"""How many images may wait for the user's tracker to catch up with them."""


class HeadExtractorNode(StageNode):
    """Cuts the heads out of one camera's images."""

    def __init__(self, **options: Any) -> None:
        super().__init__("head_extractor", **options)
        self._frame = self.parameter("frame", ROOM_FRAME, "The frame of the calibration.")
        self._settings = self.declare_settings()
        self._camera = LiveCamera(self, "camera", self._frame, self._start)
        self._checks = FrameChecks(self._camera.feed)
        self._is_alone = self.parameter("alone", False, "It is the only camera: follow its turns.")
        self._extractor = HeadExtractor(self._camera.feed, self._settings, self._is_alone)
        self._shot = 0
        self._crops = self.create_publisher(
            msg.HeadCrops, "head_crops", self.lockstep_qos(RELIABLE)
        )

        self._positions: PositionHistory | None = None
        self._held: deque[Frame] = deque()
        if self.parameter("use_head_positions", False, "Follow head_positions, not the finder."):
            self._positions = PositionHistory()
            self.subscribe(
                msg.HeadPositions,
                "head_positions",
                lambda message, _: self.guarded(self._on_positions, message),
                TRACKER_REPORTS,
            )

    def waiting_for(self) -> str:
        return self._camera.waiting_for() or super().waiting_for()

    def news(self) -> str:
        turned = math.degrees(self._extractor.turned)
        return f"it has turned by up to {turned:.0f}°, which is followed" if turned else ""

    def _start(self, feed: Feed) -> None:
        self._extractor.feed = feed
        for assumption in feed.assumptions():
            self.get_logger().info(assumption)
        qos = qos_profile_sensor_data if self.is_lockstep else NEWEST_IMAGE
        self.listen(image_type(feed.topic), feed.topic, self._on_image, qos)

    def _on_image(self, message: Image | CompressedImage) -> None:
        feed = self._camera.feed
        stamp_ns = self.arrival_ns if feed.stamp == "arrival" else stamp_of(message)
        self._checks.require_fresh(stamp_ns, message.data, has_people=self.heads > 0)
        if feed is not self._extractor.feed:  # camera_info has cropped its lens
            self._extractor = HeadExtractor(feed, self._settings, self._is_alone)
        image = image_of(message, self._camera.depth)
        self._held.append(Frame(feed.name, stamp_ns + feed.offset_ns, image))
        self._release()

    def _on_positions(self, message: msg.HeadPositions) -> None:
        if message.header.frame_id not in ("", self._frame):
            raise InputError(
                f'head positions are in "{message.header.frame_id}", not "{self._frame}"; '
                "have the tracker publish them in the room's frame"
            )
        if self._positions is not None:
            self._positions.add(stamp_of(message), positions_of(message))
        self._release()

    def _release(self) -> None:
        history = self._positions
        while self._held:
            is_due = history is None or history.has_passed(self._held[0].stamp_ns)
            if not is_due and len(self._held) <= MAX_HELD_IMAGES:
                return
            frame = self._held.popleft()
            given = None if history is None else history.at(frame.stamp_ns)
            try:
                crops = self._extractor.extract(frame, given)
            except FrozenError as error:
                if error.has_lasted:
                    raise
                continue
            if crops.viewpoint.shot > self._shot:
                self.get_logger().warning(f'camera "{frame.camera}" is cut to another view')
            self._shot = crops.viewpoint.shot
            self.heads = len(crops.heads)
            self._crops.publish(crops_message(crops, self._frame))
