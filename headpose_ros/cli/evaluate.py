import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from headpose_ros.cli.options import Labels, PartialReference
from headpose_ros.errors import InputError


def evaluate(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="POSES REFERENCE...",
            help="A run's folder, table or bag, and a table of true poses or a folder with one. "
            "Further pairs are pooled.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Also write all figures to a new table.")] = None,
    labels: Labels = None,
    partial_reference: PartialReference = False,
) -> None:
    """Score poses against a reference."""
    from headpose_ros.cli.printing import warn_about
    from headpose_ros.evaluation.references import compare_with
    from headpose_ros.evaluation.study import Study, write_scores
    from headpose_ros.files.columns import Table, aligned
    from headpose_ros.files.output import require_writable, staged
    from headpose_ros.results.labels import labels_of
    from headpose_ros.results.stored import read_results

    if len(paths) % 2:
        raise InputError(f"{paths[-1]} has no reference; give POSES REFERENCE for each run")
    if csv:
        require_writable([csv])
    studies = []
    for poses, reference in zip(paths[::2], paths[1::2], strict=True):
        results = read_results(poses)
        warn_about(results)
        if results.frame_rate and not as_json:
            typer.echo(f"{poses} is scored at {results.frame_rate:.3g} frames a second", err=True)
        comparison = compare_with(results, reference)
        names = labels_of(results, labels)
        studies.append(Study.of(str(poses), comparison, results.cameras, names, partial_reference))
    whole, runs = (Study.pool(studies), studies) if len(studies) > 1 else (studies[0], [])
    if csv:
        with redirect_stdout(sys.stderr), staged(csv.parent) as stage:  # keeps the JSON clean
            write_scores(stage / csv.name, [*runs, whole])
    if as_json:
        each = {"runs": [{"run": run.name} | run.as_json() for run in runs]} if runs else {}
        typer.echo(json.dumps(whole.as_json() | each, indent=2))
    else:
        each_run = [(run.name, run.score.summary()) for run in runs]
        tables: list[Table] = [each_run, list(whole.score.figures().items()), *whole.tables()]
        typer.echo("\n\n".join("\n".join(aligned(table)) for table in tables if table))
