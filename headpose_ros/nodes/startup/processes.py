"""Runs a room's nodes in a process each, as launch does, and ends them together."""

import ctypes
import logging
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue

from headpose_ros.errors import InputError
from headpose_ros.nodes.plumbing.transport import shared_memory_for_images
from headpose_ros.nodes.startup.graph import NodeSpec
from headpose_ros.nodes.startup.running import node_class, run_node
from headpose_ros.room.room import Room

PR_SET_PDEATHSIG = 1
ENDINGS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
WAKE_S, ENDING_S = 0.5, 15.0
log = logging.getLogger(__name__)


def run_room(room: Room, specs: Sequence[NodeSpec], arguments: Sequence[str]) -> None:
    """Returns after a signal. If a node ends by itself, the others end too, and it raises."""
    for spec in specs:
        node_class(spec.kind)  # imported once, and then shared by the forks
    context = multiprocessing.get_context("fork")
    refusals: SimpleQueue[str] = context.SimpleQueue()
    processes = [
        context.Process(target=_run, args=(room, spec, arguments, refusals), name=spec.name)
        for spec in specs
    ]
    signals: list[int] = []

    def interrupt_all(number: int = 0, _: object = None) -> None:
        signals.append(number)
        for process in processes:
            if process.pid and process.exitcode is None:
                os.kill(process.pid, signal.SIGINT)

    signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)  # until each process has its handlers
    for process in processes:
        process.start()
    _on_endings(interrupt_all)
    # A signal that another thread has taken does not wake this one, so it waits in steps.
    while not signals and all(process.is_alive() for process in processes):
        multiprocessing.connection.wait([process.sentinel for process in processes], WAKE_S)
    failed = [process.name for process in processes if process.exitcode and not signals]
    interrupt_all()
    _await_ends(processes, specs)
    if not refusals.empty():
        raise InputError(refusals.get())
    if failed:
        raise InputError(f"{failed[0]} has failed, and the room with it; see its last lines above")


def _await_ends(processes: Sequence[BaseProcess], specs: Sequence[NodeSpec]) -> None:
    """Kills a node that does not end, as launch does. The recorder has something to save."""
    deadline_s = time.monotonic() + ENDING_S
    for process, spec in zip(processes, specs, strict=True):
        process.join(None if spec.kind == "recorder" else max(0, deadline_s - time.monotonic()))
        if process.is_alive():
            log.warning("%s has not ended within %g s, and is killed", spec.name, ENDING_S)
            process.kill()
            process.join()


def _on_endings(handler: Callable[[int, object], None]) -> None:
    for number in ENDINGS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)


def _run(
    room: Room, spec: NodeSpec, arguments: Sequence[str], refusals: "SimpleQueue[str]"
) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # no node outlives a killed room
    os.environ.update(spec.secrets)
    _on_endings(lambda *_: sys.exit())
    feeds = [feed for name, feed in room.feeds.items() if name == spec.parameters.get("name")]
    try:
        with shared_memory_for_images(feeds) if spec.kind == "camera" else nullcontext():
            run_node(spec.kind, [*spec.ros_arguments(), *arguments])
    except InputError as error:
        refusals.put(str(error))
