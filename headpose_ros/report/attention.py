"""Episodes of attention: when, at what for how long, and between whom."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from headpose_ros.report.markup import Html, new_figure, picture, short, table, tag
from headpose_ros.report.roster import Colour, Roster

MAX_THINGS = 8
OTHERS = "Others"
THERE = (0.25, 0.25, 0.25)
MUTUAL, SHARED = "Mutual", "Shared"


class Span(NamedTuple):
    """Holds one episode as the report draws it."""

    who: str
    target: str
    start_s: float
    length_s: float


def attention(roster: Roster) -> list[Html]:
    colours = _colours(roster)
    spans: dict[str, list[Span]] = defaultdict(list)
    for episode in roster.episodes:
        who, shown = (
            " and ".join(episode.people),
            target if (target := roster.target(episode)) in colours else OTHERS,
        )
        spans[episode.kind].append(Span(who, shown, episode.start_s, episode.length_s))
    if not spans["attention"]:
        return [tag("p", "Nobody attended to a target or to another person.")]
    watched = {span.target for span in spans["attention"]}
    colours = {name: colour for name, colour in colours.items() if name in watched}
    parts = [_timeline(roster, spans, colours), _totals(roster, spans["attention"], colours)]
    return [*parts, _pairs(spans["mutual"])] if spans["mutual"] else parts


def _colours(roster: Roster) -> dict[str, Colour]:
    """Gives things pale colours, and people their own."""
    seconds: dict[str, float] = {
        roster.thing(target.name): 0.0 for target in roster.results.targets
    }
    for episode in roster.episodes:
        if episode.target and not episode.is_at_person:
            thing = roster.target(episode)
            seconds[thing] = seconds.get(thing, 0) + episode.length_s
    longest = sorted(seconds, key=lambda name: -seconds[name])[:MAX_THINGS]
    things = [name for name in seconds if name in longest]  # so that runs agree in their colours
    pale = {name: colormaps["Pastel1"](number)[:3] for number, name in enumerate(things)}
    return pale | {name: roster.colour(name) for name in roster.shown} | {OTHERS: (0.6, 0.6, 0.6)}


def _timeline(roster: Roster, spans: dict[str, list[Span]], colours: dict[str, Colour]) -> Html:
    lanes = [(name, [s for s in spans["attention"] if s.who == name]) for name in roster.shown]
    lanes += [(MUTUAL, spans["mutual"]), (SHARED, spans["shared"])]
    figure, (axes,) = new_figure(1.2 + 0.28 * len(lanes))
    for number, name in enumerate(roster.shown):
        visits = [(start_s, end_s - start_s) for start_s, end_s in roster.visits[name]]
        axes.broken_barh(visits, (number - 0.1, 0.2), facecolors=THERE, rasterized=True)
    for number, (_, lane) in enumerate(lanes):
        faces = [colours.get(s.target, (0.6, 0.6, 0.6)) for s in lane]
        bars = [(span.start_s, span.length_s) for span in lane]
        axes.broken_barh(bars, (number - 0.4, 0.8), facecolors=faces, rasterized=True)
    axes.set_yticks(range(len(lanes)), [short(name) for name, _ in lanes])
    axes.set(xlim=roster.span_s, ylim=(len(lanes) - 0.5, -0.5), xlabel="Time (s)")
    keys = [
        *(Patch(color=colour) for colour in colours.values()),
        Line2D([], [], color=THERE, lw=3),
    ]
    # Matplotlib would hide a name that starts with an underscore.
    names = [f" {short(name)}" for name in [*colours, "Elsewhere"]]
    figure.legend(keys, names, loc="outside upper center", ncols=5, frameon=False, fontsize=8)
    return picture(
        figure,
        "What each person attended to. A thin line is elsewhere: they were there, and looked at "
        "no target. Without it, they were away.",
    )


def _totals(roster: Roster, looks: Sequence[Span], colours: dict[str, Colour]) -> Html:
    people, targets = list(roster.shown), list(colours)
    seconds = np.zeros((len(people) + 1, len(targets)))  # the last row is for those not shown
    for look in looks:
        row = people.index(look.who) if look.who in people else -1
        seconds[row, targets.index(look.target)] += look.length_s
    names = [short(name) for name in targets]
    figure, (totals, matrix) = new_figure(1.2 + 0.3 * max(len(targets), len(people)), columns=2)
    bars = totals.barh(range(len(targets)), seconds.sum(axis=0), color=list(colours.values()))
    totals.bar_label(bars, fmt="%.0f", padding=2)
    totals.set_yticks(range(len(targets)), names)
    totals.set(title="Time per target", xlabel="Person-seconds", ylim=(len(targets) - 0.5, -0.5))

    present_s = np.array([roster.present_s(name) for name in roster.shown])
    shares = 100 * seconds[:-1] / present_s.clip(1e-9)[:, None]
    matrix.imshow(shares, cmap="Blues", vmin=0, vmax=1.7 * shares.max() + 1, aspect="auto")
    for (row, place), share in np.ndenumerate(shares):
        matrix.text(place, row, f"{share:.0f}" if share else "", ha="center", va="center", size=7)
    matrix.set_xticks(range(len(targets)), names, rotation=45, ha="right")
    matrix.set_yticks(range(len(people)), map(short, people))
    matrix.set_title("Who looked at whom, and at what")
    return picture(figure, "A row gives the percentage of that person's time in the room.")


def _pairs(mutual: Sequence[Span]) -> Html:
    lengths = defaultdict(list)
    for span in mutual:
        lengths[span.who].append(span.length_s)
    longest = sorted(lengths.items(), key=lambda pair: -sum(pair[1]))[:10]
    lines = [[pair, str(len(of)), f"{sum(of):.1f} s"] for pair, of in longest]
    return table([["Most mutual attention", "Episodes", "Time"], *lines])
