from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headpose_ros.cli.options import Footage, RunPath, ViewHost, ViewPort
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT

if TYPE_CHECKING:
    from headpose_ros.results.stored import Results


def view(
    run: RunPath,
    targets: Annotated[
        Path | None,
        typer.Option(
            help="The file of targets to show and to save into. By default the run's targets.yaml."
        ),
    ] = None,
    recording: Footage = None,
    view_host: ViewHost = VIEW_HOST,
    view_port: ViewPort = VIEW_PORT,
) -> None:
    """Check, name and export a run or a recorded session in the browser."""
    from headpose_ros.results.stored import read_results
    from headpose_ros.stages.forking import meanwhile

    with meanwhile(lambda: read_results(run)) as read:  # a long run takes as long as these imports
        from headpose_ros.recordings import segments  # noqa: F401  (FFmpeg)
        from headpose_ros.viewer.page import Page
        from headpose_ros.viewer.playback import Playback
        from headpose_ros.viewer.server import PageServer

        results = read()
    playback = Playback(results, recording, targets or results.folder / "targets.yaml", _finish)
    server = PageServer(view_host, view_port, lambda: Page(playback))
    typer.echo(playback.remark, err=True, nl=bool(playback.remark))
    typer.echo(f"The run is at {server.address} until Ctrl-C.")
    with suppress(KeyboardInterrupt):
        playback.review.people.looks  # noqa: B018  (the timeline, while the browser loads)
        server.wait()
    server.stop()


def _finish(results: "Results", targets: Path, recording: Path | None) -> tuple[Path, Path]:
    from headpose_ros.offline.finishing import finish  # its plots are slow to load

    return finish(results, targets, recording)
