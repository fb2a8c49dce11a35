"""Each person's yaw over time, with its uncertainty."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from headpose_ros.evaluation.matching import Comparison
from headpose_ros.geometry import angles
from headpose_ros.report.markup import Html, new_figure, picture, short
from headpose_ros.report.roster import Colour, Roster, thinned
from headpose_ros.results.rows import PoseTable, column, indices_by

MAX_POINTS = 2500


def yaw_over_time(roster: Roster, comparison: Comparison | None) -> Html:
    truths: dict[str, PoseTable] = {}
    if comparison:
        owned = indices_by(roster.names(comparison.founds))
        truths = {name: comparison.truths[own] for name, own in owned.items()}
    figure, rows_of_axes = new_figure(
        0.5 + 1.05 * len(roster.shown), len(roster.shown), sharex=True
    )
    for axes, (name, rows) in zip(rows_of_axes, roster.shown.items(), strict=True):
        _draw(
            axes,
            thinned(rows, MAX_POINTS),
            thinned(truths.get(name, []), MAX_POINTS),
            roster.colour(name),
        )
        axes.set_xlim(roster.span_s)
        axes.set_ylabel(short(name), rotation=0, ha="right", va="center")
    rows_of_axes[-1].set_xlabel("Time (s)")
    caption = "Yaw in degrees, with one standard deviation to either side."
    if truths:
        caption += " The reference is black."
    if any(len(rows) > MAX_POINTS for rows in roster.shown.values()):
        caption += f" Up to {MAX_POINTS} poses, spread evenly, are drawn per person."
    return picture(figure, caption)


def _draw(axes: Axes, rows: PoseTable, truths: PoseTable, colour: Colour) -> None:
    """Draws yaw around the person's usual direction, cutting the circle where they seldom face."""
    middle = angles.mean(column(rows, "yaw"))
    yaws, true_yaws = (
        np.degrees(middle + angles.difference(column(of, "yaw"), middle)) for of in (rows, truths)
    )
    times_s, stds = column(rows, "time_s"), np.degrees(np.nan_to_num(column(rows, "yaw_std")))
    bars = np.transpose([[times_s, yaws - stds], [times_s, yaws + stds]], (2, 0, 1))
    axes.add_collection(
        LineCollection(list(bars), colors=[colour], alpha=0.3, lw=1.6, rasterized=True)
    )
    axes.plot(times_s, yaws, ".", color=colour, ms=1.8, rasterized=True)
    axes.plot(column(truths, "time_s"), true_yaws, "k.", ms=0.6, rasterized=True)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 1.5, 3, 4.5, 9]))
    axes.yaxis.set_major_formatter(lambda yaw, _: f"{np.degrees(angles.wrap(np.radians(yaw))):.0f}")
