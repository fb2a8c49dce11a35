"""A small network: pan around the full circle, tilt, roll, and whether it is a head."""

from collections.abc import Collection, Sequence

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.interface import Reading, standard_crop
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.geometry.odds import probability_of
from headpose_ros.geometry.orientation import roll_of
from headpose_ros.models import Models
from headpose_ros.observations import HeadCrop

PAN_CLASSES = 72
FACIAL = (np.abs(circular.ANGLES) <= np.pi / 2).astype(float)
MIRROR = np.array([-1, 1, 1])


def input_slope(ray: Array) -> Array:
    """Returns the sine of the camera's elevation and a 1, or two zeros where the ray is unknown."""
    return np.array([-ray[2], 1] if ray.any() else [0, 0], np.float32)


class CnnEstimator:
    """Reads a head's whole orientation from a standard crop in colour.

    A picture that stands alone is read in the mirror too, which takes a tenth off the error. Along
    a track that would double the cost, and the filter and the other cameras gain more.
    """

    def __init__(self, models: Models) -> None:
        self._network = models.network("cnn.onnx")
        self._side = self._network.get_inputs()[0].shape[1]
        self._followed: set[int] = set()

    def read(self, crops: Sequence[HeadCrop], unread: Collection[int] = ()) -> list[Reading]:
        alone = [i for i, crop in enumerate(crops) if crop.sighting.track not in self._followed]
        self._followed = {crop.sighting.track for crop in crops if crop.sighting.ray.any()}
        self._followed.update(unread)
        if not crops:
            return []
        images = np.array([standard_crop(crop.image, crop.ellipse, self._side) for crop in crops])
        slopes = np.array([input_slope(crop.sighting.ray) for crop in crops])
        answers = self._answers(images, slopes)
        if alone:
            pans, faces, heads, crowns = self._answers(images[alone, :, ::-1], slopes[alone])
            unmirrored = pans[:, -np.arange(PAN_CLASSES)], faces * MIRROR, heads, crowns * MIRROR
            for answer, second in zip(answers, unmirrored, strict=True):
                answer[alone] = (answer[alone] + second) / 2
        pan_logits, faces, head_logits, crowns = answers
        likelihoods = circular.refine(circular.of_logarithms(pan_logits))
        readings = []
        for crop, likelihood, face, crown, head_logit in zip(
            crops, likelihoods, faces, crowns, head_logits.tolist(), strict=True
        ):
            # The network sees directions as right, down and away. An unknown ray is level.
            to_room = ray_axes(
                crop.sighting.ray if crop.sighting.ray.any() else angles.direction(0)
            )
            face, crown = face @ to_room, crown @ to_room
            readings.append(
                Reading(
                    pan=circular.mode(likelihood),
                    facial_probability=float(likelihood @ FACIAL),
                    likelihood=likelihood,
                    tilt=angles.elevation(face),
                    roll=roll_of(face, crown),
                    head_probability=probability_of(head_logit),
                )
            )
        return readings

    def _answers(self, images: Image, slopes: Array) -> list[Array]:
        """Returns the pan logits, faces, head logits and crowns."""
        answers: list[Array] = self._network.run(None, {"image": images, "slope": slopes})
        if len(answers) == 3:  # the first format has no crowns
            answers.append(np.full_like(answers[1], np.nan))
        return answers
