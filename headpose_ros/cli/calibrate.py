import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headpose_ros.cli.options import SAMPLE_S, Cameras, Fps, RoomOption, recording_or_live
from headpose_ros.errors import InputError, PartialResultError

if TYPE_CHECKING:
    from headpose_ros.geometry.camera import Camera

app = typer.Typer(no_args_is_help=True)


@app.command()
def people(
    context: typer.Context,
    recording: Annotated[
        Path | None, typer.Argument(help="A bag, or a folder of videos. Or else the live cameras.")
    ] = None,
    room: RoomOption = None,
    cameras: Cameras = None,
    height_m: Annotated[
        float | None, typer.Option(min=0.8, max=2.4, help="How tall the walker is, for the scale.")
    ] = None,
    distance: Annotated[
        str | None, typer.Option(metavar="A,B,METRES", help="Between two cameras, for the scale.")
    ] = None,
    anew: Annotated[
        bool, typer.Option("--anew", help="Find the poses that are known too. Lenses are kept.")
    ] = False,
    seconds: Annotated[float, typer.Option(min=5, max=300, help="Live: the longest wait.")] = 180,
    start: Annotated[float | None, typer.Option(min=0, help="Skip this many seconds.")] = None,
    fps: Fps = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="By default calibration.toml, beside --room. A copy of an earlier one is kept."
        ),
    ] = None,
) -> None:
    """Find the cameras' lenses, poses and clocks from a minute of people who walk or sit."""
    from headpose_ros.files.columns import aligned, plain
    from headpose_ros.room_setup.from_people import summary
    from headpose_ros.room_setup.from_people.recorded import calibrate_recording
    from headpose_ros.room_setup.from_people.task import Task

    if recording and recording.suffix.lower() in (".yaml", ".yml"):
        recording, room = None, recording
    with recording_or_live(recording, room, cameras, SAMPLE_S, context.obj, fps) as source:
        task = Task.of(source, height_m, distance, anew, out, room)
    if recording:
        found = calibrate_recording(
            replace(source, room=task.room).between(start, None), task.known
        )
    else:
        from headpose_ros.nodes.startup.live_calibration import calibrate_live

        found = calibrate_live(task.room, task.known, seconds, context.obj)
    summary.require_cameras(found, "the people have given no calibration")
    found = task.in_earlier_frame(found)
    for line in [*aligned(summary.table(found)), *summary.remarks(found)]:
        typer.echo(plain(line))
    task.save(found)
    typer.echo("Look at each view: its grid has to lie on the floor.")
    _say_if_unused(list(found.cameras.values()), task.out, room)
    if found.missing:
        raise PartialResultError(
            f"{task.out} has only {', '.join(found.cameras)}; try again for the rest"
        )


@app.command()
def targets(out: Annotated[Path, typer.Option(help="A folder.")] = Path()) -> None:
    """Write board.png and marker.png, to be printed."""
    from headpose_ros.drawing.saving import save_pictures
    from headpose_ros.room_setup.patterns import board_picture, marker_picture

    save_pictures(out, {"board.png": board_picture(), "marker.png": marker_picture()})


@app.command()
def lens(
    context: typer.Context,
    out: Annotated[Path, typer.Option(help="A new file, in ROS's camera YAML.")],
    footage: Annotated[
        Path | None, typer.Argument(help="A video, bag or folder of pictures. Or else live.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="Which, if there are several.")] = None,
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to film live.")] = 30,
    fisheye: Annotated[bool, typer.Option("--fisheye", help="For a view above 120°.")] = False,
) -> None:
    """Find one camera's lens from footage of the board, tilted and all over the image."""
    from headpose_ros.files.output import require_writable, staged
    from headpose_ros.files.progress import progress
    from headpose_ros.recordings.pictures import picture_files, read_picture
    from headpose_ros.room.camera_info import write_lens
    from headpose_ros.room_setup.lens_fit import fit_lens

    require_writable([out])
    if footage and footage.is_dir() and (files := picture_files(footage)):
        found, error, views = fit_lens(map(read_picture, progress(files, "Looking")), fisheye)
    else:
        with recording_or_live(footage, None, camera, seconds, context.obj, fps=1) as source:
            if len(source.room.feeds) > 1:
                raise InputError(f"choose one with --camera: {', '.join(source.room.feeds)}")
            frames = progress(source.frames(), "Looking", source.length)
            found, error, views = fit_lens((frame.image for frame in frames), fisheye)
    typer.echo(f"The lens fits {views} views with a reprojection error of {error:.2f} px")
    with staged(out.parent) as stage:
        write_lens(stage / out.name, camera or out.stem, found)


@app.command()
def poses(
    context: typer.Context,
    recording: Annotated[Path | None, typer.Argument(help="Or else the live topics.")] = None,
    room: RoomOption = None,
    cameras: Cameras = None,
    marker_m: Annotated[
        float | None, typer.Option(min=0.05, max=10, help="The side of the marker's black square.")
    ] = None,
    points: Annotated[
        Path | None, typer.Option(help="A table of camera,x_m,y_m,z_m,u_px,v_px.")
    ] = None,
    out: Annotated[
        Path, typer.Option(help="If it exists, its other cameras and a copy are kept.")
    ] = Path("calibration.toml"),
) -> None:
    """Find where each camera hangs, from the marker on the floor or from measured points."""
    from headpose_ros.recordings.recording import open_unchecked
    from headpose_ros.room.room_file import read_room
    from headpose_ros.room_setup import pose_fit

    if bool(marker_m) == bool(points):
        raise InputError("give either --marker-m or --points")
    with recording_or_live(recording, room, cameras, SAMPLE_S, context.obj, fps=1) as source:
        if points:
            # The table may also list the room's cameras that --cameras leaves out.
            whole = open_unchecked(recording, fps=1).room if recording and not room else source.room
            landmarks = pose_fit.read_landmarks(points, (read_room(room) if room else whole).feeds)
            feeds = pose_fit.with_guessed_lenses(source)
        else:
            landmarks = pose_fit.marker_landmarks(source, marker_m or 0)
            feeds = list(source.room.feeds.values())
    fits = [pose_fit.fit_camera(f, landmarks.get(f.name), fits_focal=bool(points)) for f in feeds]
    pose_fit.update_calibration(out, [camera for camera, _ in fits])
    for camera, error in fits:
        place = ", ".join(f"{metres:.2f}" for metres in camera.position)
        typer.echo(f'camera "{camera.name}" is at ({place}) m; reprojection error {error:.2f} px')
    _say_if_unused([camera for camera, _ in fits], out, room)


def _say_if_unused(cameras: "list[Camera]", out: Path, room: Path | None) -> None:
    from headpose_ros.room.room_file import read_room

    in_use = read_room(room).feeds if room else {}
    for camera in (camera for camera in cameras if camera.name in in_use):
        placement = in_use[camera.name].placement
        if not placement or math.dist(placement.position, camera.position) > 1e-6:
            typer.echo(f"To use this, name {out} in {room}, with no position or origin_height_m")
            return
