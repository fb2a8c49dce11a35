import os
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

Name = Literal[
    "accuracy",
    "real",
    "sitting",
    "postures",
    "attention",
    "attention_weights",
    "calibration",
    "conversation",
    "gestures",
    "healing",
    "health",
    "mocap",
    "one_video",
    "own_room",
    "long_report",
    "long_view",
    "settings",
    "papers",
    "relit",
    "speed",
    "interfaces",
    "live",
    "hosts",
    "soak",
    "tuning",
    "tracking",
    "existence",
    "likeness",
    "uncertainty",
]


def main(
    name: Name,
    data: Annotated[Path, typer.Option(help="Laid out as docs/training.md says.")],
    cache: Annotated[Path, typer.Option(help="For rendered recordings.")] = Path("out/cache"),
) -> None:
    """Run a benchmark, print its tables and put them into docs/."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    from benchmarks.data import Data

    import_module(f"benchmarks.{name}").measure(Data(data, cache))


if __name__ == "__main__":
    typer.run(main)
