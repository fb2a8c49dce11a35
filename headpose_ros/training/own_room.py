"""Fits the estimators to one room from a recording with a reference, and measures the gain."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import Score, score
from headpose_ros.files.progress import progress
from headpose_ros.models import Models, write_card
from headpose_ros.observations import SECOND
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.run import Run
from headpose_ros.results.tables import PoseRow
from headpose_ros.training.confusion import fit_camera_matrices
from headpose_ros.training.fine_tuning import TUNERS, Sample
from headpose_ros.training.labelled import frames_beside, labelled_crops

TEST_SHARE, CONFUSION_SHARE = 0.2, 0.15
MIN_SAMPLES, MAX_SAMPLES = 200, 25_000
"""Of a longer recording, a random choice is kept: 300 MB."""


@dataclass(frozen=True)
class Parts:
    """Of a reference. Confusion matrices are counted on views that the networks have not seen."""

    training: list[PoseRow]
    confusion: list[PoseRow]
    test: list[PoseRow]


def filmed(reference: Sequence[PoseRow], recording: Recording) -> list[PoseRow]:
    """Without the rows from before and after the images."""
    stamps = [frame.stamp_ns for frame in progress(recording.frames(), "Reading", recording.length)]
    end_s = (stamps[-1] - stamps[0]) / SECOND if stamps else -1
    return [row for row in reference if 0 <= row.time_s <= end_s + 1e-3]


def split(reference: Sequence[PoseRow], held_out: Sequence[str] | None) -> Parts:
    """The test is the people who are `held_out`, or else the end of the recording."""
    rows = [row for row in reference if not math.isnan(row.yaw)]
    people = sorted({row.person for row in rows})
    if not rows:
        raise InputError("the reference has no yaw to learn from in the time of the images")
    for person in set(held_out or ()) - set(people):
        raise InputError(f'the reference has no person "{person}"; it has: {", ".join(people)}')
    if held_out:
        test = [row for row in rows if row.person in held_out]
        rows = [row for row in rows if row.person not in held_out]
    else:
        rows, test = _cut(rows, TEST_SHARE)
    training, confusion = _cut(rows, CONFUSION_SHARE) if rows else ([], [])
    if not training:
        raise InputError("nothing of the reference is left to learn from, besides the test")
    return Parts(training, confusion, test)


def fit_to_room(recording: Recording, parts: Parts, out: Path, seed: int) -> tuple[Score, Score]:
    """Writes whole models into `out`. Returns the scores of the test before and after."""
    settings = recording.room.settings
    start, tuned = Models.of(settings), [n for n in settings.estimator.split("+") if n in TUNERS]
    start.copy_own(out)
    samples = _samples(recording, parts, seed) if tuned else []
    about = {"data": recording.path.resolve().name, "crops": len(samples), "seed": seed}
    files = [f"{name}.onnx" for name in tuned]
    for name, file in zip(tuned, files, strict=True):
        start.network(file)  # which says what is wrong with a damaged one
        TUNERS[name](samples, start.path(file), out / file, seed)
        write_card(out / file, **about)

    fitted = replace(recording, room=recording.room.with_settings({"models": str(out)}))
    if tuned:
        fit_camera_matrices(fitted, parts.confusion, out)
    else:
        fit_camera_matrices(recording, parts.training + parts.confusion, out)
    before, after = _tested(recording, parts.test), _tested(fitted, parts.test)
    for file in files:
        origin = {"hash": start.hash(file), **start.card(file)}
        figures = {"before": asdict(before), "after": asdict(after)}
        write_card(out / file, **about, held_out=figures, started_from=origin)
    return before, after


def _cut(rows: list[PoseRow], share: float) -> tuple[list[PoseRow], list[PoseRow]]:
    """The earlier rows, and the last `share` of them."""
    cut_s = rows[int((1 - share) * len(rows))].time_s
    return [r for r in rows if r.time_s < cut_s], [r for r in rows if r.time_s >= cut_s]


def _samples(recording: Recording, parts: Parts, seed: int) -> list[Sample]:
    kept: list[Sample] = []
    rng = np.random.default_rng(seed)
    for index, sample in enumerate(_all_samples(recording, parts)):
        if index < MAX_SAMPLES:
            kept.append(sample)
        elif (slot := rng.integers(index + 1)) < MAX_SAMPLES:
            kept[slot] = sample
    if (labelled := sum(not math.isnan(sample.pan) for sample in kept)) < MIN_SAMPLES:
        raise InputError(
            f"{recording.path}: {labelled} crops lie on heads of the reference, and {MIN_SAMPLES} "
            "are needed; is it this recording's, with time_s from the first image?"
        )
    return kept


def _all_samples(recording: Recording, parts: Parts) -> Iterator[Sample]:
    """Without any crop of the people who are held out."""
    pupils, end_s = {row.person for row in parts.training}, parts.training[-1].time_s
    rows = parts.training + [row for row in parts.test if row.time_s <= end_s]
    for frame in labelled_crops(recording, sorted(rows, key=lambda row: row.time_s)):
        for crop, truth, pan in zip(frame.crops.heads, frame.truths, frame.pans(), strict=True):
            if truth is None or pan is None:
                yield Sample(crop)
            elif truth.person in pupils:
                yield Sample(crop, pan, truth.tilt)


def _tested(recording: Recording, reference: list[PoseRow]) -> Score:
    """End to end. Others may be in the room, so no head counts as false."""
    first_ns, frames = frames_beside(recording, reference)
    run, shown = Run(recording.room), progress(frames, "Testing")
    rows = [
        row for poses in Pipeline(recording.room).run(shown) for row in run.rows(poses, first_ns)
    ]
    return score(compare(rows, reference, run.rates.fastest()), partial_reference=True)
