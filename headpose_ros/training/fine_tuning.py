"""Lets a finished network go on learning, from the crops of one room."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from headpose_ros.estimation.cnn import input_slope
from headpose_ros.estimation.interface import standard_crop
from headpose_ros.geometry import angles
from headpose_ros.geometry.head import CROP_HEAD_PX, CROP_PX
from headpose_ros.geometry.orientation import crown_of
from headpose_ros.observations import HeadCrop
from headpose_ros.training import cnn, mlp
from headpose_ros.training.loop import fast_arithmetic, fit
from headpose_ros.training.quantisation import USUAL_BATCHES, Batch, quantise
from headpose_ros.training.weights import input_side, load_weights

EPOCHS, MAX_STEPS = 4, 800
LEARNING_RATE = 5e-4
JITTER = 0.03
"""Of a head's place and size, as a share of its height."""


@dataclass(frozen=True, eq=False)
class Sample:
    """A crop from the user's room, with what the reference says of it."""

    crop: HeadCrop
    pan: float = math.nan
    """NaN where the reference knows nobody there."""
    tilt: float = math.nan
    roll: float = math.nan


def tune_cnn(samples: Sequence[Sample], start: Path, path: Path, seed: int) -> None:
    network, rng = cnn.PoseNetwork(input_side(start)), np.random.default_rng(seed)
    load_weights(network, start)
    teacher = copy.deepcopy(network.to(memory_format=torch.channels_last))  # type: ignore[call-overload]

    def draw() -> list[Sample]:
        return [
            _varied(rng, samples[int(index)])
            for index in rng.integers(len(samples), size=cnn.BATCH)
        ]

    def loss_at(_: int) -> Tensor:
        batch = draw()
        inputs = [torch.from_numpy(values) for values in _inputs(batch, network.side).values()]
        poses = [(sample.pan, sample.tilt, sample.roll) for sample in batch]
        pans = np.array(poses)[:, 0]
        axes = cnn.axes_in_crops(
            np.array([[angles.direction(*pose[:2]), crown_of(*pose)] for pose in poses]),
            [angles.elevation(-sample.crop.sighting.ray) for sample in batch],
        )
        with fast_arithmetic():
            answers = network(*inputs)
            with torch.no_grad():
                _, faces, head_logits, crowns = teacher(*inputs)
        # What the reference does not tell stays as it was: it may lack roll, or not list everyone.
        axes = torch.where(axes.isnan(), torch.stack([faces, crowns], dim=1), axes)
        is_head = torch.maximum(head_logits.sigmoid(), torch.tensor(~np.isnan(pans)))
        return cnn.pose_loss(answers, pans, axes, is_head)

    steps = min(MAX_STEPS, math.ceil(EPOCHS * len(samples) / cnn.BATCH))
    fit(network, loss_at, steps, LEARNING_RATE, weight_decay=0)
    cnn.export_network(network, path)
    quantise(path, (_inputs(draw(), network.side) for _ in range(USUAL_BATCHES)))


def tune_mlp(samples: Sequence[Sample], start: Path, path: Path, seed: int) -> None:
    networks, rng = mlp.VoitNetworks(), np.random.default_rng(seed)
    load_weights(networks, start)
    varied = [_varied(rng, s) for s in samples if not math.isnan(s.pan) for _ in range(2)]
    steps = math.ceil(EPOCHS * len(varied) / mlp.BATCH)
    torch.manual_seed(seed)
    mlp.fit_further(networks, mlp.Patterns.of(varied), steps, LEARNING_RATE, path)


TUNERS: dict[str, Callable[[Sequence[Sample], Path, Path, int], None]] = {
    "cnn": tune_cnn,
    "mlp": tune_mlp,
}
"""The ferns learn from masks of hair and skin, which a reference lacks."""


def _varied(rng: np.random.Generator, sample: Sample) -> Sample:
    """Mirrors, shifts and relights a sample, since a few people in one room are few examples."""
    image, ellipse, side = sample.crop.image, sample.crop.ellipse, 1
    if rng.random() < 0.5:
        image, ellipse, side = cv2.flip(image, 1), ellipse._replace(x=CROP_PX - 1 - ellipse.x), -1
    growth = math.exp(rng.normal(0, JITTER))
    ellipse = ellipse.moved(*rng.normal(0, JITTER * CROP_HEAD_PX, 2))._replace(
        half_width=growth * ellipse.half_width, half_height=growth * ellipse.half_height
    )
    image = cv2.transform(image, np.diag(np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.08, 3))))
    crop = HeadCrop(sample.crop.sighting, image, ellipse)
    return Sample(crop, side * sample.pan, sample.tilt, side * sample.roll)


def _inputs(samples: Sequence[Sample], side: int) -> Batch:
    return {
        "image": np.stack([standard_crop(s.crop.image, s.crop.ellipse, side) for s in samples]),
        "slope": np.stack([input_slope(sample.crop.sighting.ray) for sample in samples]),
    }
