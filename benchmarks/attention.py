"""Who looks at what in a simulated meeting, against two simpler ways to tell."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from benchmarks.data import Data
from benchmarks.report import percent, publish
from benchmarks.stages import end_to_end
from headpose_ros.attention.episodes import Episodes
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.evaluation.matching import compare
from headpose_ros.geometry import angles, circular
from headpose_ros.observations import SECOND, Episode, HeadPose, HeadPoses
from headpose_ros.results.run import pose_rows
from headpose_ros.results.tables import PoseRow
from headpose_ros.room.targets import ELSEWHERE, person_of, person_target
from headpose_ros.settings import Preset, Settings
from headpose_ros.simulation.meeting import MAX_PEOPLE, TARGETS

SECONDS, FPS = 180, 15
MIN_OVERLAP = 0.5
"""Two episodes of the same pair match if they share this much of their joint time."""


@dataclass(frozen=True)
class Answer:
    """Holds what one method says that people look at, per instant and as episodes."""

    likeliest: list[dict[int, str]]
    """Per instant and person."""
    events: list[Episode]

    @classmethod
    def plain(cls, stamps_ns: Iterable[int], likeliest: list[dict[int, str]]) -> "Answer":
        stage, instants = Episodes(), zip(stamps_ns, likeliest, strict=True)
        events = [event for instant in instants for event in stage.update(*instant, {})]
        return cls(likeliest, events + stage.flush())

    def ended(self, kind: str) -> list[Episode]:
        return [event for event in self.events if event.kind == kind and event.end_ns]


@dataclass(frozen=True)
class Tally:
    """Counts a method's right looks and mutual episodes, and adds up over meetings."""

    right_in_episodes: int = 0
    right_at_once: int = 0
    looks: int = 0
    matched: int = 0
    true_episodes: int = 0
    found_episodes: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*np.add(list(vars(self).values()), list(vars(other).values())).tolist())

    def cells(self) -> list[str]:
        f1 = 2 * self.matched / (self.true_episodes + self.found_episodes)
        return [
            *(percent(n / self.looks) for n in (self.right_in_episodes, self.right_at_once)),
            f"{f1:.2f}",
        ]


def measure(data: Data) -> None:
    takes = data.simulated(MAX_PEOPLE, seconds=SECONDS, meeting=True)
    default, classic = (
        [end_to_end(take, settings).poses for take in takes]
        for settings in (Settings(), Settings(preset=Preset.CLASSIC))
    )
    exact = [exact_poses(take.reference) for take in takes]
    ways: list[tuple[str, str, list[list[HeadPoses]], Callable[[list[HeadPoses]], Answer]]] = [
        ("Default", "Attention stage", default, tracked),
        ("`classic`", "Attention stage", classic, tracked),
        ("True", "Attention stage", exact, tracked),
        ("Default", "Nearest angle", default, nearest),
        ("True", "Nearest angle", exact, nearest),
    ]
    rows = []
    for source, method, runs, choose in ways:
        tallies = (tally(p, choose(p), t.reference) for p, t in zip(runs, takes, strict=True))
        total = sum(tallies, Tally())
        rows.append([source, method, *total.cells()])
    header = [
        "Head poses",
        "Target by",
        "Right in episodes",
        "Right at once",
        f"F1 of {total.true_episodes} mutual episodes",
    ]
    publish("attention", header, rows)


def exact_poses(reference: Iterable[PoseRow]) -> list[HeadPoses]:
    def head(row: PoseRow) -> HeadPose:
        peak = circular.bump(row.yaw, circular.CLASS_WIDTH)
        return HeadPose(int(row.person), row.position, np.eye(3), row.yaw, 0, row.tilt, peak, ("",))

    instants = groupby(reference, key=lambda row: row.time_s)
    return [HeadPoses(round(time_s * SECOND), tuple(map(head, rows))) for time_s, rows in instants]


def tracked(poses: list[HeadPoses]) -> Answer:
    tracker = AttentionTracker(TARGETS)
    instants = list(map(tracker.add, poses))
    likeliest = [{head.person: head.likeliest for head in instant.heads} for instant in instants]
    return Answer(likeliest, [e for instant in instants for e in instant.events] + tracker.flush())


def nearest(poses: list[HeadPoses]) -> Answer:
    """Returns the target with a spot closest to where the head points."""

    def choice(head: HeadPose, instant: HeadPoses) -> str:
        spots = {target.name: target.spots.reshape(-1, 3) for target in TARGETS}
        spots |= {person_target(h.person): h.position[None] for h in instant.heads if h is not head}
        face = angles.direction(head.yaw, head.tilt)
        offsets = {name: places - head.position for name, places in spots.items()}
        cosines = {n: (o @ face / np.linalg.norm(o, axis=1)).max() for n, o in offsets.items()}
        return max(cosines, key=cosines.__getitem__)

    choices = [{head.person: choice(head, instant) for head in instant.heads} for instant in poses]
    return Answer.plain((instant.stamp_ns for instant in poses), choices)


def tally(poses: list[HeadPoses], answer: Answer, reference: Sequence[PoseRow]) -> Tally:
    """Scores an answer against the reference.

    A person who was not found counts as wrong. A number is whom it followed most.
    """
    pairs = compare([row for instant in poses for row in pose_rows(instant)], reference, FPS).pairs
    counts = Counter((int(found.person), int(true.person)) for true, found in pairs)
    really = dict(pair for pair, _ in reversed(counts.most_common()))
    index_of = {instant.stamp_ns / SECOND: index for index, instant in enumerate(poses)}

    def is_right(said: str, true: PoseRow) -> bool:
        person = person_of(said)
        return true.target == (said if person is None else person_target(really.get(person, -1)))

    in_episodes = at_once = 0
    looks = [(e.people[0], *e.span_s, e.target) for e in answer.ended("attention")]
    for true, found in pairs:
        person, time_s = int(found.person), found.time_s
        running = (t for p, start, end, t in looks if p == person and start <= time_s < end)
        in_episodes += is_right(next(running, ELSEWHERE), true)
        at_once += is_right(answer.likeliest[index_of[time_s]][person], true)

    instants = {
        round(time_s * SECOND): {int(row.person): row.target for row in rows}
        for time_s, rows in groupby(reference, key=lambda row: row.time_s)
    }
    trues = Answer.plain(instants, list(instants.values())).ended("mutual")
    founds = [
        replace(episode, people=tuple(sorted(really.get(p, -1) for p in episode.people)))
        for episode in answer.ended("mutual")
    ]
    matched = sum(any(_overlap(a, b) > MIN_OVERLAP for b in founds) for a in trues)
    return Tally(in_episodes, at_once, len(reference), matched, len(trues), len(founds))


def _overlap(a: Episode, b: Episode) -> float:
    starts, ends = sorted([a.start_ns, b.start_ns]), sorted([a.end_ns or 0, b.end_ns or 0])
    return (ends[0] - starts[1]) / (ends[1] - starts[0]) if a.people == b.people else 0.0
