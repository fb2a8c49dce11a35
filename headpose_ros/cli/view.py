from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Footage, RunPath, ViewHost, ViewPort
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT


def view(
    run: RunPath,
    targets: Annotated[
        Path | None,
        typer.Option(help="The file that Save writes into. By default the run's targets.yaml."),
    ] = None,
    recording: Footage = None,
    view_host: ViewHost = VIEW_HOST,
    view_port: ViewPort = VIEW_PORT,
) -> None:
    """Show a run or a recorded session in the browser, with a slider for its time."""
    from headpose_ros.results.stored import read_results
    from headpose_ros.viewer.playback import Playback

    results = read_results(run)
    playback = Playback(
        results, recording, targets or results.folder / "targets.yaml", view_host, view_port
    )
    typer.echo(f"The run is at {playback.page.server.address}; Ctrl-C ends this.")
    with suppress(KeyboardInterrupt):
        playback.serve()
