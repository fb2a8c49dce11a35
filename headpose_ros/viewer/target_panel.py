"""The buttons with which targets and areas are drawn, moved, removed and saved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from nicegui import ui

from headpose_ros.errors import InputError
from headpose_ros.room.targets import Target
from headpose_ros.viewer.sketch import ADVICE, Shape, Sketch
from headpose_ros.viewer.subject import Visit

BUTTONS: dict[Shape, str] = {
    "point": "Point",
    "screen": "Screen",
    "outline": "Outline",
    "area": "Ignore area",
}


def offer(select: ui.select, options: Sequence[str], value: str) -> None:
    if list(options) != select.options or (value or None) != select.value:
        select.set_options(list(options), value=value or None)


class TargetPanel:
    """What cannot be pressed is greyed and never hidden, so that nothing moves."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._editor = visit, visit.subject.editor
        self._filled: object = None
        self._fresh = ""
        does, editor = visit.does, self._editor
        self._name = ui.input("Name of a new target")
        with ui.element().classes("buttons"):
            self._shapes = {
                shape: ui.button(text, on_click=does(partial(self._start, shape)))
                for shape, text in BUTTONS.items()
            }
        with ui.element().classes("buttons"):
            self._close = ui.button("Close", on_click=does(self._close_outline))
            self._done = ui.button("Stop drawing", on_click=does(self._stop))
            self._clear = ui.button("Clear areas", on_click=does(self._clear_areas))
        self._chosen = ui.select([], label="Change a target", clearable=True)
        self._chosen.on_value_change(self._choose)
        with ui.element().classes("buttons"):
            self._fields = [ui.number(text) for text in ("x (m)", "y (m)", "z (m)", "Turn (°)")]
        with ui.element().classes("buttons"):
            self._move = ui.button("Move", on_click=does(self._move_chosen))
            self._distance = ui.number("Distance (m)").style("flex: 1.6")
            self._set = ui.button("Set", on_click=does(self._set_distance))
        with ui.element().classes("buttons"):
            self._remove = ui.button("Remove it", on_click=does(self._remove_chosen))
            self._undo = ui.button("Undo", on_click=does(lambda: self._stop(editor.undo)))
            self._save = ui.button("Save", on_click=does(lambda: self._stop(editor.save)))

    def draw(self) -> None:
        visit, editor, sketch = self._visit, self._editor, self._visit.sketch
        placed = {target.name: target for target in editor.placed()}
        chosen = placed.get(visit.target)
        offer(self._chosen, list(placed), chosen.name if chosen else "")
        if not sketch and self._name.value in ("", self._fresh):
            self._name.value = self._fresh = editor.fresh_name()
        for shape, button in self._shapes.items():
            button.props["aria-pressed"] = str(bool(sketch and sketch.shape == shape)).lower()
        corners = chosen.corners if chosen else None
        if (visit.target, editor.marked) != self._filled:
            self._filled, self._distance.value = (
                (visit.target, editor.marked),
                chosen and chosen.distance_m,
            )
            values = [None] * 4 if corners is None else [*corners.mean(axis=0).round(2).tolist(), 0]
            for field, value in zip(self._fields, values, strict=True):
                field.value = value
        self._close.enabled = bool(sketch and sketch.pixels[1:])
        self._done.enabled, self._remove.enabled = bool(sketch), bool(chosen)
        self._clear.enabled = bool(editor.marked.ignored.get(visit.camera))
        self._undo.enabled, self._save.enabled = editor.can_undo, editor.is_unsaved
        for control in (*self._fields, self._move):
            control.enabled = corners is not None
        self._distance.enabled = self._set.enabled = bool(chosen and len(chosen.pixels) == 1)

    def _start(self, shape: Shape) -> str:
        self._stop()
        name = (self._name.value or "").strip() or self._editor.fresh_name()
        if shape != "area":
            self._editor.require_free(name)
        visit = self._visit
        visit.sketch, visit.target = Sketch(self._editor, shape, name), ""
        visit.through = visit.camera or next(iter(visit.moment.pictures), "")
        visit.is_playing = False
        return ADVICE[shape]

    def _stop(self, then: Callable[[], str | None] = str) -> str | None:
        sketch, self._visit.sketch = self._visit.sketch, None
        if sketch and sketch.closed and self._name.value.strip() == sketch.name:
            self._name.value = ""
        return then()

    def _close_outline(self) -> str:
        return self._visit.sketch.close() if self._visit.sketch else ""

    def _clear_areas(self) -> None:
        self._editor.ignore(self._visit.camera, ())

    def _choose(self) -> None:
        with self._visit.acting():
            self._visit.target = self._chosen.value or ""
            if self._visit.target:
                self._stop()

    def _remove_chosen(self) -> str:
        self._editor.remove(self._stated().name)
        return f'Removed "{self._visit.target}".'

    def _move_chosen(self) -> None:
        if None in (values := [field.value for field in self._fields]):
            raise InputError("Fill in all four numbers.")
        self._editor.move(self._stated().name, np.array(values[:3], float), values[3] or 0)

    def _set_distance(self) -> None:
        self._editor.put(replace(self._stated(), distance_m=self._distance.value))

    def _stated(self) -> Target:
        for target in self._editor.marked.targets:
            if target.name == self._visit.target:
                return target
        raise InputError("Choose a target first.")
