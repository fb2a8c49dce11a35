"""Whether the truth lies within the stated 90% bounds, for every estimator and in poor images."""

from itertools import combinations

import numpy as np
from scipy.special import ndtri

from benchmarks.data import Data, Take
from benchmarks.report import degrees, percent, publish
from benchmarks.stages import Outcome, coverage, end_to_end, estimate, extract, fuse, mean_of
from headpose_ros.evaluation.matching import compare
from headpose_ros.geometry import angles
from headpose_ros.results.run import pose_rows
from headpose_ros.settings import Estimator, Preset, Settings

DEFAULT, PEOPLE, SECONDS = Settings(), 6, 12


def measure(data: Data) -> None:
    takes = [take.first(SECONDS) for take in data.simulated(PEOPLE)]
    crops, outcomes = [extract(take, DEFAULT) for take in takes], {}
    for estimator in Estimator:
        settings = Settings(estimator=estimator)
        runs = (fuse(estimate(of_take, settings), settings) for of_take in crops)
        outcomes[f"`{estimator}`"] = list(map(Outcome.of, runs, (t.reference for t in takes)))
    outcomes["`classic`"] = [end_to_end(take, Settings(preset=Preset.CLASSIC)) for take in takes]
    outcomes["`cnn`, H.264 at CRF 44"] = [end_to_end(data.blocky(take), DEFAULT) for take in takes]
    outcomes["`cnn`, in a sixth of the light"] = [end_to_end(t.darkened(), DEFAULT) for t in takes]
    rows = [
        [
            name,
            degrees(mean_of(of_seeds, "yaw_error_deg")),
            percent(mean_of(of_seeds, "in_90_percent_interval")),
            percent(coverage(of_seeds)),
        ]
        for name, of_seeds in outcomes.items()
    ]
    publish("bounds", ["Run", "Yaw error", "Within 1.645 std", "In the likeliest 90%"], rows)
    _halves(data.real("dim_lab"))


def _halves(take: Take) -> None:
    """Needs no reference: two pairs of cameras have to agree within their joint bounds."""
    views, names, rows = (
        estimate(extract(take, DEFAULT), DEFAULT),
        list(take.recording.room.feeds),
        [],
    )
    for half in list(combinations(names, 2))[:3]:
        sides = ([v for v in views if (v.viewpoint.camera in half) == b] for b in (True, False))
        one, other = ([row for p in fuse(side, DEFAULT) for row in pose_rows(p)] for side in sides)
        pairs = compare(one, other).pairs
        within = [
            angles.distance(a.yaw, b.yaw) <= ndtri(0.95) * np.hypot(a.yaw_std, b.yaw_std)
            for a, b in pairs
        ]
        rows.append(
            [" and ".join(f"`{c}`" for c in half), len(pairs), percent(float(np.mean(within)))]
        )
    publish("halves", ["Against the other two", "Heads", "Within the joint 90% bounds"], rows)
