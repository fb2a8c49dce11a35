"""Video files, read with their own timestamps and written as H.264."""

import heapq
import math
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from headpose_ros.arrays import Image
from headpose_ros.errors import InputError
from headpose_ros.imaging.likeness import follows
from headpose_ros.messages.bit_depth import BitDepth
from headpose_ros.observations import SECOND
from headpose_ros.recordings.containers import as_displayed, bgr_of, open_input, open_output
from headpose_ros.recordings.sound import Sound
from headpose_ros.recordings.span import Span
from headpose_ros.recordings.timeline import Timeline

NO_TIMESTAMPS: int = av.format.Flags.no_timestamps.value
MISSING_END_S = 1.0
SOUND_RATE = 48_000
TICK = Fraction(1, 90_000)
MAX_B_FRAMES = 16
"""H.264 stores no frame further than this from where it is shown."""
LEAD_S = 1.0
"""Decoding starts this long before the frames that are wanted, which may refer to earlier ones."""
SEEK_FROM_S = 60.0
"""Up to here, skipping packets is as quick as reading the index."""
SIXTEEN_BITS = re.compile(r"gray16|bayer_....16|gbra?p16|(rgb|bgr)(48|a64)")
"""The pixel formats that sensors fill only in part. The others say how many bits they use."""


class Video:
    """Reads a video as a player shows it: upright, with square pixels, and in order.

    `fps` times a bare stream, such as a .h264 file, which has no timestamps.
    """

    def __init__(self, path: Path, fps: float | None = None) -> None:
        self.path = path
        with self._opened() as container:
            stream = container.streams.video[0]
            rate = stream.guessed_rate or stream.average_rate
            is_bare = container.format.flags & NO_TIMESTAMPS
            if is_bare and not fps:
                raise InputError(f"{path}: the video has no timestamps; give its rate with --fps")
            self._fps = fps if is_bare else None
            self._tick_s = 1 / Fraction(self._fps) if self._fps else stream.time_base or TICK
            self._period_ns = SECOND / float(self._fps or rate) if self._fps or rate else None
            self._pixel_aspect = stream.sample_aspect_ratio or 1
            self.count = stream.frames
            """0 where the file does not say."""
            # AVI, and what was copied out of it, stamps frames in the order of their decoding.
            ticks = [
                p.pts or 0 for p in islice(self._packets(container), 2 * MAX_B_FRAMES) if p.size
            ]
            is_shuffled = stream.codec_context.has_b_frames and ticks == sorted(ticks)
            self._look_ahead = MAX_B_FRAMES if is_shuffled else 0
        self._first_s, self.stored_size = 0.0, (0, 0)
        self.remarks: list[str] = []
        """On what the latest reading has mended."""
        with self._opened() as container:
            if first := next(filter(None, self._frames(container, 0)), None):
                self._first_s, frame = first
                rows, columns = as_displayed(
                    np.empty((frame.height, frame.width), np.uint8), frame
                ).shape
                self.stored_size = columns, rows

    def images(self, span: Span, depth: BitDepth) -> Iterator[tuple[int, Image] | None]:
        """Yields images with stamps that count from the first. None stands for a corrupt one."""
        last_s, interval_s, converter = 0.0, 0.0, VideoReformatter()
        timeline, recent = Timeline(self._period_ns), deque[av.VideoFrame](maxlen=3)

        def continues() -> bool:
            return len(recent) == 3 and follows(
                (bgr_of(frame, converter) for frame in recent), needs_motion=True
            )

        with self._opened() as container:
            for timed in self._frames(container, span.start_ns / SECOND - LEAD_S):
                if timed is None:
                    yield None
                    continue
                time_s = timed[0] - self._first_s
                interval_s, last_s = time_s - last_s, time_s
                recent.append(timed[1])
                stamp_ns = timeline.stamp_ns(round(time_s * SECOND), continues=continues)
                self.remarks = timeline.remarks()
                if stamp_ns >= span.end_ns:
                    return
                if stamp_ns in span:
                    yield stamp_ns, self._shown(timed[1], converter, depth)
            is_timed = not self._fps and not self.remarks
            declared_s = _declared_seconds(container) - self._first_s if is_timed else 0
        if last_s < declared_s - max(MISSING_END_S, 3 * interval_s):
            raise InputError(
                f"{self.path}: the video is cut short at {last_s:.1f} of {declared_s:.1f} s"
            )

    @contextmanager
    def _opened(self) -> Iterator[InputContainer]:
        with _opened(self.path) as container:
            yield container

    @cached_property
    def _regular_ticks(self) -> list[int]:
        """The stamps in the file's index, if that has every frame, until one may need mending."""
        with self._opened() as container:
            ticks = [entry.timestamp for entry in container.streams.video[0].index_entries]
        if len(ticks) != self.count or self._look_ahead:
            return []
        timeline, tick_ns = Timeline(self._period_ns), float(self._tick_s * SECOND)
        steps = np.diff(ticks)
        odd = [step for step in np.unique(steps).tolist() if timeline.is_irregular(step * tick_ns)]
        return ticks[: min(np.flatnonzero(np.isin(steps, odd)), default=None)]

    def _packets(self, container: InputContainer, skip_s: float = 0) -> Iterator[Any]:
        """Yields the packets from the last key frame before `skip_s`.

        Seeking would miss it in MPEG's streams. Stamps that may need mending end the skipping.
        """
        held: list[Any] = []
        timeline = Timeline(self._period_ns) if skip_s > 0 else None
        if skip_s > SEEK_FROM_S and (ticks := self._regular_ticks):
            wanted = min(round((self._first_s + skip_s) / self._tick_s), ticks[-1])
            container.seek(max(wanted, ticks[0]), stream=container.streams.video[0])
        for index, packet in enumerate(container.demux(video=0)):
            if packet.size and (self._fps or packet.pts is None):
                packet.pts = index if self._fps else packet.dts
            is_skipping = skip_s > 0 and packet.size > 0
            if is_skipping and timeline and held and None not in (packet.dts, held[-1].dts):
                interval_s = (packet.dts - held[-1].dts) * packet.time_base
                is_skipping = self._fps is not None or not timeline.is_irregular(
                    interval_s * SECOND
                )
            if is_skipping and (packet.pts or 0) * self._tick_s < self._first_s + skip_s:
                if packet.is_keyframe:
                    held.clear()
                held.append(packet)
            else:
                yield from (*held, packet)
                held, skip_s = [], 0

    def _frames(
        self, container: InputContainer, skip_s: float
    ) -> Iterator[tuple[float, av.VideoFrame] | None]:
        """Yields frames in the order of showing, each with the earliest time that is left."""
        stream = container.streams.video[0]
        waiting: deque[av.VideoFrame] = deque()
        ticks: list[int] = []
        for packet in self._packets(container, skip_s):
            try:
                frames = stream.decode(packet)
            except av.InvalidDataError:
                frames = []
                yield None
            for frame in frames:
                if frame.pts is None:
                    yield None
                    continue
                waiting.append(frame)
                heapq.heappush(ticks, frame.pts)
                if len(waiting) > self._look_ahead:
                    yield float(heapq.heappop(ticks) * self._tick_s), waiting.popleft()
        yield from zip((float(tick * self._tick_s) for tick in sorted(ticks)), waiting, strict=True)

    def _shown(self, frame: av.VideoFrame, converter: VideoReformatter, depth: BitDepth) -> Image:
        width = round(frame.width * self._pixel_aspect)
        if SIXTEEN_BITS.match(frame.format.name):
            deep = converter.reformat(frame, format="rgb48le").to_ndarray()
            image = depth.to_8_bits(deep)[..., ::-1]
        else:
            image = bgr_of(frame, converter)
        if width != frame.width:
            image = cv2.resize(image, (width, frame.height), interpolation=cv2.INTER_CUBIC)
        return as_displayed(image, frame)


class Facts(NamedTuple):
    """Holds what a video's header says. The count is 0 where it says none."""

    length_s: float
    fps: float
    frames: int


def facts_of(path: Path, fps: float | None = None) -> Facts:
    with _opened(path) as container:
        stream, length_s = container.streams.video[0], _declared_seconds(container)
        if container.format.flags & NO_TIMESTAMPS and fps:
            count = sum(packet.size > 0 for packet in container.demux(stream))
            return Facts(count / fps, fps, count)
        length_s = length_s or (container.duration or 0) / av.time_base
        return Facts(length_s, float(stream.average_rate or 0), stream.frames)


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    try:
        with open_input(path) as container:
            yield container
    except (av.FFmpegError, IndexError) as error:
        raise InputError(
            f"{path}: not a readable video; copy it again, or convert it to MP4"
        ) from error


def _declared_seconds(container: InputContainer) -> float:
    """Returns the length that the file declares, or 0."""
    stream = container.streams.video[0]
    if container.format.name == "avi":  # whose duration FFmpeg shortens to what is left
        return float(stream.frames * (stream.time_base or 0))
    if stream.duration:
        return float(stream.duration * (stream.time_base or 0))
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0


class VideoWriter:
    """Writes H.264 at the size of the first image. Use with `contextlib.closing`."""

    def __init__(self, path: Path, crf: int = 23, sound: Sound | None = None) -> None:
        self._container = open_output(path)
        options = {"crf": str(crf), "preset": "veryfast", "threads": "1"}
        self._stream = self._container.add_stream("h264", options=options)
        self._stream.time_base = self._stream.codec_context.time_base = TICK
        self._sound, self._heard_ns = sound or iter(()), -math.inf
        if sound:
            self._audio = self._container.add_stream("aac", SOUND_RATE)
        self._first_ns: int | None = None
        self._last_tick = -1

    def write(self, image: Image, stamp_ns: int) -> None:
        if self._first_ns is None:
            self._first_ns = stamp_ns
            codec = self._stream.codec_context
            codec.height, codec.width = (side // 2 * 2 for side in image.shape[:2])
        frame = av.VideoFrame.from_ndarray(image, format="bgr24")
        frame.pts, frame.time_base = round((stamp_ns - self._first_ns) / SECOND / TICK), TICK
        if frame.pts > self._last_tick:  # a file's time cannot stand still or go back
            self._last_tick = frame.pts
            self._container.mux(self._stream.encode(frame))
        while self._heard_ns <= stamp_ns and (piece := next(self._sound, None)):
            self._heard_ns, audio = piece
            audio.time_base = Fraction(1, audio.sample_rate)
            audio.pts = round((self._heard_ns - self._first_ns) / SECOND * audio.sample_rate)
            if audio.pts >= 0:
                self._container.mux(self._audio.encode(audio))

    def close(self) -> None:
        if self._first_ns is not None:
            for stream in self._container.streams:
                self._container.mux(stream.encode())  # type: ignore[attr-defined]
        self._container.close()
