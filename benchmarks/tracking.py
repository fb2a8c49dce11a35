"""Whether each person keeps one number, at any frame rates, and how soon they are found."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.report import percent, publish
from benchmarks.stages import Outcome, estimate, extract, fuse, in_hindsight, mean_of
from headpose_ros.arrays import Array
from headpose_ros.cli.demo import DEMO_RECORDING
from headpose_ros.evaluation.matching import compare
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.geometry.camera import Viewpoint
from headpose_ros.observations import SECOND, Frame, HeadViews
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import pose_rows
from headpose_ros.settings import Settings

DEFAULT, PEOPLE = Settings(), 8
ALL = ("southwest", "northeast", "southeast", "northwest")
RIGS = {"four cameras": ALL, "two opposite": ALL[:2], "two along a wall": ALL[::2]}
RATES = {
    "15, 15, 15 and 15 fps": (15, 15, 15, 15),
    "30, 15, 15 and 5 fps": (30, 15, 15, 5),
    "15, 15, 15 and 1 fps": (15, 15, 15, 1),
}
LOST_SHARE, DARK_S, LONE_DISTANCE_M = 0.3, 2.0, 5.0
ABSENCE_S = 1.0


def measure(data: Data) -> None:
    takes = data.simulated(PEOPLE, seconds=180, fps=10, restyle=True, leaving=True)
    visits, lab = [(_views(take), take.reference) for take in takes], data.real("dim_lab")
    runs = {"`dim_lab`": [(_views(lab), lab.reference)]} | {
        f"Simulated, {name}": [(only(views, cameras), truth) for views, truth in visits]
        for name, cameras in RIGS.items()
    }
    rows = [_compared(name, some, DEFAULT) for name, some in runs.items()]
    forgetful = Settings(remember_s=0)
    rows.append(_compared("Simulated, four cameras, `remember_s: 0`", visits, forgetful))
    header = ["Recording", "Found", "False", "People", "Numbers", "IDF1", "Live: numbers", "IDF1"]
    publish("tracking", header, rows)
    _first_poses(visits)
    _rates(data)


def without_depth(rows: Iterable[PoseRow], eye: Array) -> list[PoseRow]:
    """Puts heads at one distance. One camera knows it only roughly, through no tracker's fault."""
    offsets = ((row, row.position - eye) for row in rows)
    return [replace(row, position=LONE_DISTANCE_M * o / np.linalg.norm(o)) for row, o in offsets]


def _views(take: Take) -> list[HeadViews]:
    return estimate(extract(take, DEFAULT), DEFAULT)


def only(views: Iterable[HeadViews], cameras: Sequence[str]) -> list[HeadViews]:
    return [frame for frame in views if frame.viewpoint.camera in cameras]


def _compared(
    name: str, runs: Sequence[tuple[list[HeadViews], list[PoseRow]]], settings: Settings
) -> list[str]:
    with_hindsight, live = (
        _row(name, [Outcome.of(way(views, settings), truth) for views, truth in runs])
        for way in (in_hindsight, fuse)
    )
    return with_hindsight + live[-2:]


def _row(name: str, outcomes: Sequence[Outcome]) -> list[str]:
    people = [len({truth.person for truth, _ in o.comparison.pairs}) for o in outcomes]
    numbers = [len({head.person for poses in o.poses for head in poses.heads}) for o in outcomes]
    shares = (percent(mean_of(outcomes, figure)) for figure in ("found", "false"))
    counts = (f"{np.mean(of_runs):.3g}" for of_runs in (people, numbers))
    return [name, *shares, *counts, f"{mean_of(outcomes, 'idf1'):.3f}"]


def _first_poses(visits: list[tuple[list[HeadViews], list[PoseRow]]]) -> None:
    meeting = Take(open_recording(DEMO_RECORDING))

    def switched_on() -> Iterator[Frame]:
        for frame in meeting.recording.frames():
            is_dark = frame.stamp_ns < DARK_S * SECOND
            yield replace(frame, image=np.zeros_like(frame.image)) if is_dark else frame

    lit = Take(replace(meeting.recording, frames=switched_on))
    seated = [(_views(lit), [row for row in meeting.reference if row.time_s >= DARK_S])]
    rows = []
    rigs: dict[str, Sequence[Sequence[str]]] = {"Four": [ALL], "One": [[name] for name in ALL]}
    for name, films in {"Walk in": visits, "Sit as the light comes on": seated}.items():
        for rig, choices in rigs.items():
            delays = [d for v, truth in films for c in choices for d in _delays(only(v, c), truth)]
            spans = (f"{np.quantile(delays, q, method='higher'):.1f} s" for q in (0.5, 0.95))
            rows.append([name, rig, len(delays), *spans])
    publish("first_poses", ["People who", "Cameras", "Arrivals", "Median", "95% within"], rows)


def _delays(views: list[HeadViews], reference: list[PoseRow]) -> Iterator[float]:
    """Yields, per arrival, the time from the first whole view to the first pose."""
    viewpoints = list({frame.viewpoint.camera: frame.viewpoint for frame in views}.values())
    rows = [row for poses in fuse(views, DEFAULT) for row in pose_rows(poses)]
    truths = reference
    if len(viewpoints) == 1:
        rows, truths = (without_depth(table, viewpoints[0].position) for table in (rows, truths))
    found = {(truth.time_s, truth.person) for truth, _ in compare(rows, truths).pairs}
    last_s: dict[str, float] = {}
    waiting: dict[str, float | None] = {}
    for time_s, group in groupby(reference, key=lambda row: row.time_s):
        present = list(group)
        for row, is_whole in zip(present, _are_whole(present, viewpoints), strict=True):
            if time_s - last_s.get(row.person, -np.inf) > ABSENCE_S:
                if waiting.get(row.person) is not None:
                    yield np.inf
                waiting[row.person] = None
            last_s[row.person] = time_s
            if is_whole and waiting.get(row.person, 0) is None:
                waiting[row.person] = time_s
            if (time_s, row.person) in found and row.person in waiting:
                since_s = waiting.pop(row.person)
                yield 0.0 if since_s is None else time_s - since_s
    yield from (np.inf for since_s in waiting.values() if since_s is not None)


def _are_whole(rows: list[PoseRow], viewpoints: list[Viewpoint]) -> Array:
    """Tells which heads are unhidden in two cameras, or in the only one."""
    places = np.array([row.position for row in rows])
    views = [v.covers(places) & (hidden_shares(v.position, places) == 0) for v in viewpoints]
    return np.asarray(np.sum(views, axis=0) >= min(2, len(viewpoints)))


def _rates(data: Data) -> None:
    outcomes: dict[str, list[Outcome]] = {}
    for take in data.simulated(PEOPLE, seconds=30, fps=30, restyle=True, slow_cameras=3):
        by_rate = {
            (camera, fps): _views(_at_rate(take, camera, fps))
            for camera, fps in {pair for r in RATES.values() for pair in zip(ALL, r, strict=True)}
        }
        runs = {
            name: [frame for pair in zip(ALL, rates, strict=True) for frame in by_rate[pair]]
            for name, rates in RATES.items()
        }
        lossy = [frame for camera in ALL for frame in _views(_lossy(_at_rate(take, camera, 15)))]
        for name, views in (runs | {f"15 fps, with {LOST_SHARE:.0%} lost": lossy}).items():
            run = fuse(sorted(views, key=lambda frame: frame.stamp_ns), DEFAULT)
            outcomes.setdefault(name, []).append(Outcome.of(run, take.reference))
    rows = [_row(name, of_seeds) for name, of_seeds in outcomes.items()]
    publish("rates", ["Cameras at", "Found", "False", "People", "Numbers", "IDF1"], rows)


def _at_rate(take: Take, camera: str, fps: int) -> Take:
    alone = Take(open_recording(take.recording.path, cameras=[camera]))
    return alone.filtered(lambda frame: round(frame.stamp_ns / SECOND * 30) % (30 // fps) == 0)


def _lossy(take: Take) -> Take:
    rng = np.random.default_rng([ALL.index(name) for name in take.recording.room.feeds])
    return take.filtered(lambda _: rng.random() >= LOST_SHARE)
