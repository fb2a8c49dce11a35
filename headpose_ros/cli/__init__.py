"""The `headpose` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from headpose_ros import __version__
from headpose_ros.cli import (
    attend,
    check,
    classify,
    demo,
    draw,
    evaluate,
    export,
    init,
    node,
    reference,
    replay,
    report,
    run,
    simulate,
    up,
    view,
)
from headpose_ros.cli.options import SectionedCommand, with_settings
from headpose_ros.cli.printing import Echo
from headpose_ros.errors import InputError

STOP_SIGNALS = [s for s in signal.Signals if s.name in ("SIGINT", "SIGTERM", "SIGHUP")]
SOURCES_OF_MODULES = {
    **dict.fromkeys(
        ["torch", "onnx", "huggingface_hub", "safetensors"],
        'run pip install ".[train]" in the clone',
    ),
    **dict.fromkeys(["moderngl", "pygltflib"], 'run pip install ".[sim]" in the clone'),
    "hri_msgs": "install ros-jazzy-hri-msgs",
    "rclpy": "source a ROS 2 installation",
}

COMMANDS: list[Callable[..., None]] = [
    *(demo.demo, run.run, attend.attend, view.view, draw.draw, export.export, evaluate.evaluate),
    *(reference.reference, report.report, classify.classify, replay.replay, up.up, node.node),
    *(init.init, check.check, simulate.simulate),
]
GROUPS = {
    "calibrate": "Find your cameras' lenses and poses.",
    "train": "Rebuild a model, or fit it to your cameras.",
}


def app_for(arguments: Sequence[str]) -> typer.Typer:
    """Returns the program. Commands that the arguments do not name are only listed, to be quick."""
    app = typer.Typer(
        help="Where people in a room are looking, from a few fixed cameras.",
        callback=_common_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for command in COMMANDS:
        function = with_settings(command) if command.__name__ in arguments else lambda: None
        app.command(command.__name__, help=command.__doc__, cls=SectionedCommand)(function)
    for name, about in GROUPS.items():
        group = import_module(f"{__name__}.{name}").app if name in arguments else typer.Typer()
        app.add_typer(group, name=name, help=about)
    return app


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"headpose {__version__}")
        raise typer.Exit


def _common_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    logger = logging.getLogger("headpose_ros")
    logger.handlers, logger.propagate = [Echo()], False
    logger.setLevel(logging.INFO)


def main() -> None:
    # Many small jobs, often in a dozen processes: more threads would only wait for each other.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _stop)
    # Most of what is made stays, as imports do, or goes by itself, as the lines of a table do.
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
    split = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    try:
        app_for(sys.argv[1:split])(sys.argv[1:split], prog_name="headpose", obj=sys.argv[split:])
    except InputError as error:
        with suppress(OSError):  # the terminal may have gone
            print(f"headpose: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        sys.exit(f"headpose: {error.filename or 'error'}: {error.strerror or error}")
    except ModuleNotFoundError as error:
        if error.name not in SOURCES_OF_MODULES:
            raise
        sys.exit(f"headpose: this command needs {error.name}; {SOURCES_OF_MODULES[error.name]}")


def _stop(*_: object) -> None:
    """Ends a command as Ctrl-C does, and lets no second signal tear what it then saves."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
