"""Builds a rig one camera at a time, each by the heads that the earlier ones have located."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from headpose_ros.calibration.adjustment import Adjusted, Knowledge, adjust
from headpose_ros.calibration.clocks import timed
from headpose_ros.calibration.mount import CLOCK, Rig
from headpose_ros.calibration.proposals import (
    PEAK_S,
    STEP_S,
    Match,
    Sightings,
    at_lag,
    located,
    matches,
)
from headpose_ros.calibration.support import MIN_EVIDENCE, Support, support_of
from headpose_ros.calibration.survey.unknowns import ZOOMS, Unknowns, expectations

FIRST_DOUBTS_M, LATER_DOUBTS_M = (0.3, 0.2, 0.1, 0.06), (0.08, 0.05)
MAX_FIRST_PAIRS, RIVAL_VOTES = 4, 0.6
"""Every guess is tried that has this share of the best one's votes."""


class _Try(NamedTuple):
    rig: Rig
    support: Support
    """Of the camera that has joined."""


class Placer:
    """Places the cameras of one room, whose clocks differ by at most `max_lag_s`."""

    def __init__(self, unknowns: Mapping[str, Unknowns], max_lag_s: float) -> None:
        self.unknowns, self._max_lag_s = unknowns, max_lag_s
        self.paths = {camera: unknown.paths for camera, unknown in unknowns.items()}
        self._alone = {
            camera: Sightings({camera: unknown.first_guesses()[0]}, self.paths)
            for camera, unknown in unknowns.items()
        }
        self.ambiguous: set[str] = set()
        """The cameras for which two places have explained the heads about as well."""

    def rig(self) -> Rig:
        """Returns as many cameras as could be joined, and all that were placed before."""
        rig = self._of_placed_cameras() or self._first_pair()
        while rig and (larger := self._larger(rig)):
            rig = larger
        for camera in list(rig) if len(rig) > 2 else ():
            rig = rig if self.unknowns[camera].is_placed else self._timed_again(rig, camera)
        return rig

    def adjusted(
        self, rig: Rig, doubts_m: tuple[float, ...], knowledge: Sequence[Knowledge] = ()
    ) -> Adjusted | None:
        """Adjusts all that is unknown. The first camera's clock is the room's."""
        free = {camera: self.unknowns[camera].free_parts for camera in rig}
        free[next(iter(rig))].remove(CLOCK)
        return adjust(rig, self.paths, free, doubts_m, knowledge or [expectations(self.unknowns)])

    def _of_placed_cameras(self) -> Rig:
        rig = {c: own.first_guesses()[0] for c, own in self.unknowns.items() if own.is_placed}
        return rig and timed(rig, self.paths, support_of(rig, self.paths))

    def _first_pair(self) -> Rig:
        pairs = sorted(
            combinations(self.unknowns, 2),
            key=lambda pair: -self._matches(self._alone[pair[0]], pair[1])[0].strength,
        )
        for first, second in pairs[:MAX_FIRST_PAIRS]:
            starts = [{first: mount} for mount in self.unknowns[first].first_guesses()]
            if rig := self._with(second, starts):
                return rig
        return {}

    def _larger(self, rig: Rig) -> Rig | None:
        room = Sightings(rig, self.paths)
        others = [camera for camera in self.unknowns if camera not in rig]
        for camera in sorted(others, key=lambda camera: -self._matches(room, camera)[0].strength):
            if larger := self._with(camera, [rig]):
                adjusted = self.adjusted(larger, LATER_DOUBTS_M[:1])
                return adjusted.rig if adjusted else larger
        return None

    def _timed_again(self, rig: Rig, camera: str) -> Rig:
        """On laps, a fit stays at the lag where it began. All the others tell that more surely."""
        others = {name: mount for name, mount in rig.items() if name != camera}
        room, unknown = Sightings(others, self.paths), self.unknowns[camera]
        match = self._matches(room, camera)[0]
        if not STEP_S < abs(match.clock_s - rig[camera].clock_s) < 2 * PEAK_S:
            return rig
        start = replace(unknown.first_guesses()[0], zoom=rig[camera].zoom)
        again = self._try(others | {camera: located(room, unknown.paths, start, match)[1]})
        is_better = again and again.support.share > support_of(rig, self.paths)[camera].share
        return rig | again.rig if again and is_better else rig

    def _matches(self, room: Sightings, camera: str) -> list[Match]:
        own = self._alone[camera]
        found = [*matches(room, own, self._max_lag_s), at_lag(room, own, 0)]
        # On laps every lag fits, each with its own heading, and none is a peak.
        return [*found, at_lag(room, own, found[0].clock_s + 2 * PEAK_S)]

    def _with(self, camera: str, starts: list[Rig]) -> Rig | None:
        """Tries a camera beside any of these rigs. The best place has to beat all others."""
        tries = [found for guess in self._guesses(camera, starts) if (found := self._try(guess))]
        if not tries:
            return None
        best = max(tries, key=lambda one: one.support.met * one.support.share)
        if not best.support.is_sound or best.support.joined_s < MIN_EVIDENCE:
            return None
        for rival in tries:
            is_other = abs(rival.rig[camera].clock_s - best.rig[camera].clock_s) > PEAK_S
            is_likely = (
                rival.support.is_sound and rival.support.met > RIVAL_VOTES * best.support.met
            )
            if is_other and is_likely and not best.support.beats_in_time(rival.support):
                self.ambiguous |= best.rig.keys()
                return None
        return best.rig

    def _try(self, guess: Rig) -> _Try | None:
        """Two cameras are too loose to be held still while a third is tried."""
        *others, camera = guess
        if len(others) <= 2:
            adjusted = self.adjusted(guess, FIRST_DOUBTS_M)
        else:
            free, knowledge = self.unknowns[camera].free_parts, [expectations(self.unknowns)]
            adjusted = adjust(guess, self.paths, {camera: free}, FIRST_DOUBTS_M, knowledge)
        if adjusted is None:
            return None
        return _Try(adjusted.rig, support_of(adjusted.rig, self.paths)[camera])

    def _guesses(self, camera: str, starts: list[Rig]) -> list[Rig]:
        """Returns one for each likely lag, and for the likeliest one with each lens."""
        unknown, rooms = self.unknowns[camera], [Sightings(rig, self.paths) for rig in starts]
        by_lag = []
        for match in self._matches(rooms[0], camera):
            options = [
                (*located(room, unknown.paths, mount, match), rig)
                for rig, room in zip(starts, rooms, strict=True)
                for mount in unknown.first_guesses()
            ]
            by_lag.append(sorted(options, key=lambda option: -option[0]))
        likeliest, *others = sorted(by_lag, key=lambda options: -options[0][0])
        guesses = [*likeliest[: len(ZOOMS)], *(options[0] for options in others)]
        least = RIVAL_VOTES * likeliest[0][0]
        return [rig | {camera: mount} for votes, mount, rig in guesses if votes > least]
