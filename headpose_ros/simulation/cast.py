"""Which avatars may be trained on. People are split by identity, whatever they wear."""

from pathlib import Path
from typing import Literal

from headpose_ros.errors import InputError

Split = Literal["train", "validation", "test"]

VALIDATION = ("White_M_3", "Asian_M_3", "X_NHPI_F_3", "AIAN_M_2", "Black_F_1")
SKIN_TONES = {
    "lightest": ("White_F_2", "White_M_2"),
    "middle": ("Asian_F_2", "MENA_F_2", "Hispanic_M_2"),
    "darkest": ("Black_F_3", "Black_M_2"),
}
TEST = tuple(person for people in SKIN_TONES.values() for person in people)


def identity(avatar: Path) -> str:
    """Returns the person of an avatar: `White_F_2` for `White_F_2_Casual.glb`."""
    return avatar.stem.rsplit("_", 1)[0]


def split_of(person: str) -> Split:
    return "test" if person in TEST else "validation" if person in VALIDATION else "train"


def outfits_by_person(folder: Path, split: Split) -> dict[str, list[Path]]:
    people: dict[str, list[Path]] = {}
    for path in sorted(folder.glob("*.glb")):
        if split_of(identity(path)) == split:
            people.setdefault(identity(path), []).append(path)
    if not people:
        raise InputError(f"{folder}: no .glb avatar of the {split} split; see docs/training.md")
    return people
