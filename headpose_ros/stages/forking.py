"""Runs a function in a copy of this process, since threads would wait for each other's Python."""

import gc
import multiprocessing
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Generic, TypeVar

from headpose_ros.errors import InputError

CAN_FORK = sys.platform == "linux"
"""Windows cannot, and macOS's libraries do not survive it."""
Question = TypeVar("Question")
Answer = TypeVar("Answer")


class Forked(Generic[Question, Answer]):
    """Answers small questions in order. The function goes on with a copy of all that it knows."""

    def __init__(self, function: Callable[[Question], Answer]) -> None:
        self._function = function
        self._pipe, self._far_end = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(target=self._serve, daemon=True)
        self._process.start()
        self._far_end.close()

    def ask(self, question: Question) -> None:
        with suppress(ConnectionError):  # `answer` tells why
            self._pipe.send(question)

    def answer(self) -> Answer:
        """Waits for the next answer, and raises what the function has raised."""
        try:
            answer: Answer | Exception = self._pipe.recv()
        except (EOFError, OSError):
            raise InputError(
                "a process of this command was ended from outside, as happens when memory runs "
                "out; close other programs, and try again"
            ) from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _serve(self) -> None:
        # The terminal's signals are for the parent, which saves what it has and then ends this.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        gc.freeze()  # a collection would copy every page that is shared with the parent
        self._pipe.close()
        with suppress(EOFError, ConnectionError):
            while True:
                self._far_end.send(self._answer_to(self._far_end.recv()))

    def _answer_to(self, question: Question) -> Answer | Exception:
        try:
            return self._function(question)
        except Exception as error:
            if not isinstance(error, InputError):
                traceback.print_exc()  # it does not travel with the error
            return error


@contextmanager
def meanwhile(job: Callable[[], Answer]) -> Iterator[Callable[[], Answer]]:
    """Starts a job on another core, and gives a function that returns its result once."""
    if not CAN_FORK:
        yield job
        return
    with closing(Forked[None, Answer](lambda _: job())) as process:
        process.ask(None)
        yield process.answer
