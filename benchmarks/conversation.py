"""Looks between people, groups and gestures, on real people."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.data import Data
from benchmarks.real import CONVERSATIONS
from benchmarks.report import percent, publish
from benchmarks.videos import run, table_of
from headpose_ros.arrays import Array
from headpose_ros.conversation.gestures import GestureTracker
from headpose_ros.conversation.groups import GroupTracker
from headpose_ros.files.records import read_records
from headpose_ros.observations import SECOND, Episode, Frame, HeadPose, HeadPoses
from headpose_ros.recordings.recording import Recording, open_recording
from headpose_ros.results.instants import instants_of
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import read_rows
from headpose_ros.room.targets import person_of
from headpose_ros.training.marks import matches

STEP_S, NONE = 0.1, "none"
HELD_S = np.arange(-1.4, 1.5, 0.2)
"""Around each of SALSA's poses, which are 3 s apart."""
NOISE = math.radians(1)


def measure(data: Data) -> None:
    clips = {name: data.folder / "conversations" / f"{name}.mp4" for name in CONVERSATIONS}
    runs = {name: run(open_recording(path)) for name, path in clips.items()}
    counts = {f"`{name}`": looks(clips[name], results) for name, results in runs.items()}
    counts["All"] = sum(counts.values(), Counter())
    header = ["Video", "Looks at a person", "Named rightly", "At nobody", "Nobody named", "Mutual"]
    publish("looks", header, [_looks_row(*entry) for entry in counts.items()])
    still = run(_with_noise(open_recording(clips["venue"])))
    most = Counter(e.people for e in still.episodes if e.kind == "attention").most_common(1)
    row = [len(still.people), sum(e.kind == "attention" for e in still.episodes)]
    publish("looks_still", ["People", "Episodes", "Most of one"], [[*row, sum(n for _, n in most)]])
    rows = [[f"`{name}`", f"{groups_f1(data, name):.2f}"] for name in ("cocktail", "salsa_poster")]
    publish("groups", ["Recording", "F1"], rows)
    right = gestures_right(data)
    publish("gestures", ["Nods", "Shakes", "Others"], [list(map(percent, right.values()))])
    sources = [data.folder / "recordings" / name for name in ("studio_turn", "dim_lab")]
    rows = []
    for path in [*sources, data.folder / "videos" / "pets09_walkers.avi"]:
        results = run(open_recording(path))
        minutes = len(results.rows) * results.frame_s / 60
        rows.append([f"`{path.stem}`", f"{minutes:.1f}", str(len(results.gestures))])
    publish("false_gestures", ["Recording", "Person-minutes", "Gestures"], rows)


def looks(video: Path, results: Results) -> Counter[str]:
    """Counts the labelled moments, also those of people who were not found."""
    names, counts = _labelled_names(video, results), Counter[str]()
    said = [
        e for e in results.episodes if e.kind == "attention" and person_of(e.target) is not None
    ]
    for record in read_records(video.with_name(f"{video.stem}_looks.csv"), ["target"]):
        who, target = record.text("person"), record.text("target")
        own = [e for e in said if names.get(str(e.people[0])) == who]
        for time_s in np.arange(record.number("start_s"), record.number("end_s"), STEP_S):
            now = (e for e in own if e.span_s[0] <= time_s < e.span_s[1])
            named = next((names.get(str(person_of(e.target))) for e in now), NONE)
            kind = "nobody" if target == NONE else "person"
            counts.update({kind: 1, f"{kind} right": int(named == target)})
    counts["mutual"] = sum(episode.kind == "mutual" for episode in results.episodes)
    return counts


def _labelled_names(video: Path, results: Results) -> dict[str, str]:
    (camera,), votes = results.cameras, defaultdict[str, Counter[str]](Counter)
    for time_s, truth in table_of(video).items():
        heads = [row for row in results.rows if abs(row.time_s - time_s) < results.frame_s / 2]
        pixels = [results.moves.at(camera, time_s).project(head.position)[0] for head in heads]
        for person, head in matches(list(truth.values()), pixels):
            votes[heads[head].person][list(truth)[person]] += 1
    return {number: own.most_common(1)[0][0] for number, own in votes.items()}


def _looks_row(name: str, counts: Counter[str]) -> list[object]:
    cells: list[object] = [name]
    for kind in ("person", "nobody"):
        share = counts[f"{kind} right"] / counts[kind] if counts[kind] else math.nan
        cells += [f"{counts[kind] * STEP_S:.0f} s", percent(share)]
    return [*cells, counts["mutual"]]


def _with_noise(recording: Recording) -> Recording:
    """Returns 20 s of its first image, each time with fresh noise."""
    first, rng = next(recording.frames()), np.random.default_rng(0)

    def frames() -> Iterator[Frame]:
        for stamp_ns in range(0, 20 * SECOND, SECOND // 15):
            noisy = first.image + 3 * rng.standard_normal(first.image.shape, np.float32)
            yield Frame(first.camera, stamp_ns, noisy.clip(0, 255).astype(np.uint8))

    return replace(recording, frames=frames)


def groups_f1(data: Data, name: str) -> float:
    """A group counts if every member is right: Setti's T = 1."""
    rows = read_rows(path := data.folder / "groups" / f"{name}_poses.csv")
    instants = [poses for poses in instants_of(rows, Results(path, rows)) if poses.heads]
    if name.startswith("salsa"):
        instants = [
            replace(poses, stamp_ns=poses.stamp_ns + round(s * SECOND))
            for poses in instants
            for s in HELD_S
        ]
    tracker, truth = GroupTracker(), defaultdict[float, set[tuple[int, ...]]](set)
    events = [event for poses in instants for event in tracker.add(poses).events]
    groups = [group for group in events + tracker.flush() if group.end_ns]
    for record in read_records(path.with_name(f"{name}_groups.csv"), ["time_s", "people"]):
        people = tuple(sorted(map(int, record.cells["people"].split())))
        truth[record.number("time_s")] |= {people} if people[1:] else set()
    right = total = 0
    for time_s, true in truth.items():
        found = {group.people for group in groups if group.span_s[0] <= time_s < group.span_s[1]}
        right, total = right + len(found & true), total + len(found) + len(true)
    return 2 * right / total


def gestures_right(data: Data) -> dict[str, float]:
    """Takes every other sample of each clip, with noise. Its surest gesture is its answer."""
    rng = np.random.default_rng(0)
    verdicts: dict[str, list[bool]] = {"nod": [], "shake": [], "other": []}
    for kind, clip in headset_clips(data):
        samples = clip[::2]
        found = gestures_in(samples + rng.normal(0, [0, NOISE, NOISE], (len(samples), 3)))
        surest = max(found, key=lambda gesture: gesture.confidence, default=None)
        verdicts[kind].append((surest.kind if surest else "other") == kind)
    return {kind: float(np.mean(own)) for kind, own in verdicts.items()}


def headset_clips(data: Data) -> Iterator[tuple[str, Array]]:
    """Yields each one's label, and its rows of time, yaw and tilt."""
    records = read_records(data.folder / "gestures" / "headset.csv", ["clip", "gesture"])
    for (_, kind), clip in groupby(records, lambda r: (r.text("clip"), r.text("gesture"))):
        rows = [(r.number("time_s"), r.angle("yaw_deg"), r.angle("tilt_deg")) for r in clip]
        yield kind, np.array(rows)


def gestures_in(samples: Array) -> list[Episode]:
    tracker, found = GestureTracker(), []
    for time_s, yaw, tilt in samples.tolist():
        head = HeadPose(0, np.zeros(3), np.eye(3), yaw, 0, tilt, np.zeros(0), ())
        seen = replace(head, seen_yaw=yaw, seen_tilt=tilt)
        found += tracker.add(HeadPoses(round(time_s * SECOND), (seen,)))
    return found + tracker.flush()
