"""Motion capture in a table: a row per body and instant, or Motive's export."""

import math
from collections.abc import Iterator
from pathlib import Path

from headpose_ros.files.records import read_records
from headpose_ros.files.text import read_text
from headpose_ros.mocap.motive import motive_samples, motive_separator
from headpose_ros.mocap.samples import COLUMNS, Sample

NAME_COLUMNS = ("person", "body", "rigid_body", "name", "id", "subject", "participant")
LENGTH_TOLERANCE = 0.2
"""Of a quaternion. Rounding to a single digit stays within it."""


def table_samples(path: Path) -> Iterator[Sample]:
    text = read_text(path)
    if separator := motive_separator(path, text):
        return motive_samples(path, text, separator)
    return _of_rows(path)


def _of_rows(path: Path) -> Iterator[Sample]:
    for record in read_records(path, COLUMNS):
        name = next((record.label(c) for c in NAME_COLUMNS if c in record.cells), "0")
        pose = [record.number(column, default=math.nan) for column in COLUMNS[1:]]
        if (length := math.hypot(*pose[3:])) and abs(length - 1) > LENGTH_TOLERANCE:
            raise record.refusal(
                f"qx, qy, qz and qw have the length {length:.3g}", "give a unit quaternion"
            )
        yield Sample(name, "", [record.number("time_s"), *pose])
