"""Tells the pieces that are people from those that are not, and holds them as visits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from headpose_ros.hindsight.outfit import Outfit
from headpose_ros.hindsight.pieces import Piece
from headpose_ros.observations import SECOND

CHANGE_OF_MIND = 2.0
"""The evidence, in log odds times seconds, that it takes to begin or end being a person."""


@dataclass(frozen=True, eq=False)
class Visit:
    """Holds pieces of one person, in order of time."""

    pieces: tuple[Piece, ...]
    outfit: Outfit

    @classmethod
    def of(cls, piece: Piece) -> "Visit":
        return cls((piece,), piece.outfit)

    @classmethod
    def joined(cls, visits: Sequence["Visit"]) -> "Visit":
        if len(visits) == 1:
            return visits[0]
        pieces = sorted(
            (p for visit in visits for p in visit.pieces), key=lambda p: p.first.stamp_ns
        )
        return cls(tuple(pieces), Outfit(*(visit.outfit for visit in visits)))

    @property
    def first(self) -> Piece:
        return self.pieces[0]

    @cached_property
    def last(self) -> Piece:
        return max(self.pieces, key=lambda piece: piece.last.stamp_ns)

    @property
    def start_s(self) -> float:
        return self.first.first.stamp_ns / SECOND

    @property
    def end_s(self) -> float:
        return self.last.last.stamp_ns / SECOND

    @cached_property
    def seconds(self) -> float:
        return sum(piece.seconds for piece in self.pieces)

    @cached_property
    def evidence(self) -> float:
        return sum(piece.evidence for piece in self.pieces)


def real_pieces(life: Sequence[Piece]) -> list[Piece]:
    """Returns those in which a candidate is a person, by the best path through both states."""
    # A lead is how much better the best path so far is that ends as a person.
    gains, leads = 0.0, []
    for piece in life:
        gains = min(max(gains, -CHANGE_OF_MIND), CHANGE_OF_MIND) + piece.evidence
        leads.append(gains)
    real, bias = [], 0.0
    for piece, lead in zip(reversed(life), reversed(leads), strict=True):
        is_real = lead + bias > 0
        real += [piece] * is_real
        bias = CHANGE_OF_MIND if is_real else -CHANGE_OF_MIND
    return real[::-1]
