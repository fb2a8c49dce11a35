"""Turns a network's convolutions into 8-bit integers, which run faster on a CPU."""

from collections.abc import Iterable
from pathlib import Path

import onnx
from onnxruntime import quantization
from onnxruntime.quantization.shape_inference import quant_pre_process

from headpose_ros.arrays import Array

Batch = dict[str, Array]
USUAL_BATCHES = 8


class _Batches(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, batches: Iterable[Batch]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> Batch | None:
        return next(self._batches, None)


def quantise(path: Path, batches: Iterable[Batch]) -> None:
    """Rewrites a model with the ranges of usual `batches`. The layers that answer stay exact."""
    quant_pre_process(path, path, skip_symbolic_shape=True)
    nodes = onnx.load(path).graph.node
    weighted = [index for index, node in enumerate(nodes) if node.op_type in ("Conv", "Gemm")]
    convolutions = [index for index in weighted[:-1] if nodes[index].op_type == "Conv"]
    quantization.quantize_static(
        path,
        path,
        _Batches(batches),
        nodes_to_quantize=[node.name for node in nodes[weighted[0] : convolutions[-1] + 3]],
        nodes_to_exclude=[nodes[weighted[-1]].name],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # or sums overflow on processors without VNNI
    )
