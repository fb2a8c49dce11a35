"""Saves the pictures that commands draw."""

from collections.abc import Collection, Mapping
from pathlib import Path

from headpose_ros.arrays import Image
from headpose_ros.files.output import sign, staged
from headpose_ros.recordings.pictures import write_picture


def save_pictures(
    folder: Path, pictures: Mapping[str, Image], inputs: Collection[Path] = ()
) -> None:
    """Writes them by their file names, in place of nothing but the package's own pictures."""
    with staged(folder, inputs) as stage:
        for name, image in pictures.items():
            write_picture(stage / name, image)
            sign(stage / name)
