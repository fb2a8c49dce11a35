"""A user's own heads with hair and skin masks, from which ferns can learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.errors import InputError
from headpose_ros.estimation.ferns.ensemble import LABELS
from headpose_ros.estimation.interface import loose_crop
from headpose_ros.files.cells import Record
from headpose_ros.files.output import staged
from headpose_ros.files.progress import progress
from headpose_ros.files.records import read_records
from headpose_ros.models import trained_earlier, write_card
from headpose_ros.observations import Ellipse
from headpose_ros.recordings.pictures import read_picture
from headpose_ros.training.ferns import LabelledHead, labelled_head, save_ferns

VARIANTS = 20
"""Each head is also learned mirrored, and a little misplaced as it will be in use."""
JITTER = 0.04


@dataclass(frozen=True, eq=False)
class MaskedHead:
    """One row of a user's table of masks."""

    image: Image
    mask: Array
    """0 background, 1 hair, 2 skin."""
    pan: float


def read_masked_heads(table: Path) -> Iterator[MaskedHead]:
    for record in read_records(table, ["file", "mask", "pan_deg"]):
        image, mask = _picture(record, "file"), _picture(record, "mask")
        if mask.shape != image.shape:
            raise record.refusal("the mask and its image differ in size", "cut both alike")
        if mask.max() >= LABELS:
            raise record.refusal(
                f"the mask holds {mask.max()}",
                "its grey levels must be 0 for background, 1 for hair and 2 for skin",
            )
        if abs(pan_deg := record.number("pan_deg")) > 360:
            raise record.refusal(f"pan_deg is {pan_deg:g}", "give degrees from -180 to 180")
        yield MaskedHead(image, mask[..., 0], np.radians(pan_deg))


def _picture(record: Record, column: str) -> Image:
    path = record.table.path.parent / record.text(column).replace("\\", "/")
    if not path.is_file():
        raise record.refusal(f"there is no file {path}", "give its path from the table's folder")
    return read_picture(path)


def train_from_masks(table: Path, seed: int, out: Path) -> None:
    rng = np.random.default_rng(seed)
    heads = [
        _variant(rng, head, mirror=bool(index % 2))
        for head in progress(read_masked_heads(table), "Segmenting")
        for index in range(VARIANTS)
    ]
    if not heads:
        raise InputError(f"{table}: lists no heads; add a row for each picture")
    with staged(out, [table], trained_earlier(out, "ferns.")) as stage:
        save_ferns(heads, seed, stage / "ferns.npz")
        write_card(stage / "ferns.npz", data=table.name, heads=len(heads) // VARIANTS, seed=seed)


def _variant(rng: np.random.Generator, head: MaskedHead, mirror: bool) -> LabelledHead:
    image, mask = (cv2.flip(p, 1) if mirror else p for p in (head.image, head.mask))
    x, y, half_width, half_height = loose_crop(image).ellipse
    right, down = rng.normal(0, JITTER * 2 * half_height, 2)
    growth = np.exp(rng.normal(0, JITTER))
    ellipse = Ellipse(x + right, y + down, growth * half_width, growth * half_height)
    return labelled_head(image, mask, ellipse, -head.pan if mirror else head.pan)
