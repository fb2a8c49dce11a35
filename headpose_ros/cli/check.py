from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Cameras, Fps, RoomOption, recording_or_live

LIVE_S, RECORDED_S = 15, 60


def check(
    context: typer.Context,
    target: Annotated[Path, typer.Argument(help="A room file, checked live, or a recording.")],
    out: Annotated[Path, typer.Option(help="The folder for the pictures.")] = Path("out/check"),
    seconds: Annotated[
        float | None, typer.Option(min=1, max=600, help="How long to look: 15 live, else 60.")
    ] = None,
    room: RoomOption = None,
    cameras: Cameras = None,
    fps: Fps = None,
) -> None:
    """Name what is wrong with a room, and draw its floor grids and coverage. Walk about in it."""
    from headpose_ros.drawing.saving import save_pictures
    from headpose_ros.files.columns import aligned, plain
    from headpose_ros.files.output import require_writable
    from headpose_ros.room_setup import checkup, pictures

    require_writable([out / pictures.COVERAGE_FILE])
    is_live = target.suffix.lower() in (".yaml", ".yml")
    recording, room = (None, target) if is_live else (target, room)
    seconds = seconds or (LIVE_S if is_live else RECORDED_S)
    with recording_or_live(recording, room, cameras, seconds, context.obj, fps) as source:
        health, images = checkup.examine(source, seconds)
    for line in aligned(health.table()) if health.cameras else []:
        typer.echo(line)
    for line in [*(f"Note: {n}" for n in health.notes), *(f"Fault: {f}" for f in health.faults)]:
        typer.echo(plain(line))
    if calibrated := source.room.calibrated_cameras:
        save_pictures(out, pictures.check_pictures(calibrated, images))
        typer.echo("Look at each view: its grid has to lie on the floor.")
    if health.faults:
        raise typer.Exit(1)
    typer.echo("No fault found.")
