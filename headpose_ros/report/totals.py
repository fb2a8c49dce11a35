"""What the people of each run looked at, in one table for a whole study."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from headpose_ros.report.markup import Html, table, tag
from headpose_ros.results.participants import Participants

MAX_THINGS = 10
CAPTION = "Seconds, summed over people, and their share of the time for which people were there."


class Totals(NamedTuple):
    """Holds one run's seconds, summed over its people."""

    present_s: float
    at_people_s: float
    at_things_s: dict[str, float]

    @classmethod
    def of(cls, people: Participants) -> "Totals":
        things = dict.fromkeys((target.name for target in people.results.targets), 0.0)
        looks = [episode for episode in people.episodes if episode.kind == "attention"]
        for look in (look for look in looks if not look.is_at_person):
            things[look.target] = things.get(look.target, 0) + look.length_s
        at_people_s = sum(look.length_s for look in looks if look.is_at_person)
        return cls(sum(map(people.present_s, people.visits)), at_people_s, things)


def study_of(runs: Mapping[str, Totals]) -> list[Html]:
    summed: Counter[str] = Counter()
    for totals in runs.values():
        summed.update(totals.at_things_s)
    things = [name for name, _ in summed.most_common(MAX_THINGS)]

    def line(name: str, some: list[Totals]) -> list[str]:
        """A target's share counts only the runs that have it."""
        cells = [_cell([(t.at_people_s, t.present_s) for t in some])] + [
            _cell([(t.at_things_s[thing], t.present_s) for t in some if thing in t.at_things_s])
            for thing in things
        ]
        return [name, f"{sum(t.present_s for t in some):.0f} s", *cells]

    lines = [line("All runs", list(runs.values())), *(line(n, [t]) for n, t in runs.items())]
    header = ["", "There", "At each other", *things]
    return [tag("h2", "Looks in all runs"), table([header, *lines]), tag("p", CAPTION)]


def _cell(parts: list[tuple[float, float]]) -> str:
    if not parts:
        return ""
    looked_s, present_s = map(sum, zip(*parts, strict=True))
    return f"{looked_s:.1f} s ({looked_s / max(present_s, 1e-9):.0%})"
