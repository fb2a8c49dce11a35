import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headpose_ros.cli.options import Changes, open_with_options

if TYPE_CHECKING:
    from headpose_ros.observations import Episode

DEMO_RECORDING = Path(__file__).parents[1] / "demo"


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("out/demo"),
    *,
    settings: Changes,
) -> None:
    """Send the bundled meeting through the ROS nodes, and score and report what comes out."""
    from headpose_ros.cli.printing import summarise_run
    from headpose_ros.files.columns import aligned
    from headpose_ros.files.output import staged
    from headpose_ros.nodes.replay import Playback
    from headpose_ros.nodes.startup.running import run_replay
    from headpose_ros.offline.drawing import save_video
    from headpose_ros.recordings.footage import POSES_VIDEO
    from headpose_ros.report.page import Column, write_report
    from headpose_ros.results.folder import ResultFolder
    from headpose_ros.results.run import REPORT_FILE
    from headpose_ros.results.stored import read_results

    place = ResultFolder(out, [DEMO_RECORDING], [REPORT_FILE, POSES_VIDEO])
    recording = open_with_options(DEMO_RECORDING, None, None, None, settings)
    # A namespace of its own keeps the demo's people out of a room that is running.
    arguments = ["--ros-args", "-r", f"__ns:=/headpose_demo_{os.getpid()}", "--log-level", "error"]
    arguments += ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static", "-r", "/diagnostics:=diagnostics"]
    typer.echo("Sending a rendered meeting, in four cameras, through the ROS 2 nodes ...")
    playback = Playback(lockstep=True, collect=True, has_own_nodes=True)
    saved = run_replay(recording, playback, place, arguments, with_nodes=True)
    assert saved is not None
    folder, health = saved
    results = read_results(folder)
    column = Column.of("demo", folder, DEMO_RECORDING)
    with staged(folder) as stage:
        write_report(stage / REPORT_FILE, [column])
    save_video(results, recording, recording.origin_ns())
    for table in (list(column.facts.items()), _looks(results.episodes)):
        typer.echo("\n".join(["", *aligned(table)]))
    typer.echo("")
    summarise_run(folder, health)
    typer.echo(f"Open {folder / REPORT_FILE} and {folder / POSES_VIDEO}.")


def _looks(episodes: "list[Episode]") -> list[list[str]]:
    targets = defaultdict(list)
    for episode in (episode for episode in episodes if episode.kind == "attention"):
        targets[episode.people[0]].append(f"{episode.target} {episode.span_s[0]:.0f} s")
    lines = [[str(person), ", ".join(looks)] for person, looks in sorted(targets.items())]
    return [["Person", "Looked at, from"], *lines]
