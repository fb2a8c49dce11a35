"""Arguments and options that several commands share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from headpose_ros.recordings.recording import Recording

RecordingPath = Annotated[
    Path,
    typer.Argument(help="A bag, a video, or a folder with calibration.toml and footage."),
]
RoomOption = Annotated[
    Path | None, typer.Option(help="A room file, in place of the recording's own calibration.")
]
Cameras = Annotated[str | None, typer.Option(help="Only these cameras, separated by commas.")]
Fps = Annotated[
    float | None, typer.Option(min=0.001, max=1000, help="The rate of folders of pictures.")
]
Fov = Annotated[
    float | None,
    typer.Option(min=5, max=150, help="The view across a lone, uncalibrated camera. Usually 70."),
]
RunPath = Annotated[
    Path, typer.Argument(help="The folder of a run or of a recorded session, or a table of poses.")
]
Footage = Annotated[
    Path | None, typer.Option(help="The run's footage, if it is no longer where it was.")
]
ViewHost = Annotated[
    str, typer.Option(help="Where the page listens. On any other address it needs a token.")
]
ViewPort = Annotated[int, typer.Option(min=0, max=65535, help="Its port, or the next free one.")]
Labels = Annotated[
    Path | None,
    typer.Option(help="A table of person,label,start_s,end_s. By default the run's labels.csv."),
]
PartialReference = Annotated[
    bool, typer.Option("--partial-reference", help="Not everyone is in it, so nobody is false.")
]
METHODS, EVERYDAY = "Methods, with those of the papers", ("remember_s", "min_confidence")
Changes = dict[str, Any]
SAMPLE_S = 3
"""Of live cameras, for the commands that need only a few images."""


class SectionedCommand(TyperCommand):
    """Lists the choices of method under a heading of their own, also in plain help."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections = defaultdict(list)
        for param in self.get_params(ctx):
            if record := param.get_help_record(ctx):
                usual = f"{param.param_type_name.capitalize()}s"
                sections[
                    METHODS if getattr(param, "rich_help_panel", "") == METHODS else usual
                ].append(record)
        for heading in sorted(sections, key=["Arguments", "Options", METHODS].index):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's parameter `settings` by one option per field of `Settings`."""
    if "settings" not in signature(command).parameters:
        return command
    from headpose_ros.settings import Settings

    @wraps(command)
    def gather(**arguments: Any) -> None:
        settings = {name: arguments.pop(name) for name in Settings.model_fields}
        command(**arguments, settings=settings)

    parameters = [p for name, p in signature(command).parameters.items() if name != "settings"]
    for name, field in Settings.model_fields.items():
        kind: Any = field.annotation
        # The option's own default is None, which leaves the room file's choice alone.
        default = f"  [default: {field.default}]" if field.default else ""
        option = typer.Option(
            help=f"{field.description}{default}",
            show_default=False,
            rich_help_panel=None if name in EVERYDAY else METHODS,
        )
        annotation = Annotated[kind | None, option]
        parameters.append(
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )
    gather.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gather


def open_with_options(
    path: Path,
    room: Path | None,
    cameras: str | None,
    fps: float | None,
    settings: Changes,
    fov_deg: float | None = None,
    or_unplaced: bool = False,
) -> "Recording":
    from headpose_ros.recordings.recording import open_recording
    from headpose_ros.room.room import split_names
    from headpose_ros.room.room_file import read_room

    room_of_file = read_room(room) if room else None
    recording = open_recording(path, room_of_file, split_names(cameras), fps, fov_deg, or_unplaced)
    for feed in (feed for feed in recording.room.feeds.values() if feed.placement):
        for assumption in feed.assumptions():
            typer.echo(assumption, err=True)
    return replace(recording, room=recording.room.with_settings(settings))


@contextmanager
def recording_or_live(
    path: Path | None,
    room: Path | None,
    cameras: str | None,
    seconds: float,
    ros_arguments: Sequence[str],
    fps: float | None = None,
) -> Iterator["Recording"]:
    """Opens a recording whose cameras may be uncalibrated, or else samples the live ones."""
    from headpose_ros.recordings.recording import open_unchecked
    from headpose_ros.room.room import split_names
    from headpose_ros.room.room_file import read_room

    names = split_names(cameras)
    room_of_file = read_room(room).with_cameras(names) if room else None
    if path:
        yield open_unchecked(path, room_of_file, names, fps)
    else:
        from headpose_ros.nodes.startup.sampling import live_sample

        with live_sample(room_of_file, names, seconds, ros_arguments) as bag:
            yield open_unchecked(bag, room_of_file, names)
