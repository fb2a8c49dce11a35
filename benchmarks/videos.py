"""Scores whole runs on single videos against their tables of heads, in pixels."""

import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from headpose_ros.files.records import read_records
from headpose_ros.offline.running import run_recording
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.stored import Results, read_results
from headpose_ros.training.marks import matches
from headpose_ros.training.scenes import MarkedHead

FOLLOWED_S = 1.0


@dataclass(frozen=True)
class Tally:
    """The heads of a video's table, and what a run made of them."""

    heads: int
    found: int
    reported: int
    """At the table's instants."""
    people: int
    numbers: int
    """In the whole run."""
    matched_numbers: int
    strayed: int
    """The times that a number follows a further person for a second."""

    def shares(self) -> tuple[float, float]:
        return self.found / self.heads, 1 - self.found / max(1, self.reported)


def run(recording: Recording) -> Results:
    """Returns what `headpose run` would write."""
    with tempfile.TemporaryDirectory() as folder:
        return read_results(run_recording(recording, ResultFolder(Path(folder)))[1])


def tally(video: Path, results: Results) -> Tally:
    (camera,), table = results.cameras, table_of(video)
    times_s = np.array([row.time_s for row in results.rows])
    followed: dict[str, list[tuple[str, float]]] = defaultdict(list)
    reported = 0
    for time_s, truth in table.items():
        is_now = np.abs(times_s - time_s) < results.frame_s / 2
        heads = [results.rows[index] for index in np.flatnonzero(is_now).tolist()]
        pixels = [results.moves.at(camera, time_s).project(head.position)[0] for head in heads]
        for person, head in matches(list(truth.values()), pixels):
            followed[heads[head].person].append((list(truth)[person], time_s))
        reported += len(heads)
    return Tally(
        heads=sum(map(len, table.values())),
        found=sum(map(len, followed.values())),
        reported=reported,
        people=len({person for truth in table.values() for person in truth}),
        numbers=len(results.people),
        matched_numbers=len(followed),
        strayed=sum(max(0, _people_followed(seen) - 1) for seen in followed.values()),
    )


def _people_followed(sightings: list[tuple[str, float]]) -> int:
    seconds: dict[str, float] = defaultdict(float)
    for person, stretch in groupby(sightings, key=lambda sighting: sighting[0]):
        seconds[person] += float(np.ptp([time_s for _, time_s in stretch]))
    return sum(total >= FOLLOWED_S for total in seconds.values())


def table_of(video: Path) -> dict[float, dict[str, MarkedHead]]:
    truth: dict[float, dict[str, MarkedHead]] = defaultdict(dict)
    for record in read_records(video.with_suffix(".csv"), ["time_s"]):
        heads = truth[record.number("time_s")]
        if record.cells.get("u_px"):
            centre = np.array([record.number("u_px"), record.number("v_px")])
            heads[record.text("person")] = MarkedHead(centre, record.number("height_px"))
    return truth
