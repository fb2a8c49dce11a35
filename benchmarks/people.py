"""Real people by group, and real nods: what renderings of two dozen avatars cannot show."""

from collections import defaultdict

import cv2
import numpy as np

from benchmarks.data import Data
from benchmarks.report import degrees, publish
from benchmarks.single_crops import pointing04
from benchmarks.whenet import Whenet
from headpose_ros.arrays import Image
from headpose_ros.cli.classification import Classification, as_crops, classify
from headpose_ros.files.records import read_records
from headpose_ros.geometry import angles
from headpose_ros.recordings.pictures import read_picture
from headpose_ros.settings import Settings

SIDES_PX = (32, 14)
GROUPS = {
    "black": "Black",
    "east_asian": "East Asian",
    "west_asian": "West Asian",
    "white": "White",
}
"""By the first that a sitter has named."""


def measure(data: Data) -> None:
    publish("london", *london(data, Settings(), Whenet(data)))
    publish("nods", *nods(data, Settings()))


def london(
    data: Data, settings: Settings, peer: Whenet | None
) -> tuple[list[str], list[list[object]]]:
    """Returns the mean pan error of each group, and how many faces are taken for backs."""
    folder = data.folder / "heads" / "london"
    records = list(read_records(folder / "labels.csv", ["file", "ethnicity"]))
    truths = np.array([record.angle("pan_deg") for record in records])
    groups = np.array([record.text("ethnicity").partition("/")[0] for record in records])
    people = defaultdict(set)
    for group, record in zip(groups, records, strict=True):
        people[group].add(record.text("person"))
    rows: list[list[object]] = []
    for side in SIDES_PX:
        crops = [_shrunk(read_picture(folder / record.text("file")), side) for record in records]
        answers = {"`cnn`": [verdict.pan for verdict in _classified(crops, settings)]}
        if peer:
            answers["WHENet"] = list(map(peer.pan, crops))
        for method, pans in answers.items():
            errors = np.degrees(angles.distance(pans, truths))
            means = {group: errors[groups == group].mean() for group in GROUPS}
            rest = errors[groups != max(means, key=means.__getitem__)].mean()
            figures = map(degrees, [*means.values(), rest])
            rows.append([f"{side} px", method, *figures, np.sum(errors > 90)])
    names = [f"{name} ({len(people[group])})" for group, name in GROUPS.items()]
    return ["Crops", "Method", *names, "All but the worst group", "Reversed"], rows


def nods(data: Data, settings: Settings) -> tuple[list[str], list[list[object]]]:
    """Returns the slope of estimated over posed tilt, which is 1 where nods keep their size."""
    rows: list[list[object]] = []
    for side in SIDES_PX:
        crops, _, posed = zip(*pointing04(data, side, max_tilt_deg=60), strict=True)
        tilts = [verdict.tilt for verdict in _classified(list(crops), settings)]
        error = np.degrees(angles.distance(tilts, posed).mean())
        rows.append(
            [f"{side} px", len(crops), f"{np.polyfit(posed, tilts, 1)[0]:.2f}", degrees(error)]
        )
    return ["Crops", "Count", "Slope", "Tilt error"], rows


def _classified(crops: list[Image], settings: Settings) -> list[Classification]:
    return list(classify(as_crops(crops, one_head=False), settings))


def _shrunk(crop: Image, side: int) -> Image:
    return cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA)
