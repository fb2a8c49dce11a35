from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Footage, Labels


def export(
    runs: Annotated[
        list[Path],
        typer.Argument(help="The folder of a run or a session, or a table of poses. Or several."),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the tables.")],
    labels: Labels = None,
    speech: Annotated[
        Path | None, typer.Option(help="Speaking turns: RTTM, ELAN, or participant,start_s,end_s.")
    ] = None,
    recording: Footage = None,
) -> None:
    """Write the tables of a study by participant, and annotations for ELAN and BORIS."""
    from headpose_ros.cli.printing import warn_about
    from headpose_ros.export.study import export_study

    if not export_study(runs, out, labels, recording, speech, warn_about):
        typer.echo("No video is linked to the annotations; `headpose draw` makes one from images.")
