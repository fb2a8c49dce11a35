"""Photographs for walls and backgrounds. Every fifth is kept out of training, for test rooms."""

from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.recordings.pictures import picture_files, read_picture


def load_panoramas(folder: Path, held_out: bool) -> list[Image]:
    paths = [p for i, p in enumerate(picture_files(folder)) if (i % 5 == 0) == held_out]
    if not paths:
        raise InputError(f"{folder}: needs at least two JPEG or PNG photographs")
    return [read_picture(path) for path in paths]


def random_view(
    rng: np.random.Generator, panorama: Image, size: tuple[int, int], zoom: float
) -> Image:
    """Returns a piece from near the horizon, where a panorama has its furniture."""
    height, width, _ = panorama.shape
    centre = np.array([rng.uniform(0, width), rng.uniform(0.3, 0.7) * height])
    to_view = np.column_stack([np.eye(2) * zoom, np.array(size) / 2 - zoom * centre])
    return cv2.warpAffine(panorama, to_view, size, borderMode=cv2.BORDER_WRAP)
