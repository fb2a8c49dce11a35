"""Frees the shared memory that killed nodes of this package leave behind, and nobody else's."""

import fcntl
import re
from contextlib import suppress
from pathlib import Path

SHARED_MEMORY = Path("/dev/shm")
LOCK_SUFFIX = "_el"
"""Fast DDS keeps a file of this ending locked beside each segment, for as long as it lives."""
CLAIM_PREFIX = "headpose_"
"""An empty file of this beginning says that the segment of the same name is ours."""
SEGMENT = r"fast(?:rtps|dds)_[0-9a-f]{16}"


def claim_segments() -> None:
    """Marks the segments whose locks this process holds."""
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):  # it has been closed meanwhile
            opened = str(descriptor.readlink())
            if lock := re.fullmatch(f"{SHARED_MEMORY}/({SEGMENT}){LOCK_SUFFIX}", opened):
                (SHARED_MEMORY / f"{CLAIM_PREFIX}{lock[1]}").touch()


def remove_orphaned_segments() -> None:
    """Removes the claimed segments whose process has ended, and their claims."""
    for claim in SHARED_MEMORY.glob(f"{CLAIM_PREFIX}*"):
        if not re.fullmatch(SEGMENT, name := claim.name.removeprefix(CLAIM_PREFIX)):
            continue
        lock = SHARED_MEMORY / f"{name}{LOCK_SUFFIX}"
        with suppress(OSError):  # its process lives, or is another user's
            with suppress(FileNotFoundError), lock.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in (SHARED_MEMORY / name, lock, claim):
                path.unlink(missing_ok=True)
