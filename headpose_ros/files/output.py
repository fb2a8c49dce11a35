"""The one place that decides whether a file may be written.

A command writes into a scratch folder, whose files move into place only once all are whole. No
input is ever replaced. Of other files, only signed ones are: pictures and pages that the package
has drawn, and can draw again. An earlier result moves into `previous`, and a file of which the
command itself writes a copy is not lost either.
"""

import filecmp
import logging
import os
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from headpose_ros.errors import InputError

SIGNATURE = b"Made by headpose_ros"
SIGNED_BYTES = 1024
"""The signature is in this many of a file's last bytes."""
PREVIOUS = "previous"
log = logging.getLogger(__name__)


@contextmanager
def staged(
    folder: Path, inputs: Collection[Path] = (), earlier: Collection[Path] = ()
) -> Iterator[Path]:
    """Yields a scratch folder, whose files are delivered into `folder` if the block finishes."""
    with scratch(folder) as stage:
        yield stage
        deliver(stage, folder, inputs, earlier)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """Yields an empty folder on the file system of `folder`, and removes it afterwards."""
    anchor = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    if not anchor.is_dir():
        raise InputError(f"{anchor}: is a file, but the output needs a folder; choose another")
    if not os.access(anchor, os.W_OK):
        raise InputError(f"{anchor}: cannot be written to; choose another folder for the output")
    with tempfile.TemporaryDirectory(prefix=f".headpose-{os.getpid()}-", dir=anchor) as hidden:
        stage = Path(hidden) / (folder.resolve().name or "stage")
        stage.mkdir()
        yield stage


def name_abandoned(folder: Path) -> None:
    """Names the files that a killed command has left hidden in or above a folder."""
    for place in (folder, *folder.absolute().parents[:2]):
        for hidden in place.glob(".headpose-*") if os.name == "posix" else ():
            if not _is_running(hidden.name.split("-")[1]):
                for file in (f for f in hidden.glob("*/*") if f.is_file() and f.stat().st_size):
                    log.warning("A command that was killed has left %s; keep or remove it", file)


def _is_running(process: str) -> bool:
    try:
        os.kill(int(process), 0)
    except (ProcessLookupError, ValueError, OverflowError):
        return False
    except PermissionError:
        pass
    return True


def deliver(
    stage: Path, folder: Path, inputs: Collection[Path] = (), earlier: Collection[Path] = ()
) -> None:
    """Moves the files of `stage` into `folder`, and the `earlier` ones out of their way."""
    names = sorted(path.name for path in stage.iterdir())
    paths = [folder / name for name in names]
    copied = [path for path in paths if path.is_file() and _has_copy(stage, path)]
    require_writable(paths, inputs, [*earlier, *copied])
    folder.mkdir(parents=True, exist_ok=True)
    if earlier:
        _set_aside(earlier, folder)
    for name in names:
        (stage / name).replace(folder / name)
    for name in names:
        log.info("Wrote %s", folder / name)


def require_writable(
    paths: Iterable[Path], inputs: Collection[Path] = (), earlier: Collection[Path] = ()
) -> None:
    """Refuses paths at which something would be lost. Long jobs ask before they start."""
    for path in filter(os.path.lexists, paths):
        if is_among(path, inputs):
            raise InputError(f"{path}: is an input of this command; choose another output")
        if path not in earlier and not is_signed(path):
            raise InputError(
                f"{path}: exists already, and headpose will not replace it; "
                "move it away, or choose another output"
            )


def require_empty(folder: Path) -> None:
    """Refuses a folder that holds anything, for outputs whose files are not known beforehand."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file; choose a new folder")
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty; choose a new folder")


def keep_copy(path: Path) -> None:
    """Copies a user's file, before it is rewritten, to a name that ends in .bak."""
    shutil.copy2(path, unused(path.parent, f"{path.name}.bak"))


def rewrite(path: Path, text: str) -> None:
    """Replaces a user's text file at once, and keeps its line ends and who may read it."""
    path = path.resolve()
    has_returns = path.exists() and b"\r\n" in path.read_bytes()
    with scratch(path.parent) as stage:
        new = stage / path.name
        new.write_text(text, "utf-8", newline="\r\n" if has_returns else "\n")
        if path.exists():
            shutil.copymode(path, new)  # it may hold a camera's password
        new.replace(path)


def sign(path: Path) -> None:
    """Marks a picture or an MP4 as replaceable. An editor that saves it drops the mark."""
    # To an MP4 this is a box of padding, and readers of pictures stop before it.
    box = b"free" + SIGNATURE
    with path.open("ab") as file:
        file.write((4 + len(box)).to_bytes(4, "big") + box)


def is_signed(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - SIGNED_BYTES))
        return SIGNATURE in file.read()


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Tells whether a file is one of the others, under whatever name."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def unused(folder: Path, name: str) -> Path:
    """Returns the first of `name`, `name_2` and so on that `folder` does not have."""
    paths = (folder / (name if number == 1 else f"{name}_{number}") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _has_copy(stage: Path, file: Path) -> bool:
    others = (other for other in stage.iterdir() if other.name != file.name)
    return any(filecmp.cmp(file, other, shallow=False) for other in others)


def _set_aside(files: Collection[Path], folder: Path) -> None:
    """Puts the files into `previous`. If that holds older ones, it first gets a number."""
    previous = folder / PREVIOUS
    if any((previous / file.name).exists() for file in files) and not previous.is_symlink():
        older = previous.rename(unused(folder, PREVIOUS))
        log.info("Moved %s to %s", previous, older)
    previous = unused(folder, PREVIOUS)
    previous.mkdir()
    for file in files:
        file.rename(previous / file.name)
    log.info("Moved the earlier %s to %s", ", ".join(file.name for file in files), previous)
