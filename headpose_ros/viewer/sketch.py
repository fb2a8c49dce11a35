"""A target or an area while one visitor clicks it into the cameras' pictures."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydantic import BaseModel

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.files.validation import validated
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.polygons import OutlineEntry
from headpose_ros.room.targets import Target
from headpose_ros.viewer.editor import Editor
from headpose_ros.viewer.pointing import Click, located

Shape = Literal["point", "screen", "outline", "area"]
CLICKS = {"point": 1, "screen": 2}
ADVICE = {
    "point": "Click it in a camera's picture.",
    "screen": "Click two opposite corners in a camera's picture.",
    "outline": "Click its corners in a camera's picture, and then press Close.",
    "area": "Click the area's corners in a camera's picture, and then press Close.",
}
MAX_MISS_M = 0.25


class _Drawn(BaseModel):
    outline: OutlineEntry


@dataclass
class Sketch:
    """Hands the editor only what whole outlines state, and so never a guess."""

    editor: Editor
    shape: Shape
    name: str
    camera: Camera | None = None
    pixels: list[Array] = field(default_factory=list)
    """The clicks so far in that camera."""
    closed: dict[str, tuple[Camera, Array]] = field(default_factory=dict)

    def click(self, camera: Camera, pixel: Array) -> str:
        """Returns what to do next."""
        is_same = self.camera is not None and self.camera.name == camera.name
        self.camera, self.pixels = camera, [*self.pixels, pixel] if is_same else [pixel]
        if len(self.pixels) == CLICKS.get(self.shape):
            return self.close()
        return "Now click the opposite corner." if self.shape == "screen" else ADVICE[self.shape]

    def close(self) -> str:
        camera, pixels, self.pixels = self.camera, np.round(self.pixels, 1), []
        if camera is None or len(pixels) < CLICKS.get(self.shape, 2):
            raise InputError(ADVICE[self.shape])
        if self.shape == "area":
            earlier = self.editor.marked.ignored.get(camera.name, ())
            self.editor.ignore(camera.name, (*earlier, _outline(pixels)))
            return "Heads there will be ignored. Draw another, or save it."
        if not self.closed:  # another visitor may have taken the name meanwhile
            self.editor.require_free(self.name)
        closed = self.closed | {camera.name: (camera, pixels)}
        self.editor.put(self._target(list(closed.values())))
        self.closed = closed
        if any(t.name == self.name and t.eye is None for t in self.editor.placed()):
            return "Placed. Save it."
        return "Marked, at an unknown distance. A second camera or its distance would place it."

    def rays(self) -> list[Click]:
        """Returns those of the closed outlines, along which other cameras show the thing."""
        return [Click(c.position, ray) for c, own in self.closed.values() for ray in c.rays(own)]

    def _target(self, outlines: list[tuple[Camera, Array]]) -> Target:
        if self.shape == "screen" and outlines[1:]:
            clicks = [[Click(c.position, ray) for ray in c.rays(own)] for c, own in outlines]
            corners, miss_m = located(clicks)
            if miss_m > MAX_MISS_M:
                raise InputError(f"The clicks miss each other by {miss_m:.1f} m. Click again.")
            return self.editor.owner.stated(Target(self.name, corners))
        pixels = {}
        for camera, own in outlines:
            ahead = camera.position + camera.rays(np.array(_outline(own)))
            pixels[camera.name] = self.editor.owner.stated_camera(camera).project(ahead)
        return Target(self.name, pixels=pixels, is_opaque=False)


def _outline(pixels: Array) -> OutlineEntry:
    return validated(_Drawn, {"outline": pixels.tolist()}, "What you have drawn").outline
