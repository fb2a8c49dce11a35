from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import (
    Cameras,
    Changes,
    Fov,
    Fps,
    RoomOption,
    open_with_options,
)
from headpose_ros.errors import InputError


def run(
    recordings: Annotated[
        list[Path],
        typer.Argument(help="A video, a bag, or a folder of cameras' footage. Or several."),
    ],
    out: Annotated[Path, typer.Option(help="The folder for the result, or for one each.")] = Path(
        "out"
    ),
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
    people: Annotated[
        int | None, typer.Option(min=1, help="No more than so many come. Each keeps one number.")
    ] = None,
    hindsight: Annotated[
        bool, typer.Option(help="Decide by the whole recording, and not as a live room would.")
    ] = True,
    *,
    settings: Changes,
) -> None:
    """Estimate head poses in every frame of a recording, without ROS.

    Cameras without a calibration are first calibrated from the people, who may walk or sit.
    """
    from headpose_ros.cli.printing import summarise_batch, summarise_run
    from headpose_ros.files.names import short_names
    from headpose_ros.models import require_models_in_use
    from headpose_ros.offline import batches
    from headpose_ros.offline.running import run_recording
    from headpose_ros.recordings.footage import POSES_VIDEO
    from headpose_ros.results.folder import ResultFolder
    from headpose_ros.results.given_heads import read_given_heads
    from headpose_ros.results.stored import read_results
    from headpose_ros.room.calibration import CALIBRATION_FILE

    def run_one(path: Path, out: Path, request: str = "") -> None:
        inputs = [file for file in (path, path / CALIBRATION_FILE, room, heads) if file]
        place = ResultFolder(out, inputs, [POSES_VIDEO] if video else [])
        source = open_with_options(path, room, cameras, fps, settings, fov_deg, not heads)
        require_models_in_use(source.room.settings)
        tracker, fork = (
            read_given_heads(heads).at if heads else None,
            len(recordings) < batches.cores(),
        )
        source, folder, health = run_recording(
            source.between(start, end), place, tracker, hindsight, people, fork, request
        )
        if video or contact_sheet:
            from headpose_ros.offline.drawing import save_contact_sheets, save_video

            results = read_results(folder)
            if contact_sheet:
                save_contact_sheets(results, source, results.first_stamp_ns)
            if video:
                save_video(results, source, results.first_stamp_ns, inputs)
        summarise_run(folder, health)

    if len(recordings) == 1:
        run_one(recordings[0], out)
        return
    if heads:
        raise InputError("--heads is the table of one recording; run that on its own")
    options = cameras, fps, fov_deg, start, end, people, hindsight, settings, video, contact_sheet
    recordings = [path for path in recordings if path.resolve() != out.resolve()]
    jobs, done = dict[str, batches.Job](), []
    for path, name in zip(recordings, short_names(recordings), strict=True):
        request = batches.request_of(filter(None, [path, room]), options, out)
        if ending := batches.earlier_ending(out / name, request):
            done.append(ending)
        else:
            jobs[name] = partial(run_one, path, out / name, request)
    summarise_batch(out, done, batches.endings(jobs), len(recordings))
