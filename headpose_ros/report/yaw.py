"""Each person's yaw over time, with its uncertainty."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from headpose_ros.geometry import angles
from headpose_ros.report.markup import Html, new_figure, picture, short
from headpose_ros.report.roster import Colour, Roster, thinned
from headpose_ros.results.tables import PoseRow, column

MAX_POINTS = 2500


def yaw_over_time(roster: Roster, pairs: Sequence[tuple[PoseRow, PoseRow]]) -> Html:
    truths = defaultdict(list)
    for truth, found in pairs:
        truths[roster.name(found.person, found.time_s)].append(truth)
    figure, rows_of_axes = new_figure(
        0.5 + 1.05 * len(roster.shown), len(roster.shown), sharex=True
    )
    for axes, (name, rows) in zip(rows_of_axes, roster.shown.items(), strict=True):
        _draw(
            axes, thinned(rows, MAX_POINTS), thinned(truths[name], MAX_POINTS), roster.colour(name)
        )
        axes.set_xlim(roster.span_s)
        axes.set_ylabel(short(name), rotation=0, ha="right", va="center")
    rows_of_axes[-1].set_xlabel("Time (s)")
    caption = "Yaw in degrees, with one standard deviation to either side."
    if pairs:
        caption += " The reference is black."
    if any(len(rows) > MAX_POINTS for rows in roster.shown.values()):
        caption += f" Up to {MAX_POINTS} poses, spread evenly, are drawn per person."
    return picture(figure, caption)


def _draw(axes: Axes, rows: list[PoseRow], truths: list[PoseRow], colour: Colour) -> None:
    """Draws yaw around the person's usual direction, cutting the circle where they seldom face."""
    middle = angles.mean(column(rows, "yaw"))
    yaws, true_yaws = (
        np.degrees(middle + angles.difference(column(of, "yaw"), middle)) for of in (rows, truths)
    )
    times_s, stds = column(rows, "time_s"), np.degrees(np.nan_to_num(column(rows, "yaw_std")))
    axes.vlines(times_s, yaws - stds, yaws + stds, [colour], alpha=0.3, lw=1.6, rasterized=True)
    axes.plot(times_s, yaws, ".", color=colour, ms=1.8, rasterized=True)
    axes.plot(column(truths, "time_s"), true_yaws, "k.", ms=0.6, rasterized=True)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 1.5, 3, 4.5, 9]))
    axes.yaxis.set_major_formatter(lambda yaw, _: f"{np.degrees(angles.wrap(np.radians(yaw))):.0f}")
