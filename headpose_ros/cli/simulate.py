from pathlib import Path
from typing import Annotated, Literal

import typer


def simulate(
    avatars: Annotated[Path, typer.Option(help="A folder of VALID avatars (.glb).")],
    out: Annotated[Path, typer.Option(help="A new folder for the recording.")],
    people: Annotated[int, typer.Option(min=0, max=24, help="How many walk about.")] = 3,
    seconds: Annotated[float, typer.Option(min=0, max=3600, help="The length.")] = 60,
    seed: Annotated[int, typer.Option(min=0, help="Another gives another film.")] = 0,
    panoramas: Annotated[
        Path | None, typer.Option(help="Photographs to hang on the walls.")
    ] = None,
    split: Annotated[
        Literal["train", "validation", "test"], typer.Option(help="Which avatars act.")
    ] = "test",
    cameras: Annotated[int, typer.Option(min=1, max=8, help="Corners first, then walls.")] = 4,
    width: Annotated[int, typer.Option(min=160, max=1920, help="Of the 4:3 images.")] = 640,
    fps: Annotated[int, typer.Option(min=1, max=120, help="Frames a second.")] = 15,
    restyle: Annotated[
        bool, typer.Option("--restyle", help="Random hair, skin and clothes.")
    ] = False,
    meeting: Annotated[
        bool, typer.Option("--meeting", help="A presenter and up to four people at the table.")
    ] = False,
    bag: Annotated[
        Literal["mcap", "sqlite3"] | None, typer.Option(help="Write a ROS 2 bag.")
    ] = None,
) -> None:
    """Render people in a room, with exact truth in reference.csv."""
    from headpose_ros.simulation.film import Film, Script

    filming = (seconds, seed, fps, cameras, width, restyle, meeting)
    script = Script(avatars, panoramas, split, people, *filming)
    Film(script).save(out, bag)
