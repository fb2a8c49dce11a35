"""Where the TF frames that are targets were, as a recording goes on."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from headpose_ros.arrays import Array
from headpose_ros.messages.ros_fields import stamp_of
from headpose_ros.messages.tf_tree import STATIC_TOPIC, TfTree
from headpose_ros.recordings.bag import Bag, is_bag
from headpose_ros.recordings.foreign_tf import foreign_transforms
from headpose_ros.room.room import Room


class RecordedTf:
    """Plays a bag's TF forward, in step with its images."""

    def __init__(self, path: Path | None, room: Room) -> None:
        self._room, self._tree = room, TfTree()
        self._frames = [target.frame for target in room.targets if target.frame]
        self._transforms: Iterator[Any] = iter(())
        if self._frames and path and path.exists() and is_bag(path):
            bag = Bag(path)
            for message in bag.messages([STATIC_TOPIC]):
                self._tree.add(message.content)
            self._transforms = (transform for _, transform in foreign_transforms(bag))
        self._next = next(self._transforms, None)

    def at(self, stamp_ns: int) -> dict[str, Array]:
        """Returns the room positions of the target frames at a stamp. Stamps must come in order."""
        while self._next is not None and stamp_of(self._next) <= stamp_ns:
            self._tree.add_transform(self._next)
            self._next = next(self._transforms, None)
        return self._tree.positions(self._frames, self._room.frame)

    def remarks(self) -> list[str]:
        known, frame = self._tree.positions(self._frames, self._room.frame), self._room.frame
        return [
            f'target "{target.name}" was left out: no TF places "{target.frame}" in "{frame}"'
            for target in self._room.targets
            if target.frame and target.frame not in known
        ]
