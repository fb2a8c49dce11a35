from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import SAMPLE_S, Cameras, recording_or_live


def init(
    context: typer.Context,
    recording: Annotated[
        Path | None, typer.Argument(help="A bag. Without one, the live topics are used.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for room.yaml.")] = Path(),
    cameras: Cameras = None,
) -> None:
    """Write a commented room file for the cameras that are publishing, or those in a bag."""
    from headpose_ros.room_setup.first_room import write_first_room

    with recording_or_live(recording, None, cameras, SAMPLE_S, context.obj, fps=1) as source:
        left_to_do = write_first_room(source.room, out)
    typer.echo(f"The cameras are {', '.join(source.room.feeds)}")
    for task in left_to_do:
        typer.echo(f"To do: {task}")
