"""A stored run's time: Play, a slider, and the timeline."""

import time
from functools import partial

from nicegui import events, ui

from headpose_ros.results.participants import Participants
from headpose_ros.viewer import timeline
from headpose_ros.viewer.overlay import blank
from headpose_ros.viewer.playback import Playback
from headpose_ros.viewer.subject import Visit

WIDTHS_S = {"All": float("inf"), "5 min": 300.0, "30 s": 30.0}
MAX_LANES = 100


class TimePanel:
    """Moves the visit's time."""

    def __init__(self, visit: Visit, run: Playback) -> None:
        self._visit, self._run, self._ticked_s = visit, run, time.monotonic()
        self._first_s, self._last_s = self._span_s = run.first_and_last_s
        visit.time_s = self._first_s
        self._shown: object = None
        self._people = run.review.people
        with ui.element().classes("clock"):
            self._play = ui.button("Play", on_click=visit.does(self._toggle))
            self._field = ui.number("Time (s)").props("debounce=400")
            self._slider = ui.slider(min=self._first_s, max=self._last_s, step=0.01)
            self._width = ui.toggle(list(WIDTHS_S), value="All", on_change=visit.does(str)).props(
                "no-caps"
            )
        # Unlike changes of the value, these events come only from the visitor.
        for control in (self._field, self._slider):
            control.on("update:model-value", lambda e: self._go(e.args), [None], throttle=0.05)
        with ui.element().classes("lanes"):
            self._names = ui.element().classes("names")
            self._lanes = ui.interactive_image(on_mouse=self._on_click, sanitize=False)
            with self._lanes:
                self._cursor = ui.element().classes("cursor")
        self._keys = ui.element().classes("keys")
        self._names_shown: list[str] = []

    def tick(self) -> None:
        elapsed_s, self._ticked_s = time.monotonic() - self._ticked_s, time.monotonic()
        if self._visit.is_playing:
            self._go(self._visit.time_s + elapsed_s)
            self._visit.is_playing = self._visit.time_s < self._last_s

    def draw(self) -> None:
        time_s, people = self._visit.time_s, self._run.review.people
        self._play.text = "Pause" if self._visit.is_playing else "Play"
        self._field.value = self._slider.value = round(time_s, 2)
        whole_s = max(self._last_s - self._first_s, 1e-3)
        width_s = min(WIDTHS_S[self._width.value], whole_s)
        start_s = self._first_s + min(
            (time_s - self._first_s) // width_s * width_s, whole_s - width_s
        )
        self._span_s = start_s, start_s + width_s
        if people is not self._people or self._shown != (self._span_s, self._run.is_computed):
            self._shown, self._people = (self._span_s, self._run.is_computed), people
            self._draw_lanes(people)
        self._cursor.style(f"left: {100 * (time_s - start_s) / width_s:.2f}%")

    def _draw_lanes(self, people: Participants) -> None:
        start_s, end_s = self._span_s
        there = [
            n for n, own in people.visits.items() if any(a < end_s and start_s < b for a, b in own)
        ]
        names = self._names_shown = there[:MAX_LANES]
        height = timeline.LANE * max(1, len(names))
        self._lanes.set_source(blank((timeline.COLUMNS, height)))
        self._lanes.style(f"height: {height}px")
        self._lanes.content = timeline.lanes_svg(people, names, self._span_s)
        self._names.clear()
        with self._names:
            for name in names:
                label = ui.label(name).style(f"color: {timeline.person_colour(people, name)}")
                label.on("click", partial(self._choose, name, people.visits[name][0][0]))
        self._keys.clear()
        with self._keys:
            ui.label(f"{start_s:.0f} to {end_s:.0f} s")
            for text, colour in [*timeline.KEYS.items(), *timeline.thing_colours(people).items()]:
                ui.label(text).classes("key").style(f"--key: {colour}")
            ui.label("A look at someone has their colour.")
            if len(there) > len(names):
                ui.label(f"{len(there) - len(names)} more people show in a shorter stretch.")
            if not self._run.is_computed:
                ui.label("These looks are for other targets, until you compute them anew.")

    def _toggle(self) -> None:
        if self._visit.time_s >= self._last_s:
            self._go(self._first_s)
        self._visit.is_playing = not self._visit.is_playing

    def _go(self, time_s: float | str | None) -> None:
        if time_s not in (None, ""):
            with self._visit.acting():
                self._visit.time_s = min(max(float(time_s or 0), self._first_s), self._last_s)

    def _on_click(self, event: events.MouseEventArguments) -> None:
        start_s, end_s = self._span_s
        time_s = start_s + (end_s - start_s) * event.image_x / timeline.COLUMNS
        lane = int(event.image_y // timeline.LANE)
        self._go(time_s)
        for name in self._names_shown[lane : lane + 1]:
            self._choose(name, time_s)

    def _choose(self, name: str, time_s: float) -> None:
        self._go(time_s)
        if rows := self._run.review.people.everyone.get(name):
            index = int(rows.column("time_s").searchsorted(time_s))
            self._visit.person = rows[min(index, len(rows) - 1)].person
