"""Trains the head finder."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.training.finder_tiles import TILE, Tiles, targets
from headpose_ros.training.loop import convolution, export, fast_arithmetic, fit
from headpose_ros.training.quantisation import USUAL_BATCHES, Batch, quantise
from headpose_ros.training.sources import Sources

STEPS, BATCH = 44_000, 32


class FinderNetwork(nn.Module):
    """Turns BGR bytes into a logit, an offset and a log height per cell of 4 × 4 pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            convolution(3, 16, 2), convolution(16, 32, 2), convolution(32, 32)
        )
        self.coarse = convolution(32, 48, 2)
        self.context = nn.ModuleList([convolution(48, 48), convolution(48, 48, dilation=2)])
        self.widen = nn.Sequential(convolution(48, 32), nn.Upsample(scale_factor=2))
        answer = nn.Conv2d(32, 4, 1)
        answer.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0.5]))  # heads are rare
        self.head = nn.Sequential(convolution(32, 32), answer)

    def forward(self, image: Tensor) -> Tensor:
        # In the logarithm, a change of exposure is a constant that filters can ignore.
        fine = self.fine(torch.log(image.float() / 80 + 0.15).permute(0, 3, 1, 2))
        coarse = self.coarse(fine)
        for layer in self.context:
            coarse = coarse + layer(coarse)
        cells: Tensor = self.head(fine + self.widen(coarse))
        return cells


def finder_loss(cells: Tensor, target: Tensor) -> Tensor:
    is_head, counts = target[:, 0], target[:, 1]
    entropy = functional.binary_cross_entropy_with_logits(cells[:, 0], is_head, reduction="none")
    difficulty = (cells[:, 0].sigmoid() - is_head).abs()  # a focal loss: most cells are easy
    box_errors = (cells[:, 1:] - target[:, 3:]).abs()
    box = box_errors[:, 0] + box_errors[:, 1] + 4 * box_errors[:, 2]
    total = (2 * entropy * difficulty * counts).sum() + (0.8 * box * target[:, 2]).sum()
    return total / is_head.sum().clamp(min=1)


def train_network(sources: Sources, path: Path) -> None:
    torch.manual_seed(sources.seed)
    tiles = Tiles(sources, "train")
    network = FinderNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([sources.seed, step])
        batch, backdrops = zip(*(tiles.draw(rng) for _ in range(BATCH)), strict=True)
        with fast_arithmetic():
            cells = network(torch.from_numpy(np.stack([tile.image for tile in batch]))).float()
        target = torch.from_numpy(np.stack([targets(tile) for tile in batch]))
        false_alarms = cells[:, 0].detach().sigmoid() * (1 - target[:, 0]) * target[:, 1]
        tiles.decoys.append(backdrops[int(false_alarms.amax(dim=(1, 2)).argmax())])
        return finder_loss(cells, target)

    steps = sources.scaled(STEPS)
    checkpoint = sources.cache / f"finder_{steps}_seed{sources.seed}.pt"
    fit(network, loss_at, steps, 5e-3, checkpoint=checkpoint)
    example = torch.zeros((1, TILE, TILE, 3), dtype=torch.uint8)
    export(network, {"image": example}, ["cells"], path, free_axes=(0, 1, 2))
    quantise(path, usual_inputs(tiles))


def usual_inputs(tiles: Tiles) -> Iterator[Batch]:
    rng = np.random.default_rng(0)
    for _ in range(USUAL_BATCHES):
        yield {"image": np.stack([tiles.draw(rng)[0].image for _ in range(BATCH)])}
