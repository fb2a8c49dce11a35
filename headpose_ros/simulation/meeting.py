"""A meeting: four seated people and a presenter, who glance about as real people do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.room.target_entries import targets_of
from headpose_ros.room.targets import ELSEWHERE, person_of, person_target
from headpose_ros.simulation.avatar import Avatar
from headpose_ros.simulation.skeleton import Arm, Posture

TARGETS = targets_of(
    {
        "screen": {"rectangle": [[-0.4, -3.48, 1.3], [1.0, -3.48, 2.2]]},
        "whiteboard": {"rectangle": [[2.48, -3.0, 1.0], [2.48, -1.8, 2.0]]},
        "door": {"rectangle": [[-2.48, -1.45, 0.0], [-2.48, -0.55, 2.05]]},
    },
    "the meeting",
)
SEATS = [np.array(seat) for seat in [(-1.6, 0.5), (1.6, 0.5), (-0.6, 1.5), (0.6, 1.5)]]
"""An arc, from which nobody has to look through one target to see another."""
MAX_PEOPLE = len(SEATS) + 1
LECTERN = np.array([-1.5, -1.6])
MIDDLE = np.array([0, -0.3])
"""Where chests point, roughly."""
# How people with eye trackers move, as `python -m benchmarks attention_weights` prints it.
SHIFTS = np.radians([5, 13, 19, 31, 46, 74])
"""From the head's direction to where the eyes go next."""
SHARES = np.array([0.21, 0.36, 0.45, 0.58, 0.77, 0.87])
SCATTERS = np.radians([4.4, 6.3, 8.8, 11.6, 13.5, 15.9])
"""How much of such a shift the head follows, give or take how far."""
FIXATION_S, FIXATION_SPREAD, STAYING_SHARE = 0.4, 0.74, 0.43
"""The median and the logarithm's spread of a fixation, and how often the next has its target."""
HEAD_S, MAX_HEAD_TURN, MAX_HEAD_TILT = 0.09, np.radians(80), np.radians(45)
"""Each of two lags with which the head follows, and how far it can go from the chest."""
MAX_LOOK = np.radians(115)
"""From the chest's direction, with head and eyes together."""
TURN_S = (8, 16)
"""How long someone speaks."""


@dataclass
class Member:
    """One person in the meeting."""

    posture: Posture
    head: Array
    target: str = ""
    others: dict[str, "Member"] = field(default_factory=dict)


@dataclass
class Floor:
    """Who speaks, and which thing they talk about."""

    speaker: str = ""
    topic: str = ""


def meeting(
    rng: np.random.Generator, avatars: Sequence[Avatar], dt: float
) -> Iterator[list[tuple[Posture, str]]]:
    """Yields everyone's posture and target, every `dt` seconds. The first person presents."""
    members = {person_target(n): _member(rng, n, avatar) for n, avatar in enumerate(avatars)}
    for name, member in members.items():
        member.others = {other: them for other, them in members.items() if other != name}
    floor = Floor()
    lives = [
        _life(own_rng, name, member, floor, dt)
        for own_rng, (name, member) in zip(rng.spawn(len(members)), members.items(), strict=True)
    ]
    while True:
        floor.speaker = person_target(0 if rng.random() < 0.5 else int(rng.integers(len(members))))
        floor.topic = rng.choice(["screen", "whiteboard"])
        for _ in np.arange(0, rng.uniform(*TURN_S), dt):
            yield [next(life) for life in lives]


def _member(rng: np.random.Generator, number: int, avatar: Avatar) -> Member:
    elbows = rng.uniform(0.15, 0.7, 2)
    place, seated = (SEATS[number - 1], 1.0) if number else (LECTERN + rng.normal(0, 0.1, 2), 0.0)
    left, right = (Arm(1.35, 0.45 * seated, elbow + 0.8 * seated) for elbow in elbows)
    chest = angles.azimuth(MIDDLE - place) + rng.normal(0, np.radians(10))
    posture = Posture(
        place, chest, chest, lean=0.03 + 0.1 * seated, seated=seated, arms=(left, right)
    )
    return Member(posture, avatar.head_position(posture))


def _life(
    rng: np.random.Generator, name: str, member: Member, floor: Floor, dt: float
) -> Iterator[tuple[Posture, str]]:
    """The eyes jump, and the head follows a part of the way. Turn and tilt are from the chest."""
    limits = np.array([MAX_HEAD_TURN, MAX_HEAD_TILT])
    roll, (head, pulled, aim) = rng.normal(0, np.radians(3)), np.zeros((3, 2))
    while True:
        member.target, direction = _next_look(rng, name, member, floor)
        turn = angles.difference(angles.azimuth(direction), member.posture.body_yaw)
        shift = np.array([turn, angles.elevation(direction)]) - aim
        share, scatter = (np.interp(np.abs(shift), SHIFTS, of) for of in (SHARES, SCATTERS))
        # Nods are smaller than turns, and so is their scatter.
        aim = (aim + share * shift + rng.normal(0, scatter * [1, 0.5])).clip(-limits, limits)
        for _ in np.arange(0, max(0.2, rng.lognormal(np.log(FIXATION_S), FIXATION_SPREAD)), dt):
            pulled = pulled + (aim - pulled) * (1 - np.exp(-dt / HEAD_S))
            head = head + (pulled - head) * (1 - np.exp(-dt / HEAD_S))
            yaw = angles.wrap(member.posture.body_yaw + head[0])
            posture = replace(member.posture, head_yaw=yaw, head_tilt=head[1], head_roll=roll)
            yield posture, member.target


def _next_look(
    rng: np.random.Generator, name: str, member: Member, floor: Floor
) -> tuple[str, Array]:
    """Chooses a target: mostly the speaker, the topic, or someone who is looking."""
    directions = {other: them.head - member.head for other, them in member.others.items()}
    for thing in TARGETS:
        if thing.corners is not None:
            first, sides = thing.corners[0], thing.corners[[1, 3]] - thing.corners[0]
            directions[thing.name] = first + rng.random(2) @ sides - member.head
    aside = member.posture.body_yaw + rng.uniform(-1.2, 1.2)
    directions[ELSEWHERE] = angles.direction(aside, rng.uniform(-0.9, 0.2))  # notes, or nothing
    weights = [
        (1.0 if person_of(target) is not None or target == ELSEWHERE else 0.6)
        + 4 * (target == floor.speaker)
        + 2 * (target == floor.topic)
        + 2 * (target in member.others and member.others[target].target == name)
        if angles.distance(angles.azimuth(direction), member.posture.body_yaw) < MAX_LOOK
        else 0.0
        for target, direction in directions.items()
    ]
    target = str(rng.choice(list(directions), p=np.divide(weights, sum(weights))))
    if member.target and rng.random() < STAYING_SHARE:
        target = member.target
    return target, directions[target]
