"""`headpose classify` on real crops, beside WHENet."""

from collections.abc import Iterator

import cv2
import numpy as np

from benchmarks.data import Data
from benchmarks.report import mean_error, publish
from benchmarks.whenet import Whenet
from headpose_ros.arrays import Image
from headpose_ros.files.records import read_records
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.offline.classification import as_crops, classify
from headpose_ros.recordings.pictures import read_picture
from headpose_ros.settings import Estimator, Settings
from headpose_ros.training.photographs import POINTING_PEOPLE

Labelled = tuple[Image, float]


def measure(data: Data) -> None:
    sets = {
        "Pointing'04, 14 px crops": [posed[:2] for posed in pointing04(data, 14, 30)],
        "Pointing'04, 32 px crops": [posed[:2] for posed in pointing04(data, 32, 30)],
        "`pets09`": list(pets09(data)),
    }
    whenet, rows = Whenet(data), []
    for name, labelled in sets.items():
        images, truths = zip(*labelled, strict=True)
        pans = [
            [v.pan for v in classify(as_crops(images, one_head=False), Settings(estimator=choice))]
            for choice in Estimator
        ]
        pans.append([whenet.pan(image) for image in images])
        rows.append([name, len(images), *(mean_error(of_one, truths) for of_one in pans)])
    publish("single_crops", ["Crops", "Count", *(f"`{e}`" for e in Estimator), "WHENet"], rows)


def pointing04(data: Data, side: int, max_tilt_deg: float) -> Iterator[tuple[Image, float, float]]:
    """Yields the crops of the two test persons, each with its pan and tilt."""
    folder = data.folder / "heads" / "pointing04"
    for record in read_records(folder / "labels.csv", ["file"]):
        is_test = record.number("person") in POINTING_PEOPLE["test"]
        if is_test and abs(record.number("tilt_deg")) <= max_tilt_deg:
            centre = np.array([record.number("crop_cx"), record.number("crop_cy")])
            window = Window(centre, np.eye(2), round(record.number("crop_px")))
            crop = Pyramid(read_picture(folder / record.text("file"))).cut(window)
            small = cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
            yield small, record.angle("pan_deg"), record.angle("tilt_deg")


def pets09(data: Data) -> Iterator[Labelled]:
    folder = data.folder / "heads" / "pets09"
    for record in read_records(folder / "labels.csv", ["file"]):
        yield read_picture(folder / record.text("file")), record.angle("pan_deg")
