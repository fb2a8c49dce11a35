"""Who was with whom, and who nodded."""

from collections import Counter, defaultdict

from headpose_ros.report.markup import Html, short, table
from headpose_ros.report.roster import Roster

MAX_GROUPS = 10


def conversation(roster: Roster) -> list[Html]:
    lengths_s = defaultdict(list)
    for group in roster.groups:
        lengths_s[", ".join(map(short, group.people))].append(group.length_s)
    longest = sorted(lengths_s.items(), key=lambda pair: -sum(pair[1]))[:MAX_GROUPS]
    groups = [[who, str(len(own)), f"{sum(own):.1f} s"] for who, own in longest]
    made = Counter((gesture.people[0], gesture.kind) for gesture in roster.gestures)
    gestures = [[short(n), str(made[n, "nod"]), str(made[n, "shake"])] for n in roster.shown]
    parts = [table([["Group", "Times", "Time"], *groups])] if groups else []
    return parts + ([table([["Person", "Nods", "Shakes"], *gestures])] if made else [])
