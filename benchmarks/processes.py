"""Runs `headpose` commands beside a benchmark."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

HEADPOSE = [sys.executable, "-m", "headpose_ros"]


class Usage(NamedTuple):
    """Holds what one command has taken.

    The memory is that of its largest process, but never less than this process's own peak.
    """

    wall_s: float
    cpu_s: float
    peak_mb: float


def timed(*arguments: object, cwd: Path | None = None) -> Usage:
    start_s = time.monotonic()
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            [*HEADPOSE, *map(str, arguments)], stdout=log, stderr=log, cwd=cwd
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            raise SystemExit(log.read())
    cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    return Usage(time.monotonic() - start_s, cpu_s, peak_mb)


@contextmanager
def started(*arguments: object, prefix: Sequence[str] = ()) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*prefix, *HEADPOSE, *map(str, arguments)]) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)


def while_running(*processes: subprocess.Popen[bytes], limit_s: float) -> Iterator[None]:
    """Yields until the first process has finished. Fails if any fails, or the time is up."""
    deadline = time.monotonic() + limit_s
    while processes[0].poll() != 0:
        if any(process.poll() for process in processes) or time.monotonic() > deadline:
            raise SystemExit("a process has failed, or hangs")
        yield


def memory_mb(process: int, figure: str = "VmHWM") -> float:
    """Returns by default the peak resident size, in which shared libraries count in full."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition(f"{figure}:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def quartered(group: int) -> Iterator[None]:
    """Lets a group of processes run for 25 of every 100 ms, as a container's limit does."""
    is_over = threading.Event()

    def throttle() -> None:
        while not is_over.wait(0.025):
            os.killpg(group, signal.SIGSTOP)
            time.sleep(0.075)
            os.killpg(group, signal.SIGCONT)

    (thread := threading.Thread(target=throttle)).start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
