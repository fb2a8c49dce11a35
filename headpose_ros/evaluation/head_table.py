"""A comparison as a table with a record per head of the reference, from which figures are made."""

from collections.abc import Sequence

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation.matching import Comparison
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.results.labels import Labels
from headpose_ros.results.rows import Fit, indices_by
from headpose_ros.results.tables import MOUNTING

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
    truths, founds, missed = comparison.truths, comparison.founds, comparison.missed

    def of_everyone(name: str) -> Array:
        return np.concatenate([truths.column(name), missed.column(name)])

    order = np.argsort(of_everyone("time_s"), kind="stable")
    table = np.zeros(len(order), FIELDS)
    table["time_s"], table["person"] = of_everyone("time_s")[order], of_everyone("person")[order]
    table["head_px"], table["label"] = _largest_px(of_everyone("position"), cameras)[order], ""
    for name in (*OF_FOUND, "fitted_offset_deg", "fitted_clock_s"):
        table[name] = np.nan
    for person, own in indices_by(table["person"]).items():
        fit = comparison.fits.get(person, Fit())
        table["is_fitted"][own], table["hides_bias"][own] = bool(fit.parts), MOUNTING in fit.parts
        table["fitted_offset_deg"][own], table["fitted_clock_s"][own] = fit.offset_deg, fit.clock_s

    found = np.argsort(order)[: len(founds)]
    yaws, true_yaws = founds.column("yaw"), truths.column("yaw")
    table["is_found"][found], table["is_switch"][found] = True, _switches(comparison)
    offsets = founds.column("position") - truths.column("position")
    table["distance_m"][found] = np.linalg.norm(offsets, axis=1)
    for angle in ("yaw", "tilt", "roll"):
        table[f"{angle}_error"][found] = angles.difference(
            founds.column(angle), truths.column(angle)
        )
    table["yaw_std"][found], table["views"][found] = (
        founds.column("yaw_std"),
        founds.column("views"),
    )
    table["label"][found] = (labels or Labels()).of_rows(founds)
    is_right = circular.class_of(yaws, 8) == circular.class_of(np.nan_to_num(true_yaws), 8)
    table["has_right_class"][found] = np.where(np.isnan(true_yaws), np.nan, is_right)
    return table


def _largest_px(positions: Array, cameras: Sequence[Camera]) -> Array:
    """Returns each head's height in the camera in which it is largest. NaN where none covers it."""
    largest = np.full(len(positions), np.nan)
    for camera in cameras:
        distances = np.linalg.norm(positions - camera.position, axis=1).clip(HEAD_HEIGHT_M)
        heights = camera.lens.matrix[1, 1] * HEAD_HEIGHT_M / distances
        largest = np.fmax(largest, np.where(camera.viewpoint.covers(positions), heights, np.nan))
    return largest


def _switches(comparison: Comparison) -> Array:
    """Tells whether a person of the reference is matched to another number than before."""
    numbers = comparison.founds.column("person")
    switches = np.zeros(len(numbers), bool)
    for own in indices_by(comparison.truths.column("person")).values():
        switches[own[1:]] = numbers[own[1:]] != numbers[own[:-1]]
    return switches
