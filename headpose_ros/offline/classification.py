"""Estimates the pan of single crops, with no cameras and no room."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.estimation.interface import loose_crop
from headpose_ros.files.records import path_text
from headpose_ros.fusion.rules import Witness, mean_leans
from headpose_ros.geometry import circular
from headpose_ros.observations import HeadCrop, HeadView
from headpose_ros.recordings.pictures import picture_files
from headpose_ros.results.tables import degrees_text
from headpose_ros.settings import Settings

COLUMNS = (
    "file",
    "pan_deg",
    "pan_std_deg",
    "tilt_deg",
    "facial_probability",
    "head_probability",
    "roll_deg",
)


@dataclass(frozen=True)
class Classification:
    """Holds what the estimators say about one crop.

    Angles are radians. Tilt and roll are NaN, and the head probability 1, where not estimated.
    """

    pan: float
    pan_std: float
    tilt: float
    roll: float
    facial_probability: float
    head_probability: float


def picture_paths(paths: Sequence[Path]) -> list[Path]:
    """Returns the paths with each folder replaced by the pictures in it."""
    found = []
    for path in paths:
        of_path = picture_files(path) if path.is_dir() else [path]
        if not of_path:
            raise InputError(f"{path}: holds no pictures; give the folder that has the crops")
        found += of_path
    return found


def as_crops(images: Iterable[Image], one_head: bool) -> Iterable[HeadCrop]:
    """Wraps images as crops.

    With `one_head`, all images form a track, whose colours the ferns learn.
    """
    return (loose_crop(image, 0 if one_head else index) for index, image in enumerate(images))


def classify(crops: Iterable[HeadCrop], settings: Settings) -> Iterator[Classification]:
    estimator = PoseEstimator(settings)
    return (_classification(*estimator.views([crop])) for crop in crops)


def _classification(view: HeadView) -> Classification:
    estimates = view.estimates
    distribution = circular.normalise(np.prod([estimate.likelihood for estimate in estimates], 0))
    pan = circular.best_guess(distribution)
    tilt, roll = mean_leans([Witness(view)])
    return Classification(
        pan=pan,
        pan_std=circular.spread(distribution, pan),
        tilt=tilt,
        roll=roll,
        facial_probability=sum(e.facial_probability for e in estimates) / len(estimates),
        head_probability=view.sighting.probability,
    )


def write_classifications(
    out: TextIO, files: Iterable[Path], results: Iterable[Classification]
) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    for file, result in zip(files, results, strict=True):
        degrees = map(degrees_text, (result.pan, result.pan_std, result.tilt))
        shares = (f"{p:.3f}" for p in (result.facial_probability, result.head_probability))
        writer.writerow([path_text(file), *degrees, *shares, degrees_text(result.roll)])
