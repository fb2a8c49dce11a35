from typing import Annotated

import typer

from headpose_ros.cli.options import Footage, Labels, RunPath


def draw(
    run: RunPath,
    video: Annotated[bool, typer.Option(help="poses.mp4, with heads and targets.")] = True,
    contact_sheet: Annotated[bool, typer.Option(help="Each number's head over time.")] = True,
    blur: Annotated[
        bool, typer.Option("--blur", help="Only a video, without faces, names and sound.")
    ] = False,
    labels: Labels = None,
    recording: Footage = None,
) -> None:
    """Draw a result into its footage, to check it by and to write labels.csv."""
    from headpose_ros.offline.drawing import save_contact_sheets, save_video
    from headpose_ros.results.footage import footage_of
    from headpose_ros.results.labels import labels_of
    from headpose_ros.results.stored import read_results

    results = read_results(run)
    footage, first_ns = footage_of(results, recording)
    if contact_sheet and not blur:
        save_contact_sheets(results, footage, first_ns)
    if video:
        names = None if blur else labels_of(results, labels)
        save_video(results, footage, first_ns, labels=names, blur=blur)
