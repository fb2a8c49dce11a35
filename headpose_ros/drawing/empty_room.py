"""A camera's picture with the people taken out."""

from pathlib import Path
from typing import Any, cast

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.extraction.extractor import HeadExtractor
from headpose_ros.files.names import spelled_as
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import Frame
from headpose_ros.results.footage import footage_of
from headpose_ros.results.rows import PoseTable
from headpose_ros.results.seeking import Seeker
from headpose_ros.results.stored import Results
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import select
from headpose_ros.settings import Settings

IMAGES, WIDTH_PX, FILL_PX = 11, 960, 120
HEAD_COVER, BODY_LENGTH, BODY_WIDTH = 1.2, 7.0, 3.4
"""In head heights."""
NEARBY_S = 1.5
"""Someone who is reported this long before or after an image may be in it."""


def empty_room(results: Results, name: str, path: Path | None = None) -> tuple[Camera, Image]:
    """Each pixel is the median of the images in which nobody covers it, or else is filled in."""
    recording, first_ns = footage_of(results, path)
    cameras = recording.room.cameras
    (camera,) = select(cameras, [spelled_as(name, cameras)], "the run").values()
    seeker, rows = Seeker(recording, first_ns, results.frame_s), PoseTable.of(results.rows)
    scale, images = min(1, WIDTH_PX / camera.size[0]), []
    for time_s in np.linspace(*results.first_and_last_s, IMAGES):
        if found := seeker.at(time_s).get(camera.name):
            near = rows[np.flatnonzero(abs(rows.column("time_s") - time_s) < NEARBY_S)]
            heads = _heads(results.moves.at(camera, time_s), found[0], near.column("position"))
            image = cv2.resize(
                found[0].image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
            )
            is_covered = _covers(camera, heads, image.shape[:2], scale)
            images.append(np.ma.array(image, mask=np.dstack([is_covered] * 3)))
    if not images:
        raise InputError(f'{recording.path}: no image of camera "{camera.name}"')
    median = cast(Any, np.ma).median(np.ma.stack(images), axis=0)
    return camera, _filled(median.filled(0).astype(np.uint8), np.ma.getmaskarray(median)[..., 0])


def _heads(camera: Camera, frame: Frame, places: Array) -> Array:
    """Returns x, y and height of those reported, and of whatever a fresh search takes for one."""
    extractor = HeadExtractor(Feed.of(camera), Settings(remember_s=0))
    extractor.extract(frame)
    heads = np.reshape([head[:3] for head in extractor.suspects], (-1, 3))
    if not len(places := places[camera.viewpoint.covers(places)]):
        return heads
    distances_m = np.linalg.norm(places - camera.position, axis=1)
    heights = HEAD_HEIGHT_M * camera.lens.matrix[1, 1] / distances_m
    return np.vstack([heads, np.column_stack([camera.project(places), heights])])


def _covers(camera: Camera, heads: Array, shape: tuple[int, ...], scale: float) -> Array:
    mask = np.zeros(shape, np.uint8)
    for head in heads:
        down = camera.upright_axes(camera.ray(head[:2]))[:, 1]
        centre, height = head[:2] * scale, head[2] * scale
        ends = centre + np.outer([0, 2, BODY_LENGTH], down / np.linalg.norm(down)) * height
        top, chest, feet = ends.astype(int).tolist()
        cv2.circle(mask, top, round(HEAD_COVER * height), 1, cv2.FILLED)
        cv2.line(mask, chest, feet, 1, max(1, round(BODY_WIDTH * height)))
    return mask.astype(bool)


def _filled(image: Image, is_unknown: Array) -> Image:
    """Fills in coarsely, which is quick."""
    size, mask = image.shape[1::-1], is_unknown.astype(np.float32)
    coarse = FILL_PX, max(1, FILL_PX * size[1] // size[0])
    small, holes = (cv2.resize(own, coarse, interpolation=cv2.INTER_AREA) for own in (image, mask))
    fill = cv2.resize(cv2.inpaint(small, (holes > 0).astype(np.uint8), 3, cv2.INPAINT_TELEA), size)
    return np.where(is_unknown[..., None], fill, image)
