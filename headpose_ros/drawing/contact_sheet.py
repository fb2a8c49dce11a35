"""Each person number's head over time, by which to write `labels.csv`."""

import math
from collections import defaultdict, deque

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.drawing.heads import PAPER, write_label
from headpose_ros.files.progress import progress
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.stored import Results

TILE_PX, CAPTION_PX, MARGIN_PX = 96, 20, 64
COLUMNS, ROWS_PER_PAGE, MAX_LINES = 14, 30, 4
TILE_S = 10.0
"""A number gets more lines until its tiles are this far apart."""
TILE_M, BELOW_HEAD_M = 0.8, 0.15
"""Clothes tell people apart better than a small face does."""


def contact_sheets(recording: Recording, results: Results, first_ns: int) -> list[Image]:
    """Returns pages with one or more lines for each number."""
    cameras, paths = recording.room.cameras, defaultdict(list)
    for row in results.rows:
        paths[row.person].append(row)
    lines: list[Image] = []
    wanted = defaultdict(list)
    for person, rows in paths.items():
        for index, row in enumerate(_spread(rows)):
            if index % COLUMNS == 0:
                lines.append(
                    np.full(
                        (TILE_PX + CAPTION_PX, MARGIN_PX + COLUMNS * TILE_PX, 3), PAPER, np.uint8
                    )
                )
                write_label(lines[-1], person, np.array([12, TILE_PX / 2]))
            left = MARGIN_PX + index % COLUMNS * TILE_PX
            write_label(lines[-1], f"{row.time_s:.1f} s", np.array([left + 4, TILE_PX + 14]))
            if camera := _best_camera(row, cameras):
                wanted[camera].append((row, lines[-1][:TILE_PX, left : left + TILE_PX]))
    due = {c: deque(sorted(tiles, key=lambda tile: tile[0].time_s)) for c, tiles in wanted.items()}
    for frame in progress(recording.frames(), "Cutting heads", recording.length):
        waiting, time_s = due.get(frame.camera), (frame.stamp_ns - first_ns) / SECOND
        while waiting and waiting[0][0].time_s < time_s + results.frame_s / 2:
            row, tile = waiting.popleft()
            tile[:] = _bust(frame.image, results.moves.at(cameras[frame.camera], time_s), row)
    return [cv2.vconcat(lines[n : n + ROWS_PER_PAGE]) for n in range(0, len(lines), ROWS_PER_PAGE)]


def _spread(rows: list[PoseRow]) -> list[PoseRow]:
    seen = [row for row in rows if row.views] or rows
    lines = min(MAX_LINES, 1 + math.floor((seen[-1].time_s - seen[0].time_s) / TILE_S / COLUMNS))
    return [seen[i] for i in np.unique(np.linspace(0, len(seen) - 1, lines * COLUMNS).astype(int))]


def _best_camera(row: PoseRow, cameras: dict[str, Camera]) -> str | None:
    if row.face_camera in cameras:
        return row.face_camera
    seeing = [name for name, camera in cameras.items() if camera.viewpoint.sees(row.position)]
    pans = {
        c: abs(angles.pan_from_yaw(row.yaw, row.position - cameras[c].position)) for c in seeing
    }
    return min(pans, key=pans.__getitem__, default=None)


def _bust(image: Image, camera: Camera, row: PoseRow) -> Image:
    middle = row.position - [0, 0, BELOW_HEAD_M]
    distance = math.dist(middle, camera.position)
    axes = camera.upright_axes((middle - camera.position) / distance) * TILE_M / distance / TILE_PX
    return Pyramid(image).cut(Window(camera.project(middle)[0], axes, TILE_PX))
