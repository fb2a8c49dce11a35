"""The buttons with which a stored run's numbers get their names."""

from functools import partial

from nicegui import ui

from headpose_ros.errors import InputError
from headpose_ros.results.labels import NOBODY
from headpose_ros.viewer.review import Review
from headpose_ros.viewer.subject import Visit
from headpose_ros.viewer.target_panel import offer


class ReviewPanel:
    """Acts on the chosen number, at the visit's time."""

    def __init__(self, visit: Visit, review: Review) -> None:
        self._visit, self._review, does = visit, review, visit.does
        self._filled: object = None
        self._who = ui.label().classes("line")
        self._name = ui.input("Their name").on("keydown.enter", does(self._give_name))
        with ui.element().classes("buttons"):
            give = ui.button("Name", on_click=does(self._give_name))
            split = ui.button("Name from here on", on_click=does(partial(self._give_name, True)))
        with ui.element().classes("buttons"):
            self._other = ui.select([], label="Is the same as")
            join = ui.button("Join", on_click=does(self._join))
        with ui.element().classes("buttons"):
            self._strike = ui.button("Strike out", on_click=does(self._toggle_strike))
            self._undo = ui.button("Take back", on_click=does(review.undo))
        self._controls = self._name, give, split, self._other, join, self._strike

    def draw(self) -> None:
        person, label = self._visit.person, self._label()
        self._who.text = f"Number {person}" if person else "Click a head, or a lane."
        if (person, label) != self._filled:
            self._filled, self._name.value = (person, label), "" if label == NOBODY else label
        own = self._review.people.name(person, self._visit.time_s)
        others = [name for name in self._review.people.everyone if name != own]
        offer(self._other, others, self._other.value if self._other.value in others else "")
        self._strike.text = "Bring back" if label == NOBODY else "Strike out"
        self._undo.enabled = self._review.can_undo
        for control in self._controls:
            control.enabled = bool(person)

    def _label(self) -> str:
        return self._review.people.labels.of(self._visit.person, self._visit.time_s)

    def _give_name(self, from_now: bool = False) -> str:
        return self._set(self._name.value, from_now)

    def _toggle_strike(self) -> str:
        return self._set("" if self._label() == NOBODY else NOBODY)

    def _set(self, label: str, from_now: bool = False) -> str:
        self._review.name(self._visit.person, self._visit.time_s, label, from_now)
        return "Kept in labels.csv."

    def _join(self) -> str:
        if self._other.value not in self._review.people.everyone:
            raise InputError("Choose who this is the same as.")
        self._review.join(self._visit.person, self._visit.time_s, self._other.value)
        return "Kept in labels.csv."
