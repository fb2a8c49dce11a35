"""Reads a rigged person of the VALID library from a plain glTF file."""

import struct
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pygltflib
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.simulation.mesh import Material, Mesh
from headpose_ros.simulation.skeleton import BONES, HEAD, Posture, bone_transforms

GLTF_TO_BODY = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
EYES_TO_EARS_M = np.array([-0.07, 0.0, -0.012])
"""From between the eyeballs to between the ears."""
CHEEK_M = np.array([0.08, 0.04, -0.02])
_COMPONENTS = {5121: np.uint8, 5123: np.uint16, 5125: np.uint32, 5126: np.float32}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


@dataclass(frozen=True, eq=False)
class Avatar:
    """All coordinates are those of the rest pose."""

    meshes: list[Mesh]
    joints: Array
    head: Array
    """The midpoint between the ears."""
    skin: Array
    """The colour of the cheeks, BGR from 0 to 1."""

    def head_position(self, posture: Posture) -> Array:
        transform = bone_transforms(posture, self.joints)[HEAD]
        return np.asarray(transform[:3, :3] @ self.head + transform[:3, 3])


def load_avatar(path: Path) -> Avatar:
    try:
        return _Gltf(path).avatar()
    except (OSError, LookupError, ValueError, struct.error) as error:
        raise InputError(f"{path}: not a rigged VALID avatar in plain glTF ({error!r})") from error


def _colours_near(mesh: Mesh, point: Array) -> Array:
    nearest = np.argsort(np.linalg.norm(mesh.positions - point, axis=1))[:20]
    columns, rows = (mesh.uvs[nearest] * (len(mesh.texture) - 1)).astype(int).T
    return np.asarray(mesh.texture[rows, columns] / 255)


class _Gltf:
    def __init__(self, path: Path) -> None:
        self._file = pygltflib.GLTF2.load_binary(path)
        self._blob = self._file.binary_blob()
        self._nodes = self._file.nodes
        self._parents = {c: i for i, node in enumerate(self._nodes) for c in node.children}
        self._rest: dict[int | None, Array] = {None: GLTF_TO_BODY}

    def avatar(self) -> Avatar:
        pivots = {node.name: self._at_rest(i)[:3, 3] for i, node in enumerate(self._nodes)}
        head = (pivots["LeftEye"] + pivots["RightEye"]) / 2 + EYES_TO_EARS_M
        meshes = [self._mesh(node) for node in self._nodes if node.mesh is not None]
        body = max(meshes, key=lambda mesh: (mesh.material == Material.BODY, len(mesh.positions)))
        skin = np.median(_colours_near(body, head + CHEEK_M), axis=0)
        return Avatar(meshes, np.array([pivots[bone] for bone in BONES]), head, skin)

    def _at_rest(self, index: int | None) -> Array:
        if index not in self._rest:
            node, local = self._nodes[index], np.eye(4)
            turn = Rotation.from_quat(node.rotation or [0, 0, 0, 1]).as_matrix()
            local[:3, :3] = turn * (node.scale or 1)
            local[:3, 3] = node.translation or 0
            self._rest[index] = self._at_rest(self._parents.get(index or 0)) @ local
        return self._rest[index]

    def _moving_bone(self, index: int) -> int:
        """Fingers, eyes and the like follow the nearest bone above them that moves."""
        while self._nodes[index].name not in BONES:
            index = self._parents[index]
        return BONES.index(self._nodes[index].name)

    def _mesh(self, node: pygltflib.Node) -> Mesh:
        primitive, skin = self._file.meshes[node.mesh].primitives[0], self._file.skins[node.skin]
        fields = primitive.attributes
        joints, weights = self._array(fields.JOINTS_0), self._array(fields.WEIGHTS_0)
        unbind = self._array(skin.inverseBindMatrices).reshape(-1, 4, 4).transpose(0, 2, 1)
        binds = np.array([self._at_rest(joint) for joint in skin.joints]) @ unbind
        to_rest = np.einsum("vk,vkij->vij", weights, binds[joints])[:, :3]
        positions = np.einsum("vij,vj->vi", to_rest[..., :3], self._array(fields.POSITION))
        normals = np.einsum("vij,vj->vi", to_rest[..., :3], self._array(fields.NORMAL))
        kinds = {"eye": Material.EYE, "wig": Material.WIG}
        return Mesh(
            positions=positions + to_rest[..., 3],
            normals=normals / np.linalg.norm(normals, axis=1, keepdims=True),
            uvs=self._array(fields.TEXCOORD_0),
            bones=np.array([self._moving_bone(joint) for joint in skin.joints])[joints],
            weights=weights,
            triangles=self._array(primitive.indices).reshape(-1, 3),
            texture=self._texture(primitive.material),
            material=kinds.get(node.name[-3:], Material.BODY),
        )

    def _array(self, index: int) -> Array:
        accessor = self._file.accessors[index]
        view = self._file.bufferViews[accessor.bufferView]
        kind: np.dtype[np.generic] = np.dtype(_COMPONENTS[accessor.componentType])
        width = _WIDTHS[accessor.type]
        strides = (view.byteStride or kind.itemsize * width, kind.itemsize)
        offset = (view.byteOffset or 0) + (accessor.byteOffset or 0)
        return np.ndarray((accessor.count, width), kind, self._blob, offset, strides)

    def _texture(self, material: int) -> Image:
        texture = self._file.materials[material].pbrMetallicRoughness.baseColorTexture.index
        image = self._file.images[self._file.textures[texture].source]
        view = self._file.bufferViews[image.bufferView]
        encoded = np.frombuffer(self._blob, np.uint8, view.byteLength, view.byteOffset or 0)
        # Half size still gives a head 200 texels, more than any rendering of it has.
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_REDUCED_COLOR_2))
