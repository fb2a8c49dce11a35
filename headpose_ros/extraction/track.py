"""One head in one camera: where it is, what the judge has said, and how far that still holds."""

import math
from dataclasses import dataclass, field

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.finder import Detection
from headpose_ros.extraction.judge import Judge, body_window
from headpose_ros.geometry.odds import probability_of
from headpose_ros.imaging.glimpse import Glimpse
from headpose_ros.imaging.pyramid import Pyramid, Window

WINDOW_PX, WINDOW_HEAD_PX = 48, 19
"""A close look shows a head at a size at which the finder is sure, and little else."""
GLIMPSE_HEADS, GLIMPSE_PX, UNCHANGED = 1.4, 12, 0.15
"""The side of a glimpse, and the change below which a head has not moved."""
SUREST_LOG_ODDS = 5.0
"""No verdict counts for more, so that two can always overturn the earlier ones."""
DOUBT_PER_S = 0.6
"""How fast a verdict that could have gone either way grows stale, once its picture has changed."""


@dataclass(eq=False)
class Track:
    """One head, or what may be one, as a camera follows it."""

    number: int
    head: Detection
    ray: Array = field(init=False)
    angular_size: float = field(init=False)
    axes: Array = field(init=False)
    """Steps in the image to the right and down in the room, of about one pixel each."""
    velocity: complex = 0j
    """Pixels a second, as x + iy."""
    unseen_s: float = 0.0
    glimpse: Glimpse | None = None
    still_s: float = 0.0
    """For how long its picture has been that of the glimpse."""
    log_odds: float = -math.inf
    """That it is a head: a running mean of the judge's verdicts."""
    verdicts: int = 0
    judged_mark: float = 0.0
    """The finder's probability at the last verdict."""
    jump: float = 0.0
    """The furthest that it has been from where it was expected, since then."""
    doubt: float = 0.0
    """The chance that another verdict would change whether this is a head."""
    doubt_per_s: float = 0.0
    """Zero for as long as its picture is the one that was judged."""

    @property
    def probability(self) -> float:
        return probability_of(self.log_odds)

    def expected(self) -> Detection:
        """Heads do not keep their course for long, so a longer gap adds less and less."""
        step = self.velocity * self.unseen_s / (1 + self.unseen_s)
        return self.head._replace(x=self.head.x + step.real, y=self.head.y + step.imag)

    def close_look(self) -> Window:
        axes = self.axes * (self.head.height / WINDOW_HEAD_PX)
        return Window(self.expected().centre, axes, WINDOW_PX)

    def change(self, pyramid: Pyramid, head: Detection) -> float:
        """Returns how much the picture of `head` differs from the glimpse, up to 1."""
        return min(1, self.glimpse.change_to(_picture(pyramid, head))) if self.glimpse else 1

    def rests(self, pyramid: Pyramid) -> bool:
        """Counts it as seen in place, if its picture is as at the last close look."""
        if self.change(pyramid, self.head) >= UNCHANGED:
            self.still_s = 0.0
            return False
        self.still_s += self.unseen_s
        self.doubt += self.doubt_per_s * self.unseen_s
        self.velocity, self.unseen_s = 0j, 0.0
        return True

    def follow(self, head: Detection, pyramid: Pyramid) -> None:
        """A mark that has jumped or faded may have slid onto a thing, unless it keeps moving."""
        may_rest = head.gap_to(self.head) < UNCHANGED
        if self.unseen_s > 0:
            self.jump = max(self.jump, head.unlikeness(self.expected()))
            slip = self.jump**4 + max(0, 1 - head.probability / self.judged_mark) ** 2
            self.doubt_per_s = DOUBT_PER_S * (self._unsureness() / self.verdicts + may_rest * slip)
            self.doubt += self.doubt_per_s * self.unseen_s
            seen_velocity = complex(head.x - self.head.x, head.y - self.head.y) / self.unseen_s
            self.velocity += 0.6 * (seen_velocity - self.velocity)
        self.glimpse = Glimpse(_picture(pyramid, head)) if may_rest else None
        self.head, self.unseen_s = head, 0.0

    def mark(self, head: Detection, pyramid: Pyramid, has_come: bool) -> None:
        """Takes a new mark of something that is not followed. A refusal holds for its picture."""
        change = self.change(pyramid, head) if self.verdicts else 1
        # The finder overstates its weak marks, except where something has come into the picture.
        chance = head.probability if has_come else head.probability**3
        self.doubt += chance * min(1, self._unsureness() + change**2)
        self.head, self.velocity, self.unseen_s, self.still_s = head, 0j, 0.0, 0.0

    def submit(self, judge: Judge, pyramid: Pyramid) -> None:
        """Asks the judge. Every other verdict is of the mirror image, and so a second opinion."""
        axes = self.axes * [(-1) ** self.verdicts, 1]
        image = pyramid.cut(body_window(self.head.centre, self.head.height, axes, judge.side))
        verdict = min(max(judge.log_odds(image), -SUREST_LOG_ODDS), SUREST_LOG_ODDS)
        is_seconded = self.verdicts and verdict * self.log_odds > 0
        self.log_odds = (self.log_odds + verdict) / 2 if self.verdicts else verdict
        is_settled = is_seconded or self.change(pyramid, self.head) < UNCHANGED
        self.doubt = 0.0 if self.verdicts and is_settled else self._unsureness()
        # Against verdicts of other pictures, one is not enough. In a moment a head looks different.
        is_disputed = self.doubt_per_s and not is_seconded
        self.doubt_per_s = DOUBT_PER_S * self._unsureness() / self.verdicts if is_disputed else 0.0
        self.verdicts, self.judged_mark = self.verdicts + 1, self.head.probability
        self.glimpse, self.jump = Glimpse(_picture(pyramid, self.head)), 0.0

    def _unsureness(self) -> float:
        return probability_of(-abs(self.log_odds))


def _picture(pyramid: Pyramid, head: Detection) -> Image:
    axes = np.eye(2) * (head.height * GLIMPSE_HEADS / GLIMPSE_PX)
    return pyramid.cut(Window(head.centre, axes, GLIMPSE_PX))
