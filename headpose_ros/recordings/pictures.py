"""Still pictures on disk."""

import re
from pathlib import Path

import cv2

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.messages.bit_depth import BitDepth

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".ppm", ".pgm", ".webp"}


def counting_order(path: Path) -> str:
    """Returns a sorting key that puts `2.jpg` before `10.jpg`."""
    return re.sub(r"\d+", lambda number: number[0].zfill(24), path.name)


def picture_files(folder: Path) -> list[Path]:
    paths = [p for p in folder.iterdir() if p.suffix.lower() in SUFFIXES and p.name[0] != "."]
    return sorted(paths, key=counting_order)


def read_picture(path: Path, depth: BitDepth | None = None) -> Image:
    """Reads a picture as 8-bit BGR. Pass one `depth` for all pictures of a camera."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    image = cv2.imread(str(path), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise InputError(f"{path}: not a readable picture; give a JPEG, a PNG or the like")
    try:
        return (depth or BitDepth()).to_8_bits(image)
    except ValueError as error:
        raise InputError(f"{path}: {error}; save it with those") from error


def write_picture(path: Path, image: Image) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in .png, .jpg or the like")
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
