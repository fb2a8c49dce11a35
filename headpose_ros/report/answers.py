"""What a study asks first: who was there, and who looked at what. The export has the same."""

from collections import defaultdict
from collections.abc import Sequence

from headpose_ros.report.markup import Html, short, table, tag
from headpose_ros.report.roster import Roster
from headpose_ros.results.participants import NamedEpisode

MAX_ROWS = 40
SHARES = "A share is of the time for which that person was there."


def presence(roster: Roster) -> list[Html]:
    longest = set(sorted(roster.visits, key=roster.present_s, reverse=True)[:MAX_ROWS])
    lines = [
        [
            short(name),
            *map(_seconds, (roster.present_s(name), own[0][0], own[-1][1])),
            str(len(own)),
        ]
        for name, own in roster.visits.items()
        if name in longest
    ]
    more = len(roster.visits) - len(lines)
    rest = [tag("p", f"{more} more stayed for less; the export lists them.")] * bool(more)
    return [table([["Person", "There", "From", "To", "Visits"], *lines]), *rest]


def looks(roster: Roster) -> list[Html]:
    cards = [
        _card(name, roster.looks_by_target(name), roster.present_s(name), roster)
        for name in roster.shown
    ]
    together: dict[tuple[str, bool], list[NamedEpisode]] = defaultdict(
        list, {(thing.name, False): [] for thing in roster.results.targets}
    )
    for look in (look for own in roster.looks.values() for look in own):
        together[look.target, look.is_at_person].append(look)
    if len(roster.visits) > 1:
        cards.insert(
            0, _card("Everyone", together, sum(map(roster.present_s, roster.visits)), roster)
        )
    return [tag("div", *cards, kind="cards"), tag("p", SHARES), *_mutual(roster.episodes)]


def _card(
    who: str,
    by_target: dict[tuple[str, bool], list[NamedEpisode]],
    present_s: float,
    roster: Roster,
) -> Html:
    """Lists every thing, and the people who were looked at."""
    totals = [
        (
            short(target if is_person else roster.thing(target)),
            sum(e.length_s for e in own),
            len(own),
        )
        for (target, is_person), own in by_target.items()
        if own or not is_person
    ]
    rest_s = max(0, present_s - sum(time_s for _, time_s, _ in totals))
    kept = sorted(totals, key=lambda total: -total[1])[: MAX_ROWS + len(roster.results.targets)]
    lines = [
        [name, _seconds(time_s), f"{time_s / max(present_s, 1e-9):.0%}", str(count)]
        for name, time_s, count in [*kept, ("elsewhere", rest_s, "")]
    ]
    return table([[f"{short(who)} at", "Time", "Share", "Looks"], *lines])


def _mutual(episodes: Sequence[NamedEpisode]) -> list[Html]:
    lengths_s = defaultdict(list)
    for episode in (episode for episode in episodes if episode.kind == "mutual"):
        lengths_s[" and ".join(map(short, episode.people))].append(episode.length_s)
    longest = sorted(lengths_s.items(), key=lambda pair: -sum(pair[1]))[:10]
    lines = [[pair, _seconds(sum(own)), str(len(own))] for pair, own in longest]
    return [table([["At each other", "Time", "Looks"], *lines])] if lines else []


def _seconds(time_s: float) -> str:
    return f"{time_s:.1f} s"
