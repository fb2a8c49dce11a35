"""Meshes that sit on a head, in metres from between the ears: x forward, y left, z up."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.simulation.mesh import Material, Mesh, rigid_mesh
from headpose_ros.simulation.skeleton import BONES, HEAD

MAKEHUMAN_TO_HEAD = 0.1 * np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
"""MakeHuman counts in decimetres, with y up and z forward."""
CROWN_M = np.array([-0.008, 0, 0.135])
NECK_M, SHOULDERS_M = -0.08, -0.25
"""Between these heights, long hair goes over from following the head to lying on the chest."""


@cache
def dome() -> Mesh:
    """Returns a lumpy dome that hangs to the shoulders. A look cuts it to length."""
    rng = np.random.default_rng(0)
    down, around = np.meshgrid(np.linspace(0, 2, 25), np.linspace(-np.pi, np.pi, 33), indexing="ij")
    polar = np.minimum(down, 1) * np.pi / 2
    normals = np.dstack(
        [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)]
    )
    hanging = np.maximum(down - 1, 0)
    lumps = 1 + 0.07 * gaussian_filter(rng.normal(size=down.shape), 0.8) * np.sin(polar)
    lumps[:, -1] = lumps[:, 0]
    radius = lumps * (1 - 0.2 * np.sin(np.pi * hanging))
    grid = normals * radius[..., None] * [0.108, 0.086, 0.098] + [-0.008, 0, 0.035]
    grid[..., 2] -= 0.29 * hanging
    return rigid_mesh(grid, normals, _strands(rng, 10, 70), Material.HEADWEAR, HEAD)


@cache
def brim(start_deg: float, end_deg: float, width_m: float) -> Mesh:
    """Returns a cap's peak or a hat's brim between two azimuths."""
    around = np.radians(np.linspace(start_deg, end_deg, 17))
    taper = 1 if end_deg - start_deg >= 360 else np.sin(np.linspace(0, np.pi, 17)) ** 0.5
    outwards = np.column_stack([np.cos(around), np.sin(around), np.full(17, -0.25)])
    inner = outwards * [0.1, 0.08, 0] + [-0.008, 0, 0.052]
    grid = np.array([inner, inner + (outwards.T * width_m * taper).T])
    return rigid_mesh(grid, np.eye(3)[2], np.full((2, 2, 3), 40, np.uint8), Material.BRIM, HEAD)


def load_hairdos(folder: Path) -> list[Mesh]:
    """Reads MakeHuman's hair meshes, which come without textures."""
    if not (paths := sorted(folder.glob("*.obj"))):
        raise InputError(f"{folder}: no .obj mesh of hair; see docs/training.md")
    return [_hairdo(path, np.random.default_rng(index)) for index, path in enumerate(paths)]


def _hairdo(path: Path, rng: np.random.Generator) -> Mesh:
    lines = [line.split() for line in path.read_text().splitlines()]
    positions = np.array([line[1:4] for line in lines if line[:1] == ["v"]], float)
    faces = [[int(c.split("/")[0]) - 1 for c in line[1:]] for line in lines if line[:1] == ["f"]]
    triangles = np.array([[f[0], *f[i : i + 2]] for f in faces for i in range(1, len(f) - 1)])
    positions = _on_head(positions @ MAKEHUMAN_TO_HEAD.T)

    # Strands run down from a whorl. The cards' own normals would light each one differently.
    x, y, z = positions.T
    outwards = positions - np.column_stack([0 * x - 0.01, 0 * y, np.minimum(z, 0.03)])
    normals = outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
    uvs = np.column_stack([np.arctan2(y, x + 0.02) / (2 * np.pi) + 0.5, 1.5 * z])
    on_chest = np.interp(z, [SHOULDERS_M, NECK_M], [1, 0])
    bones = np.tile([HEAD, BONES.index("Spine1"), 0, 0], (len(z), 1))
    weights = np.column_stack([1 - on_chest, on_chest, 0 * z, 0 * z])
    normals = normals + rng.normal(0, 0.15, normals.shape)
    texture = _strands(rng, 0, 130)
    return Mesh(positions, normals, uvs, bones, weights, triangles, texture, Material.HAIRDO)


def _on_head(positions: Array) -> Array:
    """Each mesh was made for a body of another height, so its own top says where the head is."""
    top = positions[positions[:, 2] > positions[:, 2].max() - 0.07]
    middle = (top.min(axis=0) + top.max(axis=0)) / 2
    spare_m = max(0, np.ptp(top[:, 1]) - 0.16) / 2  # thick hair stands off above as at the sides
    return np.asarray(1.04 * (positions - [middle[0], 0, top[:, 2].max() - spare_m]) + CROWN_M)


def _strands(rng: np.random.Generator, darkest: int, lightest: int) -> Image:
    strands = cv2.resize(rng.uniform(darkest, lightest, (12, 96)), (256, 256)).astype(np.uint8)
    return np.dstack([strands] * 3)
