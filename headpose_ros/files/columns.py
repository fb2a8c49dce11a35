"""Tables and names as text for a terminal."""

import re
from collections.abc import Sequence

Table = Sequence[Sequence[str]]


def plain(text: str) -> str:
    """Removes control characters, through which a name could act on the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def aligned(table: Table) -> list[str]:
    cells = [list(map(plain, line)) for line in table]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in cells]
