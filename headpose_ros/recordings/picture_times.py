"""When each picture of a recording was taken, according to the numbers in their names."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timezone
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import mean, median_low

from headpose_ros.errors import InputError
from headpose_ros.observations import SECOND
from headpose_ros.recordings.pictures import picture_files

NUMBER = re.compile(r"\d+(?:\.\d+)?")
DATE_AND_TIME = re.compile(
    r"(?<!\d)(20\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)(?:\.(\d+)|\D?(\d{3}|\d{6}))?(?!\d)"
)
SECONDS_AND_NANOSECONDS = re.compile(r"(?<!\d)(\d{10})[_-](\d{9})(?!\d)")
UNIX_TIMES_S = (1e9, 4e9)
"""2001 to 2096. No count of pictures gets that far."""
MIN_SERIES = 3

TimedPictures = list[tuple[int, Path]]


@dataclass(frozen=True)
class _Series:
    """One folder's pictures."""

    files: list[Path]
    numbers: list[Decimal]
    """Rising, one per file. Empty where the names give nothing but an order."""
    is_clock: bool = False
    """The numbers are seconds."""


def timed_pictures(folders: Iterable[Path], fps: float | None) -> dict[Path, TimedPictures]:
    """Returns each folder's pictures with their stamps, but not those named unlike the rest."""
    series = {folder: _series(folder) for folder in folders}
    clocks = {folder: each for folder, each in series.items() if each.is_clock}
    counted = {folder: each for folder, each in series.items() if not each.is_clock}
    if counted and not fps:
        raise InputError(f"{min(counted)}: pictures have no times; give their rate with --fps")
    _require_numbers_or_equal_counts(counted)
    numbered = {folder: each for folder, each in counted.items() if each.numbers}
    step, firsts = _step(numbered.values()), _firsts(clocks) | _firsts(numbered)
    timed = {}
    for folder, each in series.items():
        since = [number - firsts[folder] for number in each.numbers]
        if each.is_clock:
            stamps = [round(seconds * SECOND) for seconds in since]
        else:
            counts = [float(number / step) for number in since] or range(len(each.files))
            stamps = [round(count * SECOND / (fps or 1)) for count in counts]
        timed[folder] = list(zip(stamps, each.files, strict=True))
    return timed


def _series(folder: Path) -> _Series:
    files = picture_files(folder)
    names = dict(zip(files, _with_unix_times([file.stem for file in files]), strict=True))
    patterns = {file: NUMBER.sub("#", name).casefold() for file, name in names.items()}
    ((pattern, count),) = Counter(patterns.values()).most_common(1)
    alike = [file for file in files if patterns[file] == pattern]
    if 2 * count <= len(files):
        if count >= MIN_SERIES:
            other = next(file for file in files if patterns[file] != pattern)
            raise _several_series(alike[0], other)
        return _Series(files, [])
    if len({file.stem for file in alike}) < count:
        raise _several_series(*next(p for p in pairwise(alike) if p[0].stem == p[1].stem))
    columns = zip(*(map(Decimal, NUMBER.findall(names[file])) for file in alike), strict=True)
    telling = [column for column in columns if len(set(column)) == count]
    if not telling:
        return _Series(files, [])
    # Of several numbers, a time says most. Otherwise the last counts, as in cam1_000123.
    column = max(reversed(telling), key=lambda numbers: _ticks_per_second(numbers[0]) > 0)
    ticks, ordered = _ticks_per_second(column[0]), sorted(zip(column, alike, strict=True))
    return _Series([f for _, f in ordered], [n / (ticks or 1) for n, _ in ordered], ticks > 0)


def _several_series(one: Path, other: Path) -> InputError:
    return InputError(
        f"{one.parent}: holds several series of pictures, such as {one.name} and {other.name}; "
        "keep one series in each camera's folder"
    )


def _with_unix_times(names: list[str]) -> list[str]:
    """Rewrites each time that is spelled in several numbers as one."""
    dates = {date.groups()[:6] for name in names if (date := DATE_AND_TIME.search(name))}
    if len(dates) > 1:  # one date is that of the session, and a count may follow it
        names = [DATE_AND_TIME.sub(_unix_time, name) for name in names]
    return [SECONDS_AND_NANOSECONDS.sub(r"\1.\2", name) for name in names]


def _unix_time(date: re.Match[str]) -> str:
    try:
        time = datetime.strptime("-".join(date.groups()[:6]), "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return date[0]
    return f"{time.replace(tzinfo=timezone.utc).timestamp():.0f}.{date[7] or date[8] or 0}"


def _ticks_per_second(number: Decimal) -> int:
    """Returns the unit of a Unix time in seconds to nanoseconds, or 0 for another number."""
    earliest, latest = UNIX_TIMES_S
    return next((n for n in (1, 10**3, 10**6, 10**9) if earliest <= number / n < latest), 0)


def _require_numbers_or_equal_counts(series: Mapping[Path, _Series]) -> None:
    counts = sorted({len(each.files) for each in series.values()})
    for folder, each in series.items():
        if not each.numbers and len(counts) > 1:
            raise InputError(
                f"{folder}: its pictures' names do not say when they were taken, and the cameras "
                f"have {counts[0]} to {counts[-1]} pictures; number them by their instant"
            )


def _step(series: Iterable[_Series]) -> Decimal:
    """Returns how much the numbers rise from one picture to the next, where none is missing."""
    rises = [b - a for each in series for a, b in pairwise(each.numbers)]
    if not rises:
        return Decimal(1)
    if not any(rise % min(rises) for rise in rises) and _is_common(min(rises), rises):
        return min(rises)
    usual = median_low(rises)  # they are times of some clock, and jitter
    return mean(rise for rise in rises if usual / 2 < rise < 3 * usual / 2)


def _is_common(rise: Decimal, rises: list[Decimal]) -> bool:
    """Tells a unit from one short interval among a clock's many long ones."""
    return rises.count(rise) >= math.ceil(len(rises) / 10)


def _firsts(series: Mapping[Path, _Series]) -> dict[Path, Decimal]:
    """Returns each folder's number at time 0.

    Cameras whose numbers do not overlap have counters of their own.
    """
    firsts: dict[Path, Decimal] = {}
    first = last = Decimal(-1)
    for folder, each in sorted(series.items(), key=lambda item: item[1].numbers[0]):
        if each.numbers[0] > last:
            first = each.numbers[0]
        firsts[folder], last = first, max(last, each.numbers[-1])
    return firsts
