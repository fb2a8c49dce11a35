"""Publishes a recording as cameras, and collects the poses that come back."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Empty, Header

from headpose_ros import msg
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.messages.builder import RCLPY
from headpose_ros.messages.own_messages import corrections_of, event_of, poses_of, views_of
from headpose_ros.messages.ros_fields import info_topic, stamp_of
from headpose_ros.nodes.plumbing.base import CORRECTIONS_TOPIC, DEEP_QUEUE, LOCKSTEP_TOPIC
from headpose_ros.nodes.plumbing.live_camera import image_type
from headpose_ros.nodes.plumbing.lockstep import PATIENCE_S, Lockstep, pause
from headpose_ros.nodes.plumbing.recorded_tracker import RecordedTracker
from headpose_ros.nodes.plumbing.room_frame import RoomFrame
from headpose_ros.nodes.plumbing.transforms import Broadcaster
from headpose_ros.nodes.startup.graph import LOCKSTEP_TIMEOUT_S
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.bag import is_bag
from headpose_ros.recordings.pace import Pace
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import Run
from headpose_ros.stages.room import RoomStage

TICK_S = 0.005
SETTLE_S = 1.0
"""For the nodes to find each other after the replay has found them all."""
LAST_POSES_S = 2.0
"""How long they are waited for at the end, when not in lockstep."""


@dataclass(frozen=True)
class Playback:
    """Says how a recording is played."""

    rate: float = 1.0
    """Times the recorded speed. Stamps keep their recorded intervals."""
    loop: bool = False
    wait: bool = False
    """Start only when the room's nodes are listening."""
    lockstep: bool = False
    """Go exactly as fast as the nodes do, so that no frame is lost."""
    collect: bool = False
    network: bool = False
    """Offer the images to other machines too."""
    has_own_nodes: bool = False
    """All nodes of a room have been started for this replay, with the recording's settings."""


class ReplayNode(Node):
    """Plays a recording as a room's cameras would publish it."""

    def __init__(self, recording: Recording, playback: Playback, **options: Any) -> None:
        super().__init__("replay", **options)
        self._recording, self._playback, self._room = recording, playback, recording.room
        self._images, self._infos = {}, {}
        # In lockstep, a node that is discovered late still gets its first image.
        kept = DurabilityPolicy.TRANSIENT_LOCAL if playback.lockstep else DurabilityPolicy.VOLATILE
        qos = QoSProfile(depth=2, durability=kept)
        for name, feed in self._room.feeds.items():
            self._images[name] = self.create_publisher(image_type(feed.topic), feed.topic, qos)
            self._infos[name] = self.create_publisher(CameraInfo, info_topic(feed.topic), qos)
        self._tf, self._frame = Broadcaster(self), RoomFrame(self._room.frame)
        for camera in self._room.calibrated_cameras:
            self._tf.add_camera(camera, self._room.frame)
        self._tracker = RecordedTracker(self, recording)
        if playback.collect or playback.lockstep:
            self._listen(msg.HeadPoses, "head_poses", self._on_poses)
            self._listen(msg.Attention, "attention", self._on_attention)
            self._listen(msg.HeadViews, "head_views", self._on_views)
            self._listen(msg.Corrections, CORRECTIONS_TOPIC, self._on_corrections)
        if playback.lockstep:
            self.create_publisher(Empty, LOCKSTEP_TOPIC, 1)
        self._lockstep = Lockstep(len(self._images))
        self._run = Run(self._room, playback.has_own_nodes, recording)
        # It only judges. Nothing here is in a hurry, so it waits for every camera.
        monitor = Monitor(stated_offsets_s=self._room.time_offsets_s)
        self._stage = RoomStage(None, monitor, LOCKSTEP_TIMEOUT_S)
        self._skipped: Counter[str] = Counter()
        # No message ends the episodes that outlast the recording, so they are followed here too.
        self._attention = AttentionTracker(
            self._room.placed_targets, self._room.settings.min_confidence
        )
        self._rows: deque[PoseRow] = deque()
        self._is_finished = False
        self._first_ns, self._is_bag = 0, is_bag(recording.path)
        self._steps = self._play()
        self._timer = self.create_timer(TICK_S, self._step)

    def save(self, out: ResultFolder) -> tuple[Path, Health]:
        """Plays the recording and writes the poses. Returns their folder and their health."""
        return out.save(self._run, self.rows(), self._health)

    def rows(self) -> Iterator[PoseRow]:
        """Spins to the end of the recording, and yields the poses that come back."""
        while not self._is_finished:
            try:
                self.executor.spin_once()
            finally:  # a signal in the middle of a call to ROS comes out as any kind of error
                if not self.context.ok():
                    raise KeyboardInterrupt
            while self._rows:
                yield self._rows.popleft()
        self._run.note_ends(self._attention.flush())
        if self._playback.collect and not self._run.instants:
            raise InputError(
                "no poses came back on head_poses; start the room's nodes, and add --wait"
            )

    def _health(self) -> Health:
        self._stage.flush()
        late = [
            f'camera "{camera}": the replay fell behind and dropped {count} frames; add --lockstep'
            for camera, count in self._skipped.items()
        ]
        return self._stage.health(self._first_ns).with_warnings(self._recording.remarks() + late)

    def _listen(self, kind: Any, topic: str, handle: Callable[[Any], None]) -> None:
        def receive(message: Any) -> None:
            try:
                self._frame.require(message)
            except InputError as error:
                self.get_logger().error(str(error), throttle_duration_sec=5.0)
            else:
                handle(message)

        self.create_subscription(kind, topic, receive, DEEP_QUEUE)

    def _step(self) -> None:
        wait_s = next(self._steps, False)
        self._is_finished = wait_s is False
        self._timer.timer_period_ns = math.ceil((wait_s or TICK_S) * SECOND)
        self._timer.reset()

    def _play(self) -> Iterator[float | None]:
        """Yields whenever it has to wait, with the seconds if known, so the executor can go on."""
        if self._playback.wait or self._playback.lockstep:
            reach = "" if self._playback.network else " on this machine"
            self.get_logger().info(f"waiting for the nodes{reach}")
            while not self._nodes_are_listening():
                for camera in self._infos:  # a node that has no calibration listens for that first
                    self._publish_info(camera, RCLPY.header(0, self._tf.optical_frame(camera)))
                yield from pause(0.1)
            yield from pause(SETTLE_S)
        self.get_logger().info(f"playing {self._recording.path}")
        pace = Pace(self._playback.rate)
        for frame in self._frames():
            if self._playback.lockstep:
                yield from self._lockstep.turn_of(frame.camera)
            else:
                yield from pause(pace.wait_s(frame))
                if pace.is_missed(frame.camera):
                    self._skipped[frame.camera] += 1
                    continue
            self._publish(frame)
            self._lockstep.note_image(frame)
            self._run.rates.note(frame.camera, frame.stamp_ns)
        if self._playback.lockstep or self._playback.collect:
            patience_s = PATIENCE_S if self._playback.lockstep else LAST_POSES_S
            yield from self._lockstep.last_answers(patience_s)

    def _frames(self) -> Iterator[Frame]:
        """Yields the recording's frames on one timeline, which a loop continues."""
        shift_ns, last_ns = None, 0
        while True:
            self._tracker.rewind()
            for index, frame in enumerate(self._recording.frames()):
                if shift_ns is None:
                    # A video's stamps count from its start, and are moved to the present.
                    shift_ns = 0 if self._is_bag else self.get_clock().now().nanoseconds
                    self._first_ns = frame.stamp_ns + shift_ns
                elif index == 0:
                    shift_ns = last_ns + SECOND // 10 - frame.stamp_ns
                last_ns = frame.stamp_ns + shift_ns
                self._tracker.publish_past(frame.stamp_ns, shift_ns)
                yield replace(frame, stamp_ns=last_ns)
            if not self._playback.loop or shift_ns is None:
                return

    def _nodes_are_listening(self) -> bool:
        return (
            all(publisher.get_subscription_count() for publisher in self._images.values())
            and self.count_publishers("head_views") >= len(self._images)
            and self.count_publishers("head_poses") > 0
            and (self.count_publishers("attention") > 0 or not self._playback.has_own_nodes)
        )

    def _publish(self, frame: Frame) -> None:
        # As it was recorded: the nodes will add the camera's offset themselves.
        recorded_ns = frame.stamp_ns - self._room.feeds[frame.camera].offset_ns
        stamped = RCLPY.header(recorded_ns, self._tf.optical_frame(frame.camera))
        self._publish_info(frame.camera, stamped)
        publisher = self._images[frame.camera]
        encode = RCLPY.image if publisher.msg_type is Image else RCLPY.jpeg
        publisher.publish(encode(frame.image, stamped))

    def _publish_info(self, camera: str, stamped: Header) -> None:
        if self._infos[camera].get_subscription_count():
            lens = self._room.feeds[camera].camera.lens
            self._infos[camera].publish(RCLPY.camera_info(lens, stamped))

    def _on_corrections(self, message: msg.Corrections) -> None:
        self._run.corrections = [*self._run.corrections, corrections_of(message)]

    def _on_views(self, message: msg.HeadViews) -> None:
        self._lockstep.note_views(message.viewpoint.camera)
        if self._playback.collect:
            self._stage.add(views_of(message))

    def _on_attention(self, message: msg.Attention) -> None:
        self._lockstep.note_attention(stamp_of(message))
        if self._playback.collect:
            self._run.note(map(event_of, message.events))

    def _on_poses(self, message: msg.HeadPoses) -> None:
        poses = poses_of(message)
        self._lockstep.note_poses(poses.stamp_ns)
        if self._playback.collect:
            self._attention.add(poses)
            self._rows += self._run.rows(poses, self._first_ns)
