"""Runs many recordings side by side, goes on after one fails, and skips those that are done."""

import hashlib
import logging
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from multiprocessing.connection import wait
from pathlib import Path
from typing import IO, Any, NamedTuple

from headpose_ros import __version__
from headpose_ros.errors import InputError, PartialResultError, UntrustedResultError
from headpose_ros.results.folder import UNTRUSTED, description_in
from headpose_ros.stages.forking import CAN_FORK

Job = Callable[[], None]
log = logging.getLogger(__name__)


class Ending(NamedTuple):
    """Holds how one job has ended."""

    name: str
    exit_code: int
    said: str
    """Its warnings and its error."""


def request_of(inputs: Iterable[Path], options: object, out: Path) -> str:
    """Returns a text that changes with the version, the options, and the files, results aside."""
    found = (
        file for path in map(Path.resolve, inputs) for file in [path, *sorted(path.rglob("*"))]
    )
    own = (file for file in found if file.is_file() and file.parent.parent != out.resolve())
    facts = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in own]
    return hashlib.sha256(repr((__version__, options, facts)).encode()).hexdigest()[:16]


def earlier_ending(out: Path, request: str) -> Ending | None:
    """Returns how the same request has ended before, if it ran to its end."""
    if description_in(out).get("request") == request:
        return Ending(out.name, 0, "")
    for folder in out.glob(f"{UNTRUSTED}*"):
        if description_in(folder).get("request") == request:
            said = f"the result cannot be trusted, so it is in {folder}"
            return Ending(out.name, UntrustedResultError.exit_code, said)
    return None


def cores() -> int:
    return len(os.sched_getaffinity(0)) if CAN_FORK else 1


def endings(jobs: Mapping[str, Job]) -> Iterator[Ending]:
    """Gives each job a process, so that not even a crash ends the others."""
    if not CAN_FORK:
        yield from (Ending(name, _exit_code(job), "") for name, job in jobs.items())
        return
    waiting, context = list(jobs)[::-1], multiprocessing.get_context("fork")
    running: dict[Any, tuple[str, Any, Any]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < cores():
                name, said = waiting.pop(), tempfile.TemporaryFile()  # noqa: SIM115
                (process := context.Process(target=_serve, args=(jobs[name], said))).start()
                running[process.sentinel] = name, process, said
            for sentinel in wait(list(running)):
                name, process, said = running.pop(sentinel)
                process.join()
                with said:
                    said.seek(0)
                    text = said.read().decode(errors="replace").strip()
                killed = "it was ended from outside, as when memory runs out"
                yield Ending(name, abs(process.exitcode), killed if process.exitcode < 0 else text)
    finally:
        for _, process, _ in running.values():
            process.terminate()  # each keeps what it has, as after Ctrl-C
        for _, process, said in running.values():
            process.join()
            said.close()


def _serve(job: Job, said: IO[bytes]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    os.dup2(said.fileno(), sys.stderr.fileno())
    try:
        sys.exit(_exit_code(job))
    except KeyboardInterrupt:
        sys.exit(PartialResultError.exit_code)


def _exit_code(job: Job) -> int:
    try:
        job()
    except (InputError, OSError) as error:
        log.error("%s", error)
        return getattr(error, "exit_code", 1)
    return 0
