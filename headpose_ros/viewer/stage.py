"""The large view, and a small one of each camera and of the room in 3D."""

from functools import partial

import numpy as np
from nicegui import events, ui

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.targets import Target
from headpose_ros.viewer.moment import Picture
from headpose_ros.viewer.orbit import Orbit
from headpose_ros.viewer.overlay import WATCHED, Overlay, blank, radius_px
from headpose_ros.viewer.subject import Visit

LARGE_PX, SMALL_PX = 1280, 240
RAY_M, RAY_STEPS = 15, 150
REACH = 0.02
"""How far beside something a click still takes it, as a share of the picture's width."""
ZOOM_STEP = 1.4
DRAG = "e => e.buttons && emit([e.offsetX, e.offsetY].map(px => px / e.target.clientWidth))"
"""Reports the pointer only while a button is down, in widths of the picture."""


class _Screen:
    """Shows one picture under its overlay."""

    def __init__(self, most_px: int, kinds: tuple[str, ...] = ()) -> None:
        self._most_px, self.size = most_px, (most_px, most_px * 9 // 16)
        self._shown: object = None
        self.image = ui.interactive_image(blank(self.size), events=list(kinds), sanitize=False)
        with self.image:
            self._remark = ui.label().classes("remark")

    def show(self, camera: Camera, picture: Picture | None, overlay: Overlay) -> None:
        scale = min(1, self._most_px / camera.size[0])
        self.size = round(scale * camera.size[0]), round(scale * camera.size[1])
        if (picture, self.size) != self._shown:
            self._shown = picture, self.size
            self.image.style(f"--aspect: {self.size[0] / self.size[1]}")
            self.image.set_source(picture.as_url(self.size) if picture else blank(self.size))
        self.image.content = overlay.svg(self.size)
        self._remark.text = picture.remark if picture else "No picture" * bool(camera.name)

    def show_nothing(self, why: str) -> None:
        self._shown, self.image.content, self._remark.text = None, "", why
        self.image.set_source(blank(self.size))


class Stage:
    """Draws the visit's moment, and takes the clicks on it."""

    def __init__(self, visit: Visit) -> None:
        self._visit, self._orbit = visit, Orbit()
        self._orbit.include(visit.subject.places)
        self._camera: Camera | None = None
        self._targets: tuple[Target, ...] = ()
        self._held: Array | None = None
        self._dragged_from: Array | None = None
        with ui.element().classes("large"):
            self._large = _Screen(LARGE_PX, ("click", "mousedown", "mouseup"))
            self._large.image.on_mouse(self._on_mouse)
            self._large.image.on("mousemove", self._on_drag, throttle=0.1, js_handler=DRAG)
            with ui.element().classes("zoom") as self._zoom:
                for sign, factor in (("+", ZOOM_STEP), ("−", 1 / ZOOM_STEP)):
                    ui.button(sign, on_click=visit.does(partial(self._zoom_by, factor)))
        self._strip = ui.element().classes("strip")
        self._small: dict[str, tuple[ui.element, _Screen]] = {}

    def draw(self) -> None:
        visit, moment = self._visit, self._visit.moment
        self._targets = visit.subject.editor.placed()
        cameras = [camera for camera in moment.cameras.values() if camera]
        places = [
            *(c.position + reach * c.rotation[2] for c in cameras for reach in (0, 1)),
            *(head.row.position for head in moment.heads or ()),
            *(corner for t in self._targets if t.corners is not None for corner in t.corners),
        ]
        self._orbit.include(np.reshape(places or [0, 0, 0], (-1, 3)))
        views = {"": self._orbit.camera(), **moment.cameras}
        if list(views) != list(self._small):
            self._make_strip(list(views))
        self._zoom.set_visibility(not visit.camera)
        for name, camera in views.items():
            button, screen = self._small[name]
            button.props["aria-pressed"] = str(name == visit.camera).lower()
            overlay = camera and self._overlay(camera, cameras)
            for shown in [screen, self._large][: 1 + (name == visit.camera)]:
                if camera and overlay:
                    shown.show(camera, moment.pictures.get(name), overlay)
                else:
                    shown.show_nothing("Not calibrated")
        self._camera = views.get(visit.camera)

    def _make_strip(self, names: list[str]) -> None:
        self._strip.clear()
        self._small = {}
        for name in names:
            with self._strip, ui.element("button") as button:
                button.on("click", self._visit.does(partial(setattr, self._visit, "through", name)))
                self._small[name] = button, _Screen(SMALL_PX)
                ui.label(name or "The room in 3D").classes("caption")

    def _overlay(self, camera: Camera, cameras: list[Camera]) -> Overlay:
        visit, overlay, heads = self._visit, Overlay(camera), self._visit.moment.heads or ()
        if not camera.name:
            has_floor = any(real.viewpoint.knows_floor for real in cameras)
            floor_m = cameras[0].viewpoint.floor_m if has_floor else self._orbit.low[2]
            overlay.room(cameras, np.append(self._orbit.low[:2], floor_m), self._orbit.high)
            overlay.doubts(heads)
        for area in visit.subject.editor.marked.ignored.get(camera.name, ()):
            overlay.area(np.array(area))
        overlay.targets(self._targets, heads, visit.target)
        overlay.looks(heads, self._targets)
        overlay.heads(heads, visit.person)
        if sketch := visit.sketch:
            for eye, ray in sketch.rays():
                overlay.lines(eye + np.outer([0.1, RAY_M], ray), WATCHED, "thin", RAY_STEPS)
            if sketch.camera and sketch.camera.name == camera.name:
                overlay.clicks(sketch.pixels)
        return overlay

    def _zoom_by(self, factor: float) -> None:
        self._orbit.zoom = max(1, self._orbit.zoom * factor)

    def _on_mouse(self, event: events.MouseEventArguments) -> None:
        if (camera := self._camera) is None:
            return
        pixel = np.array([event.image_x, event.image_y]) / self._large.size * camera.size - 0.5
        with self._visit.acting():
            if event.type == "click":
                self._click(camera, pixel)
            elif event.type == "mousedown":
                self._held = self._held_at(camera, pixel)
                self._dragged_from = pixel if self._held is None and not camera.name else None
            else:
                held, self._held, self._dragged_from = self._held, None, None
                if held is not None:
                    self._drop(camera, held, pixel)

    def _on_drag(self, event: events.GenericEventArguments) -> None:
        if self._dragged_from is not None:
            with self._visit.acting():
                pixel = np.array(event.args, float) * self._large.size[0]
                self._orbit.turn(pixel - self._dragged_from)
                self._dragged_from = pixel

    def _click(self, camera: Camera, pixel: Array) -> None:
        visit = self._visit
        if visit.sketch and not camera.name:
            raise InputError("Choose a camera's picture first, among the small ones.")
        if visit.sketch:
            visit.said = visit.sketch.click(camera, pixel)
            return
        gaps = {
            row.person: _gap(camera, row.position, pixel) - radius_px(camera, row.position)
            for row in (head.row for head in visit.moment.heads or ())
        }
        near = [person for person, gap in gaps.items() if gap < REACH * camera.size[0]]
        visit.person = min(near, key=gaps.__getitem__, default="")
        visit.is_playing = visit.is_playing and not near

    def _held_at(self, camera: Camera, pixel: Array) -> Array | None:
        """Returns the middle of the chosen target, if the pointer has taken that in 3D."""
        for target in (t for t in self._targets if t.name == self._visit.target):
            if target.corners is not None and not camera.name:
                middle = np.asarray(target.corners.mean(axis=0))
                return middle if _gap(camera, middle, pixel) < REACH * camera.size[0] else None
        return None

    def _drop(self, camera: Camera, middle: Array, pixel: Array) -> None:
        ray = camera.ray(pixel)
        if ray[2] < 0 and _gap(camera, middle, pixel) > REACH * camera.size[0]:
            place = camera.position + ray * (middle[2] - camera.position[2]) / ray[2]
            self._visit.subject.editor.move(self._visit.target, place)


def _gap(camera: Camera, place: Array, pixel: Array) -> float:
    is_seen = camera.viewpoint.sees(place)
    return float(np.linalg.norm(camera.project(place)[0] - pixel)) if is_seen else np.inf
