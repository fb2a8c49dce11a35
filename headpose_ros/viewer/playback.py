"""A finished run or a recorded session, as the subject of a page."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from headpose_ros.attention.episodes import STEADY_NS
from headpose_ros.attention.tracker import AttentionTracker
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND
from headpose_ros.recordings.recording import Recording
from headpose_ros.results.footage import footage_of
from headpose_ros.results.instants import instants_of
from headpose_ros.results.labels import NOBODY, without_struck
from headpose_ros.results.participants import Participants
from headpose_ros.results.rows import PoseRow, PoseTable
from headpose_ros.results.run import LOOKS_FOLDER, RUN_FILE
from headpose_ros.results.seeking import Seeker
from headpose_ros.results.stored import Results, with_episodes_of
from headpose_ros.room.pictured_targets import as_measured
from headpose_ros.room.target_entries import with_cameras_named
from headpose_ros.room.target_saving import Marked, MarkedFile
from headpose_ros.room.targets import ELSEWHERE, Target
from headpose_ros.viewer.editor import Editor
from headpose_ros.viewer.moment import Head, Moment, Picture
from headpose_ros.viewer.review import Review

HISTORY_S = 5.0
"""For targets that are not computed yet, attention is worked out from this much of the past."""
SAME_M, SAMPLED_PLACES = 0.01, 500
FINISH = (
    "This saves the targets, computes who looks at what, and writes tables and a report. "
    "The run's own files stay as they are."
)
Finish = Callable[[Results, Path, Path | None], tuple[Path, Path]]


class Playback:
    """Holds a stored result, with the targets and names that its visitors give it."""

    def __init__(
        self, results: Results, recording: Path | None, file: Path, finish: Finish
    ) -> None:
        self._run, self._recording, self._finish = results, recording, finish
        self.title, self.first_and_last_s = results.folder.resolve().name, results.first_and_last_s
        self._rows = PoseTable.of(results.rows)
        self._times_s, places = self._rows.column("time_s"), self._rows.column("position")
        self.places = places[:: 1 + len(places) // SAMPLED_PLACES]
        self.health = _health_of(results)
        self._footage: tuple[Recording, int] | None = None
        try:
            self._footage = footage_of(results, recording)
        except InputError as error:
            if recording:  # otherwise the run may well have no images
                raise
            self.health.insert(0, f"No pictures: {error}")
        self.remark = self.health[0] if not self._footage or _doubts_about(results) else ""
        store = MarkedFile(file)
        self.editor = Editor(self, store, store.read(tuple(map(self.stated, results.targets))))
        self.editor.placed()  # refuses a file that does not fit the cameras
        self.review = Review(_with_latest_looks(results))
        self.outcome, self.is_finishing = FINISH, False

    @property
    def is_computed(self) -> bool:
        """Whether the timeline's looks are those for the targets that the page shows."""
        now, then = self.editor.placed(), {t.name: t for t in self.review.people.results.targets}
        return len(now) == len(then) and all(_is_same(t, then.get(t.name)) for t in now)

    def placed(self, targets: tuple[Target, ...]) -> tuple[Target, ...]:
        room = self._run.room_with(targets)
        named = with_cameras_named(room.targets, room.feeds, "the targets")
        return replace(room, targets=named).placed_targets

    def stated(self, target: Target) -> Target:
        run = self._run
        if target.pixels:
            return replace(target, corners=None, eye=None)
        return as_measured(target, run.cameras[0].rotation, run.lift_m) if run.lift_m else target

    def stated_camera(self, camera: Camera) -> Camera:
        return next(stated for stated in self._run.cameras if stated.name == camera.name)

    def use(self, targets: tuple[Target, ...]) -> None:
        """Each visitor's next moment has them."""

    def note_saved(self, marked: Marked) -> str:
        areas = [(c, own) for c in self._run.cameras if (own := marked.ignored.get(c.name))]
        struck = ", ".join(self.review.strike_within(areas))
        return f"Struck out for staying in an ignored area: number {struck}." if struck else ""

    def start_finishing(self) -> None:
        if not self.is_finishing:
            self.editor.save()
            self.is_finishing, self.outcome = True, "Computing …"
            threading.Thread(target=self._finish_now, daemon=True).start()

    def _finish_now(self) -> None:
        outcome = "It has failed; the terminal says why."
        try:
            looks, tables = self._finish(self._run, self.editor.file.path, self._recording)
            self.review.use(with_episodes_of(self._run, looks))
            lines = [
                f"The tables and report.html are in {tables.resolve()}",
                f"The new result is in {looks.resolve()}",
            ]
            outcome = "\n\n".join([*_doubts_about(self._run), *lines])
        except (InputError, OSError) as error:
            outcome = f"Not exported: {error}"
        finally:
            self.is_finishing, self.outcome = False, outcome

    def watch(self) -> Callable[[float], Moment]:
        seeker = self._footage and Seeker(*self._footage, self._run.frame_s)
        last: tuple[object, Participants | None, Moment] = None, None, Moment()

        def moment_at(time_s: float) -> Moment:
            nonlocal last
            people, key = self.review.people, (self._instant_s(time_s), self.editor.marked)
            if key != last[0] or people is not last[1]:
                frames = seeker.at(key[0]) if seeker else {}
                pictures = {name: Picture(f.image, age_s) for name, (f, age_s) in frames.items()}
                last = key, people, self._moment(key[0], people, pictures)
            return last[2]

        return moment_at

    def _instant_s(self, time_s: float) -> float:
        """Returns the time of the nearest poses, so that the pictures are theirs."""
        index = int(self._times_s.searchsorted(time_s))
        near_s = self._times_s[max(0, index - 1) : index + 1].tolist()
        best_s: float = min(near_s, key=lambda t: abs(t - time_s), default=time_s)
        return best_s if abs(best_s - time_s) <= self._run.frame_s / 2 + 1e-3 else time_s

    def _moment(
        self, time_s: float, people: Participants, pictures: Mapping[str, Picture]
    ) -> Moment:
        looks, heads = self._looks(time_s, people), []
        rows = self._between(time_s - self._run.frame_s / 2, time_s + self._run.frame_s / 2)
        nearest = sorted(rows, key=lambda row: -abs(row.time_s - time_s))
        for person, row in sorted(
            {r.person: r for r in nearest}.items(), key=lambda p: (len(p[0]), p[0])
        ):
            name, target = people.name(person, time_s), looks.get(person, ELSEWHERE)
            heads.append(Head(row, name, target, is_struck=name == NOBODY))
        cameras = {c.name: self._run.moves.at(c, time_s) for c in self._run.cameras}
        return Moment(cameras, heads, pictures, self.health)

    def _looks(self, time_s: float, people: Participants) -> dict[str, str]:
        if self.is_computed:
            stamp_ns = time_s * SECOND + SECOND / 1000
            begun = (e for e in people.results.episodes if e.start_ns <= stamp_ns < (e.end_ns or 0))
            return {str(e.people[0]): e.target for e in begun if e.kind == "attention"}
        least = self._run.room_with(()).settings.min_confidence
        tracker, looks = AttentionTracker(self.editor.placed(), least), dict[str, str]()
        rows = self._between(
            time_s - HISTORY_S, time_s + STEADY_NS / SECOND
        )  # looks are dated back
        real = [row for row in without_struck(rows, people.labels) if row.person.isdecimal()]
        for poses in instants_of(real, self._run):
            looks = {str(head.person): head.target for head in tracker.add(poses).heads} or looks
        return looks

    def _between(self, start_s: float, end_s: float) -> Sequence[PoseRow]:
        return self._rows[slice(*self._times_s.searchsorted([start_s, end_s]))]


def _with_latest_looks(results: Results) -> Results:
    """Takes those that the page has computed earlier, unless the run is newer."""
    own, later = results.folder / RUN_FILE, results.folder / LOOKS_FOLDER / RUN_FILE
    is_later = own.exists() and later.exists() and later.stat().st_mtime >= own.stat().st_mtime
    return with_episodes_of(results, later.parent) if is_later else results


def _is_same(target: Target, other: Target | None) -> bool:
    if other is None or target.corners is None or other.corners is None:
        return other is not None and target.frame == other.frame != ""
    return target.corners.shape == other.corners.shape and np.allclose(
        target.corners, other.corners, atol=SAME_M
    )


def _doubts_about(results: Results) -> list[str]:
    faults = results.health.faults if results.health else []
    early = ["The run ends early."] * bool(results.cut_short)
    return [*(f"Cannot be trusted: {fault}" for fault in faults), *early]


def _health_of(results: Results) -> list[str]:
    lines = _doubts_about(results)
    for name, camera in results.health.cameras.items() if results.health else ():
        met = "" if camera.met_share is None else f", {camera.met_share:.0%} of its rays met others"
        lines.append(f"{name}: {camera.images} images{met}")
    return [*lines, *(results.health.warnings if results.health else ()), *results.assumed]
