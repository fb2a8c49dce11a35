"""Episodes of attention over time."""

from collections import defaultdict
from typing import NamedTuple

from matplotlib import colormaps
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from headpose_ros.report.markup import Html, new_figure, picture, short, tag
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
    return [_timeline(roster, spans, colours)]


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
