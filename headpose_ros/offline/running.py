"""Runs every frame of a recording through the pipeline and writes the results."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.files.columns import aligned
from headpose_ros.files.progress import progress
from headpose_ros.hindsight.faults import corrected_recording
from headpose_ros.hindsight.thinking import Hindsight
from headpose_ros.observations import Correction, HeadPoses, HeadTracker
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recorded_tf import RecordedTf
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.recorded_heads import recorded_heads
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import Run
from headpose_ros.room.calibration import CALIBRATION_FILE
from headpose_ros.room.room import Room

log = logging.getLogger(__name__)


def run_recording(
    recording: Recording,
    out: ResultFolder,
    tracker: HeadTracker | None = None,
    hindsight: bool = True,
    people: int | None = None,
    fork: bool = True,
    request: str = "",
) -> tuple[Recording, Path, Health]:
    """Returns the recording as it was corrected, the folder of the result, and the verdict."""
    if is_unplaced := not recording.room.calibrated_cameras:
        out.require_writable([CALIBRATION_FILE])
        recording = _calibrated(recording)
        is_unplaced = not recording.room.is_one_assumed_camera
    tracker = tracker or recorded_heads(recording)
    if people and (tracker or not hindsight):
        raise InputError("--people needs hindsight and the finder's own heads; leave it out")
    recording.room.placed_targets  # noqa: B018  (faulty pixels are refused before the work)
    frames = progress(recording.frames(), "Estimating", recording.length)
    thinker = Hindsight(recording, people) if hindsight and not tracker else None
    pipeline = thinker.pipeline if thinker else Pipeline(recording.room, recording.origin_ns())
    with closing(
        thinker.run(frames, fork) if thinker else pipeline.run(frames, tracker, fork)
    ) as poses:
        if (first := next(poses, None)) is None:
            causes = recording.remarks() or ["check the recording with `headpose check`"]
            raise InputError("; ".join([f"{recording.path}: no usable image", *causes]))
        corrected = thinker.recording if thinker else recording
        run, tf = (
            Run(corrected.room, recording=corrected),
            RecordedTf(recording.path, corrected.room),
        )
        run.corrections, run.is_self_calibrated = pipeline.stage.monitor.history, is_unplaced
        run.turns, run.request = pipeline.incidents.turns, request

        def health() -> Health:
            remarks = tf.remarks()
            if (topic := recording.room.head_positions) and not tracker:
                remarks.append(f"nothing is on {topic}, so the finder was used")
            own = (
                thinker.health()
                if thinker
                else pipeline.health().with_warnings(recording.remarks())
            )
            return own.with_warnings(remarks)

        rows = _rows(chain([first], poses), corrected.room, pipeline, run, tf)
        return corrected, *out.save(run, rows, health)


def _rows(
    instants: Iterable[HeadPoses], room: Room, pipeline: Pipeline, run: Run, tf: RecordedTf
) -> Iterator[PoseRow]:
    attention = AttentionTracker(room.placed_targets, room.settings.min_confidence)
    for poses in instants:
        run.note(attention.add(poses, tf.at(poses.stamp_ns)).events)
        yield from run.rows(poses, pipeline.first_stamp_ns or 0)
    if run.instants == 1 and pipeline.stage.instants.dropped.total():
        raise InputError('the stamps do not advance; for a bag, try "stamp: arrival"')
    run.note(attention.flush())


def _calibrated(recording: Recording) -> Recording:
    from headpose_ros.room_setup.from_people import summary
    from headpose_ros.room_setup.from_people.recorded import calibrate_recording

    log.info("There is no calibration, so the cameras are first calibrated from the people.")
    found = calibrate_recording(recording)
    notes = [*recording.notes, *(f'left out "{c}": {why}' for c, why in found.missing.items())]
    if found.lone:
        alone = recording.room.with_feeds([recording.room.feeds[found.lone].uncalibrated()])
        return replace(recording, notes=notes).with_room(alone)
    refusal = f"{recording.path} has no calibration, and its people give none"
    summary.require_cameras(found, refusal)
    for line in [*aligned(summary.table(found)), *summary.remarks(found)]:
        log.info("%s", line)
    feeds = [
        replace(
            recording.room.feeds[name], lens=camera.lens, placement=camera.placement, fov_deg=None
        )
        for name, camera in found.cameras.items()
    ]
    placed = replace(recording, room=recording.room.with_feeds(feeds), notes=notes)
    return corrected_recording(placed, {c: Correction(s) for c, s in found.clocks_s.items()})
