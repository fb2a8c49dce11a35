"""Where cameras and other frames are, according to the latest transforms."""

import heapq
import re
from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
import scipy

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Placement
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.observations import SECOND

STATIC_TOPIC, MOVING_TOPIC = "/tf_static", "/tf"
MAX_HELD, OTHER_CLOCK_NS = 5000, 5 * SECOND
MAX_HEAD_FRAMES = 1000
"""The package's own heads take ever new names, of which a week has thousands."""


def head_frame(person: int) -> str:
    return f"head_{person}"


def is_head_frame(frame: str) -> bool:
    return bool(re.fullmatch(r"(.*/)?head_\d+", frame))


class TfTree:
    """Keeps the latest transform of each frame, but forgets old heads that nobody asks for."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}
        """Per frame, its parent and its 4 × 4 pose there."""
        self._recent_heads: dict[str, None] = {}
        """Those heard of longest ago come first."""
        self._asked: set[str] = set()
        self._held: list[tuple[int, int, Any]] = []
        self._arrivals = count()

    def hold(self, message: Any) -> None:
        """Keeps transforms until their time comes, since poses are older than the latest."""
        for transform in message.transforms:
            heapq.heappush(self._held, (stamp_of(transform), next(self._arrivals), transform))
            if len(self._held) > MAX_HELD:
                self.add_transform(heapq.heappop(self._held)[-1])

    def advance(self, stamp_ns: int) -> None:
        """Applies those up to a stamp, and at once those of another clock, which is far ahead."""
        if self._held and self._held[0][0] > stamp_ns + OTHER_CLOCK_NS:
            stamp_ns = max(self._held)[0]
        while self._held and self._held[0][0] <= stamp_ns:
            self.add_transform(heapq.heappop(self._held)[-1])

    def add(self, message: Any) -> None:
        for transform in message.transforms:
            self.add_transform(transform)

    def add_transform(self, stamped: Any) -> bool:
        """Returns False for a `TransformStamped` that tf2 would ignore, too."""
        turn, shift = stamped.transform.rotation, stamped.transform.translation
        numbers = np.array([turn.x, turn.y, turn.z, turn.w, shift.x, shift.y, shift.z])
        if not (np.isfinite(numbers).all() and numbers[:4].any()):
            return False
        frame, pose = stamped.child_frame_id.lstrip("/"), np.eye(4)
        pose[:3, :3], pose[:3, 3] = (
            scipy.spatial.transform.Rotation.from_quat(numbers[:4]).as_matrix(),
            numbers[4:],
        )
        self._parents[frame] = (stamped.header.frame_id.lstrip("/"), pose)
        if is_head_frame(frame):
            self._note_head(frame)
        return True

    def _note_head(self, frame: str) -> None:
        self._recent_heads.pop(frame, None)
        self._recent_heads[frame] = None
        if len(self._recent_heads) > MAX_HEAD_FRAMES:
            oldest = next(iter(self._recent_heads))
            del self._recent_heads[oldest]
            if oldest not in self._asked:
                del self._parents[oldest]

    def root(self, frame: str) -> str:
        return self.in_root(frame)[0]

    def connects(self, frame: str, other: str) -> bool:
        return frame.lstrip("/") != other and self.root(frame) == self.root(other)

    def placement(self, optical_frame: str, room_frame: str) -> Placement:
        if not self.connects(optical_frame, room_frame):
            raise InputError(
                f'{STATIC_TOPIC} does not place its frame "{optical_frame}" in "{room_frame}"'
            )
        room_to_camera = np.linalg.inv(self.in_root(optical_frame)[1]) @ self.in_root(room_frame)[1]
        return Placement(room_to_camera[:3, :3], room_to_camera[:3, 3])

    def positions(self, frames: Iterable[str], room_frame: str) -> dict[str, Array]:
        """Returns the room positions of those frames that are known."""
        known = (frame for frame in frames if self.connects(frame, room_frame))
        return {frame: self.placement(frame, room_frame).position for frame in known}

    def in_root(self, frame: str) -> tuple[str, Array]:
        """Returns the root of a frame's tree, and the frame's pose there."""
        frame, pose = frame.lstrip("/"), np.eye(4)
        for _ in self._parents:  # bounded, in case the frames form a ring
            if frame not in self._parents:
                break
            self._asked.add(frame)
            frame, step = self._parents[frame]
            pose = step @ pose
        return frame, pose
