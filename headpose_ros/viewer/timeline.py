"""Each participant's presence, looks, groups and gestures, as a lane of SVG."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle, pairwise

import numpy as np

from headpose_ros.results.participants import Participants
from headpose_ros.viewer.overlay import colour_of

COLUMNS, LANE = 1000, 26
THERE, GROUP, NOD, SHAKE = "#4a505a", "#3fae9a", "#ffffff", "#ff5f56"
KEYS = {"There": THERE, "In a group": GROUP, "Nod": NOD, "Shake": SHAKE}
THINGS = ("#b3cde3", "#fbb4ae", "#ccebc5", "#decbe4", "#fed9a6", "#ffffcc", "#e5d8bd", "#fddaec")
BANDS = {"there": (3, 15), "look": (3, 15), "group": (19, 4), "gesture": (0, 8)}
"""The top and the height of each in a lane."""
Bar = tuple[float, float, str]


def thing_colours(people: Participants) -> dict[str, str]:
    return dict(zip((target.name for target in people.results.targets), cycle(THINGS)))


def person_colour(people: Participants, name: str) -> str:
    return colour_of(people.everyone[name][0].person) if name in people.everyone else THERE


def lanes_svg(people: Participants, names: Sequence[str], span_s: tuple[float, float]) -> str:
    """A look has the colour of the thing or the person that it is at."""
    things, colours = thing_colours(people), {n: person_colour(people, n) for n in people.everyone}
    bars: dict[tuple[str, str], list[Bar]] = defaultdict(list)
    for name in names:
        bars[name, "there"] = [(*visit, THERE) for visit in people.visits[name]]
        for look in people.looks[name]:
            colour = (colours if look.is_at_person else things).get(look.target, THINGS[0])
            bars[name, "look"].append((look.start_s, look.end_s, colour))
    for episode in (*people.groups, *people.gestures):
        band = "group" if episode.kind == "group" else "gesture"
        colour = {"group": GROUP, "nod": NOD}.get(episode.kind, SHAKE)
        for name in episode.people:
            bars[name, band].append((episode.start_s, episode.end_s, colour))
    return "".join(
        f'<path class="{band}" fill="{colour}" d="{data}"/>'
        for lane, name in enumerate(names)
        for band, (top, height) in BANDS.items()
        for colour, data in _paths(bars[name, band], span_s, lane * LANE + top, height).items()
    )


def _paths(
    bars: Iterable[Bar], span_s: tuple[float, float], top: int, height: int
) -> dict[str, str]:
    """Paints columns first, so that an hour takes no more shapes than a minute."""
    (first_s, last_s), painted = span_s, np.full(COLUMNS + 1, "", object)
    scale = COLUMNS / (last_s - first_s)
    for start_s, end_s, colour in (bar for bar in bars if bar[1] > first_s and bar[0] < last_s):
        left = max(0, int((start_s - first_s) * scale))
        painted[left : min(COLUMNS, max(left + 1, round((end_s - first_s) * scale)))] = colour
    edges = [0, *(np.flatnonzero(painted[1:] != painted[:-1]) + 1).tolist()]
    paths: dict[str, str] = defaultdict(str)
    for left, right in pairwise(edges):
        if painted[left]:
            paths[painted[left]] += f"M{left} {top}H{right}v{height}H{left}z"
    return paths
