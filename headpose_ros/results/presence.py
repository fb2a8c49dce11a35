"""Who a run has reported, and for how long."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

MAX_LISTED = 20


@dataclass
class Stay:
    """Sums up one person number, in the run's `time_s`."""

    person: int
    first_s: float
    last_s: float
    present_s: float = 0.0


class Presence:
    """Adds up a run's instants as they pass. Each lasts until the next one."""

    def __init__(self) -> None:
        self.stays: dict[int, Stay] = {}
        self._present: list[Stay] = []

    def note(self, time_s: float, people: Iterable[int]) -> None:
        time_s = round(time_s, 6)
        for stay in self._present:
            stay.present_s = round(stay.present_s + max(0, time_s - stay.last_s), 6)
        self._present = [self.stays.setdefault(p, Stay(p, time_s, time_s)) for p in people]
        for stay in self._present:
            stay.last_s = time_s


def table_of(stays: Sequence[Stay]) -> list[list[str]]:
    """Lists those who were there longest, in the order of their numbers."""
    longest = sorted(stays, key=lambda stay: -stay.present_s)[:MAX_LISTED]
    rows = [
        [str(stay.person), *(f"{s:.1f} s" for s in (stay.first_s, stay.last_s, stay.present_s))]
        for stay in sorted(longest, key=lambda stay: stay.person)
    ]
    if len(stays) > len(rows):
        rows.append([f"{len(stays) - len(rows)} more", "", "", f"≤ {longest[-1].present_s:.1f} s"])
    return [["Person", "From", "To", "Reported for"], *rows]
