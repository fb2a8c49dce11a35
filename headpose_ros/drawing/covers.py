"""Makes everyone in a recording unrecognisable, whether a result has them or not."""

from array import array
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.extractor import FrozenError, HeadExtractor
from headpose_ros.files.progress import progress
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import Recording
from headpose_ros.settings import Settings

BEFORE_AND_AFTER_NS = 3 * SECOND // 2
"""A head may have been there for so long before it is found, and after it is lost."""
MARGIN_HEADS, CELLS_PER_HEAD = 0.85, 2
"""The radius of a cover, and how coarse it is."""
REST_CELLS = 160
"""Across the rest of the picture, so that a small head that is never marked shows no face."""


class Covers:
    """Goes through the images once for all that may be a head."""

    def __init__(self, recording: Recording) -> None:
        settings = Settings(remember_s=0)
        marks = {camera: array("d") for camera in recording.room.feeds}
        extractors = {
            camera: HeadExtractor(replace(feed, ignore=()), settings)
            for camera, feed in recording.room.feeds.items()
        }
        for frame in progress(recording.frames(), "Finding faces", recording.length):
            with suppress(FrozenError):
                extractors[frame.camera].extract(frame)
            for head in extractors[frame.camera].suspects:
                marks[frame.camera].extend([frame.stamp_ns, head.x, head.y, head.height])
        tables = {camera: np.reshape(marks[camera], (-1, 4)) for camera in extractors}
        self._marks = {camera: rows[rows[:, 0].argsort()] for camera, rows in tables.items()}

    def heads(self, frame: Frame) -> Array:
        """Returns rows of x, y and height."""
        marks = self._marks[frame.camera]
        span_ns = frame.stamp_ns + BEFORE_AND_AFTER_NS * np.array([-1.0, 1.0])
        return np.unique(marks[slice(*marks[:, 0].searchsorted(span_ns)), 1:].round(), axis=0)

    def covered(self, frame: Frame, view: Image) -> Image:
        """Takes a scaled copy of the frame's image."""
        heads = self.heads(frame) * view.shape[1] / frame.image.shape[1]
        octaves, shown = np.ceil(np.log2(heads[:, 2])), _coarse(view, view.shape[1] / REST_CELLS)
        for octave in np.unique(octaves):  # the coarsest last
            mask = np.zeros(view.shape[:2], np.uint8)
            for x, y, height in heads[octaves == octave].tolist():
                cv2.circle(mask, (round(x), round(y)), round(MARGIN_HEADS * height), 1, cv2.FILLED)
            cv2.copyTo(_coarse(shown, 2**octave / CELLS_PER_HEAD), mask, shown)
        return shown


def _coarse(image: Image, cell_px: float) -> Image:
    size = image.shape[1], image.shape[0]
    cells = [max(1, round(side / max(1, cell_px))) for side in size]
    return np.asarray(cv2.resize(cv2.resize(image, cells, interpolation=cv2.INTER_AREA), size))
