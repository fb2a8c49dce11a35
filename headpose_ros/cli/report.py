from itertools import cycle
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Footage, Labels, PartialReference
from headpose_ros.errors import InputError


def report(
    runs: Annotated[
        list[Path], typer.Argument(help="The folder of a run or a recorded session, or several.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="By default report.html: the run's, or for several here.")
    ] = None,
    reference: Annotated[
        list[Path] | None,
        typer.Option(help="Once for all runs or once for each. By default a run's reference.csv."),
    ] = None,
    names: Annotated[
        str | None, typer.Option(help="What to call the runs, with commas. By default numbers.")
    ] = None,
    picture: Annotated[
        str | None, typer.Option(help="Also map attention over this camera's emptied picture.")
    ] = None,
    recording: Footage = None,
    labels: Labels = None,
    partial_reference: PartialReference = False,
) -> None:
    """Write one HTML file about a run, or about several side by side."""
    from headpose_ros.files.output import require_writable, staged
    from headpose_ros.recordings.recording import REFERENCE_FILE
    from headpose_ros.report.page import MAX_RUNS, Column, write_report
    from headpose_ros.results.run import REPORT_FILE
    from headpose_ros.results.stored import folder_of
    from headpose_ros.room.room import split_names

    if reference and len(reference) not in (1, len(runs)):
        raise InputError(f"{len(reference)} references for {len(runs)} runs; give one, or one each")
    # A report gets passed on, and a folder is often named after a participant.
    titles = split_names(names) or [f"Run {number + 1}" for number in range(len(runs))]
    if len(titles) != len(runs):
        raise InputError(f"{len(titles)} names for {len(runs)} runs; give --names one for each")
    folders = list(map(folder_of, runs))
    out = out or (folders[0] if len(runs) == 1 else Path()) / REPORT_FILE
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report's name must end in .html; change --out")
    require_writable([out])
    own = [f / REFERENCE_FILE if (f / REFERENCE_FILE).exists() else None for f in folders]
    references = cycle(reference or own)
    if recording and runs[1:]:
        raise InputError("--recording names the footage of one run; report on that on its own")
    is_brief, pictured = len(runs) > MAX_RUNS, (picture, recording) if picture else None
    if picture and is_brief:
        raise InputError(f"--picture needs {MAX_RUNS} runs or fewer; more get no figures")
    columns = [
        Column.of(title, run, next(references), labels, partial_reference, is_brief, pictured)
        for title, run in zip(titles, runs, strict=True)
    ]
    with staged(out.parent) as stage:
        write_report(stage / out.name, columns)
    if len(runs) > 1:
        for title, run in zip(titles, runs, strict=True):
            typer.echo(f"{title} is {run}")
