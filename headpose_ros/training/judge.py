"""Trains the judge: one hidden layer on the frozen backbone's tokens."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.files.progress import progress
from headpose_ros.training.backbone import GRID, PATCH_PX, WIDTH
from headpose_ros.training.judge_examples import HEAD, Candidates
from headpose_ros.training.loop import export, fit
from headpose_ros.training.sources import Sources

FRESH, AGAIN = 64_000, 8_000
"""So many subjects are shown once. Then the hardest are shown again, each in a few new views."""
VIEWS_AGAIN = 4
STEPS, BATCH, LEARNING_RATE, UNITS = 5_000, 256, 1.5e-3, 128


def _regions() -> Tensor:
    """Returns the weights of the tokens for: all, the head's middle, head, around it, chest."""
    centres = (np.mgrid[:GRID, :GRID].reshape(2, -1)[::-1].T + 0.5) * PATCH_PX
    right, down = np.rint((centres - HEAD) / PATCH_PX).T
    away = np.maximum(np.abs(right), np.abs(down))
    patches = [away == 0, away == 1, away == 2, (np.abs(right) <= 1) & (down >= 2)]
    regions = np.zeros((1 + len(patches), 1 + GRID**2), np.float32)
    regions[0, 0], regions[1:, 1:] = 1, patches
    return torch.from_numpy(regions / regions.sum(axis=1, keepdims=True))


class JudgeNetwork(nn.Module):
    """Turns the backbone's tokens into the log odds of a head."""

    def __init__(self) -> None:
        super().__init__()
        self._regions = _regions()
        inputs = len(self._regions) * WIDTH
        self.answer = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(inputs, UNITS), nn.ReLU(), nn.Linear(UNITS, 1), nn.Flatten(0)
        )

    def pooled(self, tokens: Tensor) -> Tensor:
        return (self._regions @ tokens).flatten(1)

    def forward(self, tokens: Tensor) -> Tensor:
        log_odds: Tensor = self.answer(self.pooled(tokens))
        return log_odds


def train_network(sources: Sources, path: Path) -> None:
    torch.manual_seed(sources.seed)
    candidates, subjects = Candidates(sources, "train"), range(sources.scaled(FRESH))
    features, truths = examples(sources, candidates, subjects, first_view=0)
    losses = _losses(fitted(features, truths, sources.scaled(STEPS) // 4), features, truths)
    # The hardest heads are mostly hidden or misplaced, so only other things come again.
    ranked = (losses * (1 - truths)).argsort(descending=True)
    hardest = ranked[: 1 + sources.scaled(AGAIN) // VIEWS_AGAIN].tolist()
    more = examples(sources, candidates, VIEWS_AGAIN * hardest, first_view=len(subjects))
    features, truths = torch.cat([features, more[0]]), torch.cat([truths, more[1]])
    network = fitted(features, truths, sources.scaled(STEPS))
    export(network, {"tokens": torch.zeros(1, 1 + GRID**2, WIDTH)}, ["log_odds"], path)


def examples(
    sources: Sources, candidates: Candidates, subjects: Sequence[int], first_view: int
) -> tuple[Tensor, Tensor]:
    """Returns the pooled tokens of a view of each subject, and whether that is a head."""
    backbone, pool = sources.models.network("backbone.onnx"), JudgeNetwork().pooled
    features, truths = [], []
    for view, subject in enumerate(progress(subjects, "Looking"), first_view):
        image, is_head = candidates.draw(subject, view)
        features.append(pool(torch.from_numpy(backbone.run(None, {"image": image[None]})[0])))
        truths.append(float(is_head))
    return torch.cat(features), torch.tensor(truths)


def fitted(features: Tensor, truths: Tensor, steps: int) -> JudgeNetwork:
    network = JudgeNetwork()

    def loss_at(_: int) -> Tensor:
        batch = torch.randint(len(truths), (BATCH,))
        return _losses(network, features[batch], truths[batch]).mean()

    fit(network, loss_at, max(2, steps), LEARNING_RATE, weight_decay=0.5)
    return network


def _losses(network: JudgeNetwork, features: Tensor, truths: Tensor) -> Tensor:
    log_odds = network.answer(features)
    return functional.binary_cross_entropy_with_logits(log_odds, truths, reduction="none")
