"""The second stage: one camera's crops in, estimates of their pan out."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from headpose_ros.estimation.cnn import CnnEstimator
from headpose_ros.estimation.confusion import ConfusionMatrix
from headpose_ros.estimation.ferns.estimator import FernEstimator, load_ensemble
from headpose_ros.estimation.interface import PanEstimator, Reading
from headpose_ros.estimation.mlp import MlpEstimator
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.geometry.head import CROP_HEAD_PX
from headpose_ros.models import Models
from headpose_ros.observations import (
    SECOND,
    Estimate,
    HeadCrop,
    HeadCrops,
    HeadView,
    HeadViews,
    Sighting,
)
from headpose_ros.settings import Settings

GENERAL_MATRIX = "general"
CAMERA_MATRIX = "camera_{}"
MEMORY_NS = SECOND
"""After a longer silence the extractor may have restarted, and given a track's number anew."""
ESTIMATORS: dict[str, Callable[[Settings], PanEstimator]] = {
    "cnn": lambda settings: CnnEstimator(Models.of(settings)),
    "mlp": lambda settings: MlpEstimator(Models.of(settings)),
    "ferns": lambda settings: FernEstimator(load_ensemble(Models.of(settings)), settings.localise),
}


def confusion_file(estimator: str) -> str:
    return f"{estimator}_confusion.npz"


class PoseEstimator:
    """Estimates the poses in one camera's crops. It remembers that camera's tracks."""

    def __init__(self, settings: Settings) -> None:
        names = settings.estimator.split("+")
        self.estimators = {name: ESTIMATORS[name](settings) for name in names}
        self._counts = {name: Models.of(settings).arrays(confusion_file(name)) for name in names}
        self._camera: str | None = None
        self._confusions: dict[str, ConfusionMatrix] = {}
        self._stamp_ns = 0

    def estimate(self, crops: HeadCrops) -> HeadViews:
        if crops.viewpoint.camera != self._camera:
            self._camera, self._confusions = crops.viewpoint.camera, {}
        if not 0 <= crops.stamp_ns - self._stamp_ns <= MEMORY_NS:
            self.views([])
        self._stamp_ns = crops.stamp_ns
        return HeadViews(crops.stamp_ns, crops.viewpoint, self.views(crops.heads))

    def views(self, crops: Sequence[HeadCrop]) -> tuple[HeadView, ...]:
        """Estimates all heads in one image, and forgets the tracks that are not among them."""
        readings = [estimator.read(crops) for estimator in self.estimators.values()]
        return tuple(
            HeadView(
                _corrected(crop.sighting, opinions),
                tuple(map(self._estimate, self.estimators, opinions)),
            )
            for crop, *opinions in zip(crops, *readings, strict=True)
        )

    def _confusion(self, name: str) -> ConfusionMatrix:
        if name not in self._confusions:
            counts, own = self._counts[name], CAMERA_MATRIX.format(self._camera)
            self._confusions[name] = ConfusionMatrix(counts[GENERAL_MATRIX], counts.get(own))
        return self._confusions[name]

    def _estimate(self, name: str, reading: Reading) -> Estimate:
        confusion = self._confusion(name)
        likelihood, posterior = reading.likelihood, confusion.posterior(reading)
        if likelihood is not None:
            # A best angle alone would lose a second peak. Only a matrix of this very camera
            # knows better than the estimator; the general one holds the avatars' biases.
            posterior = (posterior + likelihood) / 2 if confusion.is_own else likelihood
        return Estimate(
            estimator=name,
            pan=reading.pan,
            facial_probability=reading.facial_probability,
            likelihood=confusion.likelihood(reading) if likelihood is None else likelihood,
            posterior=posterior if reading.is_usable else None,
            tilt=reading.tilt,
            roll=reading.roll,
        )


def _corrected(sighting: Sighting, readings: Sequence[Reading]) -> Sighting:
    """An estimator has had a closer look than the finder at what this is, and where."""
    for reading in readings:
        if reading.head_probability is not None:
            sighting = replace(
                sighting, probability=sighting.probability * reading.head_probability
            )
        if any(reading.shift) and sighting.ray.any():
            turn = np.multiply(reading.shift, sighting.angular_size / CROP_HEAD_PX)
            ray = np.append(turn, 1) @ ray_axes(sighting.ray)
            sighting = replace(sighting, ray=ray / np.linalg.norm(ray))
    return sighting
