"""Finds which video files are one camera's, and in what order, as recorders split them."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice, pairwise, takewhile
from pathlib import Path

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.imaging.likeness import follows, is_same_view
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.observations import SECOND
from headpose_ros.recordings.pictures import counting_order
from headpose_ros.recordings.span import WHOLE, Span
from headpose_ros.recordings.video import Video, facts_of

DATE_AND_TIME = re.compile(r"(20\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)\D?(\d\d)")
GOPRO = re.compile(r"^G(OPR|[PHX]\d\d)(?=\d{4}$)")
ROUNDING_S, MAX_PAUSE_S = 2.5, 60.0
"""Times in names are this rough. After a longer pause, a file may be of another session."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _File:
    path: Path
    fps: float | None

    @cached_property
    def length_s(self) -> float:
        return facts_of(self.path, self.fps).length_s

    @cached_property
    def start_s(self) -> float | None:
        """By its name. The time inside is the same in all chapters of some cameras."""
        with suppress(ValueError, TypeError, AttributeError):
            parts = DATE_AND_TIME.search(self.path.stem).groups()  # type: ignore[union-attr]
            return datetime(*map(int, parts), tzinfo=UTC).timestamp()  # type: ignore[arg-type, misc]
        return None

    @cached_property
    def first(self) -> Image:
        return self._images(WHOLE, 1)[0]

    @cached_property
    def ending(self) -> list[Image]:
        """Its last two images."""
        return [self.first, self.first, *self._images(Span((self.length_s - 0.5) * SECOND), None)][
            -2:
        ]

    def pause_before(self, following: "_File") -> float | None:
        if self.start_s is None or following.start_s is None:
            return None
        pause_s = following.start_s - self.start_s - self.length_s
        return pause_s * (abs(pause_s) > ROUNDING_S)

    def _images(self, span: Span, count: int | None) -> list[Image]:
        timed = filter(None, Video(self.path, self.fps).images(span, BitDepth()))
        images = [image for _, image in islice(timed, count)]
        if count and not images:
            raise InputError(f"{self.path}: has no readable image; copy it again, or move it away")
        return images


def cameras_among(videos: Sequence[Path], fps: float | None) -> dict[str, list[Path]]:
    """Groups the videos of one folder. Only those whose names differ just in numbers can be one."""
    families: dict[str, list[_File]] = defaultdict(list)
    for path in sorted(videos, key=counting_order):
        families[re.sub(r"\d+", "", GOPRO.sub("GoPro", path.stem))].append(_File(path, fps))
    cameras: dict[str, list[Path]] = {}
    for chain in (chain for family in families.values() for chain in _chains(family)):
        paths = [file.path for file in chain]
        name = _shared_name(paths)
        if paths[1:]:
            log.info("%s and %d more files are one camera's video", paths[0].name, len(paths) - 1)
        is_free = name and name not in cameras and len(paths) > 1
        cameras[name if is_free else paths[0].stem] = paths
    return cameras


def _shared_name(paths: Sequence[Path]) -> str:
    """Returns the words that all names start with: "door" for door_001 and door_002."""
    words = (re.findall(r"\d+|\D+", DATE_AND_TIME.sub("", path.stem)) for path in paths)
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))
    return "".join(column[0] for column in shared).strip("_-. ")


def _chains(family: list[_File]) -> list[list[_File]]:
    chains: list[list[_File]] = []
    for file in family:
        if chain := next((chain for chain in chains if _continues(chain[-1], file)), None):
            chain.append(file)
        else:
            chains.append([file])
    return chains


def _continues(earlier: _File, later: _File) -> bool:
    pause_s = earlier.pause_before(later)
    if (pause_s or 0) < 0 or not is_same_view(earlier.ending[1], later.first):
        return False
    if not (follows([*earlier.ending, later.first]) if pause_s is None else pause_s < MAX_PAUSE_S):
        raise InputError(
            f"{later.path.parent}: {earlier.path.name} and {later.path.name} show one view, but "
            "the second does not go on where the first ends; if they are separate sessions, run "
            "each on its own, and if they are one, move them into a folder named after the camera"
        )
    return True


class Segments:
    """Reads one camera's videos one after the other, as a `Video` is read."""

    def __init__(self, paths: Sequence[Path], fps: float | None) -> None:
        self._files = files = [_File(path, fps) for path in paths]
        if files[0].pause_before(files[1]) is None and not is_same_view(
            files[0].ending[1], files[1].first
        ):
            raise InputError(
                f"{paths[0].parent}: {paths[0].name} and {paths[1].name} show different views, so "
                "they are not one camera's; if that folder is a session, run it on its own"
            )
        self._starts_ns = [0]
        for earlier, later in pairwise(files):
            seconds = earlier.length_s + max(0, earlier.pause_before(later) or 0)
            self._starts_ns.append(self._starts_ns[-1] + round(seconds * SECOND))
        self.path, self.stored_size = paths[0], Video(paths[0], fps).stored_size
        counts = [facts_of(path, fps).frames for path in paths]
        self.count = sum(counts) * all(counts)
        self.remarks: list[str] = []

    def images(self, span: Span, depth: BitDepth) -> Iterator[tuple[int, Image] | None]:
        self.remarks = []
        for file, start_ns in zip(self._files, self._starts_ns, strict=True):
            if start_ns < span.end_ns and span.start_ns < start_ns + (file.length_s + 1) * SECOND:
                video = Video(file.path, file.fps)
                for timed in video.images(span.shifted(-start_ns), depth):
                    yield timed and (start_ns + timed[0], timed[1])
                self.remarks += [f"in {file.path.name}, {remark}" for remark in video.remarks]
