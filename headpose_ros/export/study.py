"""Writes one set of tables for any number of runs, and each run's annotations."""

from collections.abc import Callable, Sequence
from pathlib import Path

from headpose_ros import __version__
from headpose_ros.errors import InputError
from headpose_ros.export import annotations, tables
from headpose_ros.export.media import media_of
from headpose_ros.export.speech import SPEECH_FILE, read_turns
from headpose_ros.files.names import short_names
from headpose_ros.files.output import require_writable, staged
from headpose_ros.files.progress import progress
from headpose_ros.files.text import read_json, write_json
from headpose_ros.results.labels import labels_of
from headpose_ros.results.participants import Participants
from headpose_ros.results.run import RUN_FILE
from headpose_ros.results.stored import Results, read_results

MARKER, ALONE = "export.json", "attention"
RELEASED_FILES = (
    "poses.csv",
    "episodes.csv",
    "targets.csv",
    "participants.csv",
    "attention.eaf",
    "attention.boris",
)
"""Of an export that does not list its files."""


def export_study(
    runs: Sequence[Path],
    out: Path,
    labels: Path | None,
    recording: Path | None,
    speech: Path | None,
    check: Callable[[Results], None],
) -> bool:
    """Holds one run in memory at a time. Tells whether any has a video."""
    if (out / RUN_FILE).exists():
        raise InputError(f"{out}: holds a run; choose another --out, such as {out / 'tables'}")
    if recording and not recording.exists():
        raise InputError(f"{recording}: no such file or folder")
    if recording and runs[1:]:
        raise InputError("--recording names the footage of one run; export that on its own")
    runs = [run for run in runs if not (runs[1:] and run.resolve() == out.resolve())]
    names = short_names(runs) if runs[1:] else [""]
    inputs, earlier = [*runs, *filter(None, [labels, speech])], _earlier(out)
    require_writable(
        [f for f in _files(out, names) if speech or f.name != SPEECH_FILE], inputs, earlier
    )
    facts, has_video = {}, False
    with staged(out, inputs, earlier) as stage:
        for run, name in progress(zip(runs, names, strict=True), "Exporting", len(runs)):
            check(results := read_results(run))
            people = Participants(results, labels_of(results, labels))
            media = media_of(results, recording)
            own = name or results.folder.resolve().name
            turns = read_turns(speech, people, own, is_pooled=bool(name)) if speech else None
            tables.write_tables(stage, people, name, turns)
            annotations.write_elan(stage / f"{name or ALONE}.eaf", out, people, media)
            annotations.write_boris(stage / f"{name or ALONE}.boris", out, people, media)
            has_video |= bool(media)
            facts[name] = {
                "first_stamp_ns": results.first_stamp_ns,
                "trusted": results.health and not results.health.faults,
                "settings": results.settings,
            }
        write_json(
            stage / MARKER,
            {"version": __version__, "files": sorted(file.name for file in stage.iterdir())}
            | facts.get("", {"runs": facts}),
        )
    return has_video


def _files(out: Path, names: Sequence[str]) -> list[Path]:
    own = (f"{name or ALONE}{suffix}" for name in names for suffix in (".eaf", ".boris"))
    return [out / name for name in (*tables.HEADERS, SPEECH_FILE, *own, MARKER)]


def _earlier(out: Path) -> list[Path]:
    if not (out / MARKER).exists():
        return []
    names = read_json(out / MARKER).get("files", RELEASED_FILES)
    return [path for path in out.iterdir() if path.name in (*names, MARKER)]
