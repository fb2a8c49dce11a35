import sys
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Changes


def classify(
    images: Annotated[
        list[Path], typer.Argument(help="Squares 1.43 head heights wide, or folders of them.")
    ],
    track: Annotated[
        bool, typer.Option("--track", help="The images show one head, in order of time.")
    ] = False,
    picture: Annotated[
        Path | None, typer.Option(help="Also draw what the ferns make of each head.")
    ] = None,
    *,
    settings: Changes,
) -> None:
    """Estimate the pan of cropped heads, as CSV on standard output."""
    from headpose_ros.drawing.ferns import MAX_HEADS, explain
    from headpose_ros.drawing.saving import save_pictures
    from headpose_ros.files.output import require_writable
    from headpose_ros.models import require_models_in_use
    from headpose_ros.offline import classification
    from headpose_ros.recordings.pictures import read_picture
    from headpose_ros.settings import Settings

    chosen, files = Settings().changed(settings), classification.picture_paths(images)
    require_models_in_use(chosen)
    crops = classification.as_crops(map(read_picture, files), one_head=track)
    if picture:
        require_writable([picture], files)
        crops = list(islice(crops, MAX_HEADS + 1))  # one more is refused
        with redirect_stdout(sys.stderr):  # standard output is the table
            save_pictures(picture.parent, {picture.name: explain(crops, chosen)}, files)
    results = list(classification.classify(crops, chosen))
    classification.write_classifications(sys.stdout, files, results)
