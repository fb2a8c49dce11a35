"""Lays out one visitor's page, and draws it anew whenever the state has changed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nicegui import ui

from headpose_ros.room.targets import ELSEWHERE, person_of, person_target
from headpose_ros.viewer.moment import UNNAMED, Moment
from headpose_ros.viewer.playback import Playback
from headpose_ros.viewer.review_panel import ReviewPanel
from headpose_ros.viewer.stage import Stage
from headpose_ros.viewer.subject import Subject, Visit
from headpose_ros.viewer.target_panel import TargetPanel
from headpose_ros.viewer.time_panel import TimePanel

TICK_S, ANSWER_S = 0.05, 10
STOPPED = "{} has stopped, or the connection to it is lost. Nothing is known until it is back."


class Page:
    """Shows a live room, or a stored run with its time and its review."""

    def __init__(self, subject: Subject) -> None:
        self._visit = visit = Visit(subject)
        self._run = run = subject if isinstance(subject, Playback) else None
        self._watch, self._shared = subject.watch(), object()
        visit.said = run.remark if run else ""
        ui.add_css(Path(__file__).with_name("page.css"))
        for kind in (ui.input, ui.number, ui.select):
            kind.default_props("dense outlined")
        ui.button.default_props("no-caps unelevated dense")
        ui.label(STOPPED.format("The viewer" if run else "The room")).classes("stopped")
        with ui.element().classes("page") as self._page:
            self._page.visible = False  # until it shows the state
            with ui.element("header"):
                ui.label(subject.title).classes("title")
                self._said = ui.label().classes("said").props("role=status")
                self._unsaved = ui.label().classes("unsaved")
            with ui.element().classes("views"):
                self._stage = Stage(visit)
                self._time = TimePanel(visit, run) if run else None
            with ui.element().classes("panels"):
                self._lay_out_panels(run)
        ui.timer(TICK_S, self._tick)

    def _lay_out_panels(self, run: Playback | None) -> None:
        self._people = ui.label().classes("lines people")
        with ui.tabs().props("dense no-caps") as tabs:
            names = ["Names", "Targets", "Finish", "Cameras"] if run else ["Cameras", "Targets"]
            for name in names:
                ui.tab(name)
        self._review: ReviewPanel | None = None
        with ui.tab_panels(tabs, value=names[0], animated=False) as self._tabs:
            with ui.tab_panel("Targets"):
                self._targets = TargetPanel(self._visit)
            with ui.tab_panel("Cameras"):
                self._health = ui.label().classes("lines health")
            if run:
                with ui.tab_panel("Names"):
                    self._review = ReviewPanel(self._visit, run.review)
                with ui.tab_panel("Finish"):
                    self._finish = ui.button("Compute and export", on_click=self._start_finishing)
                    self._outcome = ui.label().classes("lines outcome")
        self._person = ""

    def _start_finishing(self) -> None:
        with self._visit.acting():
            self._visit.sketch, self._visit.said = None, ""
            if self._run:
                self._run.start_finishing()

    async def _tick(self) -> None:
        visit, run = self._visit, self._run
        if self._time:
            self._time.tick()
        time_s, editor = visit.time_s, visit.subject.editor
        moment = await asyncio.to_thread(self._watch, time_s)
        shared = moment, editor.marked, editor.is_unsaved, run and run.outcome
        if not visit.is_drawn or shared != self._shared:
            visit.moment, self._shared, visit.is_drawn = moment, shared, True
            self._draw()
            # A slow browser then gets fewer moments, and no queue of old ones.
            with suppress(TimeoutError):
                await ui.run_javascript("0", timeout=ANSWER_S)

    def _draw(self) -> None:
        visit = self._visit
        self._page.visible = True
        self._stage.draw()
        self._targets.draw()
        self._people.text = "\n".join(_people_in_words(visit.moment))
        self._health.text = "\n".join(visit.moment.health)
        self._said.text = visit.said
        self._unsaved.text = "Not saved yet" * visit.subject.editor.is_unsaved
        if self._run and self._time and self._review:
            self._time.draw()
            self._review.draw()
            self._outcome.text, self._finish.enabled = self._run.outcome, not self._run.is_finishing
            if visit.person and visit.person != self._person:
                self._tabs.value = "Names"
            self._person = visit.person


def _people_in_words(moment: Moment) -> Sequence[str]:
    if moment.heads is None:
        return ["Unknown: no poses arrive."]
    heads = [head for head in moment.heads if not head.is_struck]
    names, lines = {person_target(head.row.person): head.name for head in heads}, []
    for head in heads:
        other = person_of(head.target)
        seen = names.get(head.target, head.target if other is None else UNNAMED.format(other))
        place = ", ".join(f"{metres:.1f}" for metres in head.row.position[:2])
        lines.append(f"{head.name} at ({place}) m looks {'at ' * (head.target != ELSEWHERE)}{seen}")
    return lines or ["Nobody is there."]
