"""Runs every frame of a recording through the pipeline and writes the results."""

from collections.abc import Collection, Iterator
from pathlib import Path

from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.drawing.video import write_annotated_video
from headpose_ros.errors import InputError
from headpose_ros.files.output import sign, staged
from headpose_ros.files.progress import progress
from headpose_ros.fusion.health.verdict import Health
from headpose_ros.observations import HeadTracker
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.footage import POSES_VIDEO
from headpose_ros.recordings.recorded_tf import RecordedTf
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.recorded_heads import recorded_heads
from headpose_ros.results.run import Run
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import PoseRow


def run_recording(
    recording: Recording, out: ResultFolder, tracker: HeadTracker | None = None
) -> tuple[Path, Health]:
    """Returns the folder that the result went into, and the verdict on it."""
    pipeline, run = Pipeline(recording.room, recording.origin_ns()), Run(recording.room)
    tracker = tracker or recorded_heads(recording)
    frames = progress(recording.frames(), "Estimating", recording.length)
    attention, tf = AttentionTracker(recording.room.targets), RecordedTf(recording)

    def rows() -> Iterator[PoseRow]:
        for poses in pipeline.run(frames, tracker):
            run.note(attention.add(poses, tf.at(poses.stamp_ns)).events)
            yield from run.rows(poses, pipeline.first_stamp_ns or 0)
        if not run.instants:
            causes = recording.remarks() or ["check the recording with `headpose check`"]
            raise InputError("; ".join([f"{recording.path}: no usable image", *causes]))
        if run.instants == 1 and pipeline.fuser.instants.dropped.total():
            raise InputError('the stamps do not advance; for a bag, try "stamp: arrival"')

    def health() -> Health:
        remarks = recording.remarks() + tf.remarks()
        if recording.room.head_positions and not tracker:
            remarks.append(f"nothing is on {recording.room.head_positions}, so the finder was used")
        return pipeline.health().with_warnings(remarks)

    return out.save(run, rows(), health)


def save_video(results: Results, recording: Recording, inputs: Collection[Path] = ()) -> None:
    """Draws a stored result into the images that it was made from."""
    with staged(results.folder, inputs) as stage:
        write_annotated_video(stage / POSES_VIDEO, recording, results, results.first_stamp_ns)
        sign(stage / POSES_VIDEO)
