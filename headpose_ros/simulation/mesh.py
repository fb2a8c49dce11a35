"""Textured triangles, as the renderer takes them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from headpose_ros.arrays import Array, Image


class Material(IntEnum):
    """Tells the fragment shader how to colour a mesh."""

    SCENERY = 0
    GLOWING = 1
    BODY = 2
    EYE = 3
    WIG = 4
    HEADWEAR = 5
    HAIRDO = 6
    BRIM = 7


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles with a texture, whose vertices follow bones."""

    positions: Array
    normals: Array
    uvs: Array
    bones: Array
    """Four bone numbers per vertex."""
    weights: Array
    triangles: Array
    texture: Image
    material: Material


def rigid_mesh(
    grid: Array, normals: Array, texture: Image, material: Material, bone: int = 0
) -> Mesh:
    """Returns the mesh of a rows × columns × 3 grid of points, which follows one bone."""
    rows, columns, _ = grid.shape
    index = np.arange(rows * columns).reshape(rows, columns)
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    uvs = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))
    return Mesh(
        positions=grid.reshape(-1, 3),
        normals=np.broadcast_to(normals, grid.shape).reshape(-1, 3),
        uvs=uvs.reshape(-1, 2),
        bones=np.full((index.size, 4), bone),
        weights=np.full((index.size, 4), 0.25),
        triangles=np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3),
        texture=texture,
        material=material,
    )
