"""Writes changed targets into a room file, and keeps the rest of it with its comments."""

import io
import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.util import load_yaml_guess_indent

from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.files.output import scratch
from headpose_ros.files.text import named_entries, read_text, yaml_of
from headpose_ros.room.target_entries import entries_of, targets_of
from headpose_ros.room.targets import Target

COMMENT = re.compile(r"(?:^|\s)(#.*)", re.MULTILINE)


def save_targets(path: Path, changes: Mapping[str, Target | None], heading: str = "") -> None:
    """Adds, replaces or with None removes targets. A file that is new starts with `heading`."""
    path = path.resolve()
    before = read_text(path) if path.exists() else heading
    if not isinstance(stated := yaml_of(before, path, as_typed=True) or {}, dict):
        raise InputError(f"{path}: is no room file; it has to hold keys with values")
    key = spelled_as("targets", list(map(str, stated)))
    after = _edited(before, key, changes)

    # Nothing but the targets may have changed, and those have to be sound.
    written = yaml_of(after, path, as_typed=True)
    targets_of(written[key], path)
    if written | {key: None} != stated | {key: None}:
        raise InputError(f"{path}: cannot be rewritten without changing it; type the targets in")
    has_returns = path.exists() and b"\r\n" in path.read_bytes()
    with scratch(path.parent) as stage:
        (new := stage / path.name).write_text(
            after, "utf-8", newline="\r\n" if has_returns else "\n"
        )
        if path.exists():
            shutil.copymode(path, new)  # it may hold a camera's password
        new.replace(path)


def _edited(text: str, key: str, changes: Mapping[str, Target | None]) -> str:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 1000
    _, indent, offset = load_yaml_guess_indent(text)
    yaml.indent(sequence=max(indent or 2, (offset or 0) + 2), offset=offset or 0)
    yaml.map_indent = min(
        (len(spaces) for spaces in re.findall(r"(?m)^( +)[^\s#-]", text)), default=2
    )
    content = yaml.load(text) or CommentedMap()
    if not isinstance(content.get(key), dict):
        content[key] = CommentedMap(named_entries(content.get(key) or {}))
    entries = content[key]
    for name, target in changes.items():
        known = next((k for k in entries if spelled_as(str(k), [name]) == name), name)
        if target is None:
            entries.pop(known, None)
        else:
            _put(entries, known, target)
    yaml.dump(content, out := io.StringIO())
    # A comment goes with the entry before it, also when that is removed.
    lost = [comment for comment in COMMENT.findall(text) if comment.strip() not in out.getvalue()]
    return "".join([out.getvalue(), *(f"{comment}\n" for comment in lost)])


def _put(entries: Any, name: Any, target: Target) -> None:
    """Changes an entry's value in place if its kind stays, which keeps the comments around it."""
    rounded = target if target.corners is None else Target(target.name, target.corners.round(3) + 0)
    (entry,) = entries_of([rounded]).values()
    flow = YAML().load(json.dumps(entry))
    ((kind, value),) = flow.items()
    if isinstance(entries.get(name), dict) and list(entries[name]) == [kind]:
        entries[name][kind] = value
    else:
        entries[name] = flow
