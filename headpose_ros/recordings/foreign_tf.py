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
"""If less of a frame's transforms lack a pose, they are ours, and the recorder missed those."""


def foreign_transforms(bag: Bag) -> Iterator[tuple[int, Any]]:
    """Yields each transform on /tf with its time of arrival, unless it repeats a recorded pose."""
    own = _OwnHeads(bag)
    return (
        (arrival_ns, transform)
        for arrival_ns, transform in _transforms(bag)
        if transform not in own
    )


def _transforms(bag: Bag) -> Iterator[tuple[int, Any]]:
    for message in bag.messages([MOVING_TOPIC]):
        for transform in message.content.transforms:
            yield message.arrival_ns, transform


def _child(transform: Any) -> str:
    return str(transform.child_frame_id.lstrip("/"))


class _OwnHeads:
    """Recognises the transforms that the visualizer has made of the bag's HeadPoses."""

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
        transforms: Counter[str] = Counter()
        others: Counter[str] = Counter()
        for arrival_ns, transform in _transforms(bag) if self._rooms else ():
            if first_ns <= arrival_ns <= last_ns and self._looks_own(transform):
                transforms[_child(transform)] += 1
                if not self._repeats_a_pose(transform):
                    others[_child(transform)] += 1
        self._shared = {
            name for name in others if others[name] > MIN_FOREIGN_SHARE * transforms[name]
        }

    def __contains__(self, transform: Any) -> bool:
        if not self._looks_own(transform):
            return False
        return _child(transform) not in self._shared or self._repeats_a_pose(transform)

    def _looks_own(self, transform: Any) -> bool:
        return transform.header.frame_id.lstrip("/") in self._rooms and is_head_frame(
            _child(transform)
        )

    def _repeats_a_pose(self, transform: Any) -> bool:
        head = _child(transform).rpartition("/")[2]  # without the room's namespace
        place, shift = (
            self._places.get((stamp_of(transform), head)),
            transform.transform.translation,
        )
        return place is not None and math.dist(place, (shift.x, shift.y, shift.z)) < SAME_PLACE_M
