"""Cut-outs of single people under random light, from which training images are composed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.geometry.camera import Camera
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.simulation.avatar import load_avatar
from headpose_ros.simulation.cast import Split, outfits_by_person
from headpose_ros.simulation.looks import Look
from headpose_ros.simulation.renderer import Lighting, Part, Person, Renderer
from headpose_ros.simulation.skeleton import Arm, Posture, with_head_on_chest

HEAD_TURN_SIGMA = np.radians(38)
"""How far heads turn from their bodies."""
MAX_HEAD_TURN = np.radians(85)
OWN_LOOK_SHARE = {"train": 0.1, "validation": 0.5, "test": 1.0}
"""Test people are never restyled, so that errors can be reported by skin tone."""
Restyler = Callable[[np.random.Generator], Look]
ELEVATIONS_DEG = {(-5, 40): 0.68, (-30, 10): 0.08, (35, 90): 0.24}
"""The shares of views from a ceiling's corner, from a desk, and from overhead."""


@dataclass(frozen=True)
class Framing:
    """The size of a sprite, and where its head is, in pixels."""

    size: tuple[int, int]
    head_centre: tuple[float, float]
    head_px: float


PORTRAIT = Framing(size=(80, 80), head_centre=(39.5, 39.5), head_px=36)
FULL_LENGTH = Framing(size=(160, 232), head_centre=(79.5, 55.5), head_px=26)


@dataclass(frozen=True)
class Sprite:
    """One rendered person without a background, and the truth about their head."""

    pixels: Array
    """BGRA, colour premultiplied by alpha."""
    parts: Array
    person: str
    pan: float
    tilt: float
    roll: float
    elevation: float
    """Of the camera, seen from the head."""


def render_sprites(
    avatars: Path, restyle: Restyler, split: Split, framing: Framing, count: int, seed: int
) -> Iterator[Sprite]:
    """Yields sprites of each avatar in turn."""
    rng, renderer = np.random.default_rng(seed), Renderer()
    cast = [
        (person, load_avatar(path))
        for person, outfits in outfits_by_person(avatars, split).items()
        for path in outfits
    ]
    for index in range(count):
        name, avatar = cast[index % len(cast)]
        look = Look() if rng.random() < OWN_LOOK_SHARE[split] else restyle(rng)
        person = Person(avatar, _random_posture(rng), look)
        head = avatar.head_position(person.posture)
        span = rng.choice(list(ELEVATIONS_DEG), p=list(ELEVATIONS_DEG.values()))
        elevation = np.radians(rng.uniform(*span))
        camera = _framed_camera(framing, head, elevation, np.exp(rng.uniform(-0.5, 2)))
        image = renderer.render(camera, _random_lighting(rng, head), [person]).copy()
        parts = image[::2, ::2, 3].copy()
        image[..., 3] = (image[..., 3] != Part.NOBODY) * np.uint8(255)
        pixels = cv2.resize(image, framing.size, interpolation=cv2.INTER_AREA)
        pose = person.posture.head_yaw, person.posture.head_tilt, person.posture.head_roll
        yield Sprite(pixels, parts, name, *pose, elevation)


def _framed_camera(framing: Framing, head: Array, elevation: float, distance: float) -> Camera:
    """It is on the +x side, so that pan equals yaw, and twice as large, to smooth the edges."""
    width, height = framing.size
    position = head + distance * angles.direction(0, elevation)
    focal_px = 2 * framing.head_px * distance / HEAD_HEIGHT_M
    camera = Camera.looking_at("sprite", position, head, (2 * width, 2 * height), focal_px)
    camera.lens.matrix[:2, 2] = 2 * np.array(framing.head_centre) + 0.5
    return camera


def _random_posture(rng: np.random.Generator) -> Posture:
    yaw = rng.uniform(-np.pi, np.pi)
    turn = np.clip(rng.normal(0, HEAD_TURN_SIGMA), -MAX_HEAD_TURN, MAX_HEAD_TURN)
    seated = rng.random() < 0.35
    upright = Posture(
        body_yaw=yaw + turn,
        head_yaw=yaw,
        head_tilt=float(np.radians(np.clip(rng.normal(-6, rng.choice([15, 30])), -75, 65))),
        head_roll=np.radians(rng.normal(0, rng.choice([6, 6, 18]))),
        lean=rng.normal(0.08, 0.14),
        stride=0 if seated else rng.uniform(-0.4, 0.4),
        seated=float(seated),
        arms=(_random_arm(rng), _random_arm(rng)),
    )
    chance = rng.random()
    if chance < 0.07:
        bent = replace(upright, lean=rng.uniform(0.3, 0.8), body_pitch=rng.uniform(0, 0.6))
    elif chance < 0.12:
        bent = replace(upright, side_lean=rng.uniform(-0.7, 0.7), body_roll=rng.normal(0, 0.3))
    elif chance < 0.15:  # lying on a side
        bent = replace(upright, body_roll=rng.choice([-1, 1]) * rng.uniform(1, 1.6))
    elif chance < 0.18:  # reclining, or lying on the back
        bent = replace(upright, body_pitch=-rng.uniform(0.4, 1.6))
    else:
        return upright
    return with_head_on_chest(bent, 0.7 * turn, *rng.normal(0, [0.3, 0.2]))


def _random_arm(rng: np.random.Generator) -> Arm:
    hanging = [1.15, -0.2, 0.0], [1.45, 0.4, 1.2]
    at_the_face = [1.3, 0.7, 2.1], [1.75, 1.3, 2.6]
    anywhere = [-1.1, -0.3, 0.0], [1.4, 1.4, 2.0]
    low, high = (hanging, at_the_face, anywhere)[rng.choice(3, p=[0.68, 0.1, 0.22])]
    return Arm(*rng.uniform(low, high))


def _random_lighting(rng: np.random.Generator, head: Array) -> Lighting:
    towards = [angles.direction(rng.uniform(-np.pi, np.pi), rng.uniform(-0.1, 1.4)) for _ in "1234"]
    strength = rng.dirichlet(np.full(4, 0.6))[:, None] * rng.uniform(0.6, 4)
    return Lighting(
        ambient=rng.uniform(0.06, 0.7) * rng.normal(1, 0.06, 3),
        lamp_positions=head + 3 * np.array(towards),
        lamp_colours=strength * rng.normal(1, 0.1, (4, 3)),
    )
