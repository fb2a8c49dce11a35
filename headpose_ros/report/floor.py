"""The room from above: paths, where people faced, and what the cameras cover."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Wedge

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.report.attention_map import Spots, paint_heat
from headpose_ros.report.markup import Html, new_figure, picture, short
from headpose_ros.report.roster import Roster, thinned
from headpose_ros.results.rows import column

CELLS, MARGIN_M = 90, 0.5
MAX_PATH_POINTS, MAX_CONES = 20_000, 4000
HALF_CONE = math.radians(10)
BREAK_S = 1.0
INK = "#333333"


def attention_plan(roster: Roster, spots: Spots) -> Html:
    figure, (axes,) = _plans(roster, [""], columns=1)
    paint_heat(axes, spots.places, spots.seconds)
    for name, rows in roster.shown.items():
        usual = np.median(rows.column("position"), axis=0)
        axes.plot(*usual[:2], "o", color=roster.colour(name), ms=5)
        _write(axes, short(name), usual, roster.colour(name), "center")
    caption = (
        "Looks at things and at people: the redder, the longer. A dot is someone's usual place."
    )
    return picture(figure, caption)


def floor_plan(roster: Roster) -> Html:
    figure, (walked, faced) = _plans(roster, ["Paths", "Where people faced"])
    ink = float(
        np.clip(50 / math.sqrt(len(roster.results.rows)), 0.25, 0.9)
    )  # long paths are faint
    for name, rows in roster.shown.items():
        rows = thinned(rows, MAX_PATH_POINTS)
        places, steps_s = column(rows, "position"), np.diff(column(rows, "time_s"))
        breaks = np.flatnonzero(
            steps_s > max(BREAK_S, 3 * np.median(steps_s)) if len(steps_s) else []
        )
        x, y, _ = np.insert(places, breaks + 1, np.nan, axis=0).T
        walked.plot(x, y, color=roster.colour(name), lw=ink, alpha=ink, rasterized=True)
        walked.plot(*places[0, :2], "o", color=roster.colour(name), ms=5)
        _write(walked, short(name), places[0], roster.colour(name), "center")

    rows, grid = thinned(roster.results.rows, MAX_CONES), _grid(faced)
    heat = np.zeros(grid.shape[:2])
    for (x, y, _), yaw in zip(column(rows, "position"), column(rows, "yaw"), strict=True):
        east, north = grid[:1, :, 0] - x, grid[:, :1, 1] - y
        ahead = east * math.cos(yaw) + north * math.sin(yaw)
        heat += math.tan(HALF_CONE) * ahead > np.abs(north * math.cos(yaw) - east * math.sin(yaw))
    shown = _paint(faced, 100 * heat / len(rows), cmap="YlOrRd", vmin=0)
    figure.colorbar(shown, ax=faced, label="% of person-time", shrink=0.7)
    caption = (
        "A dot marks where someone was first seen. A place counts as faced within 10° of a yaw."
    )
    return picture(figure, caption)


def coverage(roster: Roster) -> Html:
    rows, cameras = roster.results.rows, roster.results.cameras
    height_m = float(np.median(column(thinned(rows, MAX_CONES), "position")[:, 2]))
    figure, (covered, counted) = _plans(roster, [f"Cameras that cover a head at {height_m:.1f} m"])
    places = np.insert(_grid(covered), 2, height_m, axis=2)
    counts = np.sum([camera.viewpoint.covers(places) for camera in cameras], axis=0)
    shown = _paint(covered, counts, cmap="Greens", vmin=0, vmax=2 * len(cameras))
    levels = np.arange(len(cameras) + 1)
    bounds = np.append(levels, len(levels)) - 0.5
    figure.colorbar(shown, ax=covered, ticks=levels, boundaries=bounds, values=levels, shrink=0.7)

    views, heads = np.unique(column(rows, "views").astype(int), return_counts=True)
    counted.bar_label(counted.bar(views, 100 * heads / len(rows), color="#4c9a62"), fmt="%.0f%%")
    counted.set(title="Cameras that saw each head", xticks=views, ylabel="% of poses")
    return picture(
        figure, "Coverage ignores furniture and other people. At 0, a pose is predicted."
    )


def _plans(roster: Roster, titles: list[str], columns: int = 2) -> tuple[Figure, list[Axes]]:
    """Makes axes side by side, with a plan of the room on those that get a title."""
    results = roster.results
    things = {
        short(t.name) + ", at any distance" * (t.eye is not None): t.corners
        for t in results.targets
        if t.corners is not None
    }
    places = [column(thinned(results.rows, MAX_PATH_POINTS), "position"), *things.values()]
    points = np.vstack(places + [camera.position for camera in results.cameras])[:, :2]
    low, high = points.min(axis=0) - MARGIN_M, points.max(axis=0) + MARGIN_M
    width, depth = high - low
    figure, pair = new_figure(
        float(np.clip(0.7 + 5.6 / columns * depth / width, 2.5, 5.5)), columns=columns
    )
    for axes, title in zip(pair, titles, strict=False):
        axes.set(title=title, xlabel="x (m)", ylabel="y (m)", aspect="equal")
        axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        for camera in results.cameras:
            heading_deg = math.degrees(angles.azimuth(camera.rotation[2]))
            apex = tuple(camera.position[:2])
            axes.add_patch(
                Wedge(
                    apex, 0.05 * max(width, depth), heading_deg - 30, heading_deg + 30, color="grey"
                )
            )
            _write(axes, short(camera.name), camera.position, INK)
        for name, corners in things.items():
            axes.plot(*np.vstack([corners, corners[:1]])[:, :2].T, "s-", color=INK, lw=3, ms=3)
            _write(axes, name, corners.mean(axis=0), INK)
    return figure, pair


def _grid(axes: Axes) -> Array:
    sides = (np.linspace(*limits, CELLS) for limits in (axes.get_xlim(), axes.get_ylim()))
    return np.dstack(np.meshgrid(*sides))


def _paint(axes: Axes, values: Array, **style: Any) -> AxesImage:
    return axes.imshow(values, origin="lower", extent=(*axes.get_xlim(), *axes.get_ylim()), **style)


def _write(axes: Axes, text: str, at: Array, colour: Any, side: str = "") -> None:
    """Writes a label beside a point, by default on the side towards the middle."""
    side = side or ("left" if at[0] < np.mean(axes.get_xlim()) else "right")
    is_at_the_bottom = at[1] < axes.get_ylim()[0] + 1.5 * MARGIN_M
    offset = ({"left": 4, "center": 0, "right": -4}[side], -10 if is_at_the_bottom else 5)
    axes.annotate(
        text, (at[0], at[1]), offset, textcoords="offset points", ha=side, color=colour, size=7.5
    )
