"""Decides at the end of a recording who was there, and numbers them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from headpose_ros.files.spool import Spool
from headpose_ros.fusion.people import LOST_S
from headpose_ros.hindsight.closed_session import among
from headpose_ros.hindsight.gaps import bridged
from headpose_ros.hindsight.linking import Linker
from headpose_ros.hindsight.pieces import PieceFuser
from headpose_ros.hindsight.visits import Visit, real_pieces
from headpose_ros.observations import HeadPoses
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings

GLIMPSE_S = 1.0
"""What is seen for less in all is nobody, unless the recording is hardly longer."""


class Afterthought:
    """Keeps the poses of all candidates that its `fuser` gives, and then gives the people's."""

    def __init__(self, settings: Settings, space: Space, people: int | None = None) -> None:
        self.fuser, self._kept = PieceFuser(settings, space), Spool(HeadPoses)
        self._remember_s, self._people = max(settings.remember_s, LOST_S), people

    def keep(self, instants: Iterable[HeadPoses]) -> None:
        for poses in instants:
            self._kept.append(poses)

    def close(self) -> None:
        self._kept.close()

    def poses(self) -> Iterator[HeadPoses]:
        stints: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for number, visit in enumerate(self._visits()):
            for piece in visit.pieces:
                stints[piece.key].append((piece.first.stamp_ns, piece.last.stamp_ns, number))
                self.fuser.still.note(number, piece.still_in)
        stints = {key: sorted(own) for key, own in stints.items()}

        def numbered(poses: HeadPoses) -> HeadPoses:
            heads = {}
            for head in poses.heads:
                own = stints.get(head.person, [])
                index = bisect_right(own, poses.stamp_ns, key=lambda stint: stint[0]) - 1
                if index >= 0 and poses.stamp_ns <= own[index][1]:
                    heads[own[index][2]] = replace(head, person=own[index][2])
            return replace(poses, heads=tuple(heads.values()))

        return bridged(map(numbered, self._kept))

    def _visits(self) -> list[Visit]:
        """Returns one for each person, in order of arrival."""
        visits = [Visit.of(piece) for life in self.fuser.lives for piece in real_pieces(life)]
        if visits:
            visits = Linker(visits, self._remember_s).linked(visits)
        least_s = min(GLIMPSE_S, self.fuser.seconds / 2)
        visits = [visit for visit in visits if visit.seconds >= least_s]
        if self._people:
            visits = among(visits, self._people)
        return sorted(visits, key=lambda visit: (visit.first.first.stamp_ns, visit.first.key))
