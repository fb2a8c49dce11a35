"""The optimisation loop that all networks share, and their export to ONNX."""

import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from headpose_ros.files.progress import progress

CHECKPOINT_STEPS = 250
log = logging.getLogger(__name__)


def fit(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    learning_rate: float,
    weight_decay: float = 0.02,
    checkpoint: Path | None = None,
) -> None:
    """Runs one cycle of AdamW. An interrupted run resumes from `checkpoint`."""
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, steps + 1, pct_start=0.1, anneal_strategy="linear"
    )
    parts: list[Any] = [network, optimiser, schedule]
    if checkpoint and checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, weights_only=True), strict=True):
            part.load_state_dict(state)
    network.train()
    total = 0.0
    for step in progress(range(schedule.last_epoch, steps), "Training"):
        loss = loss_at(step)
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        schedule.step()
        total += loss.item()
        if (step + 1) % CHECKPOINT_STEPS == 0:
            log.info("step %d of %d: loss %.4f", step + 1, steps, total / CHECKPOINT_STEPS)
            total = 0.0
            if checkpoint:
                torch.save([part.state_dict() for part in parts], checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
    network.eval()
    if checkpoint:
        checkpoint.unlink(missing_ok=True)


def fast_arithmetic() -> torch.autocast:
    """Uses bfloat16 where the processor has it. Elsewhere that is slower than float32."""
    return torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported())


def convolution(
    inputs: int,
    outputs: int,
    stride: int = 1,
    dilation: int = 1,
    side: int = 3,
    padding: int | None = None,
) -> nn.Module:
    padding = dilation if padding is None else padding
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def export(
    network: nn.Module,
    examples: dict[str, Tensor],
    outputs: Sequence[str],
    path: Path,
    free_axes: Sequence[int] = (0,),
) -> None:
    axes = {name: {axis: f"axis{axis}" for axis in free_axes} for name in examples}
    with warnings.catch_warnings():
        # The newer exporter writes the paths of this source into the model.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.eval(),
            tuple(examples.values()),
            path,
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
