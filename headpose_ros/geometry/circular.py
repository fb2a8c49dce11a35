"""Distributions on the circle: arrays whose last axis holds 360 one-degree classes from 0°."""

import math
from functools import cache

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles

CLASSES = 360
CLASS_WIDTH = 2 * np.pi / CLASSES
_HARMONICS = np.arange(CLASSES // 2 + 1)


def centres(classes: int = CLASSES) -> Array:
    """Returns the angle of each of `classes` equal classes, the first at 0."""
    return angles.wrap(np.arange(classes) * (2 * np.pi / classes))


ANGLES = centres()
_SQUARED_TURNS = ANGLES**2
_TURNS = np.abs(ANGLES)
_TURN_SPECTRUM = np.fft.rfft(_TURNS)
_SHIFTED_TURNS = np.lib.stride_tricks.sliding_window_view(np.tile(_TURNS, 2), CLASSES)
_POWERS = 2 ** np.arange(5, -9, -1, dtype=np.float32)
_LOG_POWERS = np.log(_POWERS, dtype=float)


def class_of(angle: Array | float, classes: int = CLASSES) -> Array:
    """Returns the class whose centre is nearest."""
    return np.asarray(np.rint(np.multiply(angle, classes / (2 * np.pi))).astype(int) % classes)


def uniform() -> Array:
    return np.full(CLASSES, 1 / CLASSES)


def normalise(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def of_logarithms(logarithms: Array) -> Array:
    return normalise(np.exp(logarithms - logarithms.max(axis=-1, keepdims=True)))


def bump(centre: Array | float, sigma: float, classes: int = CLASSES) -> Array:
    """Returns a Gaussian of the shortest turn from each `centre`."""
    turn = angles.difference(centres(classes), np.asarray(centre)[..., None])
    return normalise(np.exp(-0.5 * (turn / sigma) ** 2))


def rotate(distribution: Array, angle: float) -> Array:
    """Returns the distribution of x + `angle`, to the nearest class."""
    split = CLASSES - round(angle / CLASS_WIDTH) % CLASSES
    return np.concatenate([distribution[..., split:], distribution[..., :split]], axis=-1)


def diffuse(distribution: Array, sigma: Array | float) -> Array:
    """Returns the distribution after adding Gaussian noise, which wraps around the circle."""
    spectrum = np.fft.rfft(distribution)
    spectrum = spectrum * np.exp(-0.5 * (_HARMONICS[: spectrum.shape[-1]] * sigma) ** 2)
    return normalise(np.maximum(np.fft.irfft(spectrum, distribution.shape[-1]), 1e-12))


def refine(coarse: Array) -> Array:
    """Interpolates one-degree classes linearly from fewer, wider ones."""
    return normalise(coarse @ _interpolation(coarse.shape[-1]))


@cache
def _interpolation(count: int) -> Array:
    gaps = angles.distance(centres(count)[:, None], ANGLES) * count / (2 * np.pi)
    return np.asarray(np.maximum(0, 1 - gaps))


def mode(distribution: Array) -> float:
    """Returns the most probable angle, placed between classes by a parabola through the peak."""
    peak = int(distribution.argmax())
    before, top, after = (distribution.item((peak + step) % CLASSES) for step in (-1, 0, 1))
    curvature = before - 2 * top + after
    shift = 0.5 * (before - after) / curvature if curvature < 0 else 0.0
    return angles.wrap(float(peak + shift) * CLASS_WIDTH)


def best_guess(distribution: Array) -> float:
    """Returns the angle with the least expected error. Unlike the mode, it heeds a second peak."""
    errors = np.fft.irfft(np.fft.rfft(distribution) * _TURN_SPECTRUM, CLASSES)
    return mode(-errors)


def turns_from(centre: Array | float) -> Array:
    """Returns the size of the shortest turn from each `centre` to each class."""
    return np.asarray(_SHIFTED_TURNS[CLASSES - class_of(centre)])


def with_spread(distributions: Array, centres: Array, wanted: Array) -> Array:
    """Returns the power of each distribution that has about the wanted spread. Peaks stay."""
    logarithms = np.log(np.maximum(distributions / distributions.max(axis=1, keepdims=True), 1e-30))
    trials = np.exp(np.maximum(_POWERS[:, None] * logarithms[:, None].astype(np.float32), -50))
    squared_turns = (turns_from(centres) ** 2).astype(np.float32)
    variances = (trials @ squared_turns[..., None])[..., 0] / trials.sum(axis=2)
    log_spreads = np.maximum.accumulate(np.log(variances + 1e-12) / 2, axis=1)
    log_powers = [
        [np.interp(aim, of_trials, _LOG_POWERS)]
        for aim, of_trials in zip(np.log(wanted), log_spreads, strict=True)
    ]
    return normalise(np.exp(np.exp(log_powers) * logarithms))


def spread(distribution: Array, centre: float) -> float:
    """Returns the root mean square turn from `centre`: 104° when nothing is known."""
    return math.sqrt(distribution @ rotate(_SQUARED_TURNS, centre))
