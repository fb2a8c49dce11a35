from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import RunPath


def attend(
    poses: RunPath,
    out: Annotated[Path, typer.Option(help="The folder for the new result.")],
    targets: Annotated[
        Path | None,
        typer.Option(help="Any YAML file with `targets`. By default those of the run."),
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="The least probability at which a look counts.")
    ] = None,
) -> None:
    """Compute attention anew from stored poses, for other targets."""
    from headpose_ros.cli.printing import warn_about
    from headpose_ros.offline.attending import attend_anew, require_sound
    from headpose_ros.results.folder import ResultFolder
    from headpose_ros.results.run import POSES_FILE
    from headpose_ros.results.stored import read_results

    place = ResultFolder(out, [poses, poses / POSES_FILE, *filter(None, [targets])])
    warn_about(results := read_results(poses))
    require_sound(results, attend_anew(results, targets, min_confidence, place))
