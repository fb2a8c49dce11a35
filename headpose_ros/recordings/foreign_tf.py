"""A bag's moving TF frames without the package's own heads, whose names others may use too."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.messages.tf_tree import MOVING_TOPIC, head_frame, is_head_frame
from headpose_ros.recordings.bag import Bag

POSES_TYPE = "headpose_ros/msg/HeadPoses"
SAME_PLACE_M = 1e-4
MIN_FOREIGN_SHARE = 0.25
"""Of a frame's links. Fewer without a pose are our own, whose poses the recorder has missed."""


def foreign_links(bag: Bag) -> Iterator[tuple[int, Any]]:
    """Yields each link on /tf with its time of arrival, unless it only repeats a recorded pose."""
    own = _OwnHeads(bag)
    return ((arrival_ns, link) for arrival_ns, link in _links(bag) if link not in own)


def _links(bag: Bag) -> Iterator[tuple[int, Any]]:
    for message in bag.messages([MOVING_TOPIC]):
        for link in message.content.transforms:
            yield message.arrival_ns, link


def _child(link: Any) -> str:
    return str(link.child_frame_id.lstrip("/"))


class _OwnHeads:
    """Recognises the links that the visualizer has made of the bag's HeadPoses."""

    def __init__(self, bag: Bag) -> None:
        self._places: dict[tuple[int, str], tuple[float, float, float]] = {}
        self._rooms: set[str] = set()
        first_ns, last_ns = math.inf, -math.inf
        for message in bag.messages(bag.topics_of(POSES_TYPE)):
            poses = message.content
            first_ns, last_ns = min(first_ns, message.arrival_ns), max(last_ns, message.arrival_ns)
            self._rooms.add(poses.header.frame_id.lstrip("/"))
            for head in poses.heads:
                place = head.pose.position
                self._places[stamp_of(poses), head_frame(head.person)] = place.x, place.y, place.z
        links: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for arrival_ns, link in _links(bag) if self._rooms else ():
            if first_ns <= arrival_ns <= last_ns and self._looks_own(link):
                links[_child(link)] += 1
                if not self._repeats_a_pose(link):
                    others[_child(link)] += 1
        self._shared = {name for name in others if others[name] > MIN_FOREIGN_SHARE * links[name]}

    def __contains__(self, link: Any) -> bool:
        if not self._looks_own(link):
            return False
        return _child(link) not in self._shared or self._repeats_a_pose(link)

    def _looks_own(self, link: Any) -> bool:
        return link.header.frame_id.lstrip("/") in self._rooms and is_head_frame(_child(link))

    def _repeats_a_pose(self, link: Any) -> bool:
        head = _child(link).rpartition("/")[2]  # without the room's namespace
        place, shift = self._places.get((stamp_of(link), head)), link.transform.translation
        return place is not None and math.dist(place, (shift.x, shift.y, shift.z)) < SAME_PLACE_M
