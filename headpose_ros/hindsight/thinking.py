"""Looks at a recording's images once, and thinks about what it saw as often as it takes."""

import heapq
import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import repeat

from headpose_ros.calibration.corrections import remarks_on
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError
from headpose_ros.files.spool import Spool
from headpose_ros.hindsight import faults
from headpose_ros.hindsight.people import Afterthought
from headpose_ros.observations import SECOND, Correction, Corrections, Frame, HeadPoses, HeadViews
from headpose_ros.pipeline import Pipeline
from headpose_ros.recordings.recording import Recording
from headpose_ros.room.space import Space
from headpose_ros.stages.room import RoomStage

MAX_RETHINKS = 3
STOPS = (InputError, OSError, KeyboardInterrupt)
log = logging.getLogger(__name__)


class Hindsight:
    """Gives the poses of a recording as all of it shows them."""

    def __init__(self, recording: Recording, people: int | None = None) -> None:
        """`people` states a closed session, in which there are no more numbers than that."""
        if people is not None and people < 1:
            raise InputError(f"a session cannot have {people} people; give 1 or more")
        self.recording, self._as_opened, self._people = recording, recording, people
        """With its cameras as they have been corrected. The poses are in its room's frame."""
        self.pipeline = Pipeline(recording.room, recording.origin_ns())
        self._stop: BaseException | None = None

    def run(
        self, frames: Iterable[Frame] | None = None, fork: bool = False
    ) -> Generator[HeadPoses, None, None]:
        """Yields the first poses once the last frame is read. `frames` stand in for its own.

        If the reading is cut short, it yields the poses up to there, and then raises the cause.
        """
        frames = self._as_opened.frames() if frames is None else frames
        with ExitStack() as stack:
            kept = {
                camera: stack.enter_context(closing(Spool(HeadViews)))
                for camera in self.recording.room.feeds
            }
            seen = stack.enter_context(closing(self.pipeline.views(frames, fork=fork)))
            thought = self._think(_keeping(seen, kept), kept)
        with closing(thought):
            yield from thought.poses()
        if self._stop:
            raise self._stop

    def health(self) -> Health:
        notes = [note for note in self.recording.notes if note not in self._as_opened.notes]
        return self.pipeline.health().with_warnings(notes + self._as_opened.remarks())

    def _think(self, views: Iterator[HeadViews], kept: dict[str, Spool[HeadViews]]) -> Afterthought:
        later: Sequence[Corrections] = ()
        for rethinks in range(MAX_RETHINKS + 1):
            room, has_later = self.recording.room, bool(later)
            thought = Afterthought(room.settings, Space(room.bounds, room.targets), self._people)
            monitor = Monitor(room.is_one_assumed_camera, room.time_offsets_s, foreknown=later)
            self.pipeline.stage = RoomStage(thought.fuser, monitor)
            try:
                early = self._fuse(views, thought, may_give_up=rethinks < MAX_RETHINKS)
            except STOPS as error:
                self._stop = error
                break
            later = () if early or has_later else faults.on_the_way(monitor.found)
            if rethinks == MAX_RETHINKS or not (early or later):
                break
            thought.close()
            try:
                deque(views if not rethinks else (), maxlen=0)
            except STOPS as error:
                self._stop = error
            changes = [Corrections(0, early), *later]
            log.info("Thinking again: %s", "; ".join(r for c in changes for r in remarks_on(c)))
            self.recording = faults.corrected_recording(self.recording, early)
            self.pipeline.first_stamp_ns = self.recording.origin_ns()
            views = self._corrected(kept)
        return thought

    def _fuse(
        self, views: Iterator[HeadViews], thought: Afterthought, may_give_up: bool
    ) -> dict[str, Correction]:
        """Returns the faults that were there all along, as soon as they are known."""
        stage, considered = self.pipeline.stage, 0
        found = stage.monitor.found
        for of_image in views:
            thought.keep(stage.add(of_image))
            if may_give_up and considered < len(found) and faults.is_settled(found):
                considered = len(found)
                if early := faults.from_the_start(found, self.recording):
                    return early
        thought.keep(stage.flush())
        stage.monitor.finish()
        return faults.from_the_start(found, self.recording)

    def _corrected(self, kept: dict[str, Spool[HeadViews]]) -> Iterator[HeadViews]:
        old, new = self._as_opened.room.feeds, self.recording.room.feeds
        cameras = (
            map(faults.corrected_views, kept[c], repeat(old[c]), repeat(new[c])) for c in kept
        )
        (start_s, end_s), origin_ns = self.recording.span_s, self.recording.origin_ns()
        for views in heapq.merge(*cameras, key=lambda views: views.stamp_ns):
            if start_s is None or start_s <= (views.stamp_ns - origin_ns) / SECOND < (end_s or 0):
                yield views


def _keeping(seen: Iterable[HeadViews], kept: dict[str, Spool[HeadViews]]) -> Iterator[HeadViews]:
    for views in seen:
        kept[views.viewpoint.camera].append(views)
        yield views
