"""Trains the convolutional estimator."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.arrays import Array
from headpose_ros.estimation.cnn import PAN_CLASSES, input_slope
from headpose_ros.estimation.interface import standard_crop
from headpose_ros.extraction.ellipse import CENTRED
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.camera import ray_axes
from headpose_ros.training.cnn_examples import Lesson, Lessons
from headpose_ros.training.loop import convolution, export, fast_arithmetic, fit
from headpose_ros.training.quantisation import USUAL_BATCHES, Batch, quantise
from headpose_ros.training.scenes import pan_weights
from headpose_ros.training.sources import Sources
from headpose_ros.training.twins import Twin, Twins

INPUT_PX = 48
STEPS, LEARNING_RATE = 36_000, 4e-3
BATCH, PAIRS = 108, 10
TWINS_WEIGHT = 0.25
AXES_WEIGHT = 1.5
UNTOLD_SHARE = 0.2
"""Of crops whose ray the network is not told, as it is not by `classify`."""
LABEL_SIGMA = np.radians(5)
ELEVATION_ERROR = np.radians(3)
"""Calibrations do not get the vertical exactly right."""


class Residual(nn.Module):
    """A convolution that is added to its input."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layer = convolution(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.layer(features)
        return features + change


class PoseNetwork(nn.Module):
    """Turns BGR bytes and the ray's slope into pan logits, a face, a head logit and a crown."""

    def __init__(self, side: int = INPUT_PX) -> None:
        """The first layer brings any multiple of 16 px down to 16."""
        super().__init__()
        self.side, stride = side, side // 16
        self._face = slice(side * 11 // 32, side - side * 11 // 32)
        self.features = nn.Sequential(
            *(convolution(6, 32, stride, side=2 * stride, padding=stride - 1), Residual(32)),
            *(convolution(32, 64, 2), Residual(64), Residual(64)),
            *(convolution(64, 128, 2), Residual(128)),
            convolution(128, 256, side=4, padding=0),
            nn.Flatten(),
        )
        self.slope = nn.Linear(2, 256)
        self.answer = nn.Sequential(nn.Linear(256, 192), nn.ReLU(), nn.Linear(192, PAN_CLASSES + 7))

    def forward(self, image: Tensor, slope: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        # Standardised in the logarithm, which leaves no exposure, white balance or contrast: once
        # by the whole crop, and once by its middle, or a bright wall would flatten a dark face.
        levels = torch.log(image.permute(0, 3, 1, 2).float() + 12)
        middle = levels[:, :, self._face, self._face]
        both = [_standardised(levels, levels), _standardised(levels, middle)]
        answer = self.answer(self.features(torch.cat(both, dim=1)) + self.slope(3 * slope)).float()
        pan, face, head, crown = answer.split([PAN_CLASSES, 3, 1, 3], dim=1)
        return pan, face, head[:, 0], crown


def _standardised(levels: Tensor, sample: Tensor) -> Tensor:
    mean = sample.mean(dim=(2, 3), keepdim=True)
    contrast = (sample - mean).abs().mean(dim=(1, 2, 3), keepdim=True) + 0.04
    return ((levels - mean) / contrast).clamp(-3.5, 3.5)


def inputs_of(lessons: Sequence[Lesson], rng: np.random.Generator) -> Batch:
    images = np.stack([standard_crop(lesson.image, CENTRED, INPUT_PX) for lesson in lessons])
    elevations = [lesson.elevation for lesson in lessons] + rng.normal(
        0, ELEVATION_ERROR, len(images)
    )
    rays = -angles.direction(np.zeros(len(images)), elevations).T
    rays[rng.random(len(rays)) < UNTOLD_SHARE] = 0
    return {"image": images, "slope": np.stack([input_slope(ray) for ray in rays])}


def lesson_loss(answers: Sequence[Tensor], lessons: Sequence[Lesson]) -> Tensor:
    axes = np.array([lesson.axes for lesson in lessons])
    pans, _ = angles.of_directions(axes[:, 0])
    seen = axes_in_crops(axes, [lesson.elevation for lesson in lessons])
    exact = pose_loss(answers, pans, seen, _tensor([lesson.is_head for lesson in lessons]))
    return exact + _rough_pan_loss(answers[0], lessons)


def twins_loss(answers: Sequence[Tensor], twins: Sequence[Twin]) -> Tensor:
    """Turned back, both twins have the same axes. The poor one learns its pan from the plain."""
    pan_logits, faces, _, crowns = answers
    axes = functional.normalize(torch.stack([faces, crowns], dim=1), dim=2)
    unturned = axes @ _tensor([twin.turn for twin in twins])
    of_axes = functional.smooth_l1_loss(unturned[0::2], unturned[1::2], reduction="sum", beta=0.05)
    of_pan = functional.cross_entropy(pan_logits[1::2], pan_logits[0::2].detach().softmax(dim=1))
    return AXES_WEIGHT * of_axes / len(unturned[0::2]) + of_pan / 2


def axes_in_crops(axes: Array, elevations: Iterable[float]) -> Tensor:
    """Returns N × 2 × 3 faces and crowns as their crops show them: right, down, away."""
    to_crops = np.array([ray_axes(-angles.direction(0, elevation)) for elevation in elevations])
    return _tensor(axes @ to_crops.transpose(0, 2, 1))


def pose_loss(answers: Sequence[Tensor], pans: Array, axes: Tensor, is_head: Tensor) -> Tensor:
    """Returns the loss of a batch, in which NaN marks what is not taught."""
    pan_logits, faces, head_logits, crowns = answers
    true_pans = _tensor(circular.bump(pans, LABEL_SIGMA, PAN_CLASSES))
    posed, judged = ~true_pans.isnan().any(dim=1), ~is_head.isnan()
    of_pan = functional.cross_entropy(pan_logits[posed], true_pans[posed], reduction="sum")
    of_axes = functional.smooth_l1_loss(
        torch.stack([faces, crowns], dim=1)[posed], axes[posed], reduction="sum", beta=0.05
    )
    of_head = functional.binary_cross_entropy_with_logits(head_logits[judged], is_head[judged])
    return (of_pan + AXES_WEIGHT * of_axes) / posed.sum().clamp(min=1) + of_head


def _rough_pan_loss(pan_logits: Tensor, lessons: Sequence[Lesson]) -> Tensor:
    """Any answer within a rough label's doubt is right, so renderings decide the rest."""
    rough = [index for index, lesson in enumerate(lessons) if lesson.rough_pans]
    allowed = [pan_weights(lessons[i].rough_pans, lessons[i].pan_doubt, PAN_CLASSES) for i in rough]
    weights = _tensor(np.reshape(allowed, (-1, PAN_CLASSES)))
    return -(pan_logits[rough].softmax(dim=1) * weights).sum(dim=1).log().sum() / len(lessons)


def _tensor(values: object) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


def export_network(network: PoseNetwork, path: Path) -> None:
    image = torch.zeros((1, network.side, network.side, 3), dtype=torch.uint8)
    export(
        network,
        {"image": image, "slope": torch.zeros(1, 2)},
        ["pan", "face", "head", "crown"],
        path,
    )


def train_network(sources: Sources, path: Path) -> None:
    torch.manual_seed(sources.seed)
    lessons, steps = Lessons(sources, "train"), sources.scaled(STEPS)
    pairs = Twins(sources, "train", lessons.backgrounds)
    network = PoseNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([sources.seed, step])
        taught = [lessons.draw(rng) for _ in range(BATCH)]
        twins = [twin for _ in range(PAIRS) for twin in pairs.draw(rng)]
        inputs = inputs_of(taught + [Lesson(twin.image, 1, 0.0) for twin in twins], rng)
        with fast_arithmetic():
            answers = network(*map(torch.from_numpy, inputs.values()))
        # At first, the network's own answers are no teacher.
        weight = TWINS_WEIGHT * min(1, 4 * step / steps)
        of_twins = twins_loss([answer[BATCH:] for answer in answers], twins)
        return lesson_loss([answer[:BATCH] for answer in answers], taught) + weight * of_twins

    checkpoint = sources.cache / f"cnn_{steps}_seed{sources.seed}.pt"
    fit(network, loss_at, steps, LEARNING_RATE, weight_decay=0.05, checkpoint=checkpoint)
    export_network(network, path)
    quantise(path, usual_inputs(lessons))


def usual_inputs(lessons: Lessons) -> Iterator[Batch]:
    rng = np.random.default_rng(0)
    for _ in range(USUAL_BATCHES):
        yield inputs_of([lessons.draw(rng) for _ in range(BATCH)], rng)
