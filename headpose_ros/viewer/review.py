"""Names, joins, splits and strikes out a run's numbers, and keeps that in its `labels.csv`."""

import re
from collections.abc import Iterable

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.files.names import Names, tidied
from headpose_ros.files.output import keep_copy, rewrite, scratch
from headpose_ros.geometry.camera import Camera
from headpose_ros.results.labels import NOBODY, Labels, Stint, labels_of
from headpose_ros.results.participants import Participants
from headpose_ros.results.rows import PoseTable, indices_by
from headpose_ros.results.run import LABELS_FILE
from headpose_ros.results.stored import Results
from headpose_ros.room.polygons import Polygons, is_inside
from headpose_ros.viewer.moment import UNNAMED

SAMPLED_POSES, MOSTLY = 50, 0.9


class Review:
    """Each change starts from the file as it is now, and is in the file at once."""

    def __init__(self, results: Results) -> None:
        self._results, self._file = results, results.folder / LABELS_FILE
        self.people = Participants(results, labels_of(results), UNNAMED)
        self._history: list[Labels] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._history)

    def use(self, results: Results) -> None:
        self._results, self.people = results, Participants(results, self.people.labels, UNNAMED)

    def name(self, person: str, time_s: float, label: str, from_now: bool = False) -> None:
        """Names the number for the stretch around this time in which it has one name, or none."""
        labels = labels_of(self._results)
        start_s, end_s = labels.stretch_s(person, time_s)
        if from_now:
            start_s = round(time_s - self._results.frame_s / 2, 4)
        known = Names(stint.label for own in labels.stints.values() for stint in own)
        stint = Stint(known.spelling(tidied(label)), start_s, end_s)
        self._change(labels, labels.with_stint(person, stint))

    def join(self, person: str, time_s: float, other: str) -> None:
        """Takes the other's name, with which someone who has no label first gets one."""
        labels = joined = labels_of(self._results)
        number = self.people.everyone[other][0].person
        if other == UNNAMED.format(number):
            own = labels.stints.get(number, [])
            for stint in (Stint(other), *own):
                joined = joined.with_stint(number, stint)
        span_s = labels.stretch_s(person, time_s)
        self._change(labels, joined.with_stint(person, Stint(other, *span_s)))

    def strike_within(self, areas: Iterable[tuple[Camera, Polygons]]) -> list[str]:
        """Strikes out the numbers without a name that stay in a camera's areas."""
        labels = struck = labels_of(self._results)
        rows = PoseTable.of(self._results.rows)
        for camera, polygons in areas:
            for person, own in indices_by(rows.column("person")).items():
                places = rows[own[:: 1 + len(own) // SAMPLED_POSES]].column("position")
                within = [is_inside(pixel, polygons) for pixel in camera.project(places)]
                share = np.mean(camera.viewpoint.covers(places) & within)
                if share >= MOSTLY and not labels.stints.get(person):
                    struck = struck.with_stint(person, Stint(NOBODY))
        if struck is not labels:
            self._change(labels, struck)
        return [person for person, own in struck.stints.items() if own != labels.stints.get(person)]

    def undo(self) -> None:
        if self._history:
            self._write(labels_of(self._results), self._history.pop())

    def _change(self, before: Labels, after: Labels) -> None:
        self._write(before, after)
        self._history.append(before)

    def _write(self, before: Labels, after: Labels) -> None:
        with scratch(self._results.folder) as stage:
            before.write(trial := stage / LABELS_FILE)
            has_more = self._file.exists() and trial.read_bytes() != self._file.read_bytes()
            after.write(trial)
            try:
                checked = labels_of(self._results, trial) if any(after.stints.values()) else after
            except InputError as error:
                cause = re.sub(rf"^{re.escape(str(trial))}(, line \d+)?: |;[^;]*$", "", str(error))
                raise InputError(f"Not changed: {cause}.") from error
            if has_more:  # such as a user's own columns
                keep_copy(self._file)
            rewrite(self._file, trial.read_text("utf-8"))
        self.people = Participants(self._results, checked, UNNAMED)
