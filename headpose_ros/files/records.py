"""CSV as people save it, and as a spreadsheet may safely open it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from headpose_ros.errors import InputError
from headpose_ros.files.blocks import Block, Line
from headpose_ros.files.cells import FORMULA_STARTS, Record, Table, cell_text, decimal_mark
from headpose_ros.files.text import read_text

SEPARATORS = ",;\t|"
MAX_TITLE_LINES, SAMPLE_LINES = 50, 200
COMMENT = re.compile(r"#(?![A-Z0/]+[!?]?$)")
"""But not a spreadsheet's #N/A or #DIV/0!, whose row must not vanish."""
BLOCK_LINES = 500


def read_records(path: Path, required: Sequence[str]) -> Iterator[Record]:
    """Yields the lines below the header, whatever the separator and whatever stands above it."""
    return (record for block in read_blocks(path, required) for record in block)


def read_blocks(path: Path, required: Sequence[str]) -> Iterator[Block]:
    """Yields the same lines many at a time, for tables that can be long."""
    text = read_text(path)
    separator, header_line, header = _find_header(path, text, required)
    lines = split_lines(path, text, separator, header_line)
    return blocks_of(path, lines, header, required)


def split_lines(path: Path, text: str, separator: str, after: int = 0) -> Iterator[Line]:
    """Yields those lines that hold anything, below line number `after`."""
    source = _lines(text)
    del text  # a long table need not be held twice
    for _ in range(after):
        source.readline()
    reader, number = csv.reader(source, delimiter=separator, skipinitialspace=True), after + 1
    try:
        for line in reader:
            last = after + reader.line_num
            if last > number and _swallows_rows(line, separator):
                raise InputError(f'{path}, line {number}: a " is not closed; close or remove it')
            cells = list(map(str.strip, line))
            if any(cells):
                yield number, cells
            number = last + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number}: {error}; save it as CSV again") from error


def blocks_of(
    path: Path, lines: Iterator[Line], header: Sequence[str], required: Sequence[str]
) -> Iterator[Block]:
    """Puts the lines under the header, without comments and repetitions of the header."""
    sample = list(islice(lines, SAMPLE_LINES))
    is_comma = decimal_mark(cell for _, cells in sample for cell in cells) == ","
    block = Block(Table(path, thousands_mark="." if is_comma else ","), header)
    least, most = 1 + max(map(header.index, required)), len(header)
    for line in chain(sample, lines):
        cells = line[1]
        if not cells[0][:1].isdigit() and _is_no_data(block.record(line), cells, header):
            continue
        if len(cells) != most and (len(cells) < least or any(cells[most:])):
            yield block  # a fault further up is named first
            raise block.record(line).refusal(
                f"{len(cells)} values under {most} columns",
                "give each column one value or an empty cell, and write fractions as 1.5",
            )
        block.lines.append(line)
        if len(block.lines) == BLOCK_LINES:
            yield block
            block = Block(block.table, header)
    yield block


def column_names(cells: Iterable[str]) -> list[str]:
    """Returns `time_s` for "Time (s)"."""
    return [re.sub(r"\W+", "_", cell.lower()).strip("_") for cell in cells]


def _swallows_rows(line: list[str], separator: str) -> bool:
    further = (part for cell in line for part in cell.split("\n")[1:])
    return any(part.count(separator) >= max(1, len(line) - 1) for part in further)


def _is_no_data(record: Record, cells: list[str], header: Sequence[str]) -> bool:
    if re.fullmatch(r"#\d+", cells[0]) and len(cells) > 1 and not header[0].endswith(("_s", "_m")):
        raise record.refusal(
            f'"{cells[0]}" may be a name or a comment', "remove the #, or put a space after it"
        )
    if COMMENT.match(cells[0]):
        return True
    return column_names(cells[:1]) == header[:1] and column_names(cells) == header


def _lines(text: str) -> TextIO:
    """StringIO would take four bytes for each letter."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n")


def top_lines(path: Path, text: str) -> Iterator[tuple[str, int, list[str]]]:
    """Yields each line that may be a header, split by each separator, with that and its number."""
    for number, line in enumerate(islice(_lines(text), MAX_TITLE_LINES), start=1):
        for separator in SEPARATORS:
            for _, cells in split_lines(path, line.rstrip("\n"), separator):
                yield separator, number, cells


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[str, int, list[str]]:
    missing = list(required)
    for separator, number, cells in top_lines(path, text):
        names = column_names(cells)
        absent = [column for column in required if column not in names]
        if not absent:
            if twice := [name for name in names if name and names.count(name) > 1]:
                raise InputError(
                    f"{path}, line {number}: two columns are called {twice[0]}; rename one"
                )
            return separator, number, names
        missing = min(missing, absent, key=len)
    raise InputError(
        f"{path}: no column {', '.join(missing)}; give it a header with {', '.join(required)}"
    )


def drop_torn_row(path: Path) -> None:
    """Removes a last row that a full disk has cut off in the middle."""
    with path.open("r+b") as file:
        start = file.seek(max(0, path.stat().st_size - 4096))
        file.truncate(start + file.read().rfind(b"\n") + 1)


def write_table(path: Path, header: Sequence[str], lines: Iterable[Iterable[object]]) -> None:
    path.write_bytes(b"")
    extend_table(path, header, lines)


def extend_table(path: Path, header: Sequence[str], lines: Iterable[Iterable[object]]) -> None:
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([header] * (file.tell() == 0))
        writer.writerows(
            [cell_text(c) if isinstance(c, str) else c for c in line] for line in lines
        )


def path_text(path: Path) -> str:
    """Returns a path as text that names the file, and that no spreadsheet takes for a formula."""
    return f"./{path}" if str(path).startswith(FORMULA_STARTS) else str(path)
