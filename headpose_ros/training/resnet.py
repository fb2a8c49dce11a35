"""The first three layers of ResNet-18, with the features that it has learned on ImageNet."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.training.pretrained import published_weights

PRETRAINED = "timm/resnet18.a1_in1k"
BLOCKS = {
    "layer1.0": (64, 64),
    "layer1.1": (64, 64),
    "layer2.0": (64, 128),
    "layer2.1": (128, 128),
    "layer3.0": (128, 256),
    "layer3.1": (256, 256),
}
"""ResNet-18 without its last layer, by the names of the published weights."""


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


class ResNet(nn.Module):
    """Turns BGR bytes into features."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 64, 7, 2, 3)
        self.blocks = nn.Sequential(*(Block(*channels) for channels in BLOCKS.values()))

    def scales(self, image: Tensor) -> list[Tensor]:
        """Returns the features at a quarter, an eighth and a sixteenth of the image's size."""
        levels = image.permute(0, 3, 1, 2).float()
        levels = levels - levels.mean(dim=(1, 2, 3), keepdim=True)
        levels = levels / (levels.abs().mean(dim=(1, 2, 3), keepdim=True) + 10)
        features = [functional.max_pool2d(self.stem(levels).relu(), 3, 2, 1)]
        for block in self.blocks:
            features.append(block(features[-1]))
        return features[2::2]


def pretrained_network(cache: Path) -> ResNet:
    weights, network = published_weights(PRETRAINED, cache), ResNet()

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
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload,no-any-return]
