"""Recognises names however a person, a spreadsheet or a file system has spelled them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from headpose_ros.errors import InputError

INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u2060\ufeff]")


@lru_cache(maxsize=4096)
def tidied(text: str) -> str:
    """Undoes what spreadsheets do to a name: 3.0 for 3, and spaces that only look like spaces."""
    words = unicodedata.normalize("NFKC", INVISIBLE.sub("", text)).split()
    return re.sub(r"^(\d+)[.,]0+$", r"\1", " ".join(words))


def name_key(text: str) -> str:
    """Returns what all spellings of a name share. Spreadsheets also drop the zero of 08."""
    return re.sub(r"^0+(\d+)$", r"\1", tidied(text).casefold())


class Names:
    """Gives each name one spelling: the known one, or else the first that was met."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._by_text = {name: name for name in known}
        self._by_key = {name_key(name): name for name in self._by_text}

    def find(self, text: str) -> str | None:
        """Returns None for a new name. An exact match wins, as two known names may be alike."""
        return self._by_text.get(text) or self._by_key.get(name_key(text))

    def spelling(self, text: str) -> str:
        if text not in self._by_text:
            self._by_text[text] = self._by_key.setdefault(name_key(text), tidied(text))
        return self._by_text[text]


def composed(name: str) -> str:
    """Joins letters and their accents, which macOS stores apart in file names."""
    return unicodedata.normalize("NFC", name)


def spelled_as(name: str, known: Collection[str]) -> str:
    """Returns the one of `known` that is the same name, or else the name itself."""
    same = [other for other in known if _identifier_key(other) == _identifier_key(name)]
    return same[0] if len(same) == 1 else name


def require_distinct(names: Iterable[str], kind: str, source: object) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (other := seen.get(_identifier_key(name))) is not None:
            both = f'"{name}"' if other == name else f'"{other}" and "{name}"'
            raise InputError(f"{source}: two {kind} are called {both}; remove or rename one")
        seen[_identifier_key(name)] = name


def _identifier_key(name: str) -> str:
    """Returns what the spellings of a camera or a key share, where 08 and 8 are two names."""
    # Pose2Sim calls the camera of cam01.mp4 "int_cam01_img".
    return re.sub(r"^int_(.+)_img$", r"\1", composed(name).strip().casefold())


def short_names(paths: Sequence[Path]) -> list[str]:
    """Names each path by as few of its last parts as tell it from the others."""
    whole = [path.resolve() for path in paths]
    if twice := [path for path, count in Counter(whole).items() if count > 1]:
        raise InputError(f"{twice[0]} is named twice; name it once")
    parts = [(*p.parts[1:-1], p.stem if p.is_file() else p.name) for p in whole]
    names = {path: own[-1] for path, own in zip(whole, parts, strict=True)}
    for depth in range(2, max(map(len, parts)) + 2):
        counts = Counter(map(name_key, names.values()))
        for path, own in zip(whole, parts, strict=True):
            if counts[name_key(names[path])] > 1:
                names[path] = "_".join(own[-depth:]) if depth <= len(own) else path.name
    if len(set(map(name_key, names.values()))) < len(names):
        raise InputError("two of these differ only in letter case; rename one")
    return list(names.values())
