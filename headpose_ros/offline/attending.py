"""Makes a new result of stored poses and other targets."""

import filecmp
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from headpose_ros import __version__
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.errors import InputError, PartialResultError, UntrustedResultError
from headpose_ros.files.output import scratch
from headpose_ros.files.progress import progress
from headpose_ros.files.records import write_table
from headpose_ros.files.text import read_json, read_yaml, write_json
from headpose_ros.files.validation import lower_case_keys
from headpose_ros.observations import Episode
from headpose_ros.recordings.recorded_tf import RecordedTf
from headpose_ros.results.conversation import Conversation, write_conversation
from headpose_ros.results.episodes import episodes_of, write_episodes
from headpose_ros.results.folder import PARTIAL, UNTRUSTED, ResultFolder
from headpose_ros.results.instants import instants_of
from headpose_ros.results.labels import labels_of, without_struck
from headpose_ros.results.rows import PoseRow, column
from headpose_ros.results.run import (
    ATTENTION_FILE,
    FORMAT_VERSION,
    LABELS_FILE,
    POSES_FILE,
    RUN_FILE,
)
from headpose_ros.results.stored import Results
from headpose_ros.results.tables import POSE_COLUMNS, write_rows
from headpose_ros.room.room import Room
from headpose_ros.room.target_entries import entries_of

log = logging.getLogger(__name__)


def attend_anew(
    results: Results, file: Path | None, min_confidence: float | None, out: ResultFolder
) -> Path:
    """Writes the result, and returns its folder. Without a `file`, the targets are the run's."""
    room = _room_of(results, file).with_settings({"min_confidence": min_confidence})
    rows, names = _numbered(results.rows)
    tracker = AttentionTracker(room.placed_targets, room.settings.min_confidence)
    tf, first_ns = RecordedTf(results.recording, room), results.first_stamp_ns
    events, conversation = list[Episode](), Conversation()
    real = rows if names else without_struck(rows, labels_of(results))
    for poses in progress(instants_of(real, results), "Attending"):
        events += tracker.add(poses, tf.at(first_ns + poses.stamp_ns)).events
        conversation.add(poses)
    groups, gestures = conversation.finish()
    with scratch(out.path) as stage:
        # A run has found its gestures in poses that were not yet smoothed.
        write_conversation(stage, groups, results.gestures if results.has_gestures else gestures)
        write_rows(stage / POSES_FILE, rows, POSE_COLUMNS)
        write_episodes(stage / ATTENTION_FILE, episodes_of(events + tracker.flush(), 0, 0))
        write_json(stage / RUN_FILE, _description(results, room))
        if names:
            write_table(stage / LABELS_FILE, ["person", "label"], enumerate(names))
        else:
            _carry_labels(results.folder, out.path, stage)
        for remark in tf.remarks():
            log.warning("Warning: %s", remark)
        return _deliver(stage, results, out)


def _carry_labels(source: Path, out: Path, stage: Path) -> None:
    """Those in `out` stay while its numbers do, unless the source's are newer."""
    has_same_numbers = (out / POSES_FILE).is_file() and filecmp.cmp(
        out / POSES_FILE, stage / POSES_FILE, shallow=False
    )
    files = [folder / LABELS_FILE for folder in [out] * has_same_numbers + [source]]
    if found := [file for file in files if file.is_file()]:
        shutil.copy2(max(found, key=lambda file: file.stat().st_mtime), stage)


def _deliver(stage: Path, results: Results, out: ResultFolder) -> Path:
    """A result keeps its standing, and a poor one displaces no other."""
    if results.health and results.health.faults:
        return out.deliver_apart(stage, UNTRUSTED)
    if results.cut_short:
        return out.deliver_apart(stage, PARTIAL)
    out.deliver(stage)
    return out.path


def require_sound(results: Results, folder: Path) -> None:
    if results.health and results.health.faults:
        raise UntrustedResultError(f"the poses cannot be trusted, so the result is in {folder}")
    if results.cut_short:
        raise PartialResultError(f"the poses end early, so the result is in {folder}")


def _room_of(results: Results, file: Path | None) -> Room:
    """Returns the result's cameras with the file's targets, in the result's frame."""
    room = results.room_with(())
    if file is None:
        return replace(room, targets=results.targets)
    content = read_yaml(file, as_typed=True)
    if "targets" not in (keys := lower_case_keys(content) if isinstance(content, dict) else {}):
        raise InputError(f'{file}: has no "targets"; list them under that key, as in a room file')
    settings = room.settings.changed({"min_confidence": keys.get("min_confidence")}, str(file))
    targets = room.with_targets(keys["targets"], file).targets
    return replace(results.room_with(targets), settings=settings)


def _numbered(rows: Sequence[PoseRow]) -> tuple[Sequence[PoseRow], list[str]]:
    """Numbers people who have names, and returns those too."""
    names = list(dict.fromkeys(column(rows, "person")))
    if all(name.isdecimal() and name == str(int(name)) for name in names):
        return rows, []
    numbers = {name: str(number) for number, name in enumerate(names)}
    return [replace(row, person=numbers[row.person]) for row in rows], names


def _description(results: Results, room: Room) -> dict[str, object]:
    file = results.folder / RUN_FILE
    content = read_json(file) if file.exists() else {"calibration": []}
    content = {k: v for k, v in content.items() if k not in ("calibrated_from", "request")}
    if results.recording:
        content["recording"] = str(results.recording.resolve())
    return content | {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "first_stamp_ns": results.first_stamp_ns,
        "frame_rate": results.frame_rate,
        "targets": entries_of(room.placed_targets),
        "settings": results.settings | {"min_confidence": room.settings.min_confidence},
    }
