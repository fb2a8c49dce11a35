"""One uncalibrated camera: targets that are given in its picture, and the blur of its faces."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.attention import Counts
from benchmarks.data import Data
from benchmarks.real import CONVERSATIONS
from benchmarks.report import percent, publish
from benchmarks.tracking import without_depth
from benchmarks.videos import run, table_of
from headpose_ros.arrays import Array
from headpose_ros.cli.demo import DEMO_RECORDING
from headpose_ros.drawing.covers import MARGIN_HEADS, Covers
from headpose_ros.evaluation.matching import compare
from headpose_ros.files.records import read_records
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import REFERENCE_FILE, open_recording
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import read_rows
from headpose_ros.room.feeds import Feed
from headpose_ros.room.room import Room
from headpose_ros.room.targets import ELSEWHERE, Target, person_of, person_target

FACE = 0.3 * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
"""In head heights: all of these have to lie under a cover that is for a head about as large."""
MIN_SIZE_SHARE = 0.5


def measure(data: Data) -> None:
    header = ["Camera", "Things in view", "Pixels: F1", "Of things", "True: F1", "Of things"]
    publish("pictured_targets", header, meeting())
    clips = [data.folder / "conversations" / f"{name}.mp4" for name in CONVERSATIONS]
    videos = {"`shop`": [data.folder / "videos" / "shop.mp4"], "`conversations`": clips}
    rows = []
    for name, paths in videos.items():
        are_covered = [verdict for path in paths for verdict in covered(path)]
        rows.append([name, len(are_covered), percent(float(np.mean(are_covered)))])
    publish("blur", ["Video", "Heads", "Covered"], rows)


def meeting(folder: Path = DEMO_RECORDING) -> list[list[object]]:
    """Runs each camera bare with pixels, and calibrated with the true targets."""
    rows: list[list[object]] = []
    pooled: list[list[tuple[str, str]]] = [[], []]
    for name, camera in open_recording(folder).room.cameras.items():
        known = open_recording(folder, cameras=[name])
        bare = known.with_room(Room({name: Feed(name, name).uncalibrated().with_size(camera.size)}))
        if not (shown := {t.name: p for t in known.room.targets if (p := _pixels(t, camera))}):
            continue
        true = tuple(target for target in known.room.targets if target.name in shown)
        rooms = [
            (bare, bare.room.with_targets({n: {"pixels": {name: p}} for n, p in shown.items()})),
            (known, replace(known.room, targets=true)),
        ]
        looks = [_looks(run(replace(r, room=room)), folder, camera, shown) for r, room in rooms]
        rows.append([f"`{name}`", ", ".join(shown), *_f1(looks[0]), *_f1(looks[1])])
        pooled = [before + own for before, own in zip(pooled, looks, strict=True)]
    return [*rows, ["All", "", *_f1(pooled[0]), *_f1(pooled[1])]]


def _pixels(target: Target, camera: Camera) -> list[list[float]]:
    """Returns the corners as a user would mark them, if the middle is in view."""
    if target.corners is None or not camera.viewpoint.sees(target.corners.mean(axis=0)):
        return []
    return list(camera.project(target.corners).clip(0, camera.size).tolist())


def _looks(
    results: Results, folder: Path, camera: Camera, things: Container[str]
) -> list[tuple[str, str]]:
    """Returns what was said and what is true for each head that is found."""
    file, (own,) = folder / REFERENCE_FILE, results.cameras
    targets = {
        (round(r.number("time_s"), 2), r.text("person")): r.cells["target"]
        for r in read_records(file, ["target"])
    }
    rays = camera.rays(own.project(np.array([row.position for row in results.rows])))
    rows = [
        replace(r, position=camera.position + ray)
        for r, ray in zip(results.rows, rays, strict=True)
    ]
    found, truth = (without_depth(table, camera.position) for table in (rows, read_rows(file)))
    looks, pairs = (
        [e for e in results.episodes if e.kind == "attention"],
        compare(found, truth).pairs,
    )
    true_names = {person_target(row.person): person_target(true.person) for true, row in pairs}
    verdicts = []
    for true, row in pairs:
        now = (e for e in looks if e.span_s[0] <= row.time_s < e.span_s[1])
        said = next((e.target for e in now if str(e.people[0]) == row.person), ELSEWHERE)
        target = targets[round(true.time_s, 2), true.person]
        is_known = target in things or person_of(target) is not None
        verdicts.append((true_names.get(said, said), target if is_known else ELSEWHERE))
    return verdicts


def _f1(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Returns that of all targets, and that of the things."""
    said, truth = np.transpose(pairs)
    names = sorted({*said, *truth} - {ELSEWHERE})
    things = [name for name in names if person_of(name) is None]
    return [f"{Counts.of(said, truth, some).f1:.2f}" for some in (names, things)]


def covered(video: Path) -> list[bool]:
    recording, table, verdicts = open_recording(video), table_of(video), []
    covers, due_s = Covers(recording), sorted(table, reverse=True)
    for frame in recording.frames():
        if due_s and frame.stamp_ns / SECOND > due_s[-1] - 0.02:
            discs = covers.heads(frame)
            verdicts += [
                _is_under(discs, head.centre, head.height) for head in table[due_s.pop()].values()
            ]
    return verdicts


def _is_under(discs: Array, centre: Array, height: float) -> bool:
    discs = discs[discs[:, 2] > MIN_SIZE_SHARE * height]
    gaps = np.linalg.norm(centre + height * FACE[:, None] - discs[:, :2], axis=2)
    return bool((gaps < MARGIN_HEADS * discs[:, 2]).any(axis=1).all())
