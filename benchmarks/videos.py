"""Scores whole runs on single videos against their tables of heads, in pixels."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from headpose_ros.files.records import read_records
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND, HeadPoses
from headpose_ros.training.marks import matches
from headpose_ros.training.scenes import MarkedHead

FOLLOWED_S = 1.0


@dataclass(frozen=True)
class Tally:
    """The heads of a video's table, and what a run made of them."""

    heads: int = 0
    found: int = 0
    reported: int = 0
    """At the table's instants."""
    numbers: int = 0
    """In the whole run."""
    strayed: int = 0
    """The times that a number follows a further person for a second."""

    def shares(self) -> tuple[float, float]:
        return self.found / self.heads, 1 - self.found / max(1, self.reported)


def tally(video: Path, camera: Camera, run: Sequence[HeadPoses]) -> Tally:
    total = Tally(numbers=len({head.person for poses in run for head in poses.heads}))
    times_s = np.array([poses.stamp_ns for poses in run]) / SECOND
    followed: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for time_s, truth in _table(video).items():
        heads = run[np.abs(times_s - time_s).argmin()].heads
        pairs = matches(list(truth.values()), [camera.project(h.position)[0] for h in heads])
        for person, head in pairs:
            followed[heads[head].person].append((list(truth)[person], time_s))
        total = replace(
            total,
            heads=total.heads + len(truth),
            found=total.found + len(pairs),
            reported=total.reported + len(heads),
        )
    further = (len(set(_followed_long(sightings))) - 1 for sightings in followed.values())
    return replace(total, strayed=sum(max(0, count) for count in further))


def _followed_long(sightings: list[tuple[str, float]]) -> Iterator[str]:
    seconds = Counter[str]()
    for person, stretch in groupby(sightings, key=lambda sighting: sighting[0]):
        times_s = [time_s for _, time_s in stretch]
        seconds[person] += times_s[-1] - times_s[0]  # type: ignore[assignment]
    return (person for person in seconds if seconds[person] >= FOLLOWED_S)


def _table(video: Path) -> dict[float, dict[str, MarkedHead]]:
    truth: dict[float, dict[str, MarkedHead]] = defaultdict(dict)
    for record in read_records(video.with_suffix(".csv"), ["time_s"]):
        heads = truth[record.number("time_s")]
        if record.cells.get("u_px"):
            centre = np.array([record.number("u_px"), record.number("v_px")])
            heads[record.text("person")] = MarkedHead(centre, record.number("height_px"))
    return truth
