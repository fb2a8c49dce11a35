"""Text files that people write and read."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError

from headpose_ros.errors import InputError


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


class _AsTyped(SafeConstructor):
    """Leaves numbers, truth values and dates as the text that was typed."""


for _kind in ("int", "float", "bool", "timestamp"):
    _AsTyped.add_constructor(f"tag:yaml.org,2002:{_kind}", SafeConstructor.construct_scalar)


def read_yaml(path: Path, as_typed: bool = False) -> Any:
    return yaml_of(read_text(path), path, as_typed)


def yaml_of(text: str, source: object, as_typed: bool = False) -> Any:
    """Parses YAML.

    `as_typed` keeps the names 08 and 1.10 as they are, and leaves numbers to `validated`.
    """
    reader = YAML(typ="safe", pure=True)
    if as_typed:
        reader.Constructor = _AsTyped
    try:
        return reader.load(text)
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        raise InputError(
            f"{place}: not valid YAML: {problem}; indent with plain spaces, put one after each "
            "colon, and give each key once"
        ) from error


def write_yaml(path: Path, content: Any) -> None:
    writer = YAML(typ="safe", pure=True)
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump(content, path)


def named_entries(entries: Any) -> Iterator[tuple[str, Any]]:
    """Yields names and contents from a mapping, a list of names, or a list of mappings."""
    for group in entries if isinstance(entries, list) else [entries]:
        pairs = group.items() if isinstance(group, dict) else [(group, None)]
        yield from (("" if name is None else str(name), content) for name, content in pairs)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object ({error})") from error


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", "utf-8")
