"""The room in 3D: cameras, heads with their uncertainty, targets and lines of attention."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import viser
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.drawing.heads import ARROW_M, person_colour
from headpose_ros.drawing.outlines import frustum_lines, outline_of
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.geometry.orientation import rotation_of
from headpose_ros.results.rows import PoseRow
from headpose_ros.room.targets import Target, person_target

GREY, THING, WATCHED = (170, 175, 185), (110, 180, 255), (255, 215, 50)
FAN_M, FAN_STEPS, FAN_SIGMAS = 0.8, 9, 1.645
"""A fan holds the head's direction nine times in ten."""
ABOVE = np.array([0, 0, 0.22])
HEAD_LINES = np.array([[[0, 0, 0], [ARROW_M, 0, 0]], [[0, -0.17, 0], [0, 0.17, 0]]])
"""Out of the face, and from ear to ear, which shows roll."""
Colour = tuple[int, int, int]


def quaternion(rotation: Rotation) -> Array:
    return np.asarray(np.roll(rotation.as_quat(), 1))


class Scene:
    """Keeps viser's scene in step with the room. Names only ever become labels, never paths."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._scene = server, server.scene
        self._heads: dict[str, tuple[Any, Any]] = {}
        self._shown_targets: tuple[Sequence[Target], frozenset[str]] = (), frozenset()
        self._things: list[Any] = []

    def show_cameras(self, cameras: Sequence[Camera]) -> None:
        for number, camera in enumerate(cameras):
            self._lines(f"/cameras/{number}", frustum_lines(camera.viewpoint), GREY)
            self._label(f"/camera_names/{number}", camera.name, camera.position)
        has_floor = any(camera.viewpoint.knows_floor for camera in cameras)
        self._scene.add_grid(
            "/floor",
            20,
            20,
            cell_color=(55, 58, 64),
            section_color=(85, 90, 98),
            visible=has_floor or not cameras,
        )
        places = np.array(
            [c.position + reach * c.rotation[2] for c in cameras for reach in (0, 4)] or [[0, 0, 1]]
        )
        middle, size_m = places.mean(axis=0), max(4, np.ptp(places, axis=0).max())
        self.overview = middle + size_m * np.array([-0.15, -0.75, 0.65]), middle - [0, 0, 0.7]
        start = self._server.initial_camera
        start.position, start.look_at = self.overview

    def show_targets(self, targets: Sequence[Target], watched: Collection[str]) -> None:
        lit = frozenset(target.name for target in targets if target.name in watched)
        if (targets, lit) == self._shown_targets:
            return
        self._shown_targets, earlier, self._things = (targets, lit), self._things, []
        for handle in earlier:
            handle.remove()
        for number, target in enumerate(targets):
            if (corners := target.corners) is not None:
                top = np.append(corners.mean(axis=0)[:2], corners[:, 2].max())
                self._things += [
                    self._lines(
                        f"/targets/{number}",
                        outline_of(corners),
                        WATCHED if target.name in lit else THING,
                        3,
                    ),
                    self._label(f"/target_names/{number}", target.name, top),
                ]

    def show_people(
        self,
        rows: Sequence[PoseRow],
        names: Mapping[str, str],
        looks: Mapping[str, str],
        spreads: Mapping[str, Array],
    ) -> None:
        """Takes by number each one's name, target, and the covariance of their place if known."""
        for person in self._heads.keys() - names.keys():
            for handle in self._heads.pop(person):
                handle.remove()
        places = {
            t.name: t.corners.mean(axis=0) for t in self._shown_targets[0] if t.corners is not None
        }
        places |= {person_target(row.person): row.position for row in rows}
        lines, colours = [np.zeros((0, 2, 3))], [np.zeros((0, 2, 3), np.uint8)]
        for row in rows:
            self._move_head(row, names[row.person])
            own = [_fan(row), *(_doubt(row, spreads[p]) for p in [row.person] if p in spreads)]
            if (seen := places.get(looks.get(row.person, ""))) is not None:
                own.append(np.array([[row.position, seen]]))
            lines.append(np.vstack(own))
            colours.append(np.full(lines[-1].shape, _colour(row.person), np.uint8))
        self._lines("/looks", np.vstack(lines), np.vstack(colours), 1.5)

    def show_rays(self, rays: Array) -> None:
        self._lines("/rays", rays, WATCHED, 1.5)

    def _move_head(self, row: PoseRow, name: str) -> None:
        if row.person not in self._heads:
            path, colour = f"/heads/{row.person.encode().hex()}", _colour(row.person)
            skull = self._scene.add_icosphere(
                path, HEAD_HEIGHT_M / 2, colour, subdivisions=2, cast_shadow=False
            )
            self._lines(f"{path}/axes", HEAD_LINES, colour, 5)
            self._heads[row.person] = skull, self._label(f"{path}_name", name, row.position)
        skull, label = self._heads[row.person]
        skull.position, skull.wxyz = (
            row.position,
            quaternion(rotation_of(row.yaw, row.tilt, row.roll)),
        )
        label.position, label.text = row.position + ABOVE, name

    def _lines(self, path: str, ends: Array, colours: Array | Colour, width: float = 2) -> Any:
        pairs = ends.reshape(-1, 2, 3)
        return self._scene.add_line_segments(
            path, pairs, colours, thickness=width, thickness_units="screen", visible=len(pairs) > 0
        )

    def _label(self, path: str, text: str, below: Array) -> Any:
        return self._scene.add_label(
            path, text, position=below + ABOVE, anchor="bottom-center", depth_test=True
        )


def _colour(person: str) -> Colour:
    red, green, blue = (round(255 * share) for share in person_colour(person))
    return red, green, blue


def _fan(row: PoseRow) -> Array:
    half = min(np.pi, FAN_SIGMAS * np.nan_to_num(row.yaw_std))
    yaws = row.yaw + np.linspace(-half, half, FAN_STEPS)
    arc = FAN_M * angles.direction(yaws, np.full(FAN_STEPS, np.nan_to_num(row.tilt))).T
    path = row.position + np.vstack([np.zeros(3), arc, np.zeros(3)])
    return np.stack([path[:-1], path[1:]], axis=1)


def _doubt(row: PoseRow, covariance: Array) -> Array:
    """Returns a line along which the head's place is least sure."""
    variances, axes = np.linalg.eigh(covariance)
    reach = FAN_SIGMAS * np.sqrt(max(variances[-1], 0)) * axes[:, -1]
    return np.array([[row.position - reach, row.position + reach]])
