"""Puts measured tables into the manual, between the comments that carry their names."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from numpy.typing import ArrayLike

from benchmarks.stages import Outcome, mean_of
from headpose_ros.geometry import angles

DOCS = Path(__file__).parents[1] / "docs"
IMAGES = DOCS / "images"


def publish(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    table = "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])
    print(f"\n{name}\n{table}", flush=True)
    block = re.compile(rf"(<!-- table: {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    (page,) = (p for p in DOCS.glob("*.md") if block.search(p.read_text("utf-8")))
    page.write_text(block.sub(lambda m: f"{m[1]}{table}\n{m[2]}", page.read_text("utf-8")), "utf-8")


def percent(share: float) -> str:
    return "n/a" if math.isnan(share) else f"{share:.1%}"


def degrees(value: float) -> str:
    return "n/a" if math.isnan(value) else f"{value:.1f}°"


def mean_error(estimates: ArrayLike, truths: ArrayLike) -> str:
    """Formats the mean error of angles that are in radians."""
    errors = angles.distance(estimates, truths)
    return degrees(math.degrees(errors.mean()) if errors.size else math.nan)


def found_false_error(outcomes: Sequence[Outcome]) -> list[str]:
    shares = [percent(mean_of(outcomes, figure)) for figure in ("found", "false")]
    return [*shares, degrees(mean_of(outcomes, "yaw_error_deg"))]


def error_and_found(outcomes: Sequence[Outcome]) -> str:
    return f"{degrees(mean_of(outcomes, 'yaw_error_deg'))} ({mean_of(outcomes, 'found'):.0%})"
