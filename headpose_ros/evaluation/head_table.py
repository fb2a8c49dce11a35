"""A comparison as a table with a record per head of the reference, from which figures are made."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation.matching import Comparison
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.results.labels import Labels
from headpose_ros.results.tables import MOUNTING, Fit, PoseRow, column

OF_FOUND = (
    "distance_m",
    "yaw_error",
    "tilt_error",
    "roll_error",
    "yaw_std",
    "has_right_class",
    "views",
)
"""NaN for a head that was missed. Errors are signed, in radians."""
FIELDS = np.dtype(
    [(name, float) for name in ("time_s", "head_px", *OF_FOUND)]
    + [(name, float) for name in ("fitted_offset_deg", "fitted_clock_s")]
    + [(name, bool) for name in ("is_found", "is_switch", "is_fitted", "hides_bias")]
    + [("person", object), ("label", object)]
)


def head_table(
    comparison: Comparison, cameras: Sequence[Camera] = (), labels: Labels | None = None
) -> Array:
    """Returns a record per head of the reference, in order of time.

    `labels` name the result's person numbers.
    """
    truths, founds = [t for t, _ in comparison.pairs], [f for _, f in comparison.pairs]
    everyone = truths + comparison.missed
    table = np.zeros(len(everyone), FIELDS)
    table["time_s"], table["person"] = column(everyone, "time_s"), [r.person for r in everyone]
    table["head_px"], table["label"] = _largest_px(_positions(everyone), cameras), ""
    for name in OF_FOUND:
        table[name] = np.nan
    unfitted = Fit()
    fits = [comparison.fits.get(row.person, unfitted) for row in everyone]
    table["is_fitted"] = [bool(fit.parts) for fit in fits]
    table["hides_bias"] = [MOUNTING in fit.parts for fit in fits]
    table["fitted_offset_deg"] = np.array([fit.offset_deg for fit in fits], float)
    table["fitted_clock_s"] = np.array([fit.clock_s for fit in fits], float)

    found = table[: len(founds)]
    yaws, true_yaws = column(founds, "yaw"), column(truths, "yaw")
    found["is_found"], found["is_switch"] = True, _switches(comparison)
    found["distance_m"] = np.linalg.norm(_positions(founds) - _positions(truths), axis=1)
    found["yaw_error"] = angles.difference(yaws, true_yaws)
    for angle in ("tilt", "roll"):
        found[f"{angle}_error"] = angles.difference(column(founds, angle), column(truths, angle))
    found["yaw_std"], found["views"] = column(founds, "yaw_std"), column(founds, "views")
    found["label"] = [labels.of(row.person, row.time_s) if labels else "" for row in founds]
    is_right = circular.class_of(yaws, 8) == circular.class_of(np.nan_to_num(true_yaws), 8)
    found["has_right_class"] = np.where(np.isnan(true_yaws), np.nan, is_right)
    return table[np.argsort(table["time_s"], kind="stable")]


def _positions(rows: Sequence[PoseRow]) -> Array:
    return column(rows, "position").reshape(-1, 3)


def _largest_px(positions: Array, cameras: Sequence[Camera]) -> Array:
    """Returns each head's height in the camera in which it is largest. NaN where none covers it."""
    largest = np.full(len(positions), np.nan)
    for camera in cameras:
        distances = np.linalg.norm(positions - camera.position, axis=1).clip(HEAD_HEIGHT_M)
        heights = camera.lens.matrix[1, 1] * HEAD_HEIGHT_M / distances
        largest = np.fmax(largest, np.where(camera.viewpoint.covers(positions), heights, np.nan))
    return largest


def _switches(comparison: Comparison) -> list[bool]:
    """Tells whether a person of the reference is matched to another number than before."""
    numbers: dict[str, str] = {}
    switches = []
    for truth, found in comparison.pairs:
        switches.append(numbers.get(truth.person, found.person) != found.person)
        numbers[truth.person] = found.person
    return switches
