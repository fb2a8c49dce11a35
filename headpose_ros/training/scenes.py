"""Photographs of real places in which the heads are marked: COCO, and PA-100K's pedestrians."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.files.cells import Record
from headpose_ros.files.records import read_records
from headpose_ros.geometry import angles, circular
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.recordings.pictures import read_picture
from headpose_ros.simulation.cast import Split

VALIDATION_STEP = 8
"""Every eighth photograph that may be trained on validates instead."""
PANS_OF_BODY_VIEW = {"front": (0,), "side": (-90, 90), "back": (180,)}
PAN_DOUBT_DEG = {"face_keypoints": 15, "ears_and_shoulders": 30, "body_view": 35}
WRONG_LABEL_WEIGHT = 0.01
TORSO = np.array([[-0.6, 1.2], [0.6, 4.0]])
"""From a pedestrian's head, in head heights. Bystanders have no marks, but none is there."""


@dataclass(frozen=True, eq=False)
class MarkedHead:
    """A head in a photograph, in its pixels."""

    centre: Array
    height: float
    pans: tuple[float, ...] = ()
    """Its pan is within `pan_doubt` of one of these. Empty if nothing is known."""
    pan_doubt: float = 0.0


@dataclass(frozen=True, eq=False)
class Scene:
    """One photograph with its heads. Outside them and the `unknown` boxes there is no head."""

    pyramid: Pyramid
    heads: list[MarkedHead]
    unknown: Array
    """Boxes × 2 corners × 2."""
    is_pedestrian: bool = False

    @property
    def size(self) -> Array:
        return np.array(self.pyramid.image.shape[1::-1])

    def is_unknown(self, points: Array) -> Array:
        """Tells for each point whether a head without a mark may be there."""
        inside = points.clip(0, self.size - 1)[..., None, :]  # a window repeats the image's edge
        boxed = ((self.unknown[:, 0] <= inside) & (inside <= self.unknown[:, 1])).all(-1).any(-1)
        if self.is_pedestrian:
            from_head = (points - self.heads[0].centre) / self.heads[0].height
            boxed &= ~((TORSO[0] < from_head) & (from_head < TORSO[1])).all(-1)
        return np.asarray(boxed)


def coco(data: Path, split: Split) -> list[Scene]:
    return _read_scenes(data / "scenes" / "coco", split, is_pedestrian=False)


def pedestrians(data: Path, split: Split) -> list[Scene]:
    """Returns PA-100K. The same people are in both of its parts, so none of it is for testing."""
    return _read_scenes(data / "scenes" / "pa100k", split, is_pedestrian=True)


def pan_weights(pans: Sequence[float], doubt: float, classes: int = circular.CLASSES) -> Array:
    """Returns how well each class of pan fits a rough label: 1 within its doubt, and never 0."""
    turns = angles.distance(circular.centres(classes)[:, None], pans).min(axis=1)
    return np.asarray(np.exp(-((turns / doubt - 1).clip(0) ** 2)) + WRONG_LABEL_WEIGHT)


def turned_window(centre: Array, step: float, side: int, roll: float, mirror: bool) -> Window:
    cos, sin = step * np.cos(roll), step * np.sin(roll)
    return Window(centre, np.array([[cos, -sin], [sin, cos]]) * [-1 if mirror else 1, 1], side)


def _read_scenes(folder: Path, split: Split, is_pedestrian: bool) -> list[Scene]:
    heads: dict[str, list[MarkedHead]] = defaultdict(list)
    boxes: dict[str, list[float]] = defaultdict(list)
    for record in read_records(folder / "heads.csv", ["file", "cx", "cy", "height_px"]):
        heads[record.text("file")].append(_marked_head(record))
    for record in read_records(folder / "ignore.csv", ["file"]):
        boxes[record.text("file")] += map(record.number, ("left", "top", "right", "bottom"))
    scenes = []
    for index, record in enumerate(read_records(folder / "images.csv", ["file", "split"])):
        own_split = "validation" if index % VALIDATION_STEP == 1 else "train"
        if record.text("split") == "test" and not is_pedestrian:
            own_split = "test"
        if own_split == split:
            file = record.text("file")
            pyramid = Pyramid(read_picture(folder / file))
            unknown = np.reshape(boxes[file], (-1, 2, 2))
            scenes.append(Scene(pyramid, heads[file], unknown, is_pedestrian))
    return scenes


def _marked_head(record: Record) -> MarkedHead:
    place = np.array([record.number("cx"), record.number("cy")]), record.number("height_px")
    if view := record.cells.get("body_view"):
        pans = tuple(np.radians(PANS_OF_BODY_VIEW[view]))
        return MarkedHead(*place, pans, np.radians(PAN_DOUBT_DEG["body_view"]))
    if source := record.cells.get("pan_from"):
        return MarkedHead(*place, (record.angle("pan_deg"),), np.radians(PAN_DOUBT_DEG[source]))
    return MarkedHead(*place)
