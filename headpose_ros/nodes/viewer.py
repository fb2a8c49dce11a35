"""Everything that a room publishes → a page in the browser, once per room."""

import json
import os
import time
from itertools import count
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.messages.own_messages import poses_of
from headpose_ros.nodes.outputs.health_words import HealthWords
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE, StageNode
from headpose_ros.nodes.plumbing.live_camera import declare_cameras
from headpose_ros.nodes.plumbing.recent_images import RecentImages
from headpose_ros.observations import Corrections, HeadPoses
from headpose_ros.results.run import pose_rows
from headpose_ros.room.feeds import Feed, levelling
from headpose_ros.room.pictured_targets import as_levelled, in_room
from headpose_ros.room.room import ROOM_FRAME
from headpose_ros.room.target_entries import entries_of
from headpose_ros.room.target_saving import save_targets
from headpose_ros.room.targets import Target
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT
from headpose_ros.viewer.editor import Changes
from headpose_ros.viewer.page import Page

TICK_S, STALE_S = 0.1, 2.0
"""Each tick shows the people, and the picture of one camera."""
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Best effort, so that no publisher ever waits for this node."""
NICENESS = 10


class ViewerNode(StageNode):
    """Serves the page. It subscribes to the room only while a browser has that open."""

    offers_lockstep = False

    def __init__(self, **options: Any) -> None:
        super().__init__("viewer", **options)
        self._frame = self.declare_room_frame()
        host = self.parameter("host", VIEW_HOST, "Anyone who can reach it can see the cameras.")
        port = self.parameter("port", VIEW_PORT, "Or the next one that is free.")
        self._file = self.parameter(
            "room_file", "", "Where targets are saved. Empty: a new one here."
        )
        self._heading = self.parameter("new_room_file", "", "What such a new file starts with.")
        self._cameras = declare_cameras(self, self._frame.name or ROOM_FRAME, self._add_camera)
        self._page = Page(host, port, self._send_targets, self._save)
        self._images: list[RecentImages] = []
        self._corrections, self._health = Corrections(), HealthWords(self.get_namespace())
        self._subscriptions_while_open: list[Any] = []
        self._latest: dict[str, tuple[float, Any]] = {}
        self._ticks = 0
        self._attention = self.create_client(SetParameters, "attention/set_parameters")
        self._targets: tuple[Target, ...] = ()
        self.follow_targets(self._show_targets)
        self.follow_corrections(self._correct)
        self.every(TICK_S, self._tick)
        os.nice(NICENESS)  # poses come first
        self.get_logger().info(f"the room is at {self._page.server.address}")

    def destroy_node(self) -> None:
        self._page.server.stop()
        super().destroy_node()

    def _add_camera(self, feed: Feed) -> None:
        self._images.append(RecentImages(self, feed))
        self._correct(self._corrections)

    def _correct(self, corrections: Corrections) -> None:
        self._corrections = corrections
        for images in self._images:
            images.correct(corrections)
        self._page.show_cameras([images.camera for images in self._images])
        self._show_targets(self._targets)

    def _show_targets(self, targets: tuple[Target, ...]) -> None:
        self._targets, level = targets, self._corrections.level
        cameras = {c.feed.name: c.feed.camera for c in self._cameras if c.feed.is_calibrated}
        self._page.editor.show(tuple(as_levelled(in_room(t, cameras), level) for t in targets))

    def _as_measured(self, target: Target) -> Target:
        """Undoes the turn of a lone camera's frame."""
        level = self._corrections.level
        real = level and level.viewpoint
        return target.moved(levelling(real.rotation).T) if real else target

    def _tick(self) -> None:
        self._follow_demand(is_open := self._page.is_open)
        if is_open:
            self._page.handle_input()
            self.guarded(lambda _: self._show(), None)

    def _follow_demand(self, is_open: bool) -> None:
        for images in self._images:
            images.receive(is_open)
        while self._subscriptions_while_open and not is_open:
            self.destroy_subscription(self._subscriptions_while_open.pop())
        if is_open and not self._subscriptions_while_open:
            self._health = HealthWords(self.get_namespace())
            self._subscriptions_while_open = [
                self._keep_newest(msg.HeadPoses, "head_poses"),
                self._keep_newest(msg.Attention, "attention"),
                self.create_subscription(
                    DiagnosticArray, "/diagnostics", self._health.add, DEEP_QUEUE
                ),
            ]

    def _keep_newest(self, kind: Any, topic: str) -> Any:
        def keep(message: Any) -> None:
            self._frame.require(message)
            self._latest[topic] = time.monotonic(), message

        return self.create_subscription(kind, topic, lambda m: self.guarded(keep, m), NEWEST)

    def _fresh(self, topic: str) -> Any:
        heard_s, message = self._latest.get(topic, (0.0, None))
        return message if time.monotonic() - heard_s < STALE_S else None

    def _show(self) -> None:
        message, attention = self._fresh("head_poses"), self._fresh("attention")
        poses = poses_of(message) if message else HeadPoses(0, ())
        looks = {str(head.person): head.target for head in attention.heads} if attention else {}
        spreads = {str(head.person): head.position_covariance for head in poses.heads}
        self._page.show_people(list(pose_rows(poses)), looks, spreads=spreads)
        self._page.show_health(self._health.lines(camera.feed.name for camera in self._cameras))
        self._ticks += 1
        if self._images:
            images = self._images[self._ticks % len(self._images)]
            if found := images.nearest(poses.stamp_ns or None):
                self._page.show_picture(images.camera.name, found[1])

    def _send_targets(self, targets: tuple[Target, ...]) -> None:
        if not self._attention.service_is_ready():
            raise InputError("The attention node does not answer. The targets can still be saved.")
        entries = entries_of(map(self._as_measured, targets))
        text = Parameter("targets", value=json.dumps(entries, ensure_ascii=False))
        self._attention.call_async(SetParameters.Request(parameters=[text.to_parameter_msg()]))

    def _save(self, changes: Changes) -> str:
        if not self._file:
            self._file = str(_new_room_file())
        changes = {name: t and self._as_measured(t) for name, t in changes.items()}
        save_targets(Path(self._file), changes, self._heading)
        return Path(self._file).name


def _new_room_file() -> Path:
    names = (Path(f"room{'' if n == 1 else f'_{n}'}.yaml").absolute() for n in count(1))
    return next(path for path in names if not os.path.lexists(path))
