"""Fits `fusion.candidate.Odds` on validation people who come and go, with 4, 2 and 1 cameras."""

from dataclasses import replace

import numpy as np

from benchmarks.data import Data
from benchmarks.stages import estimate, extract, fuse
from benchmarks.tracking import without_depth
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import score
from headpose_ros.fusion.candidate import Odds
from headpose_ros.observations import HeadViews
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import pose_rows
from headpose_ros.settings import Settings

CHOICES = {
    "newcomer": (-1.5, 0.5),
    "crossing": (2.0, 4.0),
    "detection": (0.75, 0.92),
    "spending_s": (1.5, 10.0),
    "settling_s": (0.08, 0.3),
}
"""Rendered rooms have too little clutter to say anything about the other constants."""
LEAST_GAIN = 0.01


def measure(data: Data) -> None:
    script = data.scripts(8, "validation", seconds=120, fps=10, restyle=True, leaving=True)[0]
    take = data.filmed(script)
    print(fit(estimate(extract(take, Settings()), Settings()), take.reference))


def fit(views: list[HeadViews], reference: list[PoseRow]) -> Odds:
    """Changes one constant at a time, if that plainly raises the mean IDF1."""
    best = Odds()
    best_idf1 = _mean_idf1(views, reference, best)
    for name, values in CHOICES.items():
        for odds in (replace(best, **{name: value}) for value in values):
            if (idf1 := _mean_idf1(views, reference, odds)) > best_idf1 + LEAST_GAIN:
                best, best_idf1 = odds, idf1
    return best


def _mean_idf1(views: list[HeadViews], reference: list[PoseRow], odds: Odds) -> float:
    viewpoints, scores = [frame.viewpoint for frame in views[:4]], []
    for used in (viewpoints, viewpoints[:2], viewpoints[2:3], viewpoints[3:]):
        names, truth = {viewpoint.camera for viewpoint in used}, reference
        run = fuse([v for v in views if v.viewpoint.camera in names], Settings(), odds=odds)
        rows = [row for poses in run for row in pose_rows(poses)]
        if len(used) == 1:
            truth = [row for row in truth if used[0].sees(row.position)]
            rows, truth = (without_depth(table, used[0].position) for table in (rows, truth))
        scores.append(score(compare(rows, truth)).idf1 or 0)
    print(odds, np.round(scores, 3), flush=True)
    return float(np.mean(scores))
