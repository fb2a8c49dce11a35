from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from headpose_ros.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from headpose_ros.mocap.bodies import Body
    from headpose_ros.mocap.reference import Reference

CAVEAT = (
    "Fitted up to {:.1f} s, which the reference leaves out. The fit hides any constant bias of "
    "the estimates in time, position or direction; to measure that, give its parts with --given."
)


def reference(
    mocap: Annotated[
        Path,
        typer.Argument(
            help="A bag, Motive's CSV, or a table of time_s,person,x_m,y_m,z_m,qx,qy,qz,qw."
        ),
    ],
    poses: Annotated[
        Path | None, typer.Argument(help="The run to fit to. By default the same bag.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new file. By default the run's reference.csv.")
    ] = None,
    bodies: Annotated[
        str | None, typer.Option(help="The topics, frames or persons that are heads, with commas.")
    ] = None,
    fit_s: Annotated[
        float, typer.Option(min=2, max=600, help="The length of the leading segment.")
    ] = 30,
    given: Annotated[
        Path | None, typer.Option(help="A file with the parts that need no fit, as printed.")
    ] = None,
) -> None:
    """Turn motion capture into a reference, on the cameras' clock and in the room's frame."""
    from headpose_ros.cli.printing import warn_about
    from headpose_ros.files.output import require_writable, staged
    from headpose_ros.mocap.reading import read_bodies
    from headpose_ros.mocap.reference import Reference
    from headpose_ros.mocap.registration import FixedParts, read_fixed_parts
    from headpose_ros.recordings.bag import is_bag
    from headpose_ros.recordings.recording import REFERENCE_FILE
    from headpose_ros.results.run import fit_file_of
    from headpose_ros.results.stored import read_results
    from headpose_ros.results.tables import FIT_COLUMNS, SCORED_COLUMNS, write_rows
    from headpose_ros.room.room import split_names

    if not poses and mocap.exists() and not is_bag(mocap):
        raise InputError(f"{mocap} holds no poses of the cameras; name the run after it")
    results = read_results(poses or mocap)
    warn_about(results)
    out = out or results.folder / REFERENCE_FILE
    fit_file = fit_file_of(out)
    require_writable([out])
    tracked = read_bodies(mocap, split_names(bodies), results.frame)
    known = read_fixed_parts(given, tracked) if given else FixedParts()
    if not known.whole([name for name, body in tracked.items() if body.moves]):
        require_writable([fit_file])
    made = Reference.of(tracked, results, known, fit_s)
    rows = made.rows(results.end_s)
    if (first := next(rows, None)) is None:
        raise InputError(
            f"{mocap}: has no poses between {made.fitted_until_s or 0:.1f} s and the run's end; "
            "lower --fit-s, or check the clock_offset_s of --given"
        )
    with staged(out.parent) as stage:
        write_rows(
            stage / out.name, chain([first], rows), (*SCORED_COLUMNS, "tilt_deg", *FIT_COLUMNS)
        )
        if made.fitted_until_s is not None:
            (stage / fit_file.name).write_text(made.registration.text(), "utf-8")
    typer.echo(made.registration.text())
    for remark in _remarks(made, tracked):
        typer.echo(remark)
    if made.fitted_until_s is not None:
        typer.echo(CAVEAT.format(made.fitted_until_s))


def _remarks(made: "Reference", tracked: "Mapping[str, Body]") -> "Iterator[str]":
    if made.residual_of_fit:
        yield f"Median residual of the fit: {made.residual_of_fit}"
    unmatched = "none, as no body is on a head; check that this is its run, and --given"
    yield f"Median residual of the whole run: {made.residual or unmatched}"
    for name, body in tracked.items():
        if not body.moves:
            yield f'Left out "{name}", which has no two poses that differ.'
        elif name in made.left_out():
            advice = "if it is one, raise --fit-s or give its mounting"
            yield f'Left out "{name}", which followed no head during the fit; {advice}.'
        elif body.flipped_poses:
            yield f'Left out {body.flipped_poses} poses of "{name}", in which it was flipped.'
