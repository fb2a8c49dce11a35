"""A finished run or a recorded session in the page, with a slider for its time."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.attention.episodes import STEADY_NS
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.errors import InputError
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.footage import footage_of
from headpose_ros.results.instants import instants_of
from headpose_ros.results.labels import labels_of
from headpose_ros.results.participants import Participants
from headpose_ros.results.rows import PoseRow, column
from headpose_ros.results.stored import Results
from headpose_ros.room.feeds import levelling
from headpose_ros.room.target_saving import save_targets
from headpose_ros.room.targets import Target
from headpose_ros.settings import MIN_CONFIDENCE
from headpose_ros.viewer.editor import Changes
from headpose_ros.viewer.page import Page

TICK_S, PICTURE_S = 0.08, 0.3
HISTORY_S = 15.0
"""For changed targets, attention is computed anew from this much of the past."""
READ_ON_S = 2.0
"""Up to this far ahead, reading on is faster than starting again."""


class Playback:
    """Shows a stored result at the time of its slider."""

    def __init__(
        self, results: Results, recording: Path | None, targets_file: Path, host: str, port: int
    ) -> None:
        self._results, self._file = results, targets_file
        self._people = Participants(results, labels_of(results), "Person {}")
        self._times_s = column(results.rows, "time_s").tolist()
        self._footage: _Footage | None = None
        try:
            self._footage = _Footage(*footage_of(results, recording))
        except InputError:
            if recording:  # otherwise the run may well have no images
                raise
        self.page, self._is_edited = Page(host, port, self._note_edit, self._save), False
        self.page.show_cameras(results.cameras)
        self.page.editor.show(results.targets)
        self.page.show_health(self._health())
        first_s, last_s = (self._times_s[0], self._times_s[-1]) if results.rows else (0, 0)
        gui = self.page.server.gui
        with gui.add_folder("Time", order=-1):
            self._slider: Any = gui.add_slider(
                "Time (s)", first_s, round(last_s + 0.01, 2), 0.01, first_s
            )
            self._plays: Any = gui.add_checkbox("Play", False)

    def serve(self) -> None:
        """Runs until Ctrl-C."""
        shown_s, pictured_s, ticked_s, is_stale = None, None, time.monotonic(), True
        while True:
            time.sleep(TICK_S)
            elapsed_s, ticked_s = time.monotonic() - ticked_s, time.monotonic()
            if not self.page.is_open:
                continue
            if self._plays.value:
                self._slider.value = min(self._slider.value + elapsed_s, self._slider.max)
                self._plays.value = self._slider.value < self._slider.max
            time_s, is_stale = self._slider.value, self.page.handle_input()
            if is_stale or time_s != shown_s:
                self._show_people(shown_s := time_s)
            is_due = pictured_s is None or abs(time_s - pictured_s) > PICTURE_S * self._plays.value
            if self._footage and (is_stale or is_due):
                for frame in self._footage.at(pictured_s := time_s):
                    self.page.show_picture(frame.camera, frame.image)

    def _show_people(self, time_s: float) -> None:
        now = self._rows(time_s - self._results.frame_s / 2, time_s + self._results.frame_s / 2)
        rows = list({row.person: row for row in now}.values())
        self.page.show_people(rows, self._looks(time_s), lambda p: self._people.name(p, time_s))

    def _looks(self, time_s: float) -> dict[str, str]:
        if not self._is_edited:
            running = (e for e in self._results.episodes if e.span_s[0] <= time_s < e.span_s[1])
            return {str(e.people[0]): e.target for e in running if e.kind == "attention"}
        least = self._results.settings.get("min_confidence", MIN_CONFIDENCE)
        tracker, looks = AttentionTracker(self.page.editor.targets, least), dict[str, str]()
        rows = self._rows(time_s - HISTORY_S, time_s + STEADY_NS / SECOND)  # looks are dated back
        rows = [row for row in rows if row.person.isdecimal()]
        for poses in instants_of(rows, self._results):
            heads = tracker.add(poses).heads
            looks = {str(head.person): head.target for head in heads} or looks
        return looks

    def _rows(self, start_s: float, end_s: float) -> Sequence[PoseRow]:
        return self._results.rows[
            bisect_left(self._times_s, start_s) : bisect_right(self._times_s, end_s)
        ]

    def _note_edit(self, _: tuple[Target, ...]) -> None:
        self._is_edited = True

    def _save(self, changes: Changes) -> str:
        """A new file gets all targets, so that `headpose attend` can take it."""
        if not self._file.exists():
            changes = {target.name: target for target in self.page.editor.targets}
        if lift_m := self._results.lift_m:  # the file measures from the lone camera
            back = levelling(self._results.cameras[0].rotation).T
            changes = {n: t and t.moved(np.eye(3), -lift_m).moved(back) for n, t in changes.items()}
        save_targets(self._file, changes)
        return self._file.name

    def _health(self) -> list[str]:
        results, lines = self._results, []
        if health := results.health:
            lines += [f"Cannot be trusted: {fault}" for fault in health.faults]
            lines += [
                f"{name}: {camera.images} images"
                + (
                    f", {camera.met_share:.0%} of its rays met others"
                    if camera.met_share is not None
                    else ""
                )
                for name, camera in health.cameras.items()
            ]
            lines += health.warnings
        return [*lines, *results.assumed]


class _Footage:
    """Gives each camera's image at any time."""

    def __init__(self, recording: Recording, first_ns: int) -> None:
        self._recording, self._first_ns = recording, first_ns
        self._frames: Iterator[Frame] = iter(())
        self._latest: dict[str, Frame] = {}
        self._time_s = -READ_ON_S

    def at(self, time_s: float) -> list[Frame]:
        if not self._latest or not 0 <= time_s - self._time_s <= READ_ON_S:
            self._frames = self._recording.between(max(1e-9, time_s - PICTURE_S), None).frames()
            self._latest = {}
        self._time_s, stamp_ns = time_s, self._first_ns + time_s * SECOND
        with suppress(InputError):  # past its end
            while (
                not self._latest
                or max(f.stamp_ns for f in self._latest.values()) <= stamp_ns + SECOND / 50
            ):
                if (frame := next(self._frames, None)) is None:
                    break
                self._latest[frame.camera] = frame
        return list(self._latest.values())
