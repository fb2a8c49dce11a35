"""Trains the judge: a small network on the frozen backbone's tokens."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.files.progress import progress
from headpose_ros.training.backbone import GRID, PATCH_PX, WIDTH
from headpose_ros.training.judge_examples import HEAD, Candidates
from headpose_ros.training.loop import export, fast_arithmetic, fit
from headpose_ros.training.sources import Sources
from headpose_ros.training.verdicts import scale_and_shift, validation_marks

FRESH, HARDEST = 64_000, 2_000
"""So many subjects are shown once. Then the hardest are shown again, each in a few new views."""
VIEWS_AGAIN = 4
STEPS, BATCH, LEARNING_RATE = 3_000, 256, 1.5e-3
TOKENS, UNITS, LAYOUT_UNITS = 1 + GRID**2, 128, 16
log = logging.getLogger(__name__)


def _regions() -> Tensor:
    """Returns the weights of the tokens for: all, the head's middle, head, around it, chest."""
    centres = (np.mgrid[:GRID, :GRID].reshape(2, -1)[::-1].T + 0.5) * PATCH_PX
    right, down = np.rint((centres - HEAD) / PATCH_PX).T
    away = np.maximum(np.abs(right), np.abs(down))
    patches = [away == 0, away == 1, away == 2, (np.abs(right) <= 1) & (down >= 2)]
    regions = np.zeros((1 + len(patches), TOKENS), np.float32)
    regions[0, 0], regions[1:, 1:] = 1, patches
    return torch.from_numpy(regions / regions.sum(axis=1, keepdims=True))


class JudgeNetwork(nn.Module):
    """Turns the backbone's tokens into the log odds of a head."""

    def __init__(self) -> None:
        super().__init__()
        self._regions = _regions()
        self.layout = nn.Sequential(nn.Linear(WIDTH, LAYOUT_UNITS), nn.ReLU(), nn.Flatten())
        inputs = len(self._regions) * WIDTH + TOKENS * LAYOUT_UNITS
        self.hidden = nn.Sequential(nn.Dropout(0.3), nn.Linear(inputs, UNITS), nn.ReLU())
        self.last = nn.Linear(UNITS, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        """The regions say what is there, and a few numbers for each patch say where."""
        regions = (self._regions @ tokens).flatten(1)
        hidden = self.hidden(torch.cat([regions, self.layout(tokens)], dim=1))
        log_odds: Tensor = self.last(hidden)[:, 0]
        return log_odds


def train_network(sources: Sources, path: Path) -> None:
    torch.manual_seed(sources.seed)
    candidates, backbone = Candidates(sources, "train"), sources.models.network("backbone.onnx")
    fresh, again = sources.scaled(FRESH), VIEWS_AGAIN * sources.scaled(HARDEST)
    tokens = torch.empty((fresh + again, TOKENS, WIDTH), dtype=torch.bfloat16)
    truths = torch.empty(fresh + again)

    def look_at(subjects: Sequence[int], first_view: int) -> None:
        for view, subject in enumerate(progress(subjects, "Looking"), first_view):
            image, truths[view] = candidates.draw(subject, view)
            tokens[view] = torch.from_numpy(backbone.run(None, {"image": image[None]})[0][0])

    look_at(range(fresh), 0)
    network = fitted(tokens[:fresh], truths[:fresh], sources.scaled(STEPS // 4))
    with torch.no_grad():
        answers = torch.cat(
            [network(batch.float()) for batch in torch.split(tokens[:fresh], BATCH)]
        )
    # The hardest heads are mostly hidden or misplaced, so only other things come again.
    hardest = (answers.sigmoid() * (1 - truths[:fresh])).topk(again // VIEWS_AGAIN).indices
    look_at(VIEWS_AGAIN * hardest.tolist(), fresh)
    network = fitted(tokens, truths, sources.scaled(STEPS))
    calibrate(network, sources)
    export(network, {"tokens": torch.zeros(1, TOKENS, WIDTH)}, ["log_odds"], path)


def calibrate(network: JudgeNetwork, sources: Sources) -> None:
    backbone, log_odds, truths = sources.models.network("backbone.onnx"), [], []
    for image, is_head in validation_marks(sources):
        tokens = torch.from_numpy(backbone.run(None, {"image": image[None]})[0])
        log_odds.append(network(tokens).item())
        truths.append(float(is_head))
    scale, shift = scale_and_shift(torch.tensor(log_odds), torch.tensor(truths))
    log.info("%d marks scale the log odds by %.2f and add %.2f", len(truths), scale, shift)
    with torch.no_grad():
        network.last.weight.mul_(scale)
        network.last.bias.mul_(scale).add_(shift)


def fitted(tokens: Tensor, truths: Tensor, steps: int) -> JudgeNetwork:
    network = JudgeNetwork()

    def loss_at(_: int) -> Tensor:
        batch = torch.randint(len(truths), (BATCH,))
        with fast_arithmetic():
            log_odds = network(tokens[batch].float())
        return functional.binary_cross_entropy_with_logits(log_odds.float(), truths[batch])

    fit(network, loss_at, steps, LEARNING_RATE, weight_decay=0.5)
    return network
