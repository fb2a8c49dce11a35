"""The progress bar of every long job."""

from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import track

Item = TypeVar("Item")


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """Shows a bar on standard error if that is a terminal, so that results can be piped."""
    console = Console(stderr=True)
    return track(
        items,
        escape(label),
        total,
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
