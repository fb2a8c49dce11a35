"""A meeting: four seated people and a presenter, whose heads turn part of the way to a target."""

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
SHARES = (0.5, 0.9)
"""How far heads turn towards what the eyes see. Each person has their own."""
AIM_SIGMAS = np.radians([1.5, 3, 3])
"""Of yaw, tilt and roll, from one look to the next."""
MAX_LOOK = np.radians(115)
"""From the chest's direction, with head and eyes together."""
TURN_S, LOOK_S, MOVE_S = (8, 16), (2, 8), (0.3, 0.6)
"""How long someone speaks, a look lasts, and the head takes to get there."""


@dataclass
class Member:
    """One person in the meeting."""

    posture: Posture
    head: Array
    share: float
    target: str = ELSEWHERE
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
    return Member(posture, avatar.head_position(posture), rng.uniform(*SHARES))


def _life(
    rng: np.random.Generator, name: str, member: Member, floor: Floor, dt: float
) -> Iterator[tuple[Posture, str]]:
    """The eyes lead: a look counts from the moment at which the head starts to move."""
    start, sway = None, np.zeros(3)
    while True:
        member.target, direction = _next_look(rng, name, member, floor)
        turn = float(angles.difference(angles.azimuth(direction), member.posture.body_yaw))
        end = member.share * np.array([turn, angles.elevation(direction), 0])
        end += rng.normal(0, AIM_SIGMAS)
        start, moving = end if start is None else start, rng.uniform(*MOVE_S)
        for elapsed in np.arange(0, rng.uniform(*LOOK_S), dt):
            share = min(1.0, elapsed / moving)
            sway += -sway * min(1, dt) + rng.normal(0, np.radians(1.5) * dt**0.5, 3)
            turn, tilt, roll = start + (end - start) * share**2 * (3 - 2 * share) + sway
            yaw = angles.wrap(member.posture.body_yaw + turn)
            yield (
                replace(member.posture, head_yaw=yaw, head_tilt=tilt, head_roll=roll),
                member.target,
            )
        start = end


def _next_look(
    rng: np.random.Generator, name: str, member: Member, floor: Floor
) -> tuple[str, Array]:
    """Chooses a target: mostly the speaker, the topic, or someone who is looking."""
    directions = {other: them.head - member.head for other, them in member.others.items()}
    for thing in TARGETS:
        spot = rng.choice(thing.spots.reshape(-1, 3))
        directions[thing.name] = spot + rng.normal(0, 0.08, 3) - member.head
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
    return target, directions[target]
