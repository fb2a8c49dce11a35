"""Publishes the groups and the gestures in a node's poses."""

from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from headpose_ros import msg
from headpose_ros.conversation.gestures import GestureTracker
from headpose_ros.conversation.groups import GroupTracker
from headpose_ros.messages.own_messages import gesture_message, groups_message
from headpose_ros.nodes.outputs.markers import conversation_markers
from headpose_ros.nodes.plumbing.base import DEEP_QUEUE
from headpose_ros.observations import SECOND, Episode, Groups, HeadPoses

SHOWN_NS = 2 * SECOND
"""A gesture's marker stays until so long after it."""


class ConversationOutput:
    """Runs both stages, and keeps what their markers need."""

    def __init__(self, node: Node) -> None:
        self._groups, self._gestures = GroupTracker(), GestureTracker()
        self._group_topic = node.create_publisher(msg.Groups, "groups", DEEP_QUEUE)
        self._gesture_topic = node.create_publisher(msg.Gesture, "gestures", DEEP_QUEUE)
        self._now, self._lately = Groups(0, ()), list[Episode]()

    def add(self, poses: HeadPoses, frame: str) -> None:
        self._publish(self._groups.add(poses), self._gestures.add(poses), frame)

    def end(self, frame: str) -> None:
        """Ends everything, once the poses have stopped."""
        if any([self._groups.flush(), gestures := self._gestures.flush()]):
            self._publish(Groups(self._now.stamp_ns, ()), gestures, frame)

    def markers(self, poses: HeadPoses, header: Header) -> list[Marker]:
        return conversation_markers(self._now.groups, self._lately, poses, header)

    def _publish(self, groups: Groups, gestures: list[Episode], frame: str) -> None:
        self._now, now_ns = groups, groups.stamp_ns
        self._lately = [
            g for g in self._lately + gestures if 0 <= now_ns - (g.end_ns or 0) < SHOWN_NS
        ]
        self._group_topic.publish(groups_message(groups, frame))
        for gesture in gestures:
            self._gesture_topic.publish(gesture_message(gesture, now_ns, frame))
