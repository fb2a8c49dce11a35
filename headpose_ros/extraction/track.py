"""One head in one camera: where it is, how likely it is a head, and when to look again."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from headpose_ros.arrays import Array, Image
from headpose_ros.extraction.finder import Detection
from headpose_ros.extraction.foreground import Foreground
from headpose_ros.extraction.pyramid import Pyramid, Window
from headpose_ros.extraction.verifier import Verifier, body_window
from headpose_ros.geometry.odds import log_odds_of, probability_of
from headpose_ros.glimpse import Glimpse

WINDOW_PX, WINDOW_HEAD_PX = 48, 19
"""A close look shows a head at a size at which the finder is sure, and little else."""
FINDER_WEIGHT, VERIFIER_WEIGHT, PRIOR_LOG_ODDS = 0.19, 0.55, -0.08
"""Join the two networks' log odds. `python -m benchmarks verifier_weights` fits them."""
VERIFY_S, PATIENCE_GROWTH, MAX_VERIFY_S = 0.25, 2.5, 10.0
"""The wait for the next verdict. It grows with each one that tells nothing new."""
SURE_LOG_ODDS, SURPRISE_LOG_ODDS = 3.0, 2.0
"""Beyond the first, verdicts do not differ. By the second, one surprises."""
VERDICTS_KEPT, MOVED_HEADS = 4, 0.25
FADED, FADED_VERIFY_S = 0.6, 1.0
"""A track whose mark has fallen to this share may have slid from a head onto a thing."""
STIRRED_SHARE, STIRRED_HEADS, STIRRED_S = 0.3, 0.6, 1.0
"""A head has stirred when it is foreground, and is new, or this far from where it was first
seen, or has been seen as foreground for this long, as when it turns in place."""
GLIMPSE_HEADS, GLIMPSE_PX, UNCHANGED = 1.4, 12, 0.15
"""The side of a glimpse, and the change below which a head has not moved."""
SLOW_HEADS, MAX_REST_S = 0.12, 1.0
"""A head that has moved less between two looks may be at rest, and need none for this long."""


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
    resting_s: float = 0.0
    """Since the last close look, if its picture has not changed."""
    glimpse: Glimpse | None = None
    first: Detection | None = None
    foreground_s: float = 0.0
    has_stirred: bool = False
    probability: float = 0.0
    """A running mean of both networks' opinion."""
    verdicts: deque[float] = field(default_factory=lambda: deque(maxlen=VERDICTS_KEPT))
    """The verifier's latest log odds."""
    verified: Detection | None = None
    unverified_s: float = 0.0
    patience_s: float = 0.0
    is_mirror_next: bool = True

    @property
    def promise(self) -> float:
        return self.probability if self.has_stirred else self.probability / 2

    def expected(self) -> Detection:
        (x, y, height, probability), step = self.head, self.velocity * self.unseen_s
        return Detection(x + step.real, y + step.imag, height, probability)

    def close_look(self) -> Window:
        axes = self.axes * (self.head.height / WINDOW_HEAD_PX)
        return Window(self.expected().centre, axes, WINDOW_PX)

    def keep_glimpse(self, pyramid: Pyramid) -> None:
        self.glimpse = Glimpse(self._picture(pyramid))

    def looks_unchanged(self, pyramid: Pyramid) -> bool:
        return bool(self.glimpse and self.glimpse.change_to(self._picture(pyramid)) < UNCHANGED)

    def _picture(self, pyramid: Pyramid) -> Image:
        axes = np.eye(2) * (self.head.height * GLIMPSE_HEADS / GLIMPSE_PX)
        return pyramid.cut(Window(self.head.centre, axes, GLIMPSE_PX))

    def rests(self, pyramid: Pyramid) -> bool:
        """Counts it as seen in place, if its picture is as at the last close look."""
        if self.resting_s + self.unseen_s > MAX_REST_S or not self.looks_unchanged(pyramid):
            self.glimpse, self.resting_s = None, 0.0
            return False
        self.resting_s += self.unseen_s
        self.unverified_s += self.unseen_s
        self.velocity, self.unseen_s = 0j, 0.0
        return True

    def follow(self, head: Detection, pyramid: Pyramid, foreground: Foreground) -> None:
        is_slow = head.gap_to(self.head) < SLOW_HEADS
        if self.unseen_s > 0:
            seen_velocity = complex(head.x - self.head.x, head.y - self.head.y) / self.unseen_s
            self.velocity += 0.6 * (seen_velocity - self.velocity)
        if (
            not self.has_stirred
            and foreground.share(head.x, head.y, head.height / 3) > STIRRED_SHARE
        ):
            self.foreground_s += self.unseen_s
            has_come = self.first is None or head.gap_to(self.first) > STIRRED_HEADS
            self.has_stirred = has_come or self.foreground_s > STIRRED_S
        self.first = self.first or head
        self.unverified_s += self.unseen_s
        self.head, self.unseen_s = head, 0.0
        if is_slow:
            self.keep_glimpse(pyramid)

    def miss(self) -> None:
        """What turns up after a gap may be something else, so it is verified sooner."""
        self.patience_s = max(VERIFY_S, self.patience_s / PATIENCE_GROWTH)

    def weigh(self, verifier: Verifier, pyramid: Pyramid) -> None:
        """Updates the probability after a sighting, and asks the verifier if that is due."""
        if self.unverified_s >= self._wait_s():
            self._verify(verifier, pyramid)
        probability = probability_of(joint_log_odds(self.head.probability, self._verdict()))
        self.probability += (0.3 if self.probability else 1) * (probability - self.probability)

    def _wait_s(self) -> float:
        if self.verified and self.head.gap_to(self.verified) > MOVED_HEADS:
            if self.verdicts[-1] <= SURE_LOG_ODDS:
                return VERIFY_S
            if self.head.probability < FADED * self.verified.probability:
                return min(self.patience_s, FADED_VERIFY_S)
        return self.patience_s

    def _verify(self, verifier: Verifier, pyramid: Pyramid) -> None:
        window = body_window(self.head.centre, self.head.height, self.axes)
        if not self.verdicts:
            verdict = verifier.log_odds(pyramid, window)
            self.patience_s = VERIFY_S
        else:
            verdict = verifier.answer(pyramid, window, self.is_mirror_next)
            self.is_mirror_next = not self.is_mirror_next
            surprise = abs(min(verdict, SURE_LOG_ODDS) - min(self._verdict(), SURE_LOG_ODDS))
            grown_s = min(self.patience_s * PATIENCE_GROWTH, MAX_VERIFY_S)
            self.patience_s = VERIFY_S if surprise > SURPRISE_LOG_ODDS else grown_s
        if verdict > SURE_LOG_ODDS:
            self.patience_s = min(self.patience_s * PATIENCE_GROWTH, MAX_VERIFY_S)
        self.verdicts.append(verdict)
        self.verified, self.unverified_s = self.head, 0.0

    def _verdict(self) -> float:
        return sum(self.verdicts) / len(self.verdicts)


def joint_log_odds(found_probability: float, verified_log_odds: float) -> float:
    found_log_odds = log_odds_of(min(found_probability, 0.999))
    return FINDER_WEIGHT * found_log_odds + VERIFIER_WEIGHT * verified_log_odds + PRIOR_LOG_ODDS
