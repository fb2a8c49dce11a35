"""HTML in which whatever is not marked as HTML stays text."""

import io
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH_INCHES, RASTER_DPI = 7.2, 130
MAX_NAME = 22
STYLE: Any = {
    "svg.fonttype": "none",  # the browser has the fonts for every script
    "svg.hashsalt": "headpose",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.use": True,
}


class Html(str):
    """Marks text that is markup already, and must not be escaped."""


def tag(name: str, *children: str, kind: str = "") -> Html:
    inside = "".join(child if isinstance(child, Html) else escape(child) for child in children)
    return Html(
        f'<{name} class="{kind}">{inside}</{name}>' if kind else f"<{name}>{inside}</{name}>"
    )


def table(lines: Iterable[Sequence[str]]) -> Html:
    """Makes an HTML table whose header is the first line."""
    rows = [
        tag("tr", *(tag("td" if number else "th", cell) for cell in line))
        for number, line in enumerate(lines)
    ]
    return tag("div", tag("table", *rows), kind="table")


def new_figure(
    height_inches: float, rows: int = 1, columns: int = 1, sharex: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure((WIDTH_INCHES, height_inches))
    return figure, list(figure.subplots(rows, columns, squeeze=False, sharex=sharex).flat)


def picture(figure: Figure, caption: str) -> Html:
    svg = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(
            svg,
            format="svg",
            dpi=RASTER_DPI,
            metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]),
        )
    drawing = svg.getvalue()
    return tag("figure", Html(drawing[drawing.index("<svg") :]), tag("figcaption", caption))


def short(name: str) -> str:
    """Shortens a name to fit beside a plot. Of a topic's path, the ends say most."""
    half = MAX_NAME // 2
    return name if len(name) <= MAX_NAME else f"{name[:half]}…{name[-half:]}"
