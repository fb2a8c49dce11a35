"""Trains Voit's two networks by backpropagation."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.estimation.mlp import PATTERN_LENGTH, input_pattern
from headpose_ros.observations import HeadCrop
from headpose_ros.training.crops import Examples
from headpose_ros.training.loop import export, fit
from headpose_ros.training.real_portraits import real_portraits
from headpose_ros.training.sources import Sources

PAN_UNITS, FACIAL_UNITS = 60, 70
EXAMPLES, STEPS, BATCH = 240_000, 24_000, 256
LEARNING_RATE = 2e-3
ELLIPSE_SHARE = 0.6


class Labelled(Protocol):
    """A crop with its true pan."""

    @property
    def crop(self) -> HeadCrop: ...

    @property
    def pan(self) -> float: ...


class VoitNetworks(nn.Module):
    """Two three-layered networks that share nothing but their input pattern."""

    def __init__(self) -> None:
        super().__init__()
        self.pan, self.facial = (
            nn.Sequential(nn.Linear(PATTERN_LENGTH, units), nn.ReLU(), nn.Linear(units, 1))
            for units in (PAN_UNITS, FACIAL_UNITS)
        )

    def forward(self, pattern: Tensor) -> tuple[Tensor, Tensor]:
        return torch.pi / 2 * self.pan(pattern)[:, 0].tanh(), self.facial(pattern)[:, 0].sigmoid()


@dataclass(frozen=True)
class Patterns:
    """The networks' inputs for many crops, with their true pans."""

    inputs: Tensor
    pans: Tensor

    @classmethod
    def of(cls, examples: Iterable[Labelled]) -> "Patterns":
        rows = [(input_pattern(e.crop.image, e.crop.ellipse), e.pan) for e in examples]
        inputs, pans = zip(*rows, strict=True)
        return cls(torch.from_numpy(np.stack(inputs)), torch.tensor(pans))


def fit_networks(patterns: Patterns, steps: int, seed: int, path: Path) -> None:
    torch.manual_seed(seed)
    fit_further(VoitNetworks(), patterns, steps, LEARNING_RATE, path)


def fit_further(
    networks: VoitNetworks, patterns: Patterns, steps: int, learning_rate: float, path: Path
) -> None:
    def loss_at(_: int) -> Tensor:
        batch = torch.randint(len(patterns.pans), (BATCH,))
        pans, facials = networks(patterns.inputs[batch])
        is_facial = (patterns.pans[batch].abs() <= torch.pi / 2).float()
        # The pan network learns from facial views only (section 2).
        errors = functional.smooth_l1_loss(pans, patterns.pans[batch], reduction="none", beta=0.1)
        return 2 * (errors * is_facial).mean() + functional.binary_cross_entropy(facials, is_facial)

    fit(networks, loss_at, steps, learning_rate, weight_decay=0.1)
    export(networks, {"pattern": patterns.inputs[:1]}, ["pan", "facial"], path)


def train_networks(sources: Sources, path: Path) -> None:
    examples = Examples(sources, "train", real_portraits(sources, "train"))
    rng = np.random.default_rng(sources.seed)
    count = sources.scaled(EXAMPLES)
    drawn = (examples.draw(rng, index, rng.random() < ELLIPSE_SHARE) for index in range(count))
    fit_networks(Patterns.of(drawn), sources.scaled(STEPS), sources.seed, path)
