from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import (
    Cameras,
    Changes,
    Fov,
    Fps,
    RecordingPath,
    RoomOption,
    open_with_options,
)


def run(
    recording: RecordingPath,
    out: Annotated[Path, typer.Option(help="The folder for the result.")] = Path("out"),
    video: Annotated[bool, typer.Option("--video", help="Also write poses.mp4.")] = False,
    contact_sheet: Annotated[
        bool, typer.Option("--contact-sheet", help="Also draw each number's head over time.")
    ] = False,
    room: RoomOption = None,
    cameras: Cameras = None,
    fps: Fps = None,
    fov_deg: Fov = None,
    heads: Annotated[
        Path | None, typer.Option(help="A table of head positions, in place of the finder.")
    ] = None,
    start: Annotated[
        float | None, typer.Option(min=0, help="Skip this many seconds. time_s still counts them.")
    ] = None,
    end: Annotated[float | None, typer.Option(min=0, help="Stop at this time_s.")] = None,
    *,
    settings: Changes,
) -> None:
    """Estimate head poses in every frame of a recording, without ROS.

    Cameras without a calibration are first calibrated from the people, who may walk or sit.
    """
    from headpose_ros.cli.printing import summarise_run
    from headpose_ros.models import require_models_in_use
    from headpose_ros.offline.running import run_recording, save_contact_sheets, save_video
    from headpose_ros.recordings.footage import POSES_VIDEO
    from headpose_ros.results.folder import ResultFolder
    from headpose_ros.results.given_heads import read_given_heads
    from headpose_ros.results.stored import read_results
    from headpose_ros.room.calibration import CALIBRATION_FILE

    inputs = [path for path in (recording, recording / CALIBRATION_FILE, room, heads) if path]
    place = ResultFolder(out, inputs, [POSES_VIDEO] if video else [])
    source = open_with_options(
        recording, room, cameras, fps, settings, fov_deg, or_unplaced=not heads
    )
    source = source.between(start, end)
    require_models_in_use(source.room.settings)
    source, folder, health = run_recording(
        source, place, read_given_heads(heads).at if heads else None
    )
    if video or contact_sheet:
        results = read_results(folder)
        if contact_sheet:
            save_contact_sheets(results, source, results.first_stamp_ns)
        if video:
            save_video(results, source, results.first_stamp_ns, inputs)
    summarise_run(folder, health)
