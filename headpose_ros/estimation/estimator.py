"""The second stage: one camera's crops in, estimates of their pan out."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.estimation.cnn import CnnEstimator
from headpose_ros.estimation.confusion import ConfusionMatrix
from headpose_ros.estimation.ferns.estimator import FernEstimator, load_ensemble
from headpose_ros.estimation.interface import PanEstimator, Reading
from headpose_ros.estimation.mlp import MlpEstimator
from headpose_ros.geometry.camera import Viewpoint, ray_axes
from headpose_ros.geometry.head import CROP_HEAD_PX
from headpose_ros.imaging.glimpse import Glimpse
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
from headpose_ros.settings import Estimator, Settings

GENERAL_MATRIX = "general"
CAMERA_MATRIX = "camera_{}"
MEMORY_NS = SECOND
"""After a longer silence, or with a new viewpoint, the extractor may have numbered anew."""
MAX_CHANGE, MAX_AGE_NS = 0.09, SECOND
"""Either alone has a head read again. They were chosen on the validation people."""
HEAD_ROWS, HEAD_COLUMNS, GLIMPSE_STEP = slice(16, 48), slice(20, 44), 2
ESTIMATORS: dict[str, Callable[[Settings], PanEstimator]] = {
    "cnn": lambda settings: CnnEstimator(Models.of(settings)),
    "mlp": lambda settings: MlpEstimator(Models.of(settings)),
    "ferns": lambda settings: FernEstimator(load_ensemble(Models.of(settings)), settings.localise),
}


def confusion_file(estimator: str) -> str:
    return f"{estimator}_confusion.npz"


class _Opinion(NamedTuple):
    """Holds what each estimator has made of one crop."""

    readings: tuple[Reading, ...]
    estimates: tuple[Estimate, ...]

    def view_of(self, crop: HeadCrop) -> HeadView:
        return HeadView(_corrected(crop.sighting, self.readings), self.estimates)


class _Known(NamedTuple):
    """Holds the last opinion of a track, and the picture that it is of."""

    opinion: _Opinion
    glimpse: Glimpse
    stamp_ns: int

    def holds(self, picture: Image, now_ns: int) -> bool:
        """The older an opinion is, the less change it takes to end it."""
        age = (now_ns - self.stamp_ns) / MAX_AGE_NS
        return self.glimpse.change_to(picture) < MAX_CHANGE * (1 - age)


class PoseEstimator:
    """Estimates the poses in one camera's crops. It remembers that camera's tracks."""

    def __init__(self, settings: Settings) -> None:
        names = settings.estimator.split("+")
        self.estimators = {name: ESTIMATORS[name](settings) for name in names}
        self._counts = {name: Models.of(settings).arrays(confusion_file(name)) for name in names}
        # The errors of the papers' estimators flicker, so the filter gains from every reading.
        self._holds_readings = settings.estimator == Estimator.CNN
        self._camera: str | None = None
        self._confusions: dict[str, ConfusionMatrix] = {}
        self._known: dict[int, _Known] = {}
        self._viewpoint: Viewpoint | None = None
        self._stamp_ns = 0

    def estimate(self, crops: HeadCrops) -> HeadViews:
        if crops.viewpoint.camera != self._camera:
            self._camera, self._confusions = crops.viewpoint.camera, {}
        is_late = not 0 <= crops.stamp_ns - self._stamp_ns <= MEMORY_NS
        if is_late or not (self._viewpoint and self._viewpoint.equals(crops.viewpoint)):
            self._known, self._viewpoint = {}, crops.viewpoint
            self._read([])
        self._stamp_ns = now_ns = crops.stamp_ns

        if not self._holds_readings:
            return HeadViews(now_ns, crops.viewpoint, self.views(crops.heads))

        # Only the heads whose picture has changed are read again.
        pictures = {crop: _picture(crop) for crop in crops.heads}
        known = {
            crop.sighting.track: last
            for crop, picture in pictures.items()
            if (last := self._known.get(crop.sighting.track)) and last.holds(picture, now_ns)
        }
        changed = [crop for crop in crops.heads if crop.sighting.track not in known]
        for crop, opinion in zip(changed, self._read(changed, unread=list(known)), strict=True):
            known[crop.sighting.track] = _Known(opinion, Glimpse(pictures[crop]), now_ns)
        self._known = known
        views = (known[crop.sighting.track].opinion.view_of(crop) for crop in crops.heads)
        return HeadViews(now_ns, crops.viewpoint, tuple(views))

    def views(self, crops: Sequence[HeadCrop]) -> tuple[HeadView, ...]:
        """Reads all heads in one image anew, and forgets the tracks that are not among them."""
        return tuple(map(_Opinion.view_of, self._read(crops), crops))

    def _read(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[_Opinion]:
        readings = [estimator.read(crops, unread) for estimator in self.estimators.values()]
        return [
            _Opinion(of_crop, tuple(map(self._estimate, self.estimators, of_crop)))
            for of_crop in zip(*readings, strict=True)
        ]

    def _confusion(self, name: str) -> ConfusionMatrix:
        if name not in self._confusions:
            counts, own = self._counts[name], CAMERA_MATRIX.format(self._camera)
            self._confusions[name] = ConfusionMatrix(counts[GENERAL_MATRIX], counts.get(own))
        return self._confusions[name]

    def _estimate(self, name: str, reading: Reading) -> Estimate:
        # A best angle alone would lose a second peak. Only a matrix of this very camera knows
        # better than the estimator; the general one holds the avatars' biases.
        likelihood = posterior = reading.likelihood
        if likelihood is None:
            likelihood = self._confusion(name).likelihood(reading)
            posterior = self._confusion(name).posterior(reading)
        elif CAMERA_MATRIX.format(self._camera) in self._counts[name]:
            posterior = (self._confusion(name).posterior(reading) + likelihood) / 2
        return Estimate(
            estimator=name,
            pan=reading.pan,
            facial_probability=reading.facial_probability,
            likelihood=likelihood,
            posterior=posterior if reading.is_usable else None,
            tilt=reading.tilt,
            roll=reading.roll,
        )


def _picture(crop: HeadCrop) -> Image:
    """Returns the head alone, without the room that passes behind it."""
    head = crop.image[HEAD_ROWS, HEAD_COLUMNS]
    return cv2.resize(
        head, None, fx=1 / GLIMPSE_STEP, fy=1 / GLIMPSE_STEP, interpolation=cv2.INTER_AREA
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
