"""Gives each camera of a recording a process."""

import math
import mmap
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.observations import Frame, HeadPosition
from headpose_ros.room.feeds import MAX_IMAGE_SIDE
from headpose_ros.stages.camera import Look
from headpose_ros.stages.forking import Forked

Given = Sequence[HeadPosition] | None
Job = tuple[Frame, Given]
Viewer = Callable[[Frame, Given], Look]
SLOTS, SLOTS_BYTES = 6, 25_000_000
"""So many images of a camera can wait, which keeps the cores busy while one frame takes long. Of
large images, as many as fit into these bytes, but at least two."""
MOST_BYTES = 2 * 3 * MAX_IMAGE_SIDE**2
"""Only the pages that are used take memory."""


def views_in_processes(
    view: Viewer, jobs: Iterable[Job], cameras: Iterable[str]
) -> Generator[Look, None, None]:
    """Yields `view` of each job, in order. `view` goes on in copies of its state.

    All processes are forked before the first job, and so before any thread that the jobs start.
    """
    pending: deque[_Worker] = deque()

    def finish_all() -> Iterator[Look]:
        while pending:
            yield pending.popleft().result()

    with ExitStack() as stack:
        workers = {name: stack.enter_context(closing(_Worker(view, name))) for name in cameras}
        for job in _until_failure(jobs):
            if isinstance(job, InputError):
                yield from finish_all()
                raise job
            worker, shape = workers[job[0].camera], job[0].image.shape
            while pending.count(worker) >= worker.free_for(shape):
                yield pending.popleft().result()
            worker.submit(*job)
            pending.append(worker)
        yield from finish_all()


def _until_failure(jobs: Iterable[Job]) -> Iterator[Job | InputError]:
    """Ends with the error of a damaged recording, so that the frames before it still count."""
    try:
        yield from jobs
    except InputError as error:
        yield error


class _Worker:
    """Views one camera's images, which reach it through shared memory."""

    def __init__(self, view: Viewer, camera: str) -> None:
        self._view, self._camera, self._turn = view, camera, 0
        self._memory, self._images = mmap.mmap(-1, MOST_BYTES), np.zeros((1, 0), np.uint8)
        self._process = Forked(self._view_slot)

    def free_for(self, shape: tuple[int, ...]) -> int:
        """Returns how many images may wait with one of this shape: only itself, if that is new."""
        return len(self._images) if shape == self._images.shape[1:] else 1

    def submit(self, frame: Frame, given: Given) -> None:
        images = self._slots(frame.image.shape)
        self._turn = (self._turn + 1) % len(images)
        images[self._turn] = frame.image
        self._process.ask((self._turn, frame.image.shape, frame.stamp_ns, given))

    def result(self) -> Look:
        return self._process.answer()

    def close(self) -> None:
        self._process.close()
        self._images = np.zeros((0, 0), np.uint8)

    def _slots(self, shape: tuple[int, ...]) -> Array:
        if shape != self._images.shape[1:]:
            count = max(2, min(SLOTS, SLOTS_BYTES // math.prod(shape)))
            self._images = np.ndarray((count, *shape), np.uint8, self._memory)
        return self._images

    def _view_slot(self, question: tuple[int, tuple[int, ...], int, Given]) -> Look:
        slot, shape, stamp_ns, given = question
        return self._view(Frame(self._camera, stamp_ns, self._slots(shape)[slot]), given)
