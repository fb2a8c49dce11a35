"""ROS4HRI's groups, and each person's engagement with the robot."""

from collections.abc import Iterable, Mapping

from hri_msgs.msg import EngagementLevel, Group
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header

from headpose_ros.messages.ros_fields import nanoseconds
from headpose_ros.nodes.plumbing.base import RELIABLE, StageNode
from headpose_ros.observations import SECOND

ENGAGING_NS = 2 * SECOND
"""Of looking at the robot to be engaged, and of looking away to be disengaged again."""
LATEST_GROUPS = QoSProfile(depth=64, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Interactions:
    """Publishes under the ids of persons."""

    def __init__(self, node: StageNode, humans: str) -> None:
        self._node, self._humans = node, humans
        self._topic = node.create_publisher(Group, f"{humans}/interactions/groups", LATEST_GROUPS)
        self._groups: dict[str, list[str]] = {}
        self._statuses: dict[str, Publisher] = {}
        self._engaged_ns: dict[str, int] = {}
        self._stamp_ns = 0

    def publish_groups(self, header: Header, groups: Iterable[list[str]]) -> None:
        """Sends only changes. A group that has ended comes once more, without members."""
        now = {"_".join(["group", *members]): members for members in groups if members[1:]}
        for name in sorted(self._groups.keys() - now.keys()) + sorted(
            now.keys() - self._groups.keys()
        ):
            self._topic.publish(Group(header=header, group_id=name, members=now.get(name, [])))
        self._groups = now

    def publish_engagement(self, header: Header, are_looking: Mapping[str, bool | None]) -> None:
        """Takes None where there is no robot to look at."""
        last_ns, self._stamp_ns = self._stamp_ns, nanoseconds(header.stamp)
        step_ns = min(abs(self._stamp_ns - last_ns), ENGAGING_NS // 4)
        for person in self._statuses.keys() - are_looking.keys():
            self._node.destroy_publisher(self._statuses.pop(person))
            del self._engaged_ns[person]
        for person, is_looking in are_looking.items():
            if person not in self._statuses:
                topic = f"{self._humans}/persons/{person}/engagement_status"
                self._statuses[person] = self._node.passing_publisher(
                    EngagementLevel, topic, RELIABLE
                )
            held_ns = self._engaged_ns.get(person, 0) + (step_ns if is_looking else -step_ns)
            self._engaged_ns[person] = min(max(held_ns, 0), ENGAGING_NS)
            self._statuses[person].publish(
                EngagementLevel(header=header, level=_level(is_looking, held_ns))
            )


def _level(is_looking: bool | None, held_ns: int) -> int:
    if is_looking is None:
        return int(EngagementLevel.UNKNOWN)
    if is_looking:
        return int(EngagementLevel.ENGAGED if held_ns >= ENGAGING_NS else EngagementLevel.ENGAGING)
    return int(EngagementLevel.DISENGAGING if held_ns > 0 else EngagementLevel.DISENGAGED)
