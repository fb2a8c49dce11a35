from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import (
    Cameras,
    Changes,
    Fps,
    RecordingPath,
    RoomOption,
    open_with_options,
    with_settings,
)
from headpose_ros.errors import InputError

app = typer.Typer(no_args_is_help=True)


def _own_folder(out: Path) -> Path:
    from headpose_ros.models import require_own_folder

    require_own_folder(out)
    return out


Out = Annotated[
    Path, typer.Option(help="The folder to write. Use it with --models.", callback=_own_folder)
]
Reference = Annotated[Path | None, typer.Option(help="By default the recording's reference.csv.")]
Seed = Annotated[int, typer.Option(min=0, help="Of all random choices.")]
NO_GAIN = "It is no better, so keep the models that you have."
MODELS = {
    "finder": "the head finder",
    "backbone": "the judge's frozen features, by converting the published DINOv2",
    "judge": "the network that decides which of the finder's marks are heads",
    "cnn": "the convolutional estimator",
    "mlp": "Voit's two networks",
    "ferns": "Benfold's ferns",
}


def rebuild(
    context: typer.Context,
    out: Out,
    data: Annotated[Path | None, typer.Option(help="As docs/training.md says.")] = None,
    masks: Annotated[
        Path | None, typer.Option(help="For ferns, in place of --data: a table of your own heads.")
    ] = None,
    cache: Annotated[Path, typer.Option(help="For renderings and checkpoints.")] = Path(
        "out/cache"
    ),
    seed: Seed = 0,
    scale: Annotated[float, typer.Option(min=0, help="Multiplies the data and the steps.")] = 1.0,
) -> None:
    if data and not masks:
        from headpose_ros.training.recipes import build
        from headpose_ros.training.sources import Sources

        build(str(context.info_name), Sources(data, cache, seed, scale), out)
    elif masks and not data and context.info_name == "ferns":
        from headpose_ros.training.masks import train_from_masks

        train_from_masks(masks, seed, out)
    else:
        raise InputError("give --data, or for ferns either --data or --masks")


for name, what in MODELS.items():
    app.command(name, help=f"Train {what}.")(rebuild)


@app.command("room")
@with_settings
def own_room(
    recording: RecordingPath,
    out: Out,
    reference: Reference = None,
    hold_out: Annotated[
        str | None, typer.Option(help="People to test on, with commas. Or else the last fifth.")
    ] = None,
    room: RoomOption = None,
    cameras: Cameras = None,
    fps: Fps = None,
    seed: Seed = 0,
    *,
    settings: Changes,
) -> None:
    """Fine-tune the estimator on a recording with a reference, and say what that has gained."""
    from headpose_ros.evaluation.references import read_reference
    from headpose_ros.files.output import require_empty, staged
    from headpose_ros.results.stored import folder_of
    from headpose_ros.room.room import split_names
    from headpose_ros.training.own_room import filmed, fit_to_room, split

    require_empty(out)
    source = open_with_options(recording, room, cameras, fps, settings)
    truth = filmed(read_reference(reference or folder_of(recording)), source)
    parts = split(truth, split_names(hold_out))
    with staged(out) as stage:
        before, after = fit_to_room(source, parts, stage, seed)
    tested = f"person {hold_out}" if hold_out else f"the time from {parts.test[0].time_s:.1f} s"
    typer.echo(f"On {tested}, which was held out:")
    typer.echo(f"  Before  {before.summary()}\n  After   {after.summary()}")
    is_better = (after.yaw_error_deg or 180) < (before.yaw_error_deg or 180)
    use = f"Use it for {source.room.settings.estimator}, with the same settings and --models {out}"
    typer.echo(use if is_better else NO_GAIN)


@app.command()
@with_settings
def confusion(
    recording: RecordingPath,
    out: Out,
    reference: Reference = None,
    room: RoomOption = None,
    cameras: Cameras = None,
    fps: Fps = None,
    *,
    settings: Changes,
) -> None:
    """Fit only each camera's own confusion matrix, which needs no torch."""
    from headpose_ros.evaluation.references import read_reference
    from headpose_ros.files.output import is_among, require_empty, staged
    from headpose_ros.models import Models, trained_earlier
    from headpose_ros.results.stored import folder_of
    from headpose_ros.training.confusion import fit_camera_matrices

    source = open_with_options(recording, room, cameras, fps, settings)
    truth = read_reference(reference or folder_of(recording))
    models = Models.of(source.room.settings)
    earlier, is_in_place = [], bool(models.folder) and is_among(out, [Path(models.folder)])
    if is_in_place:
        for name in source.room.settings.estimator.split("+"):
            earlier += trained_earlier(out, f"{name}_confusion")
    else:
        require_empty(out)  # or the matrices might come to lie beside other networks
    with staged(out, earlier=earlier) as stage:
        if not is_in_place:
            models.copy_own(stage)
        views = fit_camera_matrices(source, truth, stage)
    typer.echo(f"Counted {', '.join(f'{n} views of {c}' for c, n in views.items())}")
