"""The confusion matrix that ships with an estimator, for cameras that have none of their own."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.confusion import count_confusions
from headpose_ros.estimation.estimator import (
    ESTIMATORS,
    GENERAL_MATRIX,
)
from headpose_ros.models import save_arrays
from headpose_ros.recordings.recording import REFERENCE_FILE, open_recording
from headpose_ros.results.tables import read_rows
from headpose_ros.settings import Alignment, Settings
from headpose_ros.training.confusion import read_all
from headpose_ros.training.crops import Examples
from headpose_ros.training.labelled import labelled_crops
from headpose_ros.training.real_portraits import real_portraits
from headpose_ros.training.sources import Sources


def mirrored(counts: Array) -> Array:
    """Returns the counts of the same views in a mirror, where every pan has the other sign."""
    opposite = -np.arange(len(counts)) % len(counts)
    return np.asarray(counts[opposite][:, np.append(opposite, len(counts))])


def fit_general_matrix(name: str, sources: Sources, settings: Settings, path: Path) -> int:
    """Counts on validation people, in rooms and as single crops. Returns the number of views."""
    # The cnn has labelled the real heads, and would only be compared with itself.
    real = None if name == "cnn" else real_portraits(sources, "validation")
    examples, estimator = Examples(sources, "validation", real), ESTIMATORS[name](settings)
    singles = examples.draw_all(
        sources.seed, len(examples), settings.alignment == Alignment.ELLIPSE
    )
    pairs = [(example.pan, estimator.read([example.crop])[0]) for example in singles]
    for folder in sources.validation_rooms():
        recording = open_recording(folder)
        recording = replace(recording, room=replace(recording.room, settings=settings))
        frames = labelled_crops(recording, read_rows(folder / REFERENCE_FILE))
        pairs += chain(*read_all(name, settings, frames).values())
    counts = count_confusions(pairs)
    save_arrays(path, {GENERAL_MATRIX: counts + mirrored(counts)})
    return len(pairs)
