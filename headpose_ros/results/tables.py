"""Tables of head poses: results, references and given positions."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from headpose_ros.arrays import Array
from headpose_ros.files.blocks import Block
from headpose_ros.files.cells import Record, cell_text
from headpose_ros.files.records import read_blocks, read_records
from headpose_ros.files.text import read_text
from headpose_ros.geometry import angles
from headpose_ros.results.rows import KINDS, NAMES, Fit, PoseRow, PoseTable, numbered
from headpose_ros.room.plausibility import MAX_HEIGHT_M

POSITION_COLUMNS = ("time_s", "person", "x_m", "y_m", "z_m")
POSE_COLUMNS = (
    *POSITION_COLUMNS,
    "yaw_deg",
    "yaw_std_deg",
    "views",
    "tilt_deg",
    "face_camera",
    "roll_deg",
)
TRUTH_COLUMNS = (*POSITION_COLUMNS, "yaw_deg", "tilt_deg", "body_yaw_deg", "roll_deg")
SCORED_COLUMNS = (*POSITION_COLUMNS, "yaw_deg")
ANGLES = ("yaw", "yaw_std", "tilt", "roll", "body_yaw")
ODD = ('"', "'", " ", "nan")
FIT_COLUMNS = ("fitted", "fitted_offset_deg", "fitted_clock_s")
"""They stand in every row, so that they outlive copying, sorting and cutting the table."""
FIT_PARTS = CLOCK, TRANSFORM, MOUNTING = "clock", "transform", "mounting"


def write_rows(path: Path, rows: Iterable[PoseRow], columns: Sequence[str]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        for row in rows:
            x, y, z = (f"{value:.4f}" for value in row.position)
            writer.writerow(
                {
                    "time_s": f"{row.time_s:.4f}",
                    "person": cell_text(row.person),
                    "x_m": x,
                    "y_m": y,
                    "z_m": z,
                }
                | {"yaw_deg": degrees_text(row.yaw), "yaw_std_deg": degrees_text(row.yaw_std)}
                | {"tilt_deg": degrees_text(row.tilt), "body_yaw_deg": degrees_text(row.body_yaw)}
                | {"views": str(row.views), "face_camera": cell_text(row.face_camera)}
                | {"roll_deg": degrees_text(row.roll), "target": row.target}
                | (_fit_cells(row.fit) if row.fit else {})
            )


def _fit_cells(fit: Fit) -> dict[str, str]:
    numbers = ("" if n is None else f"{n:.4f}" for n in (fit.offset_deg, fit.clock_s))
    return dict(zip(FIT_COLUMNS, [" ".join(fit.parts), *numbers], strict=True))


def degrees_text(angle: float) -> str:
    return "" if math.isnan(angle) else f"{math.degrees(angle):.2f}"


def read_rows(
    path: Path, required: Sequence[str] = SCORED_COLUMNS, max_height_m: float = MAX_HEIGHT_M
) -> PoseTable:
    """Returns the rows in order of time. Only time, person and position may not be empty."""
    parts = _as_written(path, max_height_m) or [
        _columns_of(block, max_height_m) for block in read_blocks(path, required)
    ]
    count = sum(len(part["time_s"]) for part in parts)
    columns = {name: _joined([part.pop(name) for part in parts]) for name in NAMES}
    table = PoseTable(columns, np.arange(count))
    times_s, people = table.column("time_s"), numbered(table.column("person"))[1]
    order = np.lexsort([people, times_s])
    repeats = order[1:][(np.diff(times_s[order]) == 0) & (np.diff(people[order]) == 0)]
    if len(repeats):
        index = int(repeats.min())
        raise next(islice(read_records(path, required), index, None)).refusal(
            f"person {table[index].person} is at {times_s[index]} s twice",
            "delete one row, or give the times with all their digits",
        )
    return table[np.argsort(times_s, kind="stable")]


def _as_written(path: Path, max_height_m: float) -> list[dict[str, Array]] | None:
    """Has NumPy read a run's table that nobody has changed, which is four times as quick."""
    header, _, text = read_text(path).partition("\n")
    if header != ",".join(POSE_COLUMNS) or not text.strip() or any(odd in text for odd in ODD):
        return None
    text = f"{text}\n".replace(",\n", ",nan\n").replace(",,", ",nan,").replace(",,", ",nan,")
    kinds = [(name, KINDS.get(name, float)) for name in POSE_COLUMNS]
    try:
        table = np.loadtxt(io.BytesIO(text.encode()), kinds, None, ",", ndmin=1, encoding="utf-8")
    except ValueError:
        return None
    places = np.column_stack([table[f"{axis}_m"] for axis in "xyz"])
    turns = {name: np.radians(table[f"{name}_deg"]) for name in ANGLES if name != "body_yaw"}
    is_sound = np.isfinite(places.sum() + table["time_s"].sum() + np.nansum([*turns.values()]))
    are_numbered = all(re.fullmatch("0|[1-9][0-9]*", person) for person in set(table["person"]))
    if not is_sound or not are_numbered or np.abs(places[:, 2]).max() > max_height_m:
        return None
    columns = {name: table[name] for name in ("time_s", "views")} | turns
    for name in ("person", "face_camera"):
        names, numbers = numbered(table[name])
        columns[name] = np.array(["" if n == "nan" else n for n in names], object)[numbers]
    columns |= {"position": places, "yaw": angles.wrap(turns["yaw"])}
    unsaid = {"body_yaw": math.nan, "target": "", "fit": None}
    return [columns | {n: np.full(len(table), v, KINDS.get(n, float)) for n, v in unsaid.items()}]


def _columns_of(block: Block, max_height_m: float) -> dict[str, Array]:
    def text(name: str) -> list[str]:
        return block.each(lambda record: record.cells.get(name, ""), name)

    columns: dict[str, ArrayLike | list[Fit | None]] = {
        "time_s": block.numbers("time_s"),
        "person": block.each(lambda record: record.label("person"), "person"),
        "position": (places := np.transpose([block.numbers(f"{axis}_m") for axis in "xyz"])),
        **{name: np.radians(block.numbers(f"{name}_deg", math.nan)) for name in ANGLES},
        "views": block.numbers("views", default=0),
        "face_camera": text("face_camera"),
        "target": text("target"),
        "fit": block.each(_fit_of, *FIT_COLUMNS),
    }
    for index in np.flatnonzero(np.abs(places[:, 2]) > max_height_m):
        record = block.record(block.lines[index])
        raise record.refusal(f"a head is {places[index, 2]:g} m high", "give it in metres")
    arrays: dict[str, Array] = {n: np.asarray(columns[n], KINDS.get(n, float)) for n in NAMES}
    return arrays | {"yaw": angles.wrap(arrays["yaw"])}


def _joined(parts: list[Array]) -> Array:
    """Joins a column's parts. One that never changes, as when it is left out, takes no memory."""
    values = np.concatenate(parts)
    is_constant = len(values) and values.tobytes() == values[:1].tobytes() * len(values)
    return values[:1].copy() if is_constant else values


def _fit_of(record: Record) -> Fit | None:
    if "fitted_offset_deg" not in record.cells:
        return None
    parts = tuple(part for part in FIT_PARTS if part in record.cells.get("fitted", "").lower())
    numbers = (record.number(column, math.inf) for column in FIT_COLUMNS[1:])
    return Fit(parts, *(number if math.isfinite(number) else None for number in numbers))
