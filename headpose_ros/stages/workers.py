"""Gives each camera of a recording a process."""

import math
import mmap
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import cycle

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.observations import Frame, HeadPosition, HeadViews
from headpose_ros.stages.forking import Forked

Given = Sequence[HeadPosition] | None
Job = tuple[Frame, Given]
Viewer = Callable[[Frame, Given], HeadViews]
SLOTS, SLOTS_BYTES = 6, 25_000_000
"""So many images of a camera can wait, which keeps the cores busy while one frame takes long. Of
large images, as many as fit into these bytes, but at least two."""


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
            while pending.count(workers[camera]) == workers[camera].slots:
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
        self.shape, self._view, self._camera = shape, view, camera
        self.slots = max(2, min(SLOTS, SLOTS_BYTES // math.prod(shape)))
        memory = mmap.mmap(-1, self.slots * math.prod(shape))
        self._images = np.frombuffer(memory, np.uint8).reshape(self.slots, *shape)
        self._turns, self._process = cycle(range(self.slots)), Forked(self._view_slot)

    def submit(self, frame: Frame, given: Given) -> None:
        slot = next(self._turns)
        self._images[slot] = frame.image
        self._process.ask((slot, frame.stamp_ns, given))

    def result(self) -> HeadViews:
        return self._process.answer()

    def close(self) -> None:
        self._process.close()
        self._images = np.zeros(0, np.uint8)

    def _view_slot(self, question: tuple[int, int, Given]) -> HeadViews:
        slot, stamp_ns, given = question
        return self._view(Frame(self._camera, stamp_ns, self._images[slot]), given)
