"""Puts a rendered person on a background and takes its picture with a poor camera."""

from functools import cache

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image

_LEVELS = np.linspace(0, 1, 256)[:, None, None]


def placement(
    source: tuple[float, float] | Array, target: Array, zoom: float, roll: float, mirror: bool
) -> Array:
    """Returns the 2 × 3 matrix that brings the point `source` to `target`."""
    cos, sin = zoom * np.cos(roll), zoom * np.sin(roll)
    linear = np.array([[cos, -sin], [sin, cos]]) * [-1 if mirror else 1, 1]
    return np.column_stack([linear, target - linear @ source])


def paste(
    canvas: Image,
    sprite: Array,
    matrix: Array,
    border: int = cv2.BORDER_CONSTANT,
    gain: float = 1.0,
) -> Array:
    """Draws premultiplied BGRA onto `canvas` and returns the alpha as drawn."""
    zoom = float(np.hypot(*matrix[0, :2]))
    if zoom < 0.75:
        sprite = cv2.GaussianBlur(sprite, (0, 0), 0.35 / zoom)
    layer = cv2.warpAffine(sprite, matrix, canvas.shape[1::-1], borderMode=border)
    alpha: Array = cv2.extractChannel(layer, 3)
    behind = cv2.multiply(canvas, cv2.cvtColor(~alpha, cv2.COLOR_GRAY2BGR), scale=1 / 255)
    cv2.addWeighted(behind, 1, cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), gain, 0, dst=canvas)
    return alpha


def random_gain(rng: np.random.Generator) -> float:
    """Returns how much brighter a person is lit than their background."""
    return float(np.exp(rng.normal(0.15, 0.3)))


def cut_off(
    rng: np.random.Generator, image: Image, centre: tuple[float, float], margin_px: float
) -> Image:
    """Returns the picture as if the camera's image ended near `centre`, and its edge repeated."""
    side, (x, y) = len(image), centre
    spare = np.array([y, side - 1 - y, x, side - 1 - x]) - margin_px
    is_cut = (rng.choice(3, (2, 1), p=[0.3, 0.3, 0.4]) == [0, 1]).ravel()  # one side of each axis
    top, bottom, left, right = (spare * rng.random(4) ** 0.3 * is_cut).clip(0).astype(int)
    kept = image[top : side - bottom, left : side - right]
    return cv2.copyMakeBorder(kept, top, bottom, left, right, cv2.BORDER_REPLICATE)


def photograph(rng: np.random.Generator, image: Image, resolution: float = 1.0) -> Image:
    """Adds the faults of real cameras, at `resolution` times the size, and scales back."""
    size = image.shape[1::-1]
    if resolution < 1:
        image = cv2.GaussianBlur(image, (0, 0), 0.35 / resolution)
        image = cv2.resize(image, [max(4, round(side * resolution)) for side in size])
    image = _expose(rng, _defocus(rng, image))
    height, width, _ = image.shape
    x, y = rng.integers(128, size=2)
    noise = _noise()[y : y + height, x : x + width]
    strength = 0.5 * rng.random() ** 3
    image = cv2.addWeighted(image, 1, noise, strength, -128 * strength)
    if rng.random() < 0.3:
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.uniform(40, 95))])
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return cv2.resize(image, size) if resolution < 1 else image


def _defocus(rng: np.random.Generator, image: Image) -> Image:
    chance = rng.random()
    if chance < 0.25:
        return cv2.GaussianBlur(image, (3, 3), rng.uniform(0.4, 0.9))
    if chance < 0.35:
        return cv2.blur(image, (3, 1))  # motion
    if chance < 0.45:
        return cv2.addWeighted(image, 1.7, cv2.blur(image, (3, 3)), -0.7, 0)  # sharpening
    return image


def _expose(rng: np.random.Generator, image: Image) -> Image:
    saturation = 0 if rng.random() < 0.06 else np.exp(rng.normal(0, 0.35))
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.11, 0.59, 0.30])
    cast = rng.normal(0, rng.choice([0.04, 0.2]), 3) * (saturation > 0)
    gain, gamma = np.exp(rng.normal(0, 0.3) + cast), np.exp(rng.normal(0, 0.28))
    haze = 0.45 * rng.random() ** 5
    curve = haze + (1 - haze) * gain * _LEVELS**gamma
    return cv2.LUT(cv2.transform(image, mixing), np.clip(255 * curve, 0, 255).astype(np.uint8))


@cache
def _noise() -> Image:
    """Drawing fresh noise would take longer than the rest of a picture."""
    rng = np.random.default_rng(0)
    noise = 128 + rng.normal(0, 16, (320, 320, 1)) + rng.normal(0, 9, (320, 320, 3))
    return np.asarray(noise.clip(0, 255), np.uint8)
