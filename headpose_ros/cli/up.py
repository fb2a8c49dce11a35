from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Cameras, Changes, Fov, ViewHost, ViewPort
from headpose_ros.viewer.address import VIEW_HOST, VIEW_PORT


def up(
    context: typer.Context,
    room: Annotated[Path | None, typer.Argument(help="The room file.")] = None,
    topic: Annotated[
        str | None, typer.Option(help="In place of a room file: one uncalibrated camera's images.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(help="Or one such camera without a driver: a device, a stream or a video."),
    ] = None,
    fov_deg: Fov = None,
    view: Annotated[bool, typer.Option("--view", help="Show the room in a browser.")] = False,
    view_host: ViewHost = VIEW_HOST,
    view_port: ViewPort = VIEW_PORT,
    ros4hri: Annotated[
        bool, typer.Option("--ros4hri", help="Also publish the topics and frames of REP-155.")
    ] = False,
    humans: Annotated[
        str, typer.Option(help="Where those go. /humans is global, also in a namespace.")
    ] = "humans",
    cameras: Cameras = None,
    fusion: Annotated[
        bool, typer.Option(help="Run fusion, attention and the visualizer here.")
    ] = True,
    camera_nodes: Annotated[bool, typer.Option(help="Run the per-camera nodes here.")] = True,
    record: Annotated[
        Path | None, typer.Option(help="A new folder for the poses, calibration and settings.")
    ] = None,
    record_images: Annotated[
        bool, typer.Option("--record-images", help="Also keep the images, as JPEG.")
    ] = False,
    record_topics: Annotated[
        str | None, typer.Option(help="Also keep these topics, separated by commas.")
    ] = None,
    namespace: Annotated[
        str | None, typer.Option(help="A ROS namespace, which keeps this room apart from others.")
    ] = None,
    *,
    settings: Changes,
) -> None:
    """Run all nodes of a room, for those without ros2 launch."""
    from headpose_ros.nodes.startup.graph import (
        RecordOptions,
        ViewOptions,
        namespace_arguments,
        room_nodes,
    )
    from headpose_ros.nodes.startup.processes import run_room
    from headpose_ros.room.room import split_names
    from headpose_ros.room.room_file import live_room

    whole = live_room(room, topic, source, fov_deg)
    chosen = whole.with_cameras(split_names(cameras)).with_settings(settings)
    kept = RecordOptions.of(record, record_images, record_topics)
    arguments = [*namespace_arguments(namespace), *context.obj]
    page = ViewOptions(view_host, view_port, room) if view else None
    nodes = room_nodes(
        chosen, fusion, camera_nodes, record=kept, view=page, ros4hri=ros4hri, humans=humans
    )
    run_room(chosen, nodes, arguments)
