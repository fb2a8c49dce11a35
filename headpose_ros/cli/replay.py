import json
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Cameras, Fps, RecordingPath, RoomOption, open_with_options


def replay(
    context: typer.Context,
    recording: RecordingPath,
    room: RoomOption = None,
    cameras: Cameras = None,
    fps: Fps = None,
    rate: Annotated[float, typer.Option(min=0.001, help="Times the recorded speed.")] = 1.0,
    lockstep: Annotated[
        bool, typer.Option("--lockstep", help="Go as fast as the nodes, losing no frame.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Start when the room's nodes listen.")
    ] = False,
    loop: Annotated[bool, typer.Option("--loop", help="Start again at the end.")] = False,
    out: Annotated[Path | None, typer.Option(help="A folder for the poses that come back.")] = None,
    network: Annotated[
        bool, typer.Option("--network", help="Offer the images to other machines too.")
    ] = False,
    namespace: Annotated[str | None, typer.Option(help="The ROS namespace of the room.")] = None,
    # As JSON, from replay.launch.py, which has started the room's nodes with them.
    node_settings: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Publish a recording as ROS cameras, on this machine only."""
    if loop and out:
        raise typer.BadParameter("a loop has no end at which to write --out; leave one of them out")
    from headpose_ros.cli.printing import summarise_run
    from headpose_ros.results.folder import ResultFolder

    place = ResultFolder(out, [path for path in (recording, room) if path]) if out else None
    source = open_with_options(recording, room, cameras, fps, json.loads(node_settings or "{}"))

    if (out or lockstep) and any(feed.stamp == "arrival" for feed in source.room.feeds.values()):
        typer.echo('Run the nodes without "stamp: arrival": the replay applies it.', err=True)

    from headpose_ros.nodes.replay import Playback
    from headpose_ros.nodes.startup.graph import namespace_arguments
    from headpose_ros.nodes.startup.running import run_replay

    playback = Playback(rate, loop, wait, lockstep, bool(out), network, bool(node_settings))
    arguments = [*namespace_arguments(namespace), *context.obj]
    if saved := run_replay(source, playback, place, arguments):
        summarise_run(*saved)
