"""A small network: pan around the full circle, tilt, roll, and whether it is a head."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, softmax

from headpose_ros.arrays import Array, Image
from headpose_ros.estimation.interface import Reading, standard_crop
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.geometry.orientation import roll_of
from headpose_ros.models import Models
from headpose_ros.observations import HeadCrop

INPUT_PX = 32
PAN_CLASSES = 72
FACIAL = np.abs(circular.ANGLES) <= np.pi / 2


def input_image(crop: HeadCrop) -> Image:
    return standard_crop(crop.image, crop.ellipse, INPUT_PX)


def input_slope(ray: Array) -> Array:
    """Returns the sine of the camera's elevation and a 1, or two zeros where the ray is unknown."""
    return np.array([-ray[2], 1] if ray.any() else [0, 0], np.float32)


class CnnEstimator:
    """Reads a head's whole orientation from 32 × 32 colour pixels."""

    def __init__(self, models: Models) -> None:
        self._network = models.network("cnn.onnx")

    def read(self, crops: Sequence[HeadCrop]) -> list[Reading]:
        if not crops:
            return []
        inputs = {
            "image": np.stack([input_image(crop) for crop in crops]),
            "slope": np.stack([input_slope(crop.sighting.ray) for crop in crops]),
        }
        pan_logits, faces, head_logits, *more = self._network.run(None, inputs)
        crowns = more[0] if more else np.full_like(faces, np.nan)  # the first format has none
        likelihoods = circular.refine(softmax(pan_logits, axis=1))
        readings = []
        for crop, likelihood, face, crown, head_logit in zip(
            crops, likelihoods, faces, crowns, head_logits, strict=True
        ):
            # The network sees directions as right, down and away. An unknown ray is level.
            to_room = ray_axes(
                crop.sighting.ray if crop.sighting.ray.any() else angles.direction(0)
            )
            readings.append(
                Reading(
                    pan=circular.mode(likelihood),
                    facial_probability=float(likelihood @ FACIAL),
                    likelihood=likelihood,
                    tilt=angles.elevation(face @ to_room),
                    roll=roll_of(face @ to_room, crown @ to_room),
                    head_probability=float(expit(head_logit)),
                )
            )
        return readings
