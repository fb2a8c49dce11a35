"""Fits the estimators to one room from a recording with a reference, and measures the gain."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import Score, score
from headpose_ros.extraction.extractor import HeadExtractor, unfrozen_crops
from headpose_ros.files.progress import progress
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.models import Models, write_card
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import Run
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage
from headpose_ros.training.confusion import fit_camera_matrices
from headpose_ros.training.fine_tuning import TUNERS, Sample
from headpose_ros.training.labelled import frames_beside, labelled_crops

TEST_SHARE, CONFUSION_SHARE = 0.2, 0.15
MIN_SAMPLES, MAX_SAMPLES = 200, 25_000
"""Of a longer recording, a random choice is kept: 300 MB."""


@dataclass(frozen=True)
class Parts:
    """A reference in three parts. Confusion is counted on views that the networks have not seen."""

    training: list[PoseRow]
    confusion: list[PoseRow]
    test: list[PoseRow]


def filmed(reference: Sequence[PoseRow], recording: Recording) -> list[PoseRow]:
    """Returns the reference without its rows from before and after the images."""
    end_s = _last_image_s(recording, reference[-1].time_s) if reference else 0
    return [row for row in reference if 0 <= row.time_s <= end_s + 1e-3]


def _last_image_s(recording: Recording, about_s: float) -> float:
    """Looks ever further back from `about_s`, so that only the recording's end is decoded."""
    start_s, back_s, stamps = about_s, 1.0, list[int]()
    while start_s > 0 and not stamps:
        start_s, back_s = max(0, about_s - back_s), 4 * back_s
        with suppress(InputError):  # there is no image so late
            stamps = [frame.stamp_ns for frame in recording.between(start_s, about_s + 1).frames()]
    return (max(stamps) - recording.origin_ns()) / SECOND if stamps else -1


def split(reference: Sequence[PoseRow], held_out: Sequence[str] | None) -> Parts:
    """Splits a reference. The test is the people who are `held_out`, or else its end."""
    rows = [row for row in reference if not math.isnan(row.yaw)]
    people = sorted({row.person for row in rows})
    if not rows:
        raise InputError("the reference has no yaw to learn from in the time of the images")
    if absent := [person for person in held_out or () if person not in people]:
        raise InputError(f'the reference has no person "{absent[0]}"; it has: {", ".join(people)}')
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
    before, after = _tested(recording, parts.test, fitted.room.settings)
    for file in files:
        origin = {"hash": start.hash(file), **start.card(file)}
        figures = {"before": asdict(before), "after": asdict(after)}
        write_card(out / file, **about, held_out=figures, started_from=origin)
    return before, after


def _cut(rows: list[PoseRow], share: float) -> tuple[list[PoseRow], list[PoseRow]]:
    """Returns the earlier rows, and the last `share` of them."""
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
    """Yields the samples, without any crop of the people who are held out."""
    pupils, end_s = {row.person for row in parts.training}, parts.training[-1].time_s
    rows = parts.training + [row for row in parts.test if row.time_s <= end_s]
    for frame in labelled_crops(recording, sorted(rows, key=lambda row: row.time_s)):
        for crop, truth, pan in zip(frame.crops.heads, frame.truths, frame.pans(), strict=True):
            if truth is None or pan is None:
                yield Sample(crop)
            elif truth.person in pupils:
                yield Sample(crop, pan, truth.tilt, truth.roll)


def _tested(recording: Recording, reference: list[PoseRow], settings: Settings) -> list[Score]:
    """Scores the room's settings and then these, on the same crops.

    Others may be in the room, so no head counts as false.
    """
    room, (first_ns, frames) = recording.room, frames_beside(recording, reference)
    extractors = {name: HeadExtractor(feed, room.settings) for name, feed in room.feeds.items()}
    crops = list(unfrozen_crops(extractors, progress(frames, "Testing")))
    scores = []
    for choice in (room.settings, settings):
        estimators = {name: PoseEstimator(choice) for name in room.feeds}
        fuser, run = Fuser(choice, Space(room.bounds, room.targets)), Run(room)
        stage = RoomStage(fuser)
        instants = [p for c in crops for p in stage.add(estimators[c.viewpoint.camera].estimate(c))]
        rows = [row for poses in instants + stage.flush() for row in run.rows(poses, first_ns)]
        scores.append(score(compare(rows, reference, run.rates.fastest()), partial_reference=True))
    return scores
