"""The reference room: 5 × 7 m, a table, a window, ceiling lamps and cameras at 2.7 m."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import cycle

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.geometry.camera import Camera
from headpose_ros.room.targets import Target
from headpose_ros.simulation.mesh import Material, Mesh, rigid_mesh
from headpose_ros.simulation.panoramas import random_view
from headpose_ros.simulation.renderer import Lighting

HALF_ROOM_M = np.array([2.5, 3.5])
CEILING_M, CAMERA_HEIGHT_M = 3.0, 2.7
HALF_TABLE_M = np.array([0.4, 0.8])
TABLE_HEIGHT_M = 0.74
SEATS = [np.array([x, y]) for x in (-0.75, 0.75) for y in (-0.42, 0.42)]
CAMERA_PLACES = {  # the corners, then the middles of the walls
    "southwest": (-1, -1),
    "northeast": (1, 1),
    "southeast": (1, -1),
    "northwest": (-1, 1),
    "south": (0, -1),
    "north": (0, 1),
    "east": (1, 0),
    "west": (-1, 0),
}
BOARD_COLOURS = [(200, 130, 60), (250, 250, 250), (50, 85, 130)]
X, Y, Z = np.eye(3)


@dataclass(frozen=True)
class Scenery:
    """All of a room that never moves."""

    meshes: list[Mesh]
    lighting: Lighting


def room_cameras(rng: np.random.Generator, count: int, width: int) -> list[Camera]:
    """Returns cameras of about 65° with barrel distortion, each aimed a little differently."""
    cameras = []
    for name, side in CAMERA_PLACES.items():
        position = np.array([*side * (HALF_ROOM_M - 0.1), CAMERA_HEIGHT_M])
        target = np.array([0, 0, 0.9]) + rng.normal(0, [0.15, 0.15, 0.05])
        focal_px, barrel = width * rng.uniform(0.78, 0.84), rng.uniform(-0.2, -0.1)
        size = (width, width * 3 // 4)
        cameras.append(Camera.looking_at(name, position, target, size, focal_px, barrel))
    return cameras[:count]


def furnish(
    rng: np.random.Generator,
    panoramas: list[Image],
    seats: list[Array],
    half_table_m: Array = HALF_TABLE_M,
) -> Scenery:
    half_x, half_y = HALF_ROOM_M
    corner, across, along = np.array([-half_x, -half_y, 0]), 2 * half_x * X, 2 * half_y * Y
    top = corner + CEILING_M * Z
    meshes = [_panel(corner, across, along, _floor(rng)), _panel(top, along, across, _paint(rng))]
    for side in (across, along, -across, -along):
        meshes.append(_panel(top, side, -CEILING_M * Z, _wall(rng, panoramas)))
        top = top + side

    wood = _paint(rng) * np.array([0.45, 0.65, 0.85])
    meshes += _furniture(np.zeros(2), half_table_m, TABLE_HEIGHT_M, wood.astype(np.uint8))
    for seat in seats:
        meshes += _furniture(seat, np.array([0.2, 0.2]), 0.46, (0.4 * wood).astype(np.uint8))

    # Two cameras look into the window, as in Voit's room.
    daylight = np.full((2, 2, 3), 255, np.uint8)
    pane = np.array([-1.3, half_y - 0.02, 2.5])
    meshes.append(_panel(pane, 2.6 * X, -1.5 * Z, daylight, Material.GLOWING))
    lamps = [[*rng.uniform(-0.7, 0.7, 2) * HALF_ROOM_M, CEILING_M - 0.25] for _ in range(3)]
    warmth = np.array([[0.75, 0.92, 1.05]] * 3 + [[1.1, 1.0, 0.9]])
    strength = np.append(rng.uniform(0.25, 0.8, 3), rng.uniform(1.0, 1.8))[:, None]
    lighting = Lighting(
        ambient=np.full(3, rng.uniform(0.2, 0.35)),
        lamp_positions=np.array([*lamps, [0, half_y - 0.2, 1.9]]),
        lamp_colours=warmth * strength,
    )
    return Scenery(meshes, lighting)


def with_boards(scenery: Scenery, targets: Iterable[Target]) -> Scenery:
    """Adds a framed board for each rectangle, so that it is seen where people look."""
    boards = []
    for target, colour in zip(targets, cycle(BOARD_COLOURS)):
        if target.corners is not None:
            first, second, _, last = target.corners
            face = np.pad(np.full((60, 60, 3), colour, np.uint8), [(2, 2), (2, 2), (0, 0)])
            boards.append(_panel(first, second - first, last - first, face))
    return replace(scenery, meshes=scenery.meshes + boards)


def with_picture(scenery: Scenery, picture: Image, centre: Array, side_m: float) -> Scenery:
    """Hangs a square picture on the wall that is nearest to `centre`."""
    axis = int(np.argmax(np.abs(centre[:2]) / HALF_ROOM_M))
    across = side_m * np.cross(np.sign(centre[axis]) * np.eye(3)[axis], Z)
    panel = _panel(centre - across / 2 + side_m * Z / 2, across, -side_m * Z, picture)
    return replace(scenery, meshes=[*scenery.meshes, panel])


def _panel(
    corner: Array, across: Array, down: Array, texture: Image, material: Material = Material.SCENERY
) -> Mesh:
    grid = np.array([[corner, corner + across], [corner + down, corner + across + down]])
    return rigid_mesh(grid, np.cross(across, down), texture, material)


def _furniture(centre: Array, half: Array, height: float, texture: Image) -> list[Mesh]:
    """Returns a board on four legs."""
    across, along = 2 * half[0] * X, 2 * half[1] * Y
    corner = np.array([*centre - half, height])
    meshes = [_panel(corner, across, along, texture)]
    for side in (across, along, -across, -along):
        leg = 0.05 * side / np.linalg.norm(side)
        meshes.append(_panel(corner, side, -0.05 * Z, texture))
        meshes += [_panel(at, leg, -height * Z, texture) for at in (corner, corner + side - leg)]
        corner = corner + side
    return meshes


def _paint(rng: np.random.Generator, size: tuple[int, int] = (64, 64)) -> Image:
    colour = rng.uniform(150, 225) * rng.uniform(0.88, 1, 3)
    stains = cv2.resize(rng.normal(1, 0.025, (12, 12)), size, interpolation=cv2.INTER_CUBIC)
    return np.asarray((stains[..., None] * colour).clip(0, 255), np.uint8)


def _floor(rng: np.random.Generator) -> Image:
    boards = np.kron(rng.normal(1, 0.07, (7, 32)), np.ones((73, 16)))
    grain = boards * rng.normal(1, 0.04, boards.shape)
    return np.asarray(grain[..., None] * rng.uniform(80, 140) * rng.uniform(0.7, 1, 3), np.uint8)


def _wall(rng: np.random.Generator, panoramas: list[Image]) -> Image:
    wall = _paint(rng, (768, 384))
    for left in range(20, 768, 250):
        width, height, top = (int(v) for v in rng.uniform([120, 110, 50], [225, 220, 140]))
        area = wall[top : top + height, left : left + width]
        if panoramas:
            photograph = panoramas[rng.integers(len(panoramas))]
            area[:] = random_view(rng, photograph, (width, height), zoom=1.0)
        else:
            abstract = rng.integers(30, 230, (4, 4, 3), np.uint8)
            area[:] = cv2.resize(abstract, (width, height), interpolation=cv2.INTER_NEAREST)
    return wall
