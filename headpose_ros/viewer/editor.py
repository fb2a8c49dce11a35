"""The targets and ignored areas that all visitors of a page share, with undo and Save."""

from dataclasses import replace
from itertools import count
from typing import Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.polygons import Polygons
from headpose_ros.room.target_entries import entries_of, targets_of
from headpose_ros.room.target_saving import Marked, MarkedFile
from headpose_ros.room.targets import Target

MAX_UNDO = 200


class Owner(Protocol):
    """A live room or a stored run. A lone camera's file has another frame than its poses."""

    def placed(self, targets: tuple[Target, ...]) -> tuple[Target, ...]:
        """Takes them as the file states them, and returns them in the frame of the poses."""

    def stated(self, target: Target) -> Target:
        """Does the reverse, for one that is in metres."""

    def stated_camera(self, camera: Camera) -> Camera:
        """Returns it as it was before any bump, which is what a target's pixels refer to."""

    def use(self, targets: tuple[Target, ...]) -> None:
        """Is told each change."""

    def note_saved(self, marked: Marked) -> str:
        """Returns what else the user should know."""


class Editor:
    """Holds the targets as their file states them."""

    def __init__(self, owner: Owner, file: MarkedFile, marked: Marked) -> None:
        self.owner, self.file = owner, file
        self.marked = self._saved = marked
        self._history: list[Marked] = []

    @property
    def is_unsaved(self) -> bool:
        return self.marked is not self._saved

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def placed(self) -> tuple[Target, ...]:
        return self.owner.placed(self.marked.targets)

    def adopt(self, targets: tuple[Target, ...]) -> None:
        """Takes over those that were set elsewhere, unless work would be lost."""
        if not self.is_unsaved and entries_of(targets) != entries_of(self.marked.targets):
            self.marked = self._saved = replace(self.marked, targets=targets)

    def fresh_name(self) -> str:
        names, taken = (f"target_{n}" for n in count(1)), [t.name for t in self.marked.targets]
        return next(name for name in names if spelled_as(name, taken) not in taken)

    def require_free(self, name: str) -> None:
        """The file may hold targets that the page does not show."""
        targets_of({name: {"point": [0, 0, 0]}}, "the name")
        known = [target.name for target in self._saved.targets]
        unseen = [t.name for t in self.file.read().targets if t.name not in known]
        taken = [*unseen, *(target.name for target in self.marked.targets)]
        if spelled_as(name, taken) in taken:
            raise InputError(f'There is a "{name}" already. Choose another name, or remove that.')

    def put(self, target: Target) -> None:
        targets = {t.name: t for t in self.marked.targets} | {target.name: _rounded(target)}
        self._change(replace(self.marked, targets=tuple(targets.values())))

    def remove(self, name: str) -> None:
        kept = tuple(target for target in self.marked.targets if target.name != name)
        self._change(replace(self.marked, targets=kept))

    def move(self, name: str, middle: Array, turn_deg: float = 0) -> None:
        """Puts its middle there, which makes it one in metres, and turns it about the vertical."""
        target = next(target for target in self.placed() if target.name == name)
        if (corners := target.corners) is not None:
            turn = Rotation.from_euler("z", turn_deg, degrees=True)
            moved = middle + turn.apply(corners - corners.mean(axis=0))
            self.put(self.owner.stated(Target(name, moved, is_opaque=target.is_opaque)))

    def ignore(self, camera: str, areas: Polygons) -> None:
        self._change(replace(self.marked, ignored={**self.marked.ignored, camera: areas}))

    def undo(self) -> None:
        if self._history:
            self.marked = self._history.pop()
            self.owner.use(self.marked.targets)

    def save(self) -> str:
        emptied: dict[str, Polygons] = dict.fromkeys(self._saved.ignored, ())
        whole = replace(self.marked, ignored={**emptied, **self.marked.ignored})
        self.file.save(whole, self._saved)
        self._saved = self.marked
        return f"Saved into {self.file.path.name}. {self.owner.note_saved(self.marked)}"

    def _change(self, marked: Marked) -> None:
        self.owner.placed(targets_of(entries_of(marked.targets), "the targets"))  # or refuses
        self._history, self.marked = [*self._history[-MAX_UNDO:], self.marked], marked
        self.owner.use(marked.targets)


def _rounded(target: Target) -> Target:
    corners = None if target.corners is None else target.corners.round(3) + 0
    pixels = {camera: np.round(own, 1) for camera, own in target.pixels.items()}
    return replace(target, corners=corners, pixels=pixels)
