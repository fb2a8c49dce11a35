"""The scores of one run or of several together, whole and by person, views and head size."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.evaluation.head_table import head_table
from headpose_ros.evaluation.matching import Comparison
from headpose_ros.evaluation.metrics import (
    Group,
    Score,
    rightly_numbered,
    score_table,
    shown,
    with_idf1,
)
from headpose_ros.files.names import Names
from headpose_ros.files.records import write_table
from headpose_ros.geometry.camera import Camera
from headpose_ros.results.labels import Labels
from headpose_ros.results.rows import indices_by

SIZES_PX = (0, 15, 20, 30, 45, 65, np.inf)
GROUPINGS = {"person": "Reference person", "views": "Views", "head_px": "Head size"}
"""Their keys in files, and their headings."""
HEADINGS = ("Heads", "Found", "Mean yaw error", "Median", "Bias", "8-class")


@dataclass(frozen=True, eq=False)
class Study:
    """Holds the compared heads of one run or of several, and scores them by group."""

    name: str
    heads: Array
    false_heads: int | None
    """None where the reference does not list everyone."""
    rightly_numbered: int

    @classmethod
    def of(
        cls,
        name: str,
        comparison: Comparison,
        cameras: Sequence[Camera],
        labels: Labels,
        partial_reference: bool,
    ) -> "Study":
        """Makes the study of one run.

        A person of the reference takes the label of the number that followed them most.
        """
        heads = head_table(comparison, cameras, labels)
        named: dict[str, str] = {}
        for (person, label), _ in Counter(
            zip(heads["person"], heads["label"], strict=True)
        ).most_common():
            if label:
                named.setdefault(person, label)
        heads["label"] = [named.get(person, "") for person in heads["person"]]
        false_heads = comparison.known_false_heads(partial_reference)
        return cls(name, heads, false_heads, rightly_numbered(comparison.overlaps))

    @classmethod
    def pool(cls, studies: Sequence["Study"]) -> "Study":
        """Joins runs on one timeline. Only a label says that two of them show the same person."""
        heads, labels = np.concatenate([study.heads for study in studies]), Names()
        heads["label"] = [labels.spelling(label) for label in heads["label"]]
        first, end_s = 0, 0.0
        for study in (study for study in studies if len(study.heads)):
            part = heads[first : first + len(study.heads)]
            part["person"] = f"{study.name}: " + part["person"]
            part["time_s"] += end_s - part["time_s"][0]
            first, end_s = first + len(part), np.nextafter(part["time_s"][-1], np.inf)
        counts = [study.false_heads for study in studies if study.false_heads is not None]
        false_heads = sum(counts) if len(counts) == len(studies) else None
        return cls("pooled", heads, false_heads, sum(study.rightly_numbered for study in studies))

    @cached_property
    def score(self) -> Score:
        return with_idf1(score_table(self.heads, self.false_heads), self.rightly_numbered)

    @cached_property
    def groups(self) -> dict[str, dict[str, Score]]:
        heads = self.heads
        owned = indices_by(np.where(heads["label"] == "", heads["person"], heads["label"]))
        by_person = {name: score_table(Group(heads, owned[name])) for name in sorted(owned)}
        by_views = {}
        for views in np.unique(heads["views"][heads["is_found"]]):
            # A missed head has no views, so the share found is that of all heads.
            seen = heads["views"] == views
            by_views[f"{views:.0f}"] = replace(
                score_table(Group(heads, np.flatnonzero(seen))),
                found=seen.mean(),
                found_margin=None,
            )
        by_size = {
            f"{low} to {high}".replace("to inf", "and up"): score_table(
                Group(heads, np.flatnonzero(within))
            )
            for low, high in pairwise(SIZES_PX)
            if (within := (low <= heads["head_px"]) & (heads["head_px"] < high)).any()
        }
        return {"person": by_person, "views": by_views, "head_px": by_size}

    def as_json(self) -> dict[str, Any]:
        return asdict(self.score) | {
            f"by_{grouping}": {name: asdict(score) for name, score in groups.items()}
            for grouping, groups in self.groups.items()
        }

    def tables(self) -> list[list[list[str]]]:
        """Returns a table per grouping, each with its header."""
        is_fitted = self.score.fitted_offset_deg is not None
        tables = []
        for grouping, groups in self.groups.items():
            unit = " px" if grouping == "head_px" else ""
            lines = [[GROUPINGS[grouping], *HEADINGS]]
            lines += [[name + unit, *_cells(score)] for name, score in groups.items()]
            if is_fitted and grouping == "person":
                offsets = [shown(score.fitted_offset_deg, "°") for score in groups.values()]
                for line, cell in zip(lines, ["Fitted offset", *offsets], strict=True):
                    line.append(cell)
            if groups:
                tables.append(lines)
        return tables


def write_scores(path: Path, studies: Sequence[Study]) -> None:
    """Writes a table with a row per run and group."""
    lines = (
        [
            study.name,
            grouping,
            name,
            *(round(v, 4) if isinstance(v, float) else v for v in astuple(score)),
        ]
        for study in studies
        for grouping, groups in ({"all": {"": study.score}} | study.groups).items()
        for name, score in groups.items()
    )
    write_table(path, ["run", "by", "group", *(field.name for field in fields(Score))], lines)


def _cells(score: Score) -> list[str]:
    return [
        str(score.reference_heads),
        shown(score.found, "%"),
        shown(score.yaw_error_deg, "°", score.yaw_error_margin_deg),
        shown(score.yaw_median_error_deg, "°"),
        shown(score.yaw_bias_deg, "°"),
        shown(score.eight_class_accuracy, "%"),
    ]
