from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Footage, Labels, RunPath
from headpose_ros.errors import InputError

MARKER = "export.json"


def export(
    run: RunPath,
    out: Annotated[Path, typer.Option(help="The folder for the tables.")],
    labels: Labels = None,
    recording: Footage = None,
) -> None:
    """Write the tables of a study by participant, and annotations for ELAN and BORIS."""
    from headpose_ros import __version__
    from headpose_ros.cli.printing import warn_about
    from headpose_ros.export import annotations, tables
    from headpose_ros.export.media import media_of
    from headpose_ros.files.output import require_writable, staged
    from headpose_ros.files.text import write_json
    from headpose_ros.results.labels import labels_of
    from headpose_ros.results.participants import Participants
    from headpose_ros.results.run import RUN_FILE
    from headpose_ros.results.stored import read_results

    if (out / RUN_FILE).exists():
        raise InputError(f"{out}: holds a run; choose another --out, such as {out / 'tables'}")
    if recording and not recording.exists():
        raise InputError(f"{recording}: no such file or folder")
    names = [*tables.FILES, annotations.ELAN_FILE, annotations.BORIS_FILE, MARKER]
    paths, inputs = [out / name for name in names], [path for path in (run, labels) if path]
    earlier = [path for path in paths if path.exists()] if (out / MARKER).exists() else []
    require_writable(paths, inputs, earlier)
    warn_about(results := read_results(run))
    people, media = Participants(results, labels_of(results, labels)), media_of(results, recording)
    with staged(out, inputs, earlier) as stage:
        tables.write_tables(stage, people)
        annotations.write_elan(stage / annotations.ELAN_FILE, out, people, media)
        annotations.write_boris(stage / annotations.BORIS_FILE, out, people, media)
        trusted = results.health and not results.health.faults
        facts = {"version": __version__, "first_stamp_ns": results.first_stamp_ns}
        write_json(stage / MARKER, facts | {"trusted": trusted, "settings": results.settings})
    if not media:
        typer.echo("No video is linked to the annotations; `headpose draw` makes one from images.")
