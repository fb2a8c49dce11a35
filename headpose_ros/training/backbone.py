"""Turns the published DINOv2 (Oquab et al. 2023) into the judge's frozen backbone."""

import math
from pathlib import Path

import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional

from headpose_ros.extraction.judge import INPUT_PX
from headpose_ros.training.loop import export
from headpose_ros.training.pretrained import published_weights
from headpose_ros.training.sources import Sources

PRETRAINED = "facebook/dinov2-small"
PATCH_PX, WIDTH, ATTENTION_HEADS = 14, 384, 6
GRID = INPUT_PX // PATCH_PX
RGB_MEANS, RGB_SPREADS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
Weights = dict[str, Tensor]


class Backbone(nn.Module):
    """Turns BGR bytes into the class token and a token for each patch, row by row."""

    def __init__(self, weights: Weights) -> None:
        super().__init__()
        self._names, self._stored = list(weights), nn.ParameterList(weights.values())
        self._means, self._spreads = torch.tensor(RGB_MEANS), torch.tensor(RGB_SPREADS)
        self._layers = sum(name.endswith("norm1.bias") for name in weights)
        places = weights["embeddings.position_embeddings"]
        grid = places[:, 1:].transpose(1, 2).reshape(1, WIDTH, math.isqrt(places.shape[1]), -1)
        resized = functional.interpolate(grid, GRID, mode="bicubic")
        self._places = resized.flatten(2).transpose(1, 2)
        self._first = weights["embeddings.cls_token"] + places[:, :1]

    def forward(self, image: Tensor) -> Tensor:
        levels = (image.float()[..., [2, 1, 0]] - self._means) / self._spreads
        projection = self._pair("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(levels.permute(0, 3, 1, 2), *projection, stride=PATCH_PX)
        tokens = torch.cat([self._first, patches.flatten(2).transpose(1, 2) + self._places], dim=1)
        for layer in (f"encoder.layer.{index}." for index in range(self._layers)):
            attended = self._attend(self._norm(tokens, layer + "norm1"), layer + "attention.")
            tokens = tokens + attended * self._weight(layer + "layer_scale1.lambda1")
            hidden = self._linear(self._norm(tokens, layer + "norm2"), layer + "mlp.fc1")
            mixed = self._linear(functional.gelu(hidden), layer + "mlp.fc2")
            tokens = tokens + mixed * self._weight(layer + "layer_scale2.lambda1")
        return self._norm(tokens, "layernorm")

    def _attend(self, tokens: Tensor, name: str) -> Tensor:
        shape = (1, -1, ATTENTION_HEADS, WIDTH // ATTENTION_HEADS)
        query, key, value = (
            self._linear(tokens, f"{name}attention.{part}").reshape(shape).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        shares = (query @ key.transpose(2, 3) * shape[-1] ** -0.5).softmax(dim=-1)
        joined = (shares @ value).transpose(1, 2).reshape(1, -1, WIDTH)
        return self._linear(joined, name + "output.dense")

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        return functional.linear(tokens, *self._pair(name))

    def _norm(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, [WIDTH], *self._pair(name), eps=1e-6)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> Tensor:
        weight: Tensor = self._stored[self._names.index(name)]
        return weight


def convert(sources: Sources, path: Path) -> None:
    network = Backbone(published_weights(PRETRAINED, sources.cache))
    example = torch.zeros((1, INPUT_PX, INPUT_PX, 3), dtype=torch.uint8)
    export(network, {"image": example}, ["tokens"], path, free_axes=())
    quantization.quantize_dynamic(
        path,
        path,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # or sums overflow on processors without VNNI
    )
