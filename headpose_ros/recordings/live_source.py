"""Reads a V4L2 device, a network stream, or a video in real time, without a ROS driver."""

import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
from av.video.reformatter import VideoReformatter

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError, without_secrets
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.observations import SECOND
from headpose_ros.recordings.containers import bgr_of
from headpose_ros.recordings.span import WHOLE
from headpose_ros.recordings.streams import READ_TIMEOUT_S, cause_of, frames_of, open_source
from headpose_ros.recordings.video import Video
from headpose_ros.room.sources import is_file, is_stream, require_source

REOPEN_S = 1.0
MAX_BACKLOG_NS = 2 * SECOND
DRIFT = 0.002
"""How much slower than this machine's a camera's clock may run."""


class StreamClock:
    """Turns a stream's own times into this machine's, by the frames that came most promptly."""

    def __init__(self) -> None:
        self._offset_ns: int | None = None
        self._last_ns = 0

    def stamp_ns(self, own_ns: int, arrival_ns: int) -> int:
        if self._offset_ns is None or own_ns <= self._last_ns:
            self._offset_ns = arrival_ns - own_ns
        slack_ns = round(DRIFT * max(0, own_ns - self._last_ns))
        self._offset_ns = min(self._offset_ns + slack_ns, arrival_ns - own_ns)
        self._last_ns = own_ns
        return own_ns + self._offset_ns


class LiveSource:
    """Decodes in a thread and keeps only the newest image, so that delay never piles up."""

    def __init__(
        self, source: str, on_image: Callable[[], None] = lambda: None, certificate: str = ""
    ) -> None:
        self._source, self._on_image, self._certificate = source, on_image, certificate
        self.name = without_secrets(source)
        self.problem = ""
        """Why there are no images just now."""
        self.dropped = 0
        self._newest: list[tuple[int, Callable[[], Image]]] = []
        require_source(source)
        self._video = Video(Path(source)) if is_file(source) else None
        self._is_closed = threading.Event()
        self._thread = threading.Thread(target=self._read_for_ever, daemon=True)
        self._thread.start()

    def take(self) -> tuple[int, Image] | None:
        """Returns the newest image with its stamp, unless it has been taken."""
        if not self._newest:
            return None
        stamp_ns, image = self._newest.pop()
        return stamp_ns, image()

    def close(self) -> None:
        self._is_closed.set()
        self._thread.join(READ_TIMEOUT_S)

    def _read_for_ever(self) -> None:
        while not self._is_closed.is_set():
            try:
                for timed in self._played(self._video) if self._video else self._received():
                    if self._is_closed.is_set():
                        return
                    self.dropped += len(self._newest)
                    self._newest[:], self.problem = [timed], ""
                    self._on_image()
                if self._video:
                    continue
            except (av.FFmpegError, OSError) as error:
                self.problem = cause_of(error, self._source, self._certificate)
            except InputError as error:
                self.problem = str(error)
            self._is_closed.wait(REOPEN_S)

    def _played(self, video: Video) -> Iterator[tuple[int, Callable[[], Image]]]:
        start_ns, step_ns, last_ns = time.time_ns(), SECOND, 0
        for own_ns, image in filter(None, video.images(WHOLE, BitDepth())):
            step_ns, last_ns = own_ns - last_ns or step_ns, own_ns
            self._is_closed.wait((start_ns + own_ns - time.time_ns()) / SECOND)
            # A machine that cannot decode it in time plays it more slowly.
            start_ns = max(start_ns, time.time_ns() - own_ns - MAX_BACKLOG_NS // 4)
            yield start_ns + own_ns, image.view
        self._is_closed.wait(step_ns / SECOND)

    def _received(self) -> Iterator[tuple[int, Callable[[], Image]]]:
        clock, converter, start_ns = StreamClock(), VideoReformatter(), time.time_ns()
        behind_since_ns = now_ns = start_ns
        with open_source(self._source, self._certificate) as container:
            # Pictures that come one by one over HTTP are numbered at a rate that FFmpeg makes up.
            has_clock = container.format.name not in ("mpjpeg", "mjpeg", "image2pipe", "jpeg_pipe")
            is_recorded = is_stream(self._source) and bool(container.duration)
            for frame in frames_of(container):
                own_ns = round((frame.time or 0) * SECOND)
                if is_recorded:
                    self._is_closed.wait((start_ns + own_ns - time.time_ns()) / SECOND)
                last_ns, now_ns = now_ns, time.time_ns()
                stamp_ns = clock.stamp_ns(own_ns, now_ns) if has_clock else now_ns
                # After a stall, what was held up comes in a burst, and is soon worked off.
                is_fresh = now_ns - stamp_ns < MAX_BACKLOG_NS
                if is_fresh or now_ns - last_ns > MAX_BACKLOG_NS // 2:
                    behind_since_ns = now_ns
                if is_fresh:
                    yield stamp_ns, partial(bgr_of, frame, converter)
                elif now_ns - behind_since_ns > MAX_BACKLOG_NS:
                    raise InputError("it comes faster than it can be decoded; choose a smaller one")
