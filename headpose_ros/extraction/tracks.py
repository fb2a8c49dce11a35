"""Follows heads through one camera's images."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress
from operator import attrgetter, itemgetter

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.extraction.budget import JUDGE_TILES, Budget
from headpose_ros.extraction.finder import MIN_HEAD_PX, SAME_HEAD, Detection, Finder, distinct
from headpose_ros.extraction.foreground import Foreground
from headpose_ros.extraction.judge import Judge
from headpose_ros.extraction.search import Search
from headpose_ros.extraction.tiles import is_above_floor
from headpose_ros.extraction.track import UNCHANGED, Track
from headpose_ros.geometry.camera import Camera
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.room.polygons import Polygons, is_inside

LOST_S = 0.6
"""A head is lost when a look after this long does not find it."""
MAX_JUMP = 1.0
"""How far a head can be from where it was expected, in head heights."""
FOLLOWED = 0.15
"""The probability down to which a head is reported, since fusion knows better than one camera."""
BODY_LENGTH, BODY_WIDTH = 6.0, 2.2
"""In head heights: the foreground below a known head that is nobody new."""
MAX_TRACKS = 64


class CameraTracker:
    """Keeps the tracks of one camera."""

    def __init__(
        self,
        camera: Camera,
        ignore: Polygons,
        finder: Finder,
        judge: Judge,
        foreground: Foreground,
        numbers: Iterator[int],
        budget: Budget,
    ) -> None:
        self._camera, self._foreground = camera, foreground
        self._ignored = ignore
        self._finder, self._judge = finder, judge
        self._search, self._budget = Search(camera), budget
        self._tracks: list[Track] = []
        self._marks: deque[Track] = deque(maxlen=4 * MAX_TRACKS)
        """What is not followed, because the judge has refused it or has not been asked yet."""
        self._latest_marks: list[Detection] = []
        self._numbers, self._unexplained = numbers, foreground.mask

    def update(self, pyramid: Pyramid, elapsed_s: float) -> list[Track]:
        """Returns the tracks that are seen in this image. For the first, `elapsed_s` is inf."""
        self._follow(pyramid, elapsed_s)
        self._note_change()
        self._search.wait(elapsed_s)
        self._budget.earn(elapsed_s)

        # One queue of looks: whichever verdict or tile may change most for its cost comes first.
        judgeable, self._latest_marks = self._seen(), []
        while True:
            tile, chance, cost = self._search.best()
            track = max(judgeable, key=attrgetter("doubt"), default=None)
            if track and track.doubt / JUDGE_TILES > chance / cost:
                if not self._budget.pays(track.doubt, JUDGE_TILES):
                    break
                track.submit(self._judge, pyramid)
                self._file(track)
            elif self._budget.pays(chance, cost):
                judgeable += self._marks_in(self._search.take(tile), pyramid, judgeable)
            else:
                break
        return self._seen()

    def suspects(self) -> list[Detection]:
        """Returns also the heads that are lost just now, and likely marks that are not followed."""
        heads = [track.expected() for track in self._tracks]
        largest = max((head.height for head in heads), default=math.inf)
        return heads + [m for m in self._latest_marks if m.probability > 0.5 and m.height < largest]

    def _seen(self) -> list[Track]:
        return [track for track in self._tracks if track.unseen_s == 0]

    def _follow(self, pyramid: Pyramid, elapsed_s: float) -> None:
        """Looks closely where heads are expected, unless nothing has changed there."""
        for track in self._tracks:
            track.unseen_s += elapsed_s
        missed = self._refind(pyramid, [t for t in self._tracks if not t.rests(pyramid)])
        overdue = [track for track in missed if track.unseen_s > LOST_S and track.velocity]
        for track in overdue:
            track.velocity = 0j  # it may never have left
        self._refind(pyramid, overdue)
        for lost in (track for track in missed if track.unseen_s > 0):
            # When one head vanishes into another, the one still seen may be either person.
            into = [s for s in self._seen() if s.head.unlikeness(lost.expected()) < 1.5 * SAME_HEAD]
            for seen in into if lost.log_odds > 0 else []:
                seen.number = next(self._numbers)
            if into or lost.unseen_s > LOST_S:
                self._tracks.remove(lost)
            self._search.note_loss(lost.expected())

    def _refind(self, pyramid: Pyramid, tracks: list[Track]) -> list[Track]:
        """Returns those that a close look does not find."""
        found = self._look_closely(pyramid, tracks, [t for t in self._seen() if t not in tracks])
        for track, head in found.items():
            track.follow(head, pyramid)
        self._aim(list(found))
        return [track for track in tracks if track not in found]

    def _note_change(self) -> None:
        foreground = self._foreground
        if foreground.has_started_anew:
            self._search.note_new_scene()
        if foreground.is_fresh:
            self._unexplained = self.without_people(foreground.mask)
            self._search.note_change(foreground.mask, self._unexplained, foreground.scale)

    def _marks_in(self, tile: Window, pyramid: Pyramid, earlier: Sequence[Track]) -> list[Track]:
        """Returns what may be a further head. Of one image's marks of a head, the surest holds."""

        def is_news(head: Detection) -> bool:
            if (mark := self._mark_at(head)) is None:
                return True
            if mark in earlier and mark.head.probability >= head.probability:
                return False
            return mark.change(pyramid, head) >= UNCHANGED

        seen = self._seen()
        heads = distinct(self._finder.find(pyramid, [tile])[0], [track.head for track in seen])
        self._latest_marks += heads
        suspects = [
            Track(-1, head)
            for head in filter(self._could_be_seen, heads)
            if self._bar(head) < 1 and is_news(head)
        ]
        self._aim(suspects)
        marks = []
        closer = self._look_closely(pyramid, self._above_floor(suspects), seen).values()
        for head in filter(is_news, closer):
            if not (mark := self._mark_at(head)):
                self._marks.append(mark := Track(-1, head))
            x, y = (int(at * self._foreground.scale) for at in head[:2])
            mark.mark(head, pyramid, has_come=bool(self._unexplained[y : y + 2, x : x + 1].any()))
            marks.append(mark)
        self._aim(marks)
        return marks

    def _mark_at(self, head: Detection) -> Track | None:
        return next((mark for mark in reversed(self._marks) if head.repeats(mark.head)), None)

    def _rivals(self, head: Detection) -> list[Track]:
        return [track for track in self._seen() if track.head.gap_to(head) < SAME_HEAD]

    def _bar(self, head: Detection) -> float:
        """Returns the probability that a mark needs to be followed, or to take a track's place."""
        return FOLLOWED + max((rival.probability for rival in self._rivals(head)), default=0)

    def _file(self, track: Track) -> None:
        """Starts or stops following something, after a verdict."""
        if track in self._tracks:
            if track.probability < FOLLOWED:
                self._tracks.remove(track)
                self._marks.append(track)
        elif track.probability >= self._bar(track.head) and len(self._tracks) < MAX_TRACKS:
            if track in self._marks:
                self._marks.remove(track)
            self._search.note_size(track.head)
            rivals, track.number = self._rivals(track.head), next(self._numbers)
            self._tracks = [other for other in self._tracks if other not in rivals] + [track]

    def _look_closely(
        self, pyramid: Pyramid, tracks: Sequence[Track], others: Sequence[Track]
    ) -> dict[Track, Detection]:
        """Shares out the heads around some tracks, one each, without those of the `others`."""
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
            (h.unlikeness(aim), t, h)
            for t, aim in zip(tracks, expected, strict=True)
            for h in heads
        ]
        found: dict[Track, Detection] = {}
        for cost, track, head in sorted(pairs, key=itemgetter(0)):
            if cost < MAX_JUMP and track not in found and head not in found.values():
                found[track] = head
        return found

    def _aim(self, tracks: list[Track]) -> None:
        """Works out where in the room the tracks' heads are seen, and which way is down there."""
        if not tracks:
            return
        rays = self._camera.rays(np.array([track.head[:2] for track in tracks]))
        for track, ray, axes in zip(tracks, rays, self._camera.upright_axes(rays), strict=True):
            px_per_radian = math.hypot(*axes[:, 1].tolist())
            track.ray, track.axes = ray, axes / px_per_radian
            track.angular_size = track.head.height / px_per_radian

    def _above_floor(self, tracks: list[Track]) -> list[Track]:
        rays, sizes = np.reshape([t.ray for t in tracks], (-1, 3)), [t.angular_size for t in tracks]
        return list(compress(tracks, is_above_floor(self._camera, rays, np.array(sizes))))

    def _could_be_seen(self, head: Detection) -> bool:
        width, height = self._camera.size
        is_in_image = 0 <= head.x < width and 0 <= head.y < height
        has_size = MIN_HEAD_PX <= head.height <= height
        return is_in_image and has_size and not is_inside(head[:2], self._ignored)

    def without_people(self, whole: Array) -> Array:
        """Returns a mask of any size, with zeros where the known people are."""
        mask, scale = whole.copy(), whole.shape[1] / self._camera.size[0]
        for track in (track for track in self._seen() if track.log_odds > 0):
            top, height = track.head.centre * scale, track.head.height * scale
            feet = top + BODY_LENGTH * height * track.axes[:, 1]
            ends = np.array([top, feet]).astype(int).tolist()
            cv2.line(mask, ends[0], ends[1], 0, math.ceil(BODY_WIDTH * height))
        return mask
