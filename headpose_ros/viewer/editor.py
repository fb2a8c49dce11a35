"""The part of the page in which targets are drawn, dragged, removed and saved."""

from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import numpy as np
import viser
import viser.transforms

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.names import spelled_as
from headpose_ros.room.target_entries import entries_of, targets_of
from headpose_ros.room.targets import Target
from headpose_ros.viewer.pointing import Click, located

NONE = "(none)"
MAX_MISS_M, RAY_M = 0.25, 15
Changes = Mapping[str, Target | None]
"""By name. None removes a target."""
Later = Callable[[Callable[[Any], None]], Callable[[Any], None]]
"""Wraps a handler so that it runs in the page's own thread."""


class Editor:
    """Holds the targets. `apply` gets all after each change, and `save` those that changed."""

    def __init__(
        self,
        server: viser.ViserServer,
        later: Later,
        apply: Callable[[tuple[Target, ...]], None],
        save: Callable[[Changes], str],
    ) -> None:
        self._server, self._later, self._apply, self._save = server, later, apply, save
        self.targets: tuple[Target, ...] = ()
        self._changes: dict[str, Target | None] = {}
        self._clicks: dict[str, list[Click]] = {}
        self._drawn, self._count = "", 0
        """The name of what is being drawn, and the clicks that it takes in each camera."""
        self._handle: Any = None
        gui = server.gui
        self._name = gui.add_text("Name", "screen")
        gui.add_button("Draw a screen").on_click(later(lambda _: self._start(2)))
        gui.add_button("Draw a point").on_click(later(lambda _: self._start(1)))
        self._chosen = gui.add_dropdown("Drag", [NONE])
        self._chosen.on_update(later(lambda _: self._grab()))
        self._remove = gui.add_button("Remove it", visible=False)
        self._remove.on_click(later(lambda _: self._change(self._chosen.value, None)))
        gui.add_button("Save").on_click(later(lambda _: self._store()))
        self._status = gui.add_html("")

    @property
    def rays(self) -> Array:
        """The lines along which the clicks so far lie."""
        clicks = [click for of_camera in self._clicks.values() for click in of_camera]
        return np.reshape([[c.eye, c.eye + RAY_M * c.ray] for c in clicks], (-1, 2, 3))

    def show(self, targets: tuple[Target, ...]) -> None:
        self.targets = targets
        if (options := (NONE, *(target.name for target in targets))) != self._chosen.options:
            self._chosen.options = options
            self._grab()

    def say(self, text: str) -> None:
        self._status.content = paragraphs([text])

    def click(self, camera: str, click: Click) -> None:
        if not self._count:
            self.say("Press a Draw button first.")
            return
        earlier = self._clicks.get(camera, [])
        self._clicks[camera] = [*earlier, click] if len(earlier) < self._count else [click]
        if len(self._clicks[camera]) < self._count or not (
            found := located(self._clicks, self._count)
        ):
            self.say("Now click the opposite corner.")
        elif found[1] > MAX_MISS_M:
            del self._clicks[camera]
            self.say(f"The clicks miss each other by {found[1]:.1f} m. Click the same spots again.")
        else:
            self._change(self._drawn, Target(self._drawn, found[0]))
            is_sure = sum(len(clicks) == self._count for clicks in self._clicks.values()) > 1
            self.say(
                f"Placed, to within {100 * found[1]:.0f} cm of the clicks. Save it."
                if is_sure
                else "Its distance is a guess. Click the same in another camera, or drag it in 3D."
            )

    def _start(self, count: int) -> None:
        name = spelled_as(self._name.value.strip(), [target.name for target in self.targets])
        targets_of({name: {"point": [0, 0, 0]}}, "the name")
        self._drawn, self._count, self._clicks = name, count, {}
        what = "two opposite corners" if count == 2 else "it"
        self.say(f'"{name}": look through a camera, and click {what} in its picture.')

    def _change(self, name: str, target: Target | None) -> None:
        changed = {t.name: t for t in self.targets} | {name: target}
        targets = tuple(filter(None, changed.values()))
        targets_of(entries_of(targets), "the targets")
        self._changes[name] = target
        self.show(targets)
        self._apply(targets)
        self.say("Not saved yet.")

    def _grab(self) -> None:
        """Puts arrows on the chosen target, by which it moves and turns."""
        if self._handle:
            self._handle.remove()
        chosen = next((t for t in self.targets if t.name == self._chosen.value), None)
        self._handle, self._remove.visible = None, chosen is not None
        if chosen is None or (corners := chosen.corners) is None:
            return
        self._clicks, self._count, middle = {}, 0, corners.mean(axis=0)
        handle = self._handle = self._server.scene.add_transform_controls(
            "/handle", 0.8, position=middle, disable_rotations=len(corners) == 1, depth_test=False
        )

        def follow(_: object) -> None:
            turned = (corners - middle) @ viser.transforms.SO3(handle.wxyz).as_matrix().T
            self._change(
                chosen.name,
                Target(chosen.name, turned + handle.position, is_opaque=chosen.is_opaque),
            )

        handle.on_update(self._later(follow))

    def _store(self) -> None:
        if not self._changes:
            raise InputError("No target has changed.")
        self.say(f"Saved into {self._save(self._changes)}.")
        self._changes, self._clicks, self._count = {}, {}, 0


def paragraphs(lines: list[str]) -> str:
    """Returns HTML in which the lines stay text."""
    style = "margin: 0.25em 0.8em; font-size: 0.8em; overflow-wrap: anywhere"
    return "".join(f'<p style="{style}">{escape(line)}</p>' for line in lines)
