"""Follows heads through one camera's images."""

import math
from collections import deque
from itertools import compress, count
from operator import itemgetter

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.finder import MIN_HEAD_PX, SAME_HEAD, Detection, Finder, distinct
from headpose_ros.extraction.foreground import GLANCE_S, Foreground
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.extraction.sweep import Sweep
from headpose_ros.extraction.tiles import is_above_floor
from headpose_ros.extraction.track import Track
from headpose_ros.extraction.verifier import Verifier
from headpose_ros.geometry.camera import Camera

MAX_GAP_S = 0.6
"""A head unseen for longer is lost, and after such a gap between images all of it is searched."""
RELIT_S = 1.5
"""When the light changes, all of the image is searched too, but at most this often."""
MAX_JUMP = 1.0
"""How far a head can be from where it was expected, in head heights."""
BELIEVED, ABANDONED = 0.2, 0.1
"""The probability at which a track starts, and the running mean at which it ends. Both are low,
since fusion knows better than one camera. What has never stirred needs twice as much."""
LIKELY = 0.6
REJECTED_S = 2.0
"""What was plainly no head is not shown to the verifier again for this long."""
UNCHANGED_S = 30.0
"""Nor is any refused mark for this long, while its picture stays the same."""
BODY_LENGTH, BODY_WIDTH = 6.0, 2.2
"""In head heights: the foreground below a known head that is nobody new."""
MAX_CANDIDATES = 64
"""Bounds the work in one frame, whatever it shows."""


class CameraTracker:
    """Keeps the tracks of one camera."""

    def __init__(
        self, camera: Camera, finder: Finder, verifier: Verifier, foreground: Foreground
    ) -> None:
        self._camera, self._foreground = camera, foreground
        self._finder, self._verifier = finder, verifier
        self._sweep = Sweep(camera)
        self._tracks: list[Track] = []
        self._rejected: deque[Track] = deque(maxlen=4 * MAX_CANDIDATES)
        self._numbers, self._swept_s, self._glanced_s = count(), 0.0, 0.0

    def update(self, pyramid: Pyramid, elapsed_s: float) -> list[Track]:
        """Returns the tracks that are seen in this image."""
        self._age(elapsed_s)

        # Look closely where heads are expected, unless nothing has changed there.
        resting = [track for track in self._tracks if track.rests(pyramid)]
        self._look_closely(pyramid, [t for t in self._tracks if t not in resting], others=resting)
        for track in resting:
            track.weigh(self._verifier, pyramid)
        self._end_merged()

        # Search a little of the rest, and look closely at what turns up there.
        tiles = self._tiles(elapsed_s)
        marks = [head for tile in tiles for head in self._finder.find(pyramid, [tile])[0]]
        suspects = self._suspects(marks, pyramid)
        self._look_closely(pyramid, suspects, others=self._seen())
        for suspect in sorted(suspects, key=lambda track: -track.probability):
            self._admit(suspect, pyramid)
        return self._seen()

    def _age(self, elapsed_s: float) -> None:
        for track in (*self._tracks, *self._rejected):
            track.unseen_s += elapsed_s
        while self._rejected and self._rejected[0].unseen_s > UNCHANGED_S:
            self._rejected.popleft()
        ended = [t for t in self._tracks if t.unseen_s > MAX_GAP_S or t.promise < ABANDONED]
        for track in ended:
            self._tracks.remove(track)
            if track.probability > LIKELY:
                self._sweep.note_head(track.head)

    def _tiles(self, elapsed_s: float) -> list[Window]:
        self._swept_s += elapsed_s
        self._glanced_s += elapsed_s
        if self._glanced_s >= GLANCE_S:
            self._glanced_s = 0.0
            self._sweep.note_change(
                self._foreground.mask, self._unexplained(), self._foreground.scale
            )
            self._sweep.note_sizes([t.head.height for t in self._seen() if t.promise > LIKELY])
        is_relit = self._foreground.has_started_anew and self._swept_s > RELIT_S
        if elapsed_s > MAX_GAP_S or is_relit:
            self._swept_s = 0.0
            self._rejected.clear()
            return self._sweep.everything()
        return self._sweep.due(elapsed_s)

    def _admit(self, suspect: Track, pyramid: Pyramid) -> None:
        """Starts a track, unless one that is about as probable has the place."""
        rivals = [track for track in self._seen() if suspect.head.gap_to(track.head) < SAME_HEAD]
        least = max((rival.probability + BELIEVED for rival in rivals), default=0)
        if suspect.promise >= BELIEVED and suspect.probability >= least:
            self._tracks = [track for track in self._tracks if track not in rivals] + [suspect]
            if suspect.probability > LIKELY:
                self._sweep.note_head(suspect.head)
        elif suspect.verdicts and suspect.promise < BELIEVED:
            suspect.keep_glimpse(pyramid)
            self._rejected.append(suspect)

    def _seen(self) -> list[Track]:
        return [track for track in self._tracks if track.unseen_s == 0]

    def _look_closely(self, pyramid: Pyramid, tracks: list[Track], others: list[Track]) -> None:
        """Moves tracks onto the heads around them, one each."""
        if not tracks:
            return
        expected = [track.expected() for track in tracks]
        marks = self._finder.find(pyramid, [track.close_look() for track in tracks])
        near = [
            (gap, head)
            for aim, heads in zip(expected, marks, strict=True)
            for head in heads
            if (gap := head.gap_to(aim)) < MAX_JUMP and self._could_be_seen(head)
        ]
        # Where two windows show one head, that which has it nearer the middle saw it better.
        near.sort(key=itemgetter(0))
        heads = distinct([head for _, head in near], known=[track.head for track in others])
        pairs = [
            (_cost(aim, h), t, h) for t, aim in zip(tracks, expected, strict=True) for h in heads
        ]
        found: dict[Track, Detection] = {}
        for cost, track, head in sorted(pairs, key=itemgetter(0)):
            if cost < MAX_JUMP and track not in found and head not in found.values():
                found[track] = head
        for track in tracks:
            if track in found:
                track.follow(found[track], pyramid, self._foreground)
            else:
                track.miss()
        self._aim(list(found))
        for track in found:
            if track.verdicts or not self._is_rejected(track.head, pyramid):
                track.weigh(self._verifier, pyramid)

    def _aim(self, tracks: list[Track]) -> None:
        """Works out where in the room the tracks' heads are seen, and which way is down there."""
        if not tracks:
            return
        rays = self._camera.rays(np.array([track.head[:2] for track in tracks]))
        for track, ray, axes in zip(tracks, rays, self._camera.upright_axes(rays), strict=True):
            px_per_radian = math.hypot(*axes[:, 1].tolist())
            track.ray, track.axes = ray, axes / px_per_radian
            track.angular_size = track.head.height / px_per_radian

    def _end_merged(self) -> None:
        """When one head vanishes into another, the one still seen may be either person."""
        for lost in [track for track in self._tracks if track.unseen_s > 0]:
            into = [s for s in self._seen() if _cost(lost.expected(), s.head) < 1.5 * SAME_HEAD]
            if into:
                self._tracks.remove(lost)
            if into and lost.probability > LIKELY:
                self._sweep.note_head(lost.head)
                for seen in into:
                    seen.number = next(self._numbers)

    def _suspects(self, marks: list[Detection], pyramid: Pyramid) -> list[Track]:
        marks = sorted(filter(self._could_be_seen, marks), key=lambda head: -head.probability)
        heads = distinct(marks[: 8 * MAX_CANDIDATES], [track.head for track in self._seen()])
        suspects = [
            Track(next(self._numbers), h) for h in heads if not self._is_rejected(h, pyramid)
        ]
        if not suspects:
            return []
        self._aim(suspects)
        rays, sizes = (
            np.array([s.ray for s in suspects]),
            np.array([s.angular_size for s in suspects]),
        )
        suspects = list(compress(suspects, is_above_floor(self._camera, rays, sizes)))
        return suspects[: max(0, MAX_CANDIDATES - len(self._tracks))]

    def _is_rejected(self, head: Detection, pyramid: Pyramid) -> bool:
        return any(
            (track.promise < ABANDONED and track.unseen_s < REJECTED_S)
            or track.looks_unchanged(pyramid)
            for track in self._rejected
            if head.repeats(track.head)
        )

    def _could_be_seen(self, head: Detection) -> bool:
        width, height = self._camera.size
        return 0 <= head.x < width and 0 <= head.y < height and head.height >= MIN_HEAD_PX

    def _unexplained(self) -> Array:
        """Returns the foreground that is no known person."""
        mask, scale = self._foreground.mask.copy(), self._foreground.scale
        for track in (track for track in self._seen() if track.probability > LIKELY):
            top, height = track.head.centre * scale, track.head.height * scale
            feet = top + BODY_LENGTH * height * track.axes[:, 1]
            ends = np.array([top, feet]).astype(int).tolist()
            cv2.line(mask, ends[0], ends[1], 0, math.ceil(BODY_WIDTH * height))
        return mask


def _cost(expected: Detection, head: Detection) -> float:
    return head.gap_to(expected) + abs(math.log(head.height / expected.height))
