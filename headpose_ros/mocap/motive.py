"""Reads the rigid bodies of a CSV file that OptiTrack's Motive has exported."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, permutations, zip_longest
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.blocks import Line
from headpose_ros.files.records import blocks_of, column_names, split_lines, top_lines
from headpose_ros.mocap.samples import Sample

METRES_PER_UNIT = {"meters": 1, "centimeters": 0.01, "millimeters": 0.001}
ROTATION_TYPES = ("quaternion", *map("".join, permutations("xyz")))
TIME = "time"
ADVICE = "export it again from Motive, with the header and the rigid bodies"


@dataclass(frozen=True)
class _Export:
    metres_per_unit: float
    rotation_type: str
    header: list[str]
    bodies: dict[str, list[str]]
    """Each one's columns: the position, and then the rotation in the order of its type."""


def motive_separator(path: Path, text: str) -> str | None:
    """Returns None for a table that is not Motive's. A spreadsheet may have changed the commas."""
    for separator, _, cells in top_lines(path, text):
        if column_names(cells[:1]) == ["format_version"] and len(cells) > 2:
            return separator
    return None


def motive_samples(path: Path, text: str, separator: str) -> Iterator[Sample]:
    lines = split_lines(path, text, separator)
    export = _read_header(path, lines)
    # Most columns are those of markers, which may run into thousands.
    places = [place for place, name in enumerate(export.header) if name]
    header = [export.header[place] for place in places]
    narrow = ((n, [cells[p] if p < len(cells) else "" for p in places]) for n, cells in lines)
    records = (record for block in blocks_of(path, narrow, header, [TIME]) for record in block)
    rows = ([r.number(TIME), *(r.number(c, math.nan) for c in header[1:])] for r in records)
    table = np.fromiter(rows, (float, len(header)))
    for name, columns in export.bodies.items():
        values = table[:, [header.index(column) for column in columns]]
        is_seen = np.isfinite(values).all(axis=1)
        poses = np.full((len(table), 7), np.nan)
        if is_seen.any():
            poses[is_seen, :3] = export.metres_per_unit * values[is_seen, :3]
            poses[is_seen, 3:] = _quaternions(values[is_seen, 3:], export.rotation_type)
        yield from (Sample(name, "", row) for row in np.column_stack([table[:, 0], poses]))


def _quaternions(values: Array, rotation_type: str) -> Array:
    if rotation_type == "quaternion":
        return values
    # Motive's angles are degrees, each about the axis as the earlier turns have left it.
    return np.asarray(Rotation.from_euler(rotation_type.upper(), values, degrees=True).as_quat())


def _read_header(path: Path, lines: Iterator[Line]) -> _Export:
    """Below the settings, each column has a type, a name, an id, a quantity and an axis."""
    first = next(cells for _, cells in lines if column_names(cells[:1]) == ["format_version"])
    settings = dict(pairwise(column_names(first)))
    rows: list[list[str]] = []
    for _, cells in lines:
        if rows or "rigid_body" in column_names(cells):
            rows.append(cells)
        if column_names(cells[:1]) == ["frame"]:
            break
    if len(rows) < 4 or column_names(rows[-1][:1]) != ["frame"]:
        raise InputError(f"{path}: holds no rigid bodies under Motive's header; {ADVICE}")
    unit, rotation_type = settings.get("length_units", ""), settings.get("rotation_type", "")
    if unit not in METRES_PER_UNIT or rotation_type not in ROTATION_TYPES:
        raise InputError(
            f'{path}: its first line gives the Length Units "{unit}" and the Rotation Type '
            f'"{rotation_type}"; {ADVICE}, in meters and as quaternions'
        )
    header: list[str] = []
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for kind, name, quantity, axis in zip_longest(*rows[:2], *rows[-2:], fillvalue=""):
        part = f"{quantity} {axis}".lower()
        if axis.lower().startswith(TIME) and TIME not in header:
            header.append(TIME)
        elif kind.lower() == "rigid body" and quantity.lower() in ("position", "rotation"):
            if part in found[name]:
                raise InputError(f'{path}: two rigid bodies are called "{name}"; rename one')
            found[name][part] = f"{name} {part}"
            header.append(found[name][part])
        else:
            header.append("")
    axes = "xyzw" if rotation_type == "quaternion" else rotation_type
    parts = [f"position {axis}" for axis in "xyz"] + [f"rotation {axis}" for axis in axes]
    if not found or next(filter(None, header)) != TIME:
        raise InputError(f"{path}: has no times before its rigid bodies; {ADVICE}")
    for name, columns in found.items():
        if columns.keys() != set(parts):
            raise InputError(
                f'{path}: "{name}" needs just the columns {", ".join(parts)}; {ADVICE}'
            )
    bodies = {name: [columns[part] for part in parts] for name, columns in found.items()}
    return _Export(METRES_PER_UNIT[unit], rotation_type, header, bodies)
