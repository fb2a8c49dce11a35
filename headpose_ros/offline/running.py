"""Runs every frame of a recording through the pipeline and writes the results."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.calibration.corrections import remarks_on
from headpose_ros.calibration.verdict import Health
from headpose_ros.drawing.contact_sheet import contact_sheets
from headpose_ros.drawing.saving import save_pictures
from headpose_ros.errors import InputError
from headpose_ros.files.columns import aligned
from headpose_ros.files.output import sign, staged
from headpose_ros.files.progress import progress
from headpose_ros.observations import Correction, Corrections, HeadTracker
from headpose_ros.offline.hindsight import (
    corrected_recording,
    from_the_start,
    is_settled,
    on_the_way,
)
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.footage import POSES_VIDEO
from headpose_ros.recordings.recorded_tf import RecordedTf
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.recorded_heads import recorded_heads
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import CONTACT_SHEETS, Run
from headpose_ros.results.stored import Results
from headpose_ros.room.calibration import CALIBRATION_FILE

MAX_RESTARTS = 3
log = logging.getLogger(__name__)


class _StartAgain(Exception):  # noqa: N818
    """The run has found faults of its cameras later than they began."""

    def __init__(self, early: dict[str, Correction], later: Sequence[Corrections] = ()) -> None:
        self.early, self.later = early, later


def run_recording(
    recording: Recording, out: ResultFolder, tracker: HeadTracker | None = None
) -> tuple[Recording, Path, Health]:
    """Returns the recording as it was corrected, the folder of the result, and the verdict."""
    if is_unplaced := not recording.room.calibrated_cameras:
        out.require_writable([CALIBRATION_FILE])
        recording = _calibrated(recording)
        is_unplaced = not recording.room.is_one_assumed_camera
    tracker = tracker or recorded_heads(recording)
    later: Sequence[Corrections] = ()
    for _ in range(0 if tracker else MAX_RESTARTS):
        try:
            return recording, *_run_once(recording, out, None, is_unplaced, later, may_restart=True)
        except _StartAgain as signal:
            changes, later = [Corrections(0, signal.early), *signal.later], signal.later
            log.info("Starting again: %s", "; ".join(r for c in changes for r in remarks_on(c)))
            recording = corrected_recording(recording, signal.early)
    return recording, *_run_once(recording, out, tracker, is_unplaced, later, may_restart=False)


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


def _run_once(
    recording: Recording,
    out: ResultFolder,
    tracker: HeadTracker | None,
    is_self_calibrated: bool,
    foreknown: Sequence[Corrections],
    may_restart: bool,
) -> tuple[Path, Health]:
    pipeline, run = (
        Pipeline(recording.room, recording.origin_ns(), foreknown=foreknown),
        Run(recording.room, recording=recording),
    )
    run.corrections, run.is_self_calibrated = pipeline.monitor.history, is_self_calibrated
    frames = progress(recording.frames(), "Estimating", recording.length)
    attention = AttentionTracker(
        recording.room.placed_targets, recording.room.settings.min_confidence
    )
    tf = RecordedTf(recording.path, recording.room)
    found, instants = pipeline.monitor.found, pipeline.run(frames, tracker, fork=True)

    def rows() -> Iterator[PoseRow]:
        considered = 0
        for poses in instants:
            if may_restart and considered < len(found) and is_settled(found):
                considered = len(found)
                if early := from_the_start(found, recording):
                    raise _StartAgain(early)
            run.note(attention.add(poses, tf.at(poses.stamp_ns)).events)
            yield from run.rows(poses, pipeline.first_stamp_ns or 0)
        if not run.instants:
            causes = recording.remarks() or ["check the recording with `headpose check`"]
            raise InputError("; ".join([f"{recording.path}: no usable image", *causes]))
        if run.instants == 1 and pipeline.stage.instants.dropped.total():
            raise InputError('the stamps do not advance; for a bag, try "stamp: arrival"')
        run.note(attention.flush())
        pipeline.monitor.finish()
        if may_restart and (early := from_the_start(found, recording)):
            raise _StartAgain(early)
        if may_restart and not foreknown and (later := on_the_way(found)):
            raise _StartAgain({}, later)

    def health() -> Health:
        remarks = recording.remarks() + tf.remarks()
        if recording.room.head_positions and not tracker:
            remarks.append(f"nothing is on {recording.room.head_positions}, so the finder was used")
        return pipeline.health().with_warnings(remarks)

    with closing(instants):
        return out.save(run, rows(), health)


def save_video(
    results: Results, recording: Recording, first_ns: int, inputs: Collection[Path] = ()
) -> None:
    """Draws a stored result into the images that it was made from."""
    from headpose_ros.drawing.video import write_annotated_video

    with staged(results.folder, inputs) as stage:
        write_annotated_video(stage / POSES_VIDEO, recording, results, first_ns)
        sign(stage / POSES_VIDEO)


def save_contact_sheets(results: Results, recording: Recording, first_ns: int) -> None:
    pages = enumerate(contact_sheets(recording, results, first_ns), start=1)
    save_pictures(results.folder, {CONTACT_SHEETS.replace("*", str(n)): page for n, page in pages})
