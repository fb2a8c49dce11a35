"""Finds a camera's name however a person, a file system or another program has spelled it."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from headpose_ros.errors import InputError


def composed(name: str) -> str:
    """Joins letters and their accents, which macOS stores apart in file names."""
    return unicodedata.normalize("NFC", name)


def spelled_as(name: str, known: Collection[str]) -> str:
    """The one of `known` that is the same name, or else the name itself."""
    same = [other for other in known if _key(other) == _key(name)]
    return same[0] if len(same) == 1 else name


def require_distinct(names: Iterable[str], kind: str, source: object) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.get(_key(name))) is not None:
            both = f'"{name}"' if other == name else f'"{other}" and "{name}"'
            raise InputError(f"{source}: two {kind} are called {both}; remove or rename one")
        seen[_key(name)] = name


def _key(name: str) -> str:
    # Pose2Sim calls the camera of cam01.mp4 "int_cam01_img".
    return re.sub(r"^int_(.+)_img$", r"\1", composed(name).strip().casefold())
