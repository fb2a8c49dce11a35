"""Photographs of real heads with known pan, such as Pointing'04."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.files.records import read_records
from headpose_ros.geometry.head import STANDARD_CROP_HEADS
from headpose_ros.recordings.pictures import read_picture
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.sprites import PORTRAIT

POINTING_PEOPLE: dict[Split, range] = {
    "train": range(1, 8),
    "validation": range(8, 9),
    "test": range(9, 11),
}


@dataclass(frozen=True, eq=False)
class Photograph:
    image: Image
    """Framed like a rendered portrait."""
    pan: float
    tilt: float


def pointing04(folder: Path, split: Split, max_tilt_deg: float) -> list[Photograph]:
    photographs = []
    for record in read_records(folder / "labels.csv", ["file", "person", "pan_deg", "crop_px"]):
        in_split = record.number("person") in POINTING_PEOPLE[split]
        if in_split and abs(record.number("tilt_deg")) <= max_tilt_deg:
            centre = np.array([record.number("crop_cx"), record.number("crop_cy")])
            step = record.number("crop_px") / STANDARD_CROP_HEADS / PORTRAIT.head_px
            window = Window(centre, step * np.eye(2), PORTRAIT.size[0])
            image = Pyramid(read_picture(folder / record.text("file"))).cut(window)
            photographs.append(Photograph(image, record.angle("pan_deg"), record.angle("tilt_deg")))
    return photographs


def cut_out(image: Image) -> Array:
    """Premultiplied BGRA without the plain wall behind the head, so that it can be replaced."""
    side = len(image)
    grey, saturation = (
        cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
        cv2.cvtColor(image, cv2.COLOR_BGR2HSV)[..., 1],
    )
    wall_like = ((saturation < 28) & (grey > 105)).astype(np.uint8)
    _, regions = cv2.connectedComponents(
        cv2.morphologyEx(wall_like, cv2.MORPH_OPEN, np.ones((3, 3)))
    )
    beside_the_head = regions[: side // 2, [0, side // 10, -side // 10, -1]]
    person = ~np.isin(regions, beside_the_head[beside_the_head > 0])
    rows, columns = np.ogrid[:side, :side]
    person |= np.hypot(rows - side / 2, columns - side / 2) < side / 8  # a face can be as pale
    alpha = cv2.blur(cv2.erode(person.astype(np.float32), np.ones((2, 2))), (2, 2))[..., None]
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA) * alpha, np.uint8)
