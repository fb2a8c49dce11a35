"""Trains the verifier, starting from features that were learned on ImageNet."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.extraction.verifier import INPUT_PX
from headpose_ros.training.loop import export, fast_arithmetic, fit
from headpose_ros.training.quantisation import USUAL_BATCHES, Batch, quantise
from headpose_ros.training.sources import Sources
from headpose_ros.training.verifier_examples import Candidates

STEPS, BATCH, LEARNING_RATE = 7_500, 48, 2.5e-4
FOOLED_LOG_ODDS = -1.5
PRETRAINED, PRETRAINED_FILE = "timm/resnet18.a1_in1k", "model.safetensors"
BLOCKS = {
    "layer1.0": (64, 64),
    "layer1.1": (64, 64),
    "layer2.0": (64, 128),
    "layer2.1": (128, 128),
    "layer3.0": (128, 256),
    "layer3.1": (256, 256),
}
"""ResNet-18 without its last layer, by the names of the published weights."""
FROZEN_BLOCKS = 2


class Block(nn.Module):
    """A basic block of ResNet (He et al. 2016), with its batch norms folded in."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.shortcut(features) + self.conv2(self.conv1(features).relu()))


class VerifierNetwork(nn.Module):
    """Turns BGR bytes into the log odds of a head."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 64, 7, 2, 3)
        self.blocks = nn.Sequential(*(Block(*channels) for channels in BLOCKS.values()))
        self.answer = nn.Sequential(
            nn.Flatten(), nn.Dropout(0.3), nn.Linear(256 * (INPUT_PX // 16) ** 2, 1)
        )

    def scales(self, image: Tensor) -> list[Tensor]:
        """Returns the features at a quarter, an eighth and a sixteenth of the image's size."""
        levels = image.permute(0, 3, 1, 2).float()
        levels = levels - levels.mean(dim=(1, 2, 3), keepdim=True)
        levels = levels / (levels.abs().mean(dim=(1, 2, 3), keepdim=True) + 10)
        features = [functional.max_pool2d(self.stem(levels).relu(), 3, 2, 1)]
        for block in self.blocks:
            features.append(block(features[-1]))
        return features[2::2]

    def forward(self, image: Tensor) -> Tensor:
        log_odds: Tensor = self.answer(self.scales(image)[-1])[:, 0].float()
        return log_odds


def pretrained_network(cache: Path) -> VerifierNetwork:
    """Returns a network with the published features, which are fetched into `cache` once."""
    if not (file := cache / PRETRAINED / PRETRAINED_FILE).exists():
        hf_hub_download(PRETRAINED, PRETRAINED_FILE, local_dir=file.parent)
    weights, network = load_file(file), VerifierNetwork()

    def load(layer: nn.Conv2d, convolution: str, norm: str) -> None:
        mean, variance, scale, shift = (
            weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        layer.weight, layer.bias = nn.utils.fuse_conv_bn_weights(
            weights[f"{convolution}.weight"], None, mean, variance, 1e-5, scale, shift
        )

    weights["conv1.weight"] = weights["conv1.weight"].flip(1)  # it was trained on RGB
    load(network.stem, "conv1", "bn1")
    for name, block in zip(BLOCKS, network.blocks, strict=True):
        for part, layer in block.named_children():
            if isinstance(layer, nn.Conv2d) and part == "shortcut":
                load(layer, f"{name}.downsample.0", f"{name}.downsample.1")
            elif isinstance(layer, nn.Conv2d):
                load(layer, f"{name}.{part}", f"{name}.bn{part[-1]}")
    network.requires_grad_(True)
    for early in (network.stem, network.blocks[:FROZEN_BLOCKS]):
        early.requires_grad_(False)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]


def train_network(sources: Sources, path: Path) -> None:
    torch.manual_seed(sources.seed)
    network, candidates = pretrained_network(sources.cache), Candidates(sources, "train")

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([sources.seed, step])
        images, are_heads, marks = zip(*(candidates.draw(rng) for _ in range(BATCH)), strict=True)
        with fast_arithmetic():
            log_odds = network(torch.from_numpy(np.stack(images)))
        answers = zip(marks, log_odds.tolist(), strict=True)
        candidates.decoys += [mark for mark, answer in answers if mark and answer > FOOLED_LOG_ODDS]
        truths = torch.tensor(are_heads).float()
        return functional.binary_cross_entropy_with_logits(log_odds, truths)

    steps = sources.scaled(STEPS)
    checkpoint = sources.cache / f"verifier_{steps}_seed{sources.seed}.pt"
    fit(network, loss_at, steps, LEARNING_RATE, checkpoint=checkpoint)
    example = torch.zeros((1, INPUT_PX, INPUT_PX, 3), dtype=torch.uint8)
    export(network, {"image": example}, ["log_odds"], path)
    quantise(path, _usual_inputs(candidates))


def _usual_inputs(candidates: Candidates) -> Iterator[Batch]:
    rng = np.random.default_rng(0)
    for _ in range(USUAL_BATCHES):
        yield {"image": np.stack([candidates.draw(rng).image for _ in range(BATCH)])}
