"""What commands print: tables, the names of the files that they write, and a run's health."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from headpose_ros.errors import InputError, UntrustedResultError
from headpose_ros.files.columns import aligned, plain

if TYPE_CHECKING:
    from headpose_ros.calibration.verdict import Health
    from headpose_ros.offline.batches import Ending
    from headpose_ros.results.stored import Results


class Echo(logging.Handler):
    """Prints what the package logs, such as each file that it has written."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            typer.echo(plain(record.getMessage()), err=record.levelno >= logging.WARNING)
        except OSError:  # the terminal has gone, and the files are there all the same
            return


def warn_about(results: "Results") -> None:
    """Says so if a stored result is not whole, or cannot be trusted."""
    if results.cut_short:
        typer.echo(plain(f"{results.path} ends early: {results.cut_short}"), err=True)
    for fault in results.health.faults if results.health else []:
        typer.echo(plain(f"{results.path} cannot be trusted: {fault}"), err=True)


def summarise_run(folder: Path, health: "Health") -> None:
    """Prints a run's people and health, and fails if its result in `folder` cannot be trusted."""
    from headpose_ros.results.presence import table_of
    from headpose_ros.results.stored import read_stays

    stays = read_stays(folder)
    typer.echo("\n".join(aligned(table_of(stays))) if stays else "Nobody was reported.")
    for line in aligned(health.table()) if health.cameras else []:
        typer.echo(line)
    for note in health.notes:
        typer.echo(plain(f"Note: {note}"))
    for warning in health.warnings:
        typer.echo(plain(f"Warning: {warning}"), err=True)
    if health.faults:
        lines = [f"the result cannot be trusted, so it is in {folder}", *health.faults]
        raise UntrustedResultError("\n  ".join(map(plain, lines)))
    if len(health.cameras) > 1 and not health.notes and not health.warnings:
        typer.echo("The cameras agree.")


def summarise_batch(
    out: Path, done: "list[Ending]", endings: "Iterable[Ending]", count: int
) -> None:
    """Prints a line as each recording ends, and fails in the end if any has."""
    if done:
        typer.echo(f"{len(done)} of {count} recordings are done already.")
    failed = [ending for ending in done if ending.exit_code]
    for number, ending in enumerate(endings, start=len(done) + 1):
        failed += [ending] * bool(ending.exit_code)
        verdict = "failed" if ending.exit_code else f"is in {out / ending.name}"
        typer.echo(plain(f"{number} of {count}: {ending.name} {verdict}"))
        for line in [] if ending.exit_code else ending.said.splitlines():
            typer.echo(plain(f"  {line}"), err=True)
    if failed:
        lines = [f"{one.name}: {line}" for one in failed for line in one.said.splitlines()]
        said = f"{len(failed)} of {count} recordings have failed; the others are in {out}"
        error = InputError("\n  ".join(map(plain, [said, *lines])))
        error.exit_code = min(ending.exit_code for ending in failed)
        raise error
