"""Changes one value in YAML text, and leaves every other letter where it is.

Loading and dumping would move comments to other entries, and respell names such as 08.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from headpose_ros.files.names import spelled_as

COMMENT = re.compile(r"(?:^|\s)(#.*)", re.MULTILINE)
PLAIN = re.compile(r"(?i)(?!(null|true|false)$)[a-z_][\w-]*", re.ASCII)


class _Entry(NamedTuple):
    key: Any
    value: Any
    """None for a bare name in a list."""
    is_in_brackets: bool
    start: int
    end: int
    """Of its last letter, without the comments that follow."""


def with_value(text: str, keys: Sequence[str], value: Any) -> str:
    """Sets what these nested keys lead to. None removes it."""
    node, owner = YAML(typ="safe", pure=True).compose(text), None
    for depth, key in enumerate(keys, start=1):
        entries = _entries(text, node)
        entry = next((e for e in entries if spelled_as(e.key.value, [key]) == key), None)
        if entry is None and value is None:
            return text
        if entry is None:
            return with_value(_with_key(text, owner, node, key), keys, value)
        if depth == len(keys):
            return _without(text, entry) if value is None else _replaced(text, entry, value)
        node, owner = entry.value, entry
    return text


def _entries(text: str, node: Any) -> list[_Entry]:
    def end_of(key: Any, value: Any) -> int:
        if value is None:
            return int(key.end_mark.index)
        if isinstance(value, ScalarNode) and not value.value and not value.style:
            return text.index(":", key.end_mark.index) + 1
        is_block = not isinstance(value, ScalarNode) and not value.flow_style
        if is_block and isinstance(value, SequenceNode):
            return end_of(key, value.value[-1])
        return end_of(*value.value[-1]) if is_block else int(value.end_mark.index)

    if not isinstance(node, MappingNode | SequenceNode):
        return []
    items = node.value if isinstance(node, SequenceNode) else [node]
    return [
        _Entry(key, value, is_in_brackets, key.start_mark.index, end_of(key, value))
        for item in items
        for is_in_brackets in [bool(node.flow_style or getattr(item, "flow_style", False))]
        for key, value in (item.value if isinstance(item, MappingNode) else [(item, None)])
    ]


def _with_key(text: str, owner: _Entry | None, node: Any, key: str) -> str:
    """Adds an empty entry after the others of `node`."""
    new, entries = f"{_flow(key)}: {{}}", _entries(text, node)
    if entries and node.flow_style:
        return f"{text[: entries[-1].end]}, {new}{text[entries[-1].end :]}"
    if entries:
        lead = " " * node.start_mark.column + "- " * isinstance(node, SequenceNode)
        return _with_line(text, entries[-1].end, lead + new)
    if owner is None:
        return f"{text.rstrip()}\n{new}\n".lstrip()
    if owner.is_in_brackets:
        return _replaced(text, owner, {key: {}})
    cut, indent = owner.key.end_mark.index, " " * (owner.key.start_mark.column + 2)
    return _with_line(f"{text[:cut]}:{text[owner.end :]}", cut, indent + new)


def _replaced(text: str, entry: _Entry, value: Any) -> str:
    cut, indent = entry.key.end_mark.index, " " * (entry.key.start_mark.column + 2)
    comments = COMMENT.findall(text[cut : entry.end])
    lines = "".join(f"\n{indent}{line}" for line in [*comments, _flow(value)])
    return f"{text[:cut]}:{lines if comments else ' ' + _flow(value)}{text[entry.end :]}"


def _without(text: str, entry: _Entry) -> str:
    """An entry that has comments becomes one, or they would seem to be about the next."""
    if entry.is_in_brackets:
        before, after = text[: entry.start], text[entry.end :]
        return before + re.sub(r"^\s*, ?", "", after)
    start, end = text.rfind("\n", 0, entry.start) + 1, _end_of_line(text, entry.end)
    above, lines = text[:start].splitlines()[-1:], text[start:end].splitlines()
    has_comments = COMMENT.search(text[start:end]) or "".join(above).lstrip().startswith("#")
    indent = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    kept = "".join(f"{indent}# {line.removeprefix(indent)}\n" for line in lines if has_comments)
    return text[:start] + kept + text[end + 1 :]


def _with_line(text: str, after: int, line: str) -> str:
    end = _end_of_line(text, after)
    return f"{text[:end]}\n{line}\n{text[end + 1 :]}"


def _end_of_line(text: str, index: int) -> int:
    return f"{text}\n".index("\n", index)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    is_plain = isinstance(value, str) and PLAIN.fullmatch(value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)
