"""Tables of head poses: results, references and given positions."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.files.cells import Record
from headpose_ros.files.records import cell_text, read_records
from headpose_ros.geometry import angles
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
FIT_COLUMNS = ("fitted", "fitted_offset_deg", "fitted_clock_s")
"""They stand in every row, so that they outlive copying, sorting and cutting the table."""
FIT_PARTS = CLOCK, TRANSFORM, MOUNTING = "clock", "transform", "mounting"


@dataclass(frozen=True)
class Fit:
    """Says what of a reference was fitted to estimates. A value is None if its part was fixed."""

    parts: tuple[str, ...] = ()
    offset_deg: float | None = None
    """Between the fitted face and the nearest axis of the rigid body."""
    clock_s: float | None = None


@dataclass(frozen=True, eq=False, slots=True)
class PoseRow:
    """Holds one person's head at one time, with angles in radians and NaN where unknown."""

    time_s: float
    person: str
    position: Array
    yaw: float = math.nan
    yaw_std: float = math.nan
    tilt: float = math.nan
    roll: float = math.nan
    body_yaw: float = math.nan
    views: int = 0
    face_camera: str = ""
    target: str = ""
    """What a simulated person looks at."""
    fit: Fit | None = None
    """Only a reference from motion capture has one."""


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
) -> list[PoseRow]:
    """Returns the rows in order of time. Only time, person and position may not be empty."""
    rows: dict[tuple[float, str], PoseRow] = {}
    for record in read_records(path, required):
        row = PoseRow(
            time_s=record.number("time_s"),
            person=record.label("person"),
            position=np.array([record.number(column) for column in ("x_m", "y_m", "z_m")]),
            yaw=angles.wrap(record.angle("yaw_deg")),
            yaw_std=record.angle("yaw_std_deg"),
            tilt=record.angle("tilt_deg"),
            roll=record.angle("roll_deg"),
            body_yaw=record.angle("body_yaw_deg"),
            views=int(record.number("views", default=0)),
            face_camera=record.cells.get("face_camera", ""),
            target=record.cells.get("target", ""),
            fit=_fit_of(record) if "fitted_offset_deg" in record.cells else None,
        )
        if abs(row.position[2]) > max_height_m:
            raise record.refusal(f"a head is {row.position[2]:g} m high", "give it in metres")
        if rows.setdefault((row.time_s, row.person), row) is not row:
            raise record.refusal(
                f"person {row.person} is at {row.time_s} s twice",
                "delete one row, or give the times with all their digits",
            )
    return sorted(rows.values(), key=lambda row: row.time_s)


def _fit_of(record: Record) -> Fit:
    offset_deg, clock_s = (record.number(column, math.inf) for column in FIT_COLUMNS[1:])
    return _shared_fit(record.cells.get("fitted", ""), offset_deg, clock_s)


@lru_cache(maxsize=64)
def _shared_fit(text: str, *numbers: float) -> Fit:
    parts = tuple(part for part in FIT_PARTS if part in text.lower())
    return Fit(parts, *(number if math.isfinite(number) else None for number in numbers))


def column(rows: Sequence[PoseRow], name: str) -> Array:
    return np.array([getattr(row, name) for row in rows], float)
