"""Gives each camera a process, since threads would wait for each other's Python."""

import gc
import mmap
import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import cycle
from multiprocessing.connection import Connection

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.observations import Frame, HeadPosition, HeadViews

Job = tuple[Frame, Sequence[HeadPosition] | None]
Viewer = Callable[[Frame, Sequence[HeadPosition] | None], HeadViews]
SLOTS = 6
"""So many images of a camera can wait, which keeps the cores busy while one frame takes long."""


def views_in_processes(view: Viewer, jobs: Iterable[Job]) -> Generator[HeadViews, None, None]:
    """Yields `view` of each job, in order. It forks, so `view` goes on in copies of its state."""
    workers: dict[str, _Worker] = {}
    pending: deque[_Worker] = deque()

    def finish_all() -> Iterator[HeadViews]:
        while pending:
            yield pending.popleft().result()

    with ExitStack() as stack:
        for job in _until_failure(jobs):
            if isinstance(job, InputError):
                yield from finish_all()
                raise job
            camera, shape = job[0].camera, job[0].image.shape
            if camera in workers and workers[camera].shape != shape:
                yield from finish_all()
                workers.pop(camera).close()
            if camera not in workers:
                workers[camera] = stack.enter_context(closing(_Worker(view, camera, shape)))
            while pending.count(workers[camera]) == SLOTS:
                yield pending.popleft().result()
            workers[camera].submit(*job)
            pending.append(workers[camera])
        yield from finish_all()


def _until_failure(jobs: Iterable[Job]) -> Iterator[Job | InputError]:
    """Ends with the error of a damaged recording, so that the frames before it still count."""
    try:
        yield from jobs
    except InputError as error:
        yield error


class _Worker:
    """Views one camera's images of one size, which reach it through shared memory."""

    def __init__(self, view: Viewer, camera: str, shape: tuple[int, ...]) -> None:
        self.shape, self._camera, self._slots = shape, camera, cycle(range(SLOTS))
        memory = mmap.mmap(-1, SLOTS * int(np.prod(shape)))
        self._images = np.frombuffer(memory, np.uint8).reshape(SLOTS, *shape)
        self._pipe, own_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(view, own_end), daemon=True
        )
        self._process.start()
        own_end.close()

    def submit(self, frame: Frame, given: Sequence[HeadPosition] | None) -> None:
        slot = next(self._slots)
        self._images[slot] = frame.image
        with suppress(ConnectionError):  # `result` tells why
            self._pipe.send((slot, frame.stamp_ns, given))

    def result(self) -> HeadViews:
        try:
            answer: HeadViews | Exception = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise InputError(
                f'camera "{self._camera}": its process was ended from outside, as happens when '
                "memory runs out; close other programs, or choose fewer --cameras"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()
        self._images = np.zeros(0, np.uint8)

    def _serve(self, view: Viewer, pipe: Connection) -> None:
        # The terminal's signals are for the parent, which saves what it has and then ends this.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.freeze()  # a collection would copy every page that is shared with the parent
        self._pipe.close()
        with suppress(EOFError, ConnectionError):
            while True:
                slot, stamp_ns, given = pipe.recv()
                try:
                    answer = view(Frame(self._camera, stamp_ns, self._images[slot]), given)
                except Exception as error:
                    pipe.send(error)
                else:
                    pipe.send(answer)
