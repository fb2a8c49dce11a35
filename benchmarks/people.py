"""Real people by group, and real nods: what renderings of two dozen avatars cannot show."""

import numpy as np

from benchmarks.data import Data
from benchmarks.report import degrees, publish
from benchmarks.single_crops import pointing04
from benchmarks.whenet import Whenet
from headpose_ros.arrays import Image
from headpose_ros.geometry import angles
from headpose_ros.offline.classification import Classification, as_crops, classify
from headpose_ros.settings import Settings
from headpose_ros.training import photographs

SIDES_PX = (32, 14)
GROUPS = {
    "black": "Black",
    "east_asian": "East Asian",
    "west_asian": "West Asian",
    "white": "White",
}


def measure(data: Data) -> None:
    publish("london", *london(data, Settings(), Whenet(data)))
    publish("nods", *nods(data, Settings()))


def london(
    data: Data, settings: Settings, peer: Whenet | None
) -> tuple[list[str], list[list[object]]]:
    """Returns the mean pan error of each group, and how many faces are taken for backs."""
    rows: list[list[object]] = []
    for side in SIDES_PX:
        views = photographs.london(data.folder, side)
        crops, truths = [view.image for view in views], [view.pan for view in views]
        groups = np.array([view.group for view in views])
        answers = {"`cnn`": [verdict.pan for verdict in _classified(crops, settings)]}
        if peer:
            answers["WHENet"] = list(map(peer.pan, crops))
        for method, pans in answers.items():
            errors = np.degrees(angles.distance(pans, truths))
            means = {group: errors[groups == group].mean() for group in GROUPS}
            rest = errors[groups != max(means, key=means.__getitem__)].mean()
            figures = map(degrees, [*means.values(), rest])
            rows.append([f"{side} px", method, *figures, np.sum(errors > 90)])
    people = {group: {view.person for view in views if view.group == group} for group in GROUPS}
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
