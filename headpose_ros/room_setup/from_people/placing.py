"""Builds a rig one camera at a time, each by the heads that the earlier ones have located."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice

from headpose_ros.fusion.fitting.adjustment import Adjusted, Knowledge, adjust
from headpose_ros.fusion.fitting.mount import CLOCK, Rig
from headpose_ros.fusion.fitting.support import Support, support_of
from headpose_ros.room_setup.from_people.proposals import Match, Sightings, located, matches
from headpose_ros.room_setup.from_people.unknowns import Unknowns, expectations

FIRST_DOUBTS_M, LATER_DOUBTS_M = (0.3, 0.2, 0.1, 0.06), (0.08, 0.05)
MAX_TRIES, MAX_FIRST_PAIRS = 3, 4
MIN_MET, MIN_SHARE, SURE_SHARE = 10.0, 0.35, 0.55
"""A wrong guess reaches a share of about 0.2, and a right one 0.6 to 0.9."""
SMALL_RIG = 3
"""Up to this size, a rig is too loose to be held still while a further camera is tried."""


class Placer:
    """Places the cameras of one room, whose clocks differ by at most `max_lag_s`."""

    def __init__(self, unknowns: Mapping[str, Unknowns], max_lag_s: float) -> None:
        self._unknowns, self._max_lag_s = unknowns, max_lag_s
        self._paths = {camera: unknown.paths for camera, unknown in unknowns.items()}
        self._alone = {
            camera: Sightings({camera: unknown.first_guesses()[0]}, self._paths)
            for camera, unknown in unknowns.items()
        }

    def rig(self) -> Rig:
        """Returns as many cameras as could be joined, and all that were placed before."""
        rig = self._of_placed_cameras() or self._first_pair()
        while rig and (larger := next(self._larger_rigs(rig), None)):
            rig = larger
        return rig

    def adjusted(
        self, rig: Rig, doubts_m: tuple[float, ...], knowledge: Sequence[Knowledge] = ()
    ) -> Adjusted | None:
        """Adjusts all that is unknown. The first camera's clock is the room's."""
        free = {camera: self._unknowns[camera].free_parts for camera in rig}
        free[next(iter(rig))].remove(CLOCK)
        return adjust(rig, self._paths, free, doubts_m, knowledge or [expectations(self._unknowns)])

    def _of_placed_cameras(self) -> Rig:
        placed = [camera for camera, unknown in self._unknowns.items() if unknown.is_placed]
        rig: Rig = {}
        for camera in sorted(placed, key=lambda camera: -len(self._alone[camera].meetings)):
            joined = self._with(camera, [rig]) if rig else None
            rig = joined or rig | {camera: self._unknowns[camera].first_guesses()[0]}
        return rig

    def _first_pair(self) -> Rig:
        pairs = sorted(
            combinations(self._unknowns, 2),
            key=lambda pair: -self._matches(self._alone[pair[0]], pair[1])[0].strength,
        )
        for first, second in pairs[:MAX_FIRST_PAIRS]:
            starts = [{first: mount} for mount in self._unknowns[first].first_guesses()]
            if rig := self._with(second, starts):
                return rig
        return {}

    def _larger_rigs(self, rig: Rig) -> Iterator[Rig]:
        room = Sightings(rig, self._paths)
        others = [camera for camera in self._unknowns if camera not in rig]
        for camera in sorted(others, key=lambda camera: -self._matches(room, camera)[0].strength):
            if larger := self._with(camera, [rig]):
                adjusted = self.adjusted(larger, LATER_DOUBTS_M[:1])
                yield adjusted.rig if adjusted else larger

    def _matches(self, room: Sightings, camera: str) -> list[Match]:
        return matches(room, self._alone[camera], self._max_lag_s)

    def _with(self, camera: str, starts: list[Rig]) -> Rig | None:
        """Tries the likeliest places for a camera beside any of these rigs."""
        best, best_support = None, Support()
        for guess in islice(self._guesses(camera, starts), MAX_TRIES):
            if len(guess) <= SMALL_RIG:
                adjusted = self.adjusted(guess, FIRST_DOUBTS_M)
            else:
                free = {camera: self._unknowns[camera].free_parts}
                knowledge = [expectations(self._unknowns)]
                adjusted = adjust(guess, self._paths, free, FIRST_DOUBTS_M, knowledge)
            if adjusted is None:
                continue
            support = support_of(adjusted.rig, self._paths)[camera]
            if support.met > max(MIN_MET, best_support.met) and support.share >= MIN_SHARE:
                best, best_support = adjusted.rig, support
                if support.share >= SURE_SHARE:
                    break
        return best

    def _guesses(self, camera: str, starts: list[Rig]) -> list[Rig]:
        """Returns one for each lag, with the lenses that suit it best. The likeliest is first."""
        unknown, rooms = self._unknowns[camera], [Sightings(rig, self._paths) for rig in starts]
        guesses = []
        for match in self._matches(rooms[0], camera):
            options = [
                (*located(room, unknown.paths, mount, match, unknown.is_placed), rig)
                for rig, room in zip(starts, rooms, strict=True)
                for mount in unknown.first_guesses()
            ]
            guesses.append(max(options, key=lambda option: option[0]))
        guesses.sort(key=lambda guess: -guess[0])
        return [rig | {camera: mount} for _, mount, rig in guesses]
