"""Draws people and scenery with OpenGL. Needs no display and no GPU."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from importlib.resources import files
from typing import Any

import moderngl
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.geometry.camera import Camera
from headpose_ros.simulation.avatar import Avatar
from headpose_ros.simulation.looks import Look
from headpose_ros.simulation.mesh import Material, Mesh
from headpose_ros.simulation.skeleton import BONES, Posture, bone_transforms

NEAR_M, FAR_M = 0.1, 30.0
GL_CLIP_DISTANCE0 = 0x3000


class Part(IntEnum):
    """What a pixel shows."""

    NOBODY = 0
    HAIR = 1
    SKIN = 2
    CLOTHES = 3


@dataclass(frozen=True)
class Lighting:
    """Ambient light and four lamps, in linear BGR."""

    ambient: Array
    lamp_positions: Array
    lamp_colours: Array


@dataclass(frozen=True)
class Person:
    """An avatar as it stands and looks at one instant."""

    avatar: Avatar
    posture: Posture
    look: Look = field(default_factory=Look)


class Renderer:
    """Renders through a camera's pinhole; its distortion is left to the caller."""

    def __init__(self) -> None:
        try:
            self._gl = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
        except Exception as error:  # glcontext raises nothing more specific
            raise InputError(
                f"OpenGL is not available ({error}); install libegl1, libgl1 and libgl1-mesa-dri"
            ) from error
        shaders = files(__package__) / "shaders"
        self._program: Any = self._gl.program(
            vertex_shader=(shaders / "surface.vert").read_text(),
            fragment_shader=(shaders / "surface.frag").read_text(),
        )
        self._gl.enable_direct(GL_CLIP_DISTANCE0)
        self._gl.front_face = "cw"  # because y points down
        self._uploaded: dict[Mesh, tuple[moderngl.VertexArray, moderngl.Texture]] = {}
        self._canvases: dict[tuple[int, int], moderngl.Framebuffer] = {}

    def backdrop(
        self, camera: Camera, lighting: Lighting, scenery: Sequence[Mesh]
    ) -> moderngl.Framebuffer:
        """Draws the colour and depth of what never moves, once, for `render` to start from."""
        self._make_current()
        backdrop = self._gl.simple_framebuffer(camera.size)
        self._begin(backdrop, camera, lighting)
        self._set(head=(0, 0, 1), **Look().uniforms())
        self._draw(scenery, np.tile(np.eye(4), (len(BONES), 1, 1)))
        return backdrop

    def render(
        self,
        camera: Camera,
        lighting: Lighting,
        people: Sequence[Person],
        backdrop: moderngl.Framebuffer | None = None,
    ) -> Array:
        """Returns height × width × 4 bytes: blue, green, red and the `Part`."""
        self._make_current()
        if camera.size not in self._canvases:
            self._canvases[camera.size] = self._gl.simple_framebuffer(camera.size)
        canvas = self._canvases[camera.size]
        self._begin(canvas, camera, lighting)
        if backdrop is not None:
            self._gl.copy_framebuffer(canvas, backdrop)
        for person in people:
            avatar = person.avatar
            self._set(head=tuple(avatar.head), skin=tuple(avatar.skin), **person.look.uniforms())
            meshes = [*person.look.wears, *avatar.meshes]
            if not person.look.keeps_wig:
                meshes = [mesh for mesh in meshes if mesh.material != Material.WIG]
            self._draw(meshes, bone_transforms(person.posture, avatar.joints))
        return np.frombuffer(canvas.read(components=4), np.uint8).reshape(*camera.size[::-1], 4)

    def _make_current(self) -> None:
        """Another renderer may have drawn in between."""
        self._gl.__enter__()  # type: ignore[no-untyped-call]

    def _begin(self, canvas: moderngl.Framebuffer, camera: Camera, lighting: Lighting) -> None:
        canvas.use()
        canvas.clear()
        self._write(room_to_clip=_room_to_clip(camera).T, eye=camera.position, **vars(lighting))

    def _draw(self, meshes: Sequence[Mesh], transforms: Array) -> None:
        self._write(transforms=transforms.transpose(0, 2, 1))
        for mesh in meshes:
            if mesh not in self._uploaded:
                self._uploaded[mesh] = self._upload(mesh)
            vertices, texture = self._uploaded[mesh]
            self._set(material=int(mesh.material))
            closed = mesh.material in (Material.BODY, Material.EYE)
            self._gl.enable_only(moderngl.DEPTH_TEST | (moderngl.CULL_FACE if closed else 0))
            texture.use()
            vertices.render()

    def _upload(self, mesh: Mesh) -> tuple[moderngl.VertexArray, moderngl.Texture]:
        columns = np.hstack([mesh.positions, mesh.normals, mesh.uvs, mesh.bones, mesh.weights])
        layout = ("3f 3f 2f 4f 4f", "position", "normal", "uv", "bones", "weights")
        vertices = self._gl.vertex_array(
            self._program,
            [(self._gl.buffer(columns.astype("f4").tobytes()), *layout)],
            self._gl.buffer(mesh.triangles.astype("i4").tobytes()),
        )
        height, width, _ = mesh.texture.shape
        texture = self._gl.texture((width, height), 3, mesh.texture.tobytes())
        texture.build_mipmaps()
        texture.filter = (moderngl.NEAREST_MIPMAP_NEAREST, moderngl.LINEAR)  # callers supersample
        return vertices, texture

    def _set(self, **uniforms: object) -> None:
        for name, value in uniforms.items():
            self._program[name].value = value

    def _write(self, **uniforms: Array) -> None:
        for name, value in uniforms.items():
            self._program[name].write(value.astype("f4").tobytes())


def _room_to_clip(camera: Camera) -> Array:
    """Optical y points down and OpenGL reads rows upwards, so images come out upright."""
    size = np.array(camera.size)
    projection = np.zeros((4, 4))
    projection[:2, :3] = 2 * camera.lens.matrix[:2] / size[:, None]
    projection[:2, 2] += 1 / size - 1  # OpenCV's pixel centres are whole numbers
    projection[2, 2:] = np.array([FAR_M + NEAR_M, -2 * FAR_M * NEAR_M]) / (FAR_M - NEAR_M)
    projection[3, 2] = 1
    extrinsics = np.vstack(
        [np.column_stack([camera.rotation, camera.placement.translation]), [0, 0, 0, 1]]
    )
    return np.asarray(projection @ extrinsics)
