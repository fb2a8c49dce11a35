"""Brings a finished ONNX model back into torch, so that it can learn more."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError


def load_weights(network: nn.Module, path: Path) -> None:
    """Puts a model's weights into `network`, and removes the batch norms that are folded in."""
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.BatchNorm1d | nn.BatchNorm2d):
                setattr(parent, name, nn.Identity())
    stored = _stored_layers(path)
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            alike = (
                i for i, (weight, _) in enumerate(stored) if weight.shape == layer.weight.shape
            )
            if (index := next(alike, None)) is None:
                raise InputError(
                    f"{path}: not a network of this release, so it cannot learn more; "
                    "leave out --models to start from the shipped one"
                )
            weight, bias = (
                torch.tensor(values, dtype=torch.float32) for values in stored.pop(index)
            )
            layer.weight, layer.bias = nn.Parameter(weight), nn.Parameter(bias)


def input_side(path: Path) -> int:
    """Returns the side of the pictures that a model takes."""
    return int(onnx.load(path).graph.input[0].type.tensor_type.shape.dim[1].dim_value)


def _stored_layers(path: Path) -> list[tuple[Array, Array]]:
    """Returns weights and biases in the order of use, as floats and in torch's layout."""
    graph = onnx.load(path).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            steps, scale = (values[name] for name in node.input[:2])  # weights have no zero point
            values[node.output[0]] = (steps.T * scale.astype(np.float64)).T
        elif node.op_type in ("Conv", "Gemm"):
            weight, bias = (values[name] for name in node.input[1:])
            is_as_in_torch = node.op_type == "Conv" or any(
                attribute.name == "transB" and attribute.i for attribute in node.attribute
            )
            layers.append((weight if is_as_in_torch else weight.T.copy(), bias))
    return layers
