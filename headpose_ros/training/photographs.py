"""Photographs of real heads with known pan, such as Pointing'04."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.files.records import read_records
from headpose_ros.geometry.head import STANDARD_CROP_HEADS
from headpose_ros.imaging.pyramid import Pyramid, Window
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
    """A posed head, with the direction that the sitter was asked to face."""

    image: Image
    """Framed like a rendered portrait."""
    pan: float
    tilt: float


@dataclass(frozen=True, eq=False)
class SitterView:
    """One posed view of a sitter, with the first ethnicity that they have named as its group."""

    image: Image
    pan: float
    person: str
    group: str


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


def london(data: Path, side_px: int) -> list[SitterView]:
    """Returns the London Set, which is only ever measured on, as standard crops of this size."""
    folder = data / "heads" / "london"
    return [
        SitterView(
            cv2.resize(
                read_picture(folder / record.text("file")),
                (side_px, side_px),
                interpolation=cv2.INTER_AREA,
            ),
            record.angle("pan_deg"),
            record.text("person"),
            record.text("ethnicity").partition("/")[0],
        )
        for record in read_records(folder / "labels.csv", ["file", "pan_deg", "ethnicity"])
    ]


def cut_out(image: Image) -> Array:
    """Returns premultiplied BGRA without the plain wall behind the head."""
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


def with_other_skin(rng: np.random.Generator, sprite: Array) -> Array:
    """Returns a cut-out in any tone from its own to the darkest, which few sitters have."""
    darkness = rng.random() ** 1.5
    gains = np.array([0.24, 0.28, 0.38]) ** darkness * rng.normal(1, 0.04, 3)
    levels = np.linspace(0, 1, 256)[:, None]
    # Dark skin keeps its highlights.
    curves = np.column_stack([gains * levels + 0.25 * darkness * levels**6, levels])
    return cv2.LUT(sprite, np.rint(255 * curves).clip(0, 255).astype(np.uint8)[:, None])
