"""The pipeline's stages one at a time, so that comparisons can share the earlier ones."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np

from benchmarks.data import Take
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.evaluation.matching import Comparison, compare
from headpose_ros.evaluation.metrics import Score, score
from headpose_ros.extraction.extractor import FrozenError, HeadExtractor
from headpose_ros.files.progress import progress
from headpose_ros.fusion.directions import Tuning
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry import circular
from headpose_ros.hindsight.people import Afterthought
from headpose_ros.observations import SECOND, HeadCrops, HeadPoses, HeadViews
from headpose_ros.results.given_heads import GivenHeads
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import pose_rows
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage


def extract(take: Take, settings: Settings, given: GivenHeads | None = None) -> list[HeadCrops]:
    recording = take.recording
    extractors = {name: HeadExtractor(f, settings) for name, f in recording.room.feeds.items()}
    crops = []
    for f in progress(recording.frames(), recording.path.name, recording.length):
        with suppress(FrozenError):
            crops.append(
                extractors[f.camera].extract(f, given.at(f.stamp_ns / SECOND) if given else None)
            )
    return crops


def estimate(crops: Sequence[HeadCrops], settings: Settings) -> list[HeadViews]:
    estimators = {name: PoseEstimator(settings) for name in {c.viewpoint.camera for c in crops}}
    return [estimators[frame.viewpoint.camera].estimate(frame) for frame in crops]


def fuse(
    views: Iterable[HeadViews],
    settings: Settings,
    tuning: Tuning | None = None,
) -> list[HeadPoses]:
    stage = RoomStage(Fuser(settings, tuning=tuning))
    return [poses for frame in views for poses in stage.add(frame)] + stage.flush()


def afterthought(views: Iterable[HeadViews], settings: Settings) -> Afterthought:
    thought = Afterthought(settings, Space())
    stage = RoomStage(thought.fuser)
    for frame in views:
        thought.keep(stage.add(frame))
    thought.keep(stage.flush())
    return thought


def in_hindsight(views: Iterable[HeadViews], settings: Settings) -> list[HeadPoses]:
    with closing(afterthought(views, settings)) as thought:
        return list(thought.poses())


@dataclass(frozen=True)
class Outcome:
    """The poses of one run, paired with its reference."""

    poses: list[HeadPoses]
    comparison: Comparison

    @classmethod
    def of(cls, poses: list[HeadPoses], reference: Sequence[PoseRow]) -> "Outcome":
        intervals = np.diff([instant.stamp_ns for instant in poses])
        rate = SECOND / float(np.median(intervals)) if len(intervals) else None
        rows = [row for instant in poses for row in pose_rows(instant)]
        return cls(poses, compare(rows, reference, rate))

    @property
    def score(self) -> Score:
        return score(self.comparison)

    def truth_ranks(self) -> Iterator[float]:
        """Yields per head the mass of its published distribution that is likelier than the truth.

        The truth is within the 90% interval where this is below 0.9.
        """
        heads = {(p.stamp_ns / SECOND, str(h.person)): h for p in self.poses for h in p.heads}
        for truth, found in self.comparison.pairs:
            distribution = heads[found.time_s, found.person].distribution
            at_truth = distribution[circular.class_of(truth.yaw)]
            yield float(distribution[distribution > at_truth].sum() + at_truth / 2)


def end_to_end(take: Take, settings: Settings, given: GivenHeads | None = None) -> Outcome:
    views = estimate(extract(take, settings, given), settings)
    return Outcome.of(fuse(views, settings), take.reference)


def mean_of(outcomes: Iterable[Outcome], figure: str) -> float:
    """Returns the mean of a field of `Score`, or NaN where some outcome lacks it."""
    return float(np.array([getattr(outcome.score, figure) for outcome in outcomes], float).mean())


def coverage(outcomes: Iterable[Outcome], level: float = 0.9) -> float:
    return float(np.mean([rank < level for outcome in outcomes for rank in outcome.truth_ranks()]))
