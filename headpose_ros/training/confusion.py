"""Counts how an estimator errs, on people whom it was not trained on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from headpose_ros.errors import InputError
from headpose_ros.estimation.confusion import count_confusions
from headpose_ros.estimation.estimator import (
    CAMERA_MATRIX,
    ESTIMATORS,
    confusion_file,
)
from headpose_ros.estimation.interface import PanEstimator, Reading
from headpose_ros.models import Models, save_arrays, write_card
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.settings import Settings
from headpose_ros.training.labelled import LabelledCrops, labelled_crops

Pairs = list[tuple[float, Reading]]


def read_all(name: str, settings: Settings, frames: Iterable[LabelledCrops]) -> dict[str, Pairs]:
    """Returns, per camera, true pans with their readings."""
    estimators: dict[str, PanEstimator] = defaultdict(lambda: ESTIMATORS[name](settings))
    pairs: dict[str, Pairs] = defaultdict(list)
    for frame in frames:
        camera = frame.crops.viewpoint.camera
        readings = estimators[camera].read(frame.crops.heads)
        pairs[camera] += [
            (p, r) for p, r in zip(frame.pans(), readings, strict=True) if p is not None
        ]
    return pairs


def fit_camera_matrices(
    recording: Recording, reference: Sequence[PoseRow], out: Path
) -> dict[str, int]:
    """Writes each camera's own counts beside those that there are. Returns the views per camera."""
    settings = recording.room.settings
    views: dict[str, int] = {}
    for name in settings.estimator.split("+"):
        pairs = read_all(name, settings, labelled_crops(recording, reference))
        views = {camera: len(of_camera) for camera, of_camera in pairs.items()}
        if not any(views.values()):
            raise InputError(
                f"{recording.path}: none of the heads found has a yaw in the reference"
            )
        counts = {CAMERA_MATRIX.format(camera): count_confusions(p) for camera, p in pairs.items()}
        earlier = Models(settings.models).arrays(confusion_file(name))
        save_arrays(out / confusion_file(name), earlier | counts)
        write_card(out / confusion_file(name), data=recording.path.name, views=views)
    return views
