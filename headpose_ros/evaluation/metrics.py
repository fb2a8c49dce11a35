"""The figures by which a result is judged."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from headpose_ros.arrays import Array
from headpose_ros.evaluation.head_table import head_table
from headpose_ros.evaluation.matching import Comparison
from headpose_ros.geometry import angles
from headpose_ros.geometry.assignment import assign

MAX_BATCHES, MIN_BATCHES, MIN_BATCH_S = 10, 3, 2.0


@dataclass(frozen=True)
class Score:
    """Holds the figures of a comparison, each None if there was nothing to measure it on.

    A margin is half the width of the figure's 95% confidence interval.
    """

    reference_heads: int
    output_heads: int | None
    found: float | None
    """The share of reference heads that were matched."""
    found_margin: float | None
    false: float | None
    """The share of output heads that were not."""
    position_error_m: float | None
    yaw_error_deg: float | None
    yaw_error_margin_deg: float | None
    yaw_median_error_deg: float | None
    yaw_bias_deg: float | None
    """Positive if the result is counter-clockwise from the reference. None if a fit hides it."""
    yaw_bias_margin_deg: float | None
    eight_class_accuracy: float | None
    eight_class_margin: float | None
    in_50_percent_interval: float | None
    in_90_percent_interval: float | None
    """How often the truth is in the Gaussian interval of `yaw_std_deg`."""
    error_over_std: float | None
    """Root mean squares. Above 1, the result is surer than it should be."""
    tilt_error_deg: float | None
    identity_switches: int
    reference_fitted: bool = False
    """Whether the reference was aligned to estimates, in its clock, frame or mountings."""
    fitted_offset_deg: float | None = None
    """The mean turn from a rigid body's nearest axis to its fitted face. It holds any bias."""
    fitted_clock_s: float | None = None
    roll_error_deg: float | None = None
    idf1: float | None = None
    """The F1 of heads that have their person's one number (Ristani et al. 2016)."""

    def figures(self) -> dict[str, str]:
        """Returns the figures as they are shown to people."""
        false = f"{shown(self.false, '%')} of {self.output_heads} reported"
        intervals = [
            shown(s, "%") for s in (self.in_50_percent_interval, self.in_90_percent_interval)
        ]
        bias = shown(self.yaw_bias_deg, "°", self.yaw_bias_margin_deg)
        if self.fitted_offset_deg is not None:
            bias = "n/a, as the fit hides it"
        return self._fit_figures() | {
            "Found": f"{shown(self.found, '%', self.found_margin)} of {self.reference_heads} heads",
            "False": "n/a" if self.output_heads is None else false,
            "Mean yaw error": shown(self.yaw_error_deg, "°", self.yaw_error_margin_deg),
            "Median yaw error": shown(self.yaw_median_error_deg, "°"),
            "Yaw bias": bias,
            "8-class accuracy": shown(self.eight_class_accuracy, "%", self.eight_class_margin),
            "In 50%, 90% bounds": ", ".join(intervals),
            "Error over its std": shown(self.error_over_std, "×"),
            "Mean tilt error": shown(self.tilt_error_deg, "°"),
            "Mean roll error": shown(self.roll_error_deg, "°"),
            "Position error": shown(self.position_error_m, " m"),
            "Identity switches": str(self.identity_switches),
            "IDF1": shown(self.idf1, ""),
        }

    def summary(self) -> str:
        error = shown(self.yaw_error_deg, "°", self.yaw_error_margin_deg)
        text = f"mean yaw error {error}, with {shown(self.found, '%')} of the heads found"
        return f"{text}, against a fitted reference" if self.reference_fitted else text

    def _fit_figures(self) -> dict[str, str]:
        figures = {}
        if self.reference_fitted:
            figures["Reference"] = "fitted to estimates in its clock or frame, but not its faces"
        if self.fitted_offset_deg is not None:
            figures["Reference"] = "fitted to estimates, so the errors leave out any constant bias"
            offset = shown(self.fitted_offset_deg, "°")
            figures["Fitted offset"] = f"{offset} from the markers' axes: mounting, or bias"
        if self.fitted_clock_s is not None:
            figures["Fitted clock"] = f"{self.fitted_clock_s:.3f} s"
        return figures


def shown(value: float | None, unit: str, margin: float | None = None) -> str:
    scale, digits = {"%": (100, 1), " m": (1, 3), "×": (1, 2), "": (1, 3)}.get(unit, (1, 1))
    parts = [
        f"{scale * number:.{digits}f}{unit}" for number in (value, margin) if number is not None
    ]
    return "n/a" if value is None else " ± ".join(parts)


def score(comparison: Comparison, partial_reference: bool = False) -> Score:
    false_heads = comparison.known_false_heads(partial_reference)
    figures = score_table(head_table(comparison), false_heads)
    return with_idf1(figures, rightly_numbered(comparison.overlaps))


def with_idf1(figures: Score, rightly_numbered: int) -> Score:
    if figures.output_heads is None or not figures.reference_heads:
        return figures
    everyone = figures.reference_heads + figures.output_heads
    return replace(figures, idf1=2 * rightly_numbered / everyone)


def rightly_numbered(overlaps: Mapping[tuple[str, str], int]) -> int:
    """Returns the most heads that are right if people and numbers are paired one to one."""
    people, numbers = (sorted({pair[side] for pair in overlaps}) for side in (0, 1))
    counts = [[overlaps.get((person, number), 0) for number in numbers] for person in people]
    table = np.reshape(counts, (len(people), len(numbers)))
    return sum(int(table[pair]) for pair in assign(-table, table > 0, penalty=0))


@dataclass(frozen=True)
class Group:
    """Stands for some records of a head table, and copies only the field that is asked for."""

    table: Array
    indices: Array

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, field: str) -> Array:
        return np.asarray(self.table[field][self.indices])


def score_table(heads: Array | Group, false_heads: int | None = None) -> Score:
    times, found = heads["time_s"], heads["is_found"].astype(float)
    outputs = None if false_heads is None else int(found.sum()) + false_heads
    signed = heads["yaw_error"]
    errors, known = np.abs(signed), ~np.isnan(signed)
    has_bias = known.any() and not heads["hides_bias"].any()
    bias = angles.mean(signed[known]) if has_bias else math.nan
    misses, stds = _claims(heads)
    return Score(
        reference_heads=len(heads),
        output_heads=outputs,
        found=_mean(found),
        found_margin=margin(times, found),
        false=(false_heads or 0) / outputs if outputs else None,
        position_error_m=_mean(heads["distance_m"]),
        yaw_error_deg=_mean(np.degrees(errors)),
        yaw_error_margin_deg=margin(times, np.degrees(errors)),
        yaw_median_error_deg=math.degrees(np.median(errors[known])) if known.any() else None,
        yaw_bias_deg=math.degrees(bias) if has_bias else None,
        yaw_bias_margin_deg=margin(times, np.degrees(angles.difference(signed, bias))),
        eight_class_accuracy=_mean(heads["has_right_class"]),
        eight_class_margin=margin(times, heads["has_right_class"]),
        in_50_percent_interval=share_within(heads, 0.5),
        in_90_percent_interval=share_within(heads, 0.9),
        error_over_std=math.sqrt((misses @ misses) / (stds @ stds)) if len(stds) else None,
        tilt_error_deg=_mean(np.degrees(np.abs(heads["tilt_error"]))),
        roll_error_deg=_mean(np.degrees(np.abs(heads["roll_error"]))),
        identity_switches=int(heads["is_switch"].sum()),
        reference_fitted=bool(heads["is_fitted"].any()),
        fitted_offset_deg=_mean(heads["fitted_offset_deg"]),
        fitted_clock_s=_mean(heads["fitted_clock_s"]),
    )


def share_within(heads: Array | Group, level: float) -> float | None:
    """Returns the share of errors in the Gaussian interval that should hold `level` of them."""
    misses, stds = _claims(heads)
    return _mean((misses <= ndtri((1 + level) / 2) * stds).astype(float))


def margin(times_s: Array, values: Array) -> float | None:
    """Returns half the width of the 95% confidence interval of a mean, by batch means.

    Frames err alike, but long stretches of time hardly do.
    """
    times_s, values = times_s[~np.isnan(values)], values[~np.isnan(values)]
    span_s = np.ptp(times_s) if len(times_s) else 0
    count = min(MAX_BATCHES, int(span_s / MIN_BATCH_S))
    if count < MIN_BATCHES:
        return None
    batches = np.searchsorted(np.quantile(times_s, np.arange(1, count) / count), times_s)
    count = len(np.unique(batches))
    if count < MIN_BATCHES:
        return None
    sums = np.bincount(batches, values - values.mean())
    deviation = math.sqrt(sums @ sums * count / (count - 1)) / len(values)
    return float(stdtrit(count - 1, 0.975) * deviation)


def _claims(heads: Array | Group) -> tuple[Array, Array]:
    """Returns the sizes of the errors that have a stated standard deviation, and those."""
    errors, stds = heads["yaw_error"], heads["yaw_std"]
    is_stated = ~np.isnan(errors) & (stds > 0)
    return np.abs(errors[is_stated]), stds[is_stated]


def _mean(values: Array) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
