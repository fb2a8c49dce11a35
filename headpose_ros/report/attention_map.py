"""Where looks fell, over the floor plan and over a camera's picture."""

from typing import NamedTuple

import cv2
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from headpose_ros.arrays import Array, Image
from headpose_ros.drawing.heads import draw_targets
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.report.markup import Html, new_figure, picture, short
from headpose_ros.report.roster import Roster

MAX_SAMPLES, CELLS, BLUR_CELLS = 40_000, 160, 3
PICTURE_PX = 900


class Spots(NamedTuple):
    """Holds places that were looked at, and for how many seconds each stands."""

    places: Array
    seconds: Array

    @classmethod
    def of(cls, roster: Roster) -> "Spots":
        """A look at a surface falls where the head's direction comes nearest to it."""
        things = {t.name: t.corners for t in roster.results.targets if t.corners is not None}
        step_s = max(
            roster.results.frame_s, sum(map(roster.present_s, roster.visits)) / MAX_SAMPLES
        )
        places, seconds = [np.zeros((0, 3))], [np.zeros(0)]
        for name in roster.everyone:
            for (target, is_person), looks in roster.looks_by_target(name).items():
                if not looks or target not in (roster.everyone if is_person else things):
                    continue
                ends_s = np.cumsum([look.length_s for look in looks])
                count = int(ends_s[-1] / step_s) + 1
                looked_s = (np.arange(count) + 0.5) * ends_s[-1] / count
                own = ends_s.searchsorted(looked_s)
                times_s = np.array([look.end_s for look in looks])[own] - ends_s[own] + looked_s
                rows = roster.everyone[target if is_person else name]
                rows = rows[rows.column("time_s").searchsorted(times_s).clip(max=len(rows) - 1)]
                heads = rows.column("position")
                ways = angles.direction(rows.column("yaw"), np.nan_to_num(rows.column("tilt"))).T
                places.append(heads if is_person else _on_thing(things[target], heads, ways))
                seconds.append(np.full(count, ends_s[-1] / count))
        return cls(np.vstack(places), np.concatenate(seconds))


def _on_thing(corners: Array, eyes: Array, ways: Array) -> Array:
    middle = corners.mean(axis=0)
    reached = eyes + ways * np.linalg.norm(middle - eyes, axis=1, keepdims=True)
    axes = np.linalg.svd(corners - middle)[2]
    own = (corners - middle) @ axes.T
    return np.asarray(middle + ((reached - middle) @ axes.T).clip(own.min(0), own.max(0)) @ axes)


def paint_heat(axes: Axes, points: Array, seconds: Array) -> None:
    """Takes them in the axes' own coordinates."""
    limits = axes.get_xlim(), axes.get_ylim()
    (left, right), (low, high) = spans = [sorted(pair) for pair in limits]
    cell = max(right - left, high - low) / CELLS
    bins = [max(1, round((end - start) / cell)) for start, end in spans]
    sums = np.histogram2d(points[:, 0], points[:, 1], bins, spans, weights=seconds)[0].T
    heat = cv2.GaussianBlur(sums, (0, 0), BLUR_CELLS)
    shares = np.sqrt(heat / max(heat.max(), 1e-9))
    colours = colormaps["YlOrRd"](shares)
    colours[..., 3] = (2 * shares).clip(max=0.8)
    axes.imshow(colours, origin="lower", extent=(left, right, low, high), interpolation="bilinear")
    axes.set(xlim=limits[0], ylim=limits[1])


def over_picture(roster: Roster, spots: Spots, camera: Camera, empty: Image) -> Html:
    scale, (width, height) = min(1, PICTURE_PX / camera.size[0]), camera.size
    small = cv2.resize(empty, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    draw_targets(small, camera, roster.results.targets)
    figure, (axes,) = new_figure(min(7, 7 * height / width))
    axes.imshow(small[..., ::-1], extent=(0, width, height, 0))
    if (is_seen := camera.viewpoint.covers(spots.places)).any():
        paint_heat(axes, camera.project(spots.places[is_seen]), spots.seconds[is_seen])
    axes.set_axis_off()
    return picture(figure, f"The same from {short(camera.name)}, with the people taken out.")
