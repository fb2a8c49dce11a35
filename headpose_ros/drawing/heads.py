"""Draws heads into camera images and onto a floor plan."""

import colorsys
import math
import zlib
from collections.abc import Container, Iterable, Mapping, Sequence

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import Episode
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.targets import Target, person_target

Colour = tuple[int, int, int]
Names = Mapping[str, str] | None
ARROW_M = 0.45
PAPER, GRID, INK = (38, 32, 30), (62, 55, 52), (215, 215, 215)
THING, UNWATCHED, WATCHED = (150, 130, 110), (255, 220, 150), (50, 215, 255)
GROUP = (70, 72, 48)
OUTLINE_STEPS = 24


def person_colour(person: str) -> tuple[float, float, float]:
    """Returns a person's red, green and blue, from 0 to 1.

    The golden ratio keeps neighbouring numbers apart.
    """
    number = int(person) if person.isdecimal() else zlib.crc32(person.encode())
    return colorsys.hsv_to_rgb((0.12 + 0.618 * number) % 1, 0.72, 1.0)


def head_radius_px(camera: Camera, place: Array) -> float:
    distance_m = float(np.linalg.norm(place - camera.position))
    return 0.7 * HEAD_HEIGHT_M * float(camera.lens.matrix[0, 0]) / distance_m


def arrow_px(camera: Camera, row: PoseRow) -> Array:
    """Returns the head's centre, and the tip of the arrow out of its face."""
    # A short step, extended in the image: far outside it, lens models fold back.
    face = angles.direction(row.yaw, 0.0 if math.isnan(row.tilt) else row.tilt)
    centre, towards = camera.project(np.array([row.position, row.position + face * ARROW_M / 10]))
    return np.array([centre, centre + 10 * (towards - centre)])


def draw_heads(image: Image, camera: Camera, rows: Iterable[PoseRow], names: Names = None) -> None:
    """Draws the heads into `image`, which may be a scaled copy of the camera's."""
    scale = image.shape[1] / camera.size[0]
    for row in rows:
        if not camera.viewpoint.sees(row.position):
            continue
        radius = head_radius_px(camera, row.position) * scale
        centre, tip = arrow_px(camera, row) * scale
        colour = _bgr(row.person)
        cv2.circle(image, _pixel(centre), round(radius), colour, 1, cv2.LINE_AA)
        _arrow(image, centre, tip, colour)
        write_label(image, _name(row, names), centre + np.array([-4, -radius - 4]), colour)


def draw_looks(
    image: Image, camera: Camera, rows: Iterable[PoseRow], looks: Iterable[Episode]
) -> None:
    """Draws a line from each who looks at a person to that one."""
    places = {person_target(row.person): row.position for row in rows}
    for look in looks:
        if (who := person_target(look.people[0])) in places and look.target in places:
            line = np.linspace(places[who], places[look.target], OUTLINE_STEPS)[:-2]
            draw_curve(image, camera, line, _bgr(str(look.people[0])), 1)


def draw_targets(
    image: Image, camera: Camera, targets: Iterable[Target], watched: Container[str] = ()
) -> None:
    """Outlines the things, brighter where they are `watched`. `image` may be a scaled copy."""
    scale = image.shape[1] / camera.size[0]
    for target in targets:
        if (corners := target.corners) is None:
            continue
        colour = WATCHED if target.name in watched else UNWATCHED
        ends = np.roll(corners, -1, axis=0)
        outline = np.linspace(corners, ends, OUTLINE_STEPS, axis=1).reshape(-1, 3)
        if len(seen := outline[camera.viewpoint.covers(outline)]):
            draw_curve(image, camera, outline, colour, 2)
            pixels = camera.project(seen) * scale
            if len(corners) == 1:
                cv2.drawMarker(image, _pixel(pixels[0]), colour, cv2.MARKER_DIAMOND, 12, 2)
            write_label(
                image, target.name, (pixels.min(axis=0) + np.array([4, -6])).clip(12), colour
            )


def draw_curve(
    image: Image, camera: Camera, points: Array, colour: tuple[int, ...], width: int
) -> None:
    """Draws the parts that are in view of a line through N × 3 close points."""
    seen = camera.viewpoint.covers(points)
    pixels = camera.project(points) * image.shape[1] / camera.size[0]
    pieces = np.stack([pixels[:-1], pixels[1:]], axis=1)[seen[:-1] & seen[1:]]
    cv2.polylines(image, list(pieces.round().astype(np.int32)), False, colour, width, cv2.LINE_AA)


def write_label(image: Image, text: str, at: Array, colour: Colour = INK) -> None:
    for offset, ink in ((1, (0, 0, 0)), (0, colour)):
        cv2.putText(
            image, text, _pixel(at + offset), cv2.FONT_HERSHEY_SIMPLEX, 0.45, ink, 1, cv2.LINE_AA
        )


class FloorPlan:
    """Draws the room from above, x to the right, on a grid of metres."""

    def __init__(
        self,
        cameras: Sequence[Camera],
        places: Array,
        size: tuple[int, int],
        targets: Sequence[Target] = (),
    ) -> None:
        things = {t.name: t.corners for t in targets if t.corners is not None}
        self._things = {name: corners.mean(axis=0) for name, corners in things.items()}
        points = np.vstack([[camera.position for camera in cameras], places, *things.values()])[
            :, :2
        ]
        low, high = points.min(axis=0) - 0.6, points.max(axis=0) + 0.6
        self._middle, self._size = (low + high) / 2, np.array(size)
        self._px_per_m = float((self._size / (high - low)).min())
        self._empty = np.full((size[1], size[0], 3), PAPER, np.uint8)
        for axis in range(2):
            reach = size[axis] / self._px_per_m / 2
            first, step = np.ceil(self._middle[axis] - reach), np.ceil(reach / 50)
            metres = np.arange(first, self._middle[axis] + reach, step)
            lines = self._to_pixels(np.column_stack([metres, metres]))[:, axis].astype(int)
            self._empty.swapaxes(0, 1 - axis)[lines.clip(0, size[axis] - 1)] = GRID
        for camera in cameras:
            self._draw_camera(camera)
        for name, corners in things.items():
            outline = self._to_pixels(np.vstack([corners, corners[:1]]))
            cv2.polylines(self._empty, [outline.round().astype(np.int32)], True, THING, 5)
            self._write_beside(name, outline.mean(axis=0))

    def draw(
        self,
        rows: Sequence[PoseRow],
        looks: Iterable[Episode] = (),
        names: Names = None,
        groups: Iterable[Episode] = (),
    ) -> Image:
        """Draws the people onto the plan.

        A fan is a standard deviation of yaw to either side, a line attention, a patch a group.
        """
        image = self._empty.copy()
        places = self._things | {person_target(row.person): row.position for row in rows}
        for group in groups:
            if members := [row.position for row in rows if row.person in map(str, group.people)]:
                hull = cv2.convexHull(self._to_pixels(np.array(members)).round().astype(np.int32))
                cv2.fillConvexPoly(image, hull, GROUP)
                cv2.polylines(image, [hull], True, GROUP, max(1, round(0.4 * self._px_per_m)))
        for look in looks:
            ends = [places.get(name) for name in (person_target(look.people[0]), look.target)]
            if ends[0] is not None and ends[1] is not None:
                start, end = (_pixel(self._to_pixels(place)) for place in (ends[0], ends[1]))
                cv2.line(image, start, end, _bgr(str(look.people[0])), 1, cv2.LINE_AA)
        for row in rows:
            centre, colour = self._to_pixels(row.position), _bgr(row.person)
            reach, radius = round(1.6 * ARROW_M * self._px_per_m), round(0.11 * self._px_per_m)
            yaw, std = np.degrees([row.yaw, np.nan_to_num(row.yaw_std)])
            faint = [(2 * paper + ink) // 3 for paper, ink in zip(PAPER, colour, strict=True)]
            cv2.ellipse(image, _pixel(centre), (reach, reach), -yaw, -std, std, faint, cv2.FILLED)
            cv2.circle(image, _pixel(centre), max(3, radius), colour, cv2.FILLED, cv2.LINE_AA)
            facing = angles.direction(row.yaw)[:2] * [1, -1]
            _arrow(image, centre, centre + reach * facing, colour)
            write_label(image, _name(row, names), centre - (radius + 10) * facing + [-4, 5], colour)
        return image

    def places(self) -> Array:
        """Returns the room's x and y at each pixel."""
        pixels = np.dstack(np.meshgrid(*map(np.arange, self._size)))
        return np.asarray((pixels - self._size / 2) / self._px_per_m * [1, -1] + self._middle)

    def _draw_camera(self, camera: Camera) -> None:
        left, _, right, _ = camera.viewpoint.bounds
        outline = np.array([[0, 0, 0], [left, 0, 1], [right, 0, 1]]) * 0.35 @ camera.rotation
        corners = self._to_pixels(camera.position + outline)
        cv2.polylines(self._empty, [corners.round().astype(np.int32)], True, INK, 1, cv2.LINE_AA)
        self._write_beside(camera.name, corners[0])

    def _write_beside(self, name: str, pixel: Array) -> None:
        width = 8 * len(name)
        at = pixel + np.array([-width / 2, 16 if pixel[1] > self._size[1] / 2 else -8])
        write_label(self._empty, name, at.clip(2, self._size - [width, 4]))

    def _to_pixels(self, points: Array) -> Array:
        from_middle = (points[..., :2] - self._middle) * [1, -1]
        return np.asarray(from_middle * self._px_per_m + self._size / 2)


def _name(row: PoseRow, names: Names) -> str:
    return (names or {}).get(row.person) or row.person


def _arrow(image: Image, start: Array, end: Array, colour: Colour) -> None:
    cv2.arrowedLine(image, _pixel(start), _pixel(end), colour, 2, cv2.LINE_AA, tipLength=0.25)


def _bgr(person: str) -> Colour:
    red, green, blue = (round(255 * value) for value in person_colour(person))
    return blue, green, red


def _pixel(point: Array) -> tuple[int, int]:
    return round(point[0]), round(point[1])
