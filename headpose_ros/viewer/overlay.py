"""Draws a room as SVG, as any camera sees it. The view in 3D is only a further camera."""

from collections.abc import Iterable, Sequence
from html import escape
from urllib.parse import quote

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.drawing.heads import arrow_px, head_radius_px, person_colour
from headpose_ros.drawing.outlines import frustum_lines, outline_of
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.targets import Target, person_target
from headpose_ros.viewer.moment import Head

GREY, THING, WATCHED = "#aaafb9", "#6eb4ff", "#ffd732"
FAN_M, FAN_STEPS, FAN_SIGMAS = 0.8, 9, 1.645
"""A fan holds the head's direction nine times in ten."""
LINE_STEPS = 16
"""A lens bends straight lines."""
LEAST_RADIUS = 1 / 120
"""Of a head, as a share of the picture's width."""


def colour_of(person: str) -> str:
    return "#" + bytes(round(255 * share) for share in person_colour(person)).hex()


def blank(size: tuple[int, int]) -> str:
    """Returns an empty picture, from which an overlay takes its size."""
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}"/>'
    return f"data:image/svg+xml,{quote(svg)}"


def radius_px(camera: Camera, place: Array) -> float:
    return max(head_radius_px(camera, place), LEAST_RADIUS * camera.size[0])


class Overlay:
    """Gathers shapes in the camera's own pixels. Names only ever become text."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._shapes = camera, list[str]()

    def svg(self, size: tuple[int, int]) -> str:
        """Returns it for a picture that is scaled to this size."""
        width, height = self._camera.size
        return (
            f'<g class="overlay" style="--width:{width}px" '
            f'transform="scale({size[0] / width} {size[1] / height}) translate(.5 .5)">'
            f"{''.join(self._shapes)}</g>"
        )

    def room(self, cameras: Sequence[Camera], low: Array, high: Array) -> None:
        """Draws the cameras, and a grid of metres at the height of `low`."""
        corners = np.array([np.floor(low), np.ceil(high)])
        corners[:, 2] = low[2]
        for axis in range(2):
            metres = np.arange(corners[0, axis], corners[1, axis] + 1)
            ends = np.tile(corners, (len(metres), 1, 1))
            ends[..., axis] = metres[:, None]
            self.lines(ends[:: 1 + len(ends) // 40], "#3d424b", "thin")
        for camera in cameras:
            self.lines(frustum_lines(camera.viewpoint), GREY, "thin")
            self._label_at(camera.name, camera.position[None], GREY, "camera")

    def targets(self, targets: Iterable[Target], heads: Sequence[Head], chosen: str) -> None:
        watched = {head.target for head in heads}
        for target in targets:
            if target.corners is not None:
                colour, ends = (
                    WATCHED if target.name in watched else THING,
                    outline_of(target.corners),
                )
                style = "bold" * (target.name == chosen) + " unsure" * (target.eye is not None)
                self.lines(ends, colour, f"thing {style}")
                self._label_at(target.name, target.corners, colour, "thing")

    def looks(self, heads: Sequence[Head], targets: Iterable[Target]) -> None:
        places = {t.name: t.corners.mean(axis=0) for t in targets if t.corners is not None}
        places |= {person_target(head.row.person): head.row.position for head in heads}
        for head in (head for head in heads if head.target in places):
            ends = np.array([head.row.position, places[head.target]])
            self.lines(ends, colour_of(head.row.person), "thin unsure")

    def doubts(self, heads: Sequence[Head]) -> None:
        """A fan for each one's direction, and a line along which their place is least sure."""
        for head, row in ((head, head.row) for head in heads if not head.is_struck):
            half = min(np.pi, FAN_SIGMAS * np.nan_to_num(row.yaw_std))
            yaws = row.yaw + np.linspace(-half, half, FAN_STEPS)
            arc = FAN_M * angles.direction(yaws, np.full(FAN_STEPS, np.nan_to_num(row.tilt))).T
            ends = outline_of(row.position + np.vstack([np.zeros(3), arc]))
            if head.spread is not None:
                variances, axes = np.linalg.eigh(head.spread)
                reach = FAN_SIGMAS * np.sqrt(max(variances[-1], 0)) * axes[:, -1]
                ends = np.vstack([ends, row.position - reach, row.position + reach])
            self.lines(ends, colour_of(row.person), "thin", steps=2)

    def heads(self, heads: Sequence[Head], chosen: str) -> None:
        for head, row in ((h, h.row) for h in heads if self._camera.viewpoint.sees(h.row.position)):
            centre, _ = arrow = arrow_px(self._camera, row)
            colour = GREY if head.is_struck else colour_of(row.person)
            radius, style = radius_px(self._camera, row.position), "bold" * (row.person == chosen)
            self._circle(centre, radius, colour, f"head {style}" + " unsure" * head.is_struck)
            if not head.is_struck:
                self._path([arrow], colour, "bold")
                self._label(head.name, centre - [0, 1.2 * radius], colour, "name")

    def lines(self, ends: Array, colour: str, style: str, steps: int = LINE_STEPS) -> None:
        """Takes the two ends of each, and draws the parts that are in view."""
        starts, stops = ends.reshape(-1, 2, 3).swapaxes(0, 1)
        points = np.linspace(starts, stops, steps, axis=1)
        is_seen = self._camera.viewpoint.covers(points)
        pixels = self._camera.project(points.reshape(-1, 3)).reshape(-1, steps, 2)
        self._path([own[seen] for own, seen in zip(pixels, is_seen, strict=True)], colour, style)

    def area(self, pixels: Array) -> None:
        self._path([np.vstack([pixels, pixels[:1]])], GREY, "area")

    def clicks(self, pixels: Sequence[Array]) -> None:
        self._path([np.reshape(pixels, (-1, 2))], WATCHED, "thin")
        for pixel in pixels:
            self._circle(pixel, self._camera.size[0] * LEAST_RADIUS / 2, WATCHED, "click bold")

    def _path(self, lines: Iterable[Array], colour: str, style: str) -> None:
        data = "".join(
            "M" + "L".join(f"{x:.1f} {y:.1f}" for x, y in line.tolist())
            for line in lines
            if len(line)
        )
        self._shapes.append(f'<path class="{style}" stroke="{colour}" d="{data}"/>')

    def _circle(self, centre: Array, radius: float, colour: str, style: str) -> None:
        self._shapes.append(
            f'<circle class="{style}" stroke="{colour}" r="{radius:.1f}" '
            f'cx="{centre[0]:.1f}" cy="{centre[1]:.1f}"/>'
        )

    def _label_at(self, text: str, points: Array, colour: str, style: str) -> None:
        if len(seen := points[self._camera.viewpoint.covers(points)]):
            pixels = self._camera.project(seen)
            top = pixels[:, 1].min() - LEAST_RADIUS * self._camera.size[0]
            self._label(text, np.array([pixels[:, 0].mean(), top]), colour, style)

    def _label(self, text: str, below: Array, colour: str, style: str) -> None:
        width = self._camera.size[0]
        x, y = np.clip(below[0], 0.05 * width, 0.95 * width), max(below[1], 0.03 * width)
        self._shapes.append(
            f'<text class="{style}" fill="{colour}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'
        )
