"""Real nods and shakes, and made-up small nods, on held-out avatars and through the cameras."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.conversation import headset_clips
from benchmarks.data import Data, Take
from benchmarks.report import percent, publish
from benchmarks.stages import Outcome, estimate, extract, in_hindsight
from headpose_ros.arrays import Array
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import HeadViews
from headpose_ros.results.conversation import Conversation
from headpose_ros.settings import Settings
from headpose_ros.simulation.film import Film

PEOPLE, FPS, LEAD_S, PAUSE_S, RETURN_S = 5, 15, 2.0, 2.0, 1.5
CLIPS_OF_A_KIND = 30
DEPTHS_DEG, NOD_S, NODS_OF_A_DEPTH = (5, 8, 12, 18, 26), 0.5, 5
WIDTHS = (960, 640, 320)


class Movement(NamedTuple):
    """Holds rows of time, yaw and tilt, which start at zero."""

    kind: str
    samples: Array


class Act(NamedTuple):
    """Says who makes a movement when."""

    person: int
    start_s: float
    movement: Movement

    @property
    def end_s(self) -> float:
        return self.start_s + float(self.movement.samples[-1, 0])


def measure(data: Data) -> None:
    clips, rng = defaultdict(list), np.random.default_rng(0)
    for kind, samples in headset_clips(data):
        clips[kind].append(Movement(kind, samples - samples[0]))
    chosen = [own[n] for own in clips.values() for n in rng.permutation(len(own))[:CLIPS_OF_A_KIND]]
    take, acts = _filmed(data, "headset", chosen, 640)
    answers = _answers(_views(take), take, acts)
    right = [
        np.mean([said == kind for said in answers[kind]]) for kind in ("nod", "shake", "other")
    ]
    row = [_head_size(take), *(percent(float(share)) for share in right)]
    publish("gestures_seen", ["Heads", "Nods", "Shakes", "Others"], [row])

    times_s = np.linspace(0, 2 * NOD_S, 31)
    dips = np.radians(-(np.sin(np.pi * times_s / NOD_S) ** 2))
    nods = [
        Movement(str(depth), np.column_stack([times_s, 0 * dips, depth * dips]))
        for depth in DEPTHS_DEG * NODS_OF_A_DEPTH
    ]
    whole, acts = _filmed(data, "nods", nods, WIDTHS[0])
    rows = []
    for width in WIDTHS:
        take = whole.scaled((width, width * 3 // 4))
        answers = _answers(_views(take), take, acts)
        found = (f"{answers[str(depth)].count('nod')}" for depth in DEPTHS_DEG)
        rows.append([_head_size(take), *found])
    publish("small_nods", ["Heads", *(f"{depth}°" for depth in DEPTHS_DEG)], rows)


def _filmed(
    data: Data, name: str, movements: Sequence[Movement], width: int
) -> tuple[Take, list[Act]]:
    free_s, acts = [LEAD_S] * PEOPLE, []
    for index in np.random.default_rng(0).permutation(len(movements)):
        person = int(np.argmin(free_s))
        acts.append(Act(person, free_s[person], movements[index]))
        free_s[person] = acts[-1].end_s + PAUSE_S
    seconds = round(max(free_s))
    script = data.scripts(PEOPLE, seconds=seconds, fps=FPS, width=width, meeting=True)[0]
    return data.directed(script, _directing(name, acts)), acts


def _directing(name: str, acts: Sequence[Act]) -> Callable[[Film], None]:
    def direct(film: Film) -> None:
        """Everyone stays as the meeting begins, and turns back slowly after each movement."""
        times_s, turns = np.arange(film.length) / FPS, np.zeros((film.length, PEOPLE, 2))
        for act in acts:
            back = [act.end_s - act.start_s + RETURN_S, 0, 0]
            own_s, *axes = np.vstack([act.movement.samples, back]).T
            for axis, values in enumerate(axes):
                turns[:, act.person, axis] += np.interp(times_s, act.start_s + own_s, values)
        film.postures = [
            [
                replace(p, head_yaw=p.head_yaw + yaw, head_tilt=p.head_tilt + tilt)
                for p, (yaw, tilt) in zip(film.postures[0], instant, strict=True)
            ]
            for instant in turns
        ]

    direct.__name__ = name
    return direct


def _views(take: Take) -> list[HeadViews]:
    return estimate(extract(take, Settings()), Settings())


def _answers(views: list[HeadViews], take: Take, acts: Sequence[Act]) -> dict[str, list[str]]:
    """By the movement's kind. The surest gesture that overlaps one is the answer to it."""
    instants, conversation = in_hindsight(views, Settings()), Conversation()
    for poses in instants:
        conversation.add(poses)
    pairs = Outcome.of(instants, take.reference).comparison.pairs
    people = {int(found.person): int(true.person) for true, found in pairs}
    gestures, answers = conversation.finish()[1], defaultdict[str, list[str]](list)
    for act in acts:
        own = [
            gesture
            for gesture in gestures
            if people.get(gesture.people[0]) == act.person
            and gesture.span_s[0] < act.end_s
            and act.start_s < gesture.span_s[1]
        ]
        surest = max(own, key=lambda gesture: gesture.confidence, default=None)
        answers[act.movement.kind].append(surest.kind if surest else "other")
    return answers


def _head_size(take: Take) -> str:
    sizes = [
        HEAD_HEIGHT_M * camera.lens.matrix[1, 1] / np.linalg.norm(row.position - camera.position)
        for camera in take.recording.room.calibrated_cameras
        for row in take.reference[:PEOPLE]
    ]
    return f"{np.median(sizes):.0f} px"
