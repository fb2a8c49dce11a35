"""Reads a reference, with what is known of how it was made."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel, FiniteFloat

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import Comparison, compare
from headpose_ros.files.text import read_yaml
from headpose_ros.files.validation import validated
from headpose_ros.recordings.recording import REFERENCE_FILE
from headpose_ros.results.frame_rates import usual_interval
from headpose_ros.results.rows import Fit, PoseRow, PoseTable, column
from headpose_ros.results.run import FIT_SUFFIX, fit_file_of
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import FIT_PARTS, read_rows

ROWS_PER_FRAME = 3
"""Of a reference from motion capture: enough to be interpolated to any run of its cameras."""
MIN_FIT_S = 2
OTHER_CLOCK_S = 24 * 3600
"""Times this far from a run do not merely go on after its end."""


class _Mounting(BaseModel):
    forward: tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class _FitFile(BaseModel):
    clock_offset_s: FiniteFloat | None = None
    mountings: dict[str | int, _Mounting] = {}


def compare_with(results: Results, reference: Path) -> Comparison:
    """Reads a reference, and pairs its heads with those of a result."""
    return compare_with_rows(results, reference, read_reference(reference))


def compare_with_rows(results: Results, reference: Path, truth: PoseTable) -> Comparison:
    """Does the same with a reference that has been read."""
    rows = results.rows
    if truth and _looks_fitted(truth, results.frame_s):  # it may have been renamed or moved
        folders = _table_at(reference).parent, results.folder
        truth = _with_fits(truth, [f for at in folders for f in sorted(at.glob(f"*{FIT_SUFFIX}"))])
    if rows and truth:
        start_s, end_s = rows[0].time_s, rows[-1].time_s
        if end_s <= results.end_s < math.inf:
            start_s, end_s = min(0, start_s), results.end_s
        require_same_clock(reference, truth, (start_s, end_s), results.frame_s)
    from_s, until_s = results.span_s
    first, last = np.searchsorted(
        truth.column("time_s"), [from_s or -math.inf, until_s or math.inf]
    )
    return compare(rows, truth[first:last], results.frame_rate)


def read_reference(path: Path) -> PoseTable:
    """Reads a table, or the folder that holds it."""
    if not (table := _table_at(path)).exists():
        raise InputError(
            f"{table}: no such file; name a table of true poses, "
            "or make one with `headpose reference`"
        )
    return _with_fits(read_rows(table), [fit_file_of(table)])


def _table_at(path: Path) -> Path:
    return path / REFERENCE_FILE if path.is_dir() else path


def _with_fits(rows: PoseTable, files: list[Path]) -> PoseTable:
    """A table of format 1 does not say that it was fitted, but one of these files may."""
    if rows and not rows[0].fit:
        for fits in (_read_fits(file) for file in files if file.exists()):
            if fits.keys() >= set(rows.column("person")):
                return PoseTable.of([replace(row, fit=fits[row.person]) for row in rows])
    return rows


def nearest_axis(forward: Array) -> tuple[str, float]:
    """Returns the axis, such as "+x", that is nearest to a direction, and the degrees between."""
    axis = int(np.abs(forward).argmax())
    off_deg = math.degrees(math.atan2(math.hypot(*np.delete(forward, axis)), abs(forward[axis])))
    return f"{'+' if forward[axis] > 0 else '-'}{'xyz'[axis]}", off_deg


def require_same_clock(
    path: Path, reference: Sequence[PoseRow], run_s: tuple[float, float], frame_s: float
) -> None:
    """Refuses a reference that says nothing about the time from the run's start to its end."""
    times_s, (start_s, end_s) = column(reference, "time_s"), run_s
    outside_s = np.maximum(start_s - times_s, times_s - end_s)
    if (far := outside_s > OTHER_CLOCK_S).mean() > 0.5:
        times_s, rows = times_s[far], f"{far.sum()} of its {len(far)} rows"
    elif times_s[0] > end_s + frame_s or times_s[-1] < start_s - frame_s:
        rows = "its rows"
    else:
        return
    raise InputError(
        f"{path}: the times do not overlap: {rows} are at {times_s[0]:.1f} to {times_s[-1]:.1f} s, "
        f"and the poses at {start_s:.1f} to {end_s:.1f} s. It is on another clock, or of another "
        "recording; count time_s in seconds from the first image in both"
    )


def _looks_fitted(rows: Sequence[PoseRow], frame_s: float) -> bool:
    has_rate = math.isclose(ROWS_PER_FRAME * usual_interval(rows), frame_s, rel_tol=0.02)
    return has_rate and rows[0].time_s >= MIN_FIT_S


def _read_fits(path: Path) -> dict[str, Fit]:
    """Takes every part for fitted, since the file does not say which were fixed."""
    file = validated(_FitFile, read_yaml(path), path)
    return {
        str(name): Fit(FIT_PARTS, nearest_axis(np.array(mounting.forward))[1], file.clock_offset_s)
        for name, mounting in file.mountings.items()
    }
