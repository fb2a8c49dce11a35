"""The page that a live room and a stored run share."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array, Image
from headpose_ros.drawing.heads import draw_curve, draw_heads, draw_targets
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.targets import ELSEWHERE, Target, person_of
from headpose_ros.viewer.editor import Changes, Editor, paragraphs
from headpose_ros.viewer.pointing import Click
from headpose_ros.viewer.scene import WATCHED, Scene, quaternion
from headpose_ros.viewer.server import PrivateServer

OVERVIEW = "(the room in 3D)"
SMALL_PX, LARGE_PX, JPEG_QUALITY = 480, 1280, 75
PICTURE_M, VIEW_ANGLE = 0.2, math.radians(50)
"""A camera's large picture hangs this far before it, and fills this angle from top to bottom."""
RAY_STEPS, PANEL_PX = 150, 250


class Page:
    """Shows a room. What its visitors do takes effect in `handle_input`, in the caller's thread."""

    def __init__(
        self,
        host: str,
        port: int,
        apply: Callable[[tuple[Target, ...]], None],
        save: Callable[[Changes], str],
    ) -> None:
        self.server = PrivateServer(host, port)
        self._input: deque[Callable[[], None]] = deque(maxlen=200)
        self._scene, self._cameras = Scene(self.server), dict[str, Camera]()
        self._rows: Sequence[PoseRow] = ()
        self._watched: set[str] = set()
        gui = self.server.gui
        gui.configure_theme(
            control_layout="fixed", dark_mode=True, show_logo=False, show_share_button=False
        )
        self.server.scene.configure_default_lights(cast_shadow=False)
        # What changes its length comes last, so that no button moves under the pointer.
        with gui.add_folder("Targets"):
            self._through = gui.add_dropdown("Look through", [OVERVIEW])
            self.editor = Editor(self.server, self.later, apply, save)
        with gui.add_folder("Cameras"):
            self._health = gui.add_html("")
        with gui.add_folder("People"):
            self._people = gui.add_html("")
        panel = gui.add_panel()
        self._folder = panel.add_tab("Pictures")
        panel.dock_left()
        panel.set_width(PANEL_PX)
        self._pictures: dict[str, Any] = {}
        self._large: Any = None
        self._through.on_update(self.later(lambda _: self._look_through()))
        self.server.scene.on_click()(self.later(self._on_click))
        self._scene.show_cameras([])

    @property
    def is_open(self) -> bool:
        return bool(self.server.get_clients())

    def later(self, handle: Callable[[Any], None]) -> Callable[[Any], None]:
        return lambda event: self._input.append(partial(handle, event))

    def handle_input(self) -> bool:
        """Returns whether there was any."""
        had_input = bool(self._input)
        while self._input:
            try:
                self._input.popleft()()
            except (InputError, OSError) as error:
                self.editor.say(str(error))
        if had_input:
            self._scene.show_rays(self.editor.rays)
        return had_input

    def show_cameras(self, cameras: Sequence[Camera]) -> None:
        self._cameras = {camera.name: camera for camera in cameras}
        self._scene.show_cameras(cameras)
        self._through.options = [OVERVIEW, *self._cameras]

    def show_health(self, lines: list[str]) -> None:
        self._health.content = paragraphs(lines)

    def show_people(
        self,
        rows: Sequence[PoseRow],
        looks: Mapping[str, str],
        name: Callable[[str], str] = "Person {}".format,
        spreads: Mapping[str, Array] | None = None,
    ) -> None:
        """Takes by number what each one looks at, and the covariance of their place."""
        self._rows, self._watched = rows, set(looks.values())
        names = {row.person: name(row.person) for row in rows}
        with self.server.atomic():
            self._scene.show_targets(self.editor.targets, self._watched)
            self._scene.show_people(rows, names, looks, spreads or {})
        lines = []
        for row in rows:
            target = looks.get(row.person, ELSEWHERE)
            seen = target if (other := person_of(target)) is None else name(str(other))
            place = ", ".join(f"{metres:.1f}" for metres in row.position[:2])
            looks_at = seen if target == ELSEWHERE else f"at {seen}"
            lines.append(f"{names[row.person]} at ({place}) m looks {looks_at}")
        self._people.content = paragraphs(lines or ["Nobody is there."])

    def show_picture(self, name: str, image: Image) -> None:
        """Shows a camera's image with the people and targets of the last `show_people`."""
        camera, is_large = self._cameras[name], name == self._through.value
        picture = self._annotated(camera, image, SMALL_PX)
        if name not in self._pictures:
            with self._folder:
                self._pictures[name] = self.server.gui.add_image(
                    picture, label=name, format="jpeg", jpeg_quality=JPEG_QUALITY
                )
        self._pictures[name].image = picture
        if is_large and self._large:
            self._large.image = self._annotated(camera, image, LARGE_PX)

    def _annotated(self, camera: Camera, image: Image, most_px: int) -> Image:
        scale = min(1, most_px / image.shape[1])
        picture = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        for start, end in self.editor.rays:
            draw_curve(picture, camera, np.linspace(start, end, RAY_STEPS)[1:], WATCHED[::-1], 1)
        draw_targets(picture, camera, self.editor.targets, self._watched)
        draw_heads(picture, camera, self._rows)
        return cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)

    def _look_through(self) -> None:
        if self._large:
            self._large.remove()
        self._large, (eye, middle), up = None, self._scene.overview, np.array([0, 0, 1.0])
        if camera := self._cameras.get(self._through.value):
            eye, middle = camera.position, camera.position + PICTURE_M * camera.rotation[2]
            up = -camera.rotation[1]
            self._large = self.server.scene.add_image(
                "/picture",
                np.zeros((2, 2, 3), np.uint8),
                *_picture_size_m(camera),
                format="jpeg",
                jpeg_quality=JPEG_QUALITY,
                cast_shadow=False,
                receive_shadow=False,
                wxyz=quaternion(Rotation.from_matrix(camera.rotation.T)),
                position=middle,
            )
        for client in self.server.get_clients().values():
            view = client.camera
            # On a narrow screen, it is the picture's width that has to fit.
            narrowness = max(1, camera.size[0] / camera.size[1] / view.aspect) if camera else 1
            with client.atomic():
                view.near, view.fov = 0.02, 2 * math.atan(narrowness * math.tan(VIEW_ANGLE / 2))
                view.up_direction, view.position, view.look_at = up, eye, middle

    def _on_click(self, event: Any) -> None:
        if camera := self._cameras.get(self._through.value):
            start = camera.rotation @ (event.ray_origin - camera.position)
            way = camera.rotation @ event.ray_direction
            shares = (start + way * (PICTURE_M - start[2]) / way[2])[:2] / _picture_size_m(camera)
            if np.abs(shares).max() <= 0.5:
                ray = camera.ray((shares + 0.5) * camera.size - 0.5)
                self.editor.click(camera.name, Click(camera.position, ray))


def _picture_size_m(camera: Camera) -> tuple[float, float]:
    height_m = 2 * PICTURE_M * math.tan(VIEW_ANGLE / 2)
    return height_m * camera.size[0] / camera.size[1], height_m
