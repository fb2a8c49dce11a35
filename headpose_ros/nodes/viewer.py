"""Everything that a room publishes → a page in the browser, once per room."""

import json
import math
import os
import shlex
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy

from headpose_ros import msg
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.messages.own_messages import poses_of
from headpose_ros.nodes.outputs.health_words import HealthWords
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE, StageNode
from headpose_ros.nodes.plumbing.live_camera import declare_cameras
from headpose_ros.nodes.plumbing.recent_images import RecentImages
from headpose_ros.observations import Corrections, HeadPoses
from headpose_ros.results.run import pose_rows
from headpose_ros.room.feeds import Feed
from headpose_ros.room.pictured_targets import as_levelled, as_measured
from headpose_ros.room.room import ROOM_FRAME, Room
from headpose_ros.room.target_entries import entries_of
from headpose_ros.room.target_saving import Marked, MarkedFile
from headpose_ros.room.targets import ELSEWHERE, Target
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT
from headpose_ros.viewer.editor import Editor
from headpose_ros.viewer.moment import STALE_S, UNNAMED, Head, Moment, Picture
from headpose_ros.viewer.page import ANSWER_S, Page
from headpose_ros.viewer.server import PageServer

TICK_S = 0.2
NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Best effort, so that no publisher ever waits for this node."""
NICENESS = 10


class ViewerNode(StageNode):
    """Serves the page. It subscribes to the room only while a browser has that open."""

    offers_lockstep = False

    def __init__(self, **options: Any) -> None:
        super().__init__("viewer", **options)
        self._frame = self.declare_room_frame()
        host = self.parameter("host", VIEW_HOST, "On any other address, the page needs a token.")
        port = self.parameter("port", VIEW_PORT, "Or the next one that is free.")
        file = self.parameter("room_file", "", "Where targets are saved. Empty: a new one here.")
        heading = self.parameter("new_room_file", "", "What such a new file starts with.")
        self._cameras = declare_cameras(self, self._frame.name or ROOM_FRAME, self._add_camera)
        self._images: list[RecentImages] = []
        self._corrections, self._health = Corrections(), HealthWords(self.get_namespace())
        self._subscriptions_while_open: list[Any] = []
        self._latest: dict[str, tuple[float, Any]] = {}
        self._attention = self.create_client(SetParameters, "attention/set_parameters")
        self._moment, self._watched_s, self._is_new_file = Moment(), -math.inf, not file
        self.title, self.places = "Live", np.zeros((0, 3))
        store = MarkedFile(Path(file) if file else _new_room_file(), heading)
        self.editor = Editor(self, store, store.read())
        self.follow_targets(self.editor.adopt)
        self.follow_corrections(self._correct)
        self.every(TICK_S, lambda: self.guarded(lambda _: self._tick(), None))
        os.nice(NICENESS)  # poses come first
        self._server = PageServer(host, port, lambda: Page(self))
        # Not through the logger, since /rosout would give everyone the token.
        print(f"The room is at {self._server.address}", flush=True)

    def destroy_node(self) -> None:
        self._server.stop()
        super().destroy_node()

    def watch(self) -> Callable[[float], Moment]:
        def latest(_: float) -> Moment:
            self._watched_s = time.monotonic()
            return self._moment

        return latest

    def placed(self, targets: tuple[Target, ...]) -> tuple[Target, ...]:
        room = Room({camera.feed.name: camera.feed for camera in self._cameras}, targets=targets)
        return tuple(as_levelled(t, self._corrections.level) for t in room.placed_targets)

    def stated(self, target: Target) -> Target:
        real = (level := self._corrections.level) and level.viewpoint
        return as_measured(target, real.rotation) if real else target

    def stated_camera(self, camera: Camera) -> Camera:
        stated = next(c.feed.camera for c in self._cameras if c.feed.name == camera.name)
        return camera if self._corrections.level else stated

    def use(self, targets: tuple[Target, ...]) -> None:
        if not self._attention.service_is_ready():
            raise InputError("The attention node does not answer. The targets can still be saved.")
        text = Parameter("targets", value=json.dumps(entries_of(targets), ensure_ascii=False))
        self._attention.call_async(SetParameters.Request(parameters=[text.to_parameter_msg()]))

    def note_saved(self, marked: Marked) -> str:
        said = ["Areas are ignored from the next start on."] * any(marked.ignored.values())
        if self._is_new_file:
            command = shlex.join(["headpose", "up", str(self.editor.file.path), "--view"])
            said.append(f"To have them next time, run: {command}")
            self.get_logger().info(f"The targets are saved. {said[-1]}")
        return " ".join(said)

    def _add_camera(self, feed: Feed) -> None:
        self._images.append(RecentImages(self, feed))
        self._correct(self._corrections)

    def _correct(self, corrections: Corrections) -> None:
        self._corrections = corrections
        for images in self._images:
            images.correct(corrections)

    def _tick(self) -> None:
        self._follow_demand(is_open := time.monotonic() - self._watched_s < ANSWER_S + STALE_S)
        try:
            self._moment = self._now() if is_open else Moment()
        except InputError as error:
            self._moment = Moment(health=[str(error)])
            raise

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

    def _now(self) -> Moment:
        message, attention = self._fresh("head_poses"), self._fresh("attention")
        poses = poses_of(message) if message else HeadPoses(0, ())
        looks = {head.person: head.target for head in attention.heads} if attention else {}
        heads = [
            Head(
                row,
                UNNAMED.format(row.person),
                looks.get(h.person, ELSEWHERE),
                h.position_covariance,
            )
            for h, row in zip(poses.heads, pose_rows(poses), strict=True)
        ]
        names = [camera.feed.name for camera in self._cameras]
        cameras = dict.fromkeys(names) | {i.camera.name: i.camera for i in self._images}
        pictures = {
            images.camera.name: Picture(found[1], images.silent_s)
            for images in self._images
            if (found := images.nearest(poses.stamp_ns or None))
        }
        return Moment(cameras, heads if message else None, pictures, self._health.lines(names))


def _new_room_file() -> Path:
    names = (Path(f"room{'' if n == 1 else f'_{n}'}.yaml").absolute() for n in count(1))
    return next(path for path in names if not os.path.lexists(path))
