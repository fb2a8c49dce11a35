"""What real people look at, beside a plain cone around the head's direction."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.cafe import Visit, cafe_targets, visits
from benchmarks.data import Data
from benchmarks.report import percent, publish
from benchmarks.stages import end_to_end
from headpose_ros.arrays import Array
from headpose_ros.attention.chances import Scenery
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.geometry import angles
from headpose_ros.observations import HeadPoses
from headpose_ros.room.targets import ELSEWHERE, Target
from headpose_ros.settings import MIN_CONFIDENCE, Settings

CONE = math.radians(20)
BANDS = (0.05, 0.2, 0.4, 0.6, 0.8, 1.0)
ROBOT = Target("robot", np.array([[-1.8, -0.21, 1.12]]))
"""35° to the side of the man in `desk`, who never turns."""


class Counts(NamedTuple):
    """Holds how often the frames' targets are named rightly."""

    precision: float
    recall: float
    f1: float

    @classmethod
    def of(cls, said: Array, truth: Array, names: Sequence[str]) -> "Counts":
        is_said, is_true = np.isin(said, names) & (truth != ""), np.isin(truth, names)
        right = (is_said & (said == truth)).sum()
        f1 = 2 * right / (is_said.sum() + is_true.sum())
        return cls(right / max(1, int(is_said.sum())), right / is_true.sum(), f1)

    def cells(self) -> list[str]:
        return [f"{value:.2f}" for value in self]


def measure(data: Data) -> None:
    people, targets = visits(data, "measure"), cafe_targets(data)
    truth, names = np.concatenate([visit.targets for visit in people]), [t.name for t in targets]
    ours, chances = _attended(people, targets)
    stricter, _ = _attended(people, targets, 0.5)
    methods = {
        "Episodes": ours,
        "Episodes, `min_confidence: 0.5`": stricter,
        "A cone of 20° to the target's middle": _cone(people, targets, to_middle=True),
        "A cone of 20° to its nearest part": _cone(people, targets, to_middle=False),
    }
    rows = [[name, *Counts.of(said, truth, names).cells()] for name, said in methods.items()]
    publish("attention", ["Target by", "Precision", "Recall", "F1"], rows)

    rows = []
    for target in targets:
        alone = [
            _attended(people, [target])[0],
            *(_cone(people, [target], m) for m in (True, False)),
        ]
        counts = (Counts.of(said, truth, [target.name]) for said in alone)
        rows.append([f"`{target.name}`", *(f"{c.precision:.2f}, {c.f1:.2f}" for c in counts)])
    publish(
        "attention_alone", ["Alone", "Episodes", "Cone to the middle", "To the nearest part"], rows
    )

    is_right, given = (truth[:, None] == names)[truth != ""], chances[truth != ""]
    bands = {f"{a:g} to {b:g}": (given >= a) & (given < b + (b == 1)) for a, b in pairwise(BANDS)}
    shares = [percent(is_right[within].mean()) for within in bands.values()]
    frames = [f"{within.sum()}" for within in bands.values()]
    publish(
        "attention_calibration", ["Probability", *bands], [["Right", *shares], ["Frames", *frames]]
    )

    said, _ = _looks(end_to_end(data.real("desk"), Settings()).poses, [ROBOT])
    publish(
        "attention_desk",
        ["Frames", "At the robot"],
        [[len(said), percent(np.mean(said == ROBOT.name))]],
    )


def _attended(
    people: Iterable[Visit], targets: Sequence[Target], least: float = MIN_CONFIDENCE
) -> tuple[Array, Array]:
    said, chances = zip(*(_looks(visit.poses, targets, least) for visit in people), strict=True)
    return np.concatenate(said), np.vstack(chances)


def _looks(
    poses: Sequence[HeadPoses], targets: Sequence[Target], least: float = MIN_CONFIDENCE
) -> tuple[Array, Array]:
    """Returns per frame the target of its episode, and the first head's probabilities."""
    tracker = AttentionTracker(targets, least)
    instants = list(map(tracker.add, poses))
    stamps_ns, said = np.array([p.stamp_ns for p in poses]), np.full(len(poses), ELSEWHERE, object)
    for event in [*(event for instant in instants for event in instant.events), *tracker.flush()]:
        if event.end_ns and event.kind == "attention":
            said[(stamps_ns >= event.start_ns) & (stamps_ns < event.end_ns)] = event.target
    chances = [[i.heads[0].probabilities[t.name] for t in targets] for i in instants if i.heads]
    return said.astype(str), np.array(chances)


def _cone(people: Iterable[Visit], targets: Sequence[Target], to_middle: bool) -> Array:
    """Returns per frame the target that is nearest to the head's direction, within the cone."""
    heads = [poses.heads[0] for visit in people for poses in visit.poses]
    eyes = np.array([head.position for head in heads])
    faces = angles.direction(*np.transpose([(head.yaw, head.tilt) for head in heads])).T
    cosines = [np.full(len(heads), math.cos(CONE))]
    for corners in (target.corners for target in targets if target.corners is not None):
        spots = corners.mean(axis=0, keepdims=True) if to_middle else Scenery.of([corners]).spots
        sights = spots - eyes[:, None]
        cosines.append(
            (np.einsum("nsk,nk->ns", sights, faces) / np.linalg.norm(sights, axis=2)).max(axis=1)
        )
    names = np.array([ELSEWHERE, *(target.name for target in targets)])
    return np.asarray(names[np.argmax(cosines, axis=0)])
