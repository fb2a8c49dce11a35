"""Reads and changes the targets and the ignored areas of a room file, and keeps the rest of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.files.output import keep_copy, rewrite
from headpose_ros.files.text import named_entries, read_text, yaml_of
from headpose_ros.files.validation import lower_case_keys, validated
from headpose_ros.files.yaml_edits import with_value
from headpose_ros.room.polygons import Polygons
from headpose_ros.room.room_file import CameraEntry
from headpose_ros.room.target_entries import entries_of, targets_of
from headpose_ros.room.targets import Target


@dataclass(frozen=True, eq=False)
class Marked:
    """Holds what can be drawn into a room."""

    targets: tuple[Target, ...] = ()
    ignored: Mapping[str, Polygons] = field(default_factory=dict)
    """By camera."""


class MarkedFile:
    """A room file, or any YAML file with `targets`. One that is new starts with `heading`."""

    def __init__(self, path: Path, heading: str = "") -> None:
        self.path, self._heading = path.resolve(), heading
        self._was_there = self._lacks_copy = self.path.exists()

    def read(self, otherwise: tuple[Target, ...] = ()) -> Marked:
        """A file that does not mention targets has the `otherwise` ones."""
        return self._marked_in(self._text(), otherwise)

    def save(self, marked: Marked, earlier: Marked) -> None:
        """Writes what differs from `earlier`, and what the file lacks."""
        before = self._text()
        has = [target.name for target in self._marked_in(before).targets]
        text = before if "targets" in self._keys(before) else with_value(before, ["targets"], {})
        for name in {t.name for t in earlier.targets} - {t.name for t in marked.targets}:
            text = with_value(text, ["targets", name], None)
            has = [other for other in has if other != name]
        for target in marked.targets:
            if target not in earlier.targets or target.name not in has:
                entry = entries_of([target])[target.name]
                text = with_value(text, ["targets", target.name], entry)
        for camera, areas in marked.ignored.items():
            if areas != earlier.ignored.get(camera, ()):
                text = with_value(text, ["cameras", camera, "ignore"], areas or None)

        # YAML's anchors can tie other entries to those that were changed.
        names = {target.name for target in self._marked_in(text).targets}
        is_whole = names == {*has, *(target.name for target in marked.targets)}
        if not is_whole or self._rest(text, marked) != self._rest(before, marked):
            raise InputError(f"{self.path}: cannot be changed safely; type the targets in")
        if self._lacks_copy:
            keep_copy(self.path)
        rewrite(self.path, text)
        self._was_there, self._lacks_copy = True, False

    def _text(self) -> str:
        if self._was_there and not self.path.exists():
            raise InputError(f"{self.path}: has been moved or removed; put it back")
        return read_text(self.path) if self.path.exists() else self._heading

    def _keys(self, text: str) -> dict[str, Any]:
        if not isinstance(content := yaml_of(text, self.path, as_typed=True) or {}, dict):
            raise InputError(f"{self.path}: is no room file; it has to hold keys with values")
        return lower_case_keys(content)

    def _cameras(self, text: str) -> dict[str, CameraEntry]:
        entries = named_entries(self._keys(text).get("cameras") or {})
        return {name: validated(CameraEntry, own or {}, self.path) for name, own in entries}

    def _marked_in(self, text: str, otherwise: tuple[Target, ...] = ()) -> Marked:
        keys = self._keys(text)
        targets = targets_of(keys["targets"], self.path) if "targets" in keys else otherwise
        return Marked(targets, {name: c.ignore for name, c in self._cameras(text).items()})

    def _rest(self, text: str, marked: Marked) -> object:
        cameras = {
            spelled_as(name, marked.ignored): stated
            for name, camera in self._cameras(text).items()
            if (stated := camera.model_dump(exclude={"ignore"}, exclude_defaults=True))
        }
        return self._keys(text) | {"targets": None, "cameras": cameras}
