"""head_poses → attention, groups and gestures, with their markers, once per room."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from headpose_ros import msg
from headpose_ros.arrays import Array
from headpose_ros.attention.tracker import MEMORY_NS, AttentionTracker
from headpose_ros.errors import InputError
from headpose_ros.messages.own_messages import attention_message, poses_of, viewpoint_of
from headpose_ros.messages.tf_tree import MOVING_TOPIC, STATIC_TOPIC, TfTree
from headpose_ros.nodes.outputs.conversation import ConversationOutput
from headpose_ros.nodes.outputs.markers import attention_markers
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE, LATCHED, RELIABLE, TARGETS_TOPIC, StageNode
from headpose_ros.nodes.plumbing.live_camera import ALL_STATIC_FRAMES, declare_cameras
from headpose_ros.observations import Attention, Corrections
from headpose_ros.room.pictured_targets import in_room
from headpose_ros.room.room import ROOM_FRAME
from headpose_ros.room.target_entries import entries_of, with_cameras_named
from headpose_ros.room.targets import Target, camera_key


class AttentionNode(StageNode):
    """Tells from the poses what each person attends to."""

    def __init__(self, **options: Any) -> None:
        super().__init__("attention", **options)
        self._tracker, self._tree = (
            AttentionTracker((), self.declare_settings().min_confidence),
            TfTree(),
        )
        self._frame, self._stamp_ns = self.declare_room_frame(), 0
        self._attention = self.create_publisher(msg.Attention, "attention", DEEP_QUEUE)
        self._events = self.create_publisher(msg.AttentionEvent, "attention_events", DEEP_QUEUE)
        self._markers = self.create_publisher(MarkerArray, "attention_markers", RELIABLE)
        self._conversation = ConversationOutput(self)
        self.listen(msg.HeadPoses, "head_poses", self._on_poses, DEEP_QUEUE, "all")
        self._cameras: dict[str, Array] = {}
        self._anchors: dict[str, Any] = {}
        self._announcer = self.create_publisher(String, TARGETS_TOPIC, LATCHED)
        self._corrections = Corrections()
        self._lenses = declare_cameras(
            self, self._frame.name or ROOM_FRAME, lambda _: self.guarded(self._use, self._targets)
        )
        self._use(self.declare_targets(read_only=False))
        self.follow_corrections(self._note_corrections)
        self.add_on_set_parameters_callback(self._on_parameters)
        if not self.is_lockstep:
            self.create_timer(1.0, self._end_if_silent)

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name == "targets":
                    self._use(self.targets_in(parameter.value))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _use(self, targets: tuple[Target, ...]) -> None:
        """Subscribes to TF and to the cameras' views only once a target needs them."""
        feeds = {camera.feed.name: camera.feed for camera in self._lenses}
        cameras = {name: feed.camera for name, feed in feeds.items() if feed.is_calibrated}
        placed = [
            in_room(with_cameras_named([t], feeds, "targets")[0], cameras) if t.pixels else t
            for t in targets
        ]
        self._targets = targets
        self._tracker.set_targets(t for t in placed if t.corners is not None or not t.pixels)
        self._tf_frames = [target.frame for target in targets if target.frame]
        self._announcer.publish(String(data=json.dumps(entries_of(targets), ensure_ascii=False)))
        wanted: dict[str, tuple[Any, Callable[[Any], None], Any]] = {}
        if self._tf_frames:
            wanted[STATIC_TOPIC] = TFMessage, self._tree.add, ALL_STATIC_FRAMES
            wanted[MOVING_TOPIC] = TFMessage, self._tree.hold, DEEP_QUEUE
        if any(target.camera for target in targets):
            wanted["head_views"] = msg.HeadViews, self._on_views, RELIABLE
        for topic in wanted.keys() - self._anchors.keys():
            kind, handle, qos = wanted[topic]
            self._anchors[topic] = self.subscribe(kind, topic, partial(self._take, handle), qos)

    def _note_corrections(self, corrections: Corrections) -> None:
        self._corrections = corrections

    def _take(self, handle: Callable[[Any], None], message: Any, _: dict[str, Any]) -> None:
        self.guarded(handle, message)

    def also_waiting_for(self) -> str:
        self._tree.advance(self._stamp_ns)
        known = self._tree.positions(self._tf_frames, self._frame.name)
        missing = ", ".join(f'"{frame}"' for frame in self._tf_frames if frame not in known)
        return f'TF to place {missing} in "{self._frame.name or ROOM_FRAME}"' if missing else ""

    def _on_views(self, message: msg.HeadViews) -> None:
        self._frame.require(message)
        viewpoint = viewpoint_of(message.viewpoint)
        self._cameras[camera_key(viewpoint.camera)] = viewpoint.position

    def _on_poses(self, message: msg.HeadPoses) -> None:
        poses = replace(poses_of(message), level=self._corrections.level)
        self._stamp_ns, self.heads = poses.stamp_ns, len(poses.heads)
        self._tree.advance(poses.stamp_ns)
        tf_positions = self._tree.positions(self._tf_frames, self._frame.name) | self._cameras
        attention = self._tracker.add(poses, tf_positions)
        self._conversation.add(poses, self._frame.name)
        self._publish(attention)
        if self._markers.get_subscription_count():
            things = [target.placed(tf_positions) for target in self._tracker.targets]
            shown = attention_markers(attention, poses, things, message.header)
            shown += self._conversation.markers(poses, message.header)
            self._markers.publish(MarkerArray(markers=shown))

    def _end_if_silent(self) -> None:
        """Ends all episodes once the cameras have stopped."""
        is_silent = self.now_ns() - self.arrival_ns > MEMORY_NS
        if is_silent:
            self._conversation.end(self._frame.name)
        if is_silent and (ends := self._tracker.flush()):
            self._publish(Attention(self._stamp_ns, (), tuple(ends)))

    def _publish(self, attention: Attention) -> None:
        message = attention_message(attention, self._frame.name)
        for event in message.events:
            self._events.publish(event)
        self._attention.publish(message)
