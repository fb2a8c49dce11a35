"""People who walk about, stand, sit at the table, look around, and may leave for a while."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.geometry import angles
from headpose_ros.simulation.scenery import HALF_ROOM_M, HALF_TABLE_M, SEATS
from headpose_ros.simulation.skeleton import Arm, Posture
from headpose_ros.simulation.sprites import HEAD_TURN_SIGMA, MAX_HEAD_TURN

WALL_CLEARANCE_M = 0.8
PERSONAL_SPACE_M = 0.75
SHOULDER_WIDTH_M = 0.48
STEP_LENGTH_M = 0.6
BODY_TURN_RATE = np.radians(150)
"""Per second."""
DOOR = np.array([0, 0.5 - HALF_ROOM_M[1]])
OUTSIDE = np.array([0.0, -100.0])
"""Where those wait who have left. They vanish at the door, and appear there again."""
LEAVING_SHARE, AWAY_S = 0.09, (5, 55)


@dataclass
class Body:
    """Where one simulated person is, and how they are moving."""

    place: Array
    yaw: float
    may_leave: bool
    seat: int | None = None
    seated: float = 0.0
    speed: float = 0.0
    walked: float = 0.0


def is_present(posture: Posture) -> bool:
    return not np.array_equal(posture.place, OUTSIDE)


def crowd(
    rng: np.random.Generator, count: int, dt: float, may_leave: bool = False
) -> Iterator[list[Posture]]:
    """Yields everyone's posture, every `dt` seconds, without end."""
    bodies: list[Body] = []
    for _ in range(count):
        bodies.append(Body(_free_place(rng, bodies), rng.uniform(-np.pi, np.pi), may_leave))
    lives = [
        _life(own_rng, body, [other for other in bodies if other is not body], dt)
        for own_rng, body in zip(rng.spawn(count), bodies, strict=True)
    ]
    while True:
        yield [next(life) for life in lives]


def _life(rng: np.random.Generator, body: Body, others: list[Body], dt: float) -> Iterator[Posture]:
    return postures_of(rng, body, _errands(rng, body, others, dt), dt)


def postures_of(
    rng: np.random.Generator, body: Body, steps: Iterator[None], dt: float
) -> Iterator[Posture]:
    """Yields a posture after each of the `steps` that move the body. Its head glances about."""
    elbows = rng.uniform(0.15, 0.7, 2)
    glances = _glances(rng, dt)
    for _ in steps:
        turn, tilt, roll = next(glances)
        left, right = (Arm(1.35, 0.45 * body.seated, e + 0.8 * body.seated) for e in elbows)
        yield Posture(
            place=body.place.copy(),
            body_yaw=body.yaw,
            head_yaw=angles.wrap(body.yaw + turn),
            head_tilt=tilt,
            head_roll=roll,
            lean=0.03 + 0.12 * body.seated,
            stride=0.35 * body.speed * np.sin(np.pi * body.walked / STEP_LENGTH_M),
            seated=body.seated,
            arms=(left, right),
        )


def _glances(rng: np.random.Generator, dt: float) -> Iterator[Array]:
    """Yields the head's turn from the body, its tilt and its roll: smooth moves between pauses."""

    def somewhere() -> Array:
        aim = rng.normal([0, np.radians(-5), 0], [1.1 * HEAD_TURN_SIGMA, *np.radians([13, 4])])
        return np.clip(aim, -MAX_HEAD_TURN, MAX_HEAD_TURN)

    start = somewhere()
    while True:
        end, moving = somewhere(), rng.uniform(0.35, 0.9)
        for elapsed in np.arange(0, moving + rng.exponential(1.3), dt):
            share = min(1.0, elapsed / moving)
            yield start + (end - start) * share**2 * (3 - 2 * share)
        start = end


def _errands(rng: np.random.Generator, body: Body, others: list[Body], dt: float) -> Iterator[None]:
    """Moves `body` by one time step at each yield."""
    while True:
        seat = int(rng.integers(len(SEATS)))
        if body.may_leave and rng.random() < LEAVING_SHARE and body.place is not DOOR:
            yield from _walk(body, DOOR, others, rng.uniform(0.7, 1.2), dt)
            if np.linalg.norm(body.place - DOOR) < PERSONAL_SPACE_M:
                yield from _stay_away(body, others, rng.uniform(*AWAY_S), dt)
        elif rng.random() < 0.35 and all(other.seat != seat for other in others):
            body.seat = seat
            yield from _walk(body, SEATS[seat] * [1.5, 1], others, rng.uniform(0.7, 1.2), dt)
            yield from _sit(body, SEATS[seat], others, rng.uniform(5, 14), dt)
            body.seat = None
        else:
            yield from _walk(body, _free_place(rng, others), others, rng.uniform(0.6, 1.3), dt)
            facing = rng.uniform(-np.pi, np.pi)
            for _ in np.arange(0, rng.uniform(1, 5), dt):
                _turn_towards(body, facing, dt)
                body.speed *= np.exp(-8 * dt)
                yield


def _walk(body: Body, goal: Array, others: list[Body], pace: float, dt: float) -> Iterator[None]:
    for _ in np.arange(0, 12, dt):  # whoever is stuck gives up
        ahead = goal - body.place
        if np.linalg.norm(ahead) < 0.2:
            return
        pull = ahead / np.linalg.norm(ahead)
        obstacles = [(other.place, PERSONAL_SPACE_M) for other in others]
        for point, reach in [*obstacles, (body.place.clip(-HALF_TABLE_M, HALF_TABLE_M), 0.65)]:
            pull = pull + _swerve(body.place - point, ahead, reach)
        _turn_towards(body, angles.azimuth(pull), dt)
        heading = angles.direction(body.yaw)[:2]
        wanted = pace * max(0.0, heading @ pull / np.linalg.norm(pull)) ** 4
        body.speed += (wanted - body.speed) * (1 - np.exp(-6 * dt))
        body.place = _kept_apart(body.place + heading * body.speed * dt, others)
        body.walked += body.speed * dt
        yield


def _stay_away(body: Body, others: list[Body], seconds: float, dt: float) -> Iterator[None]:
    body.place = OUTSIDE
    yield from (None for _ in np.arange(0, seconds, dt))
    while any(np.linalg.norm(other.place - DOOR) < SHOULDER_WIDTH_M for other in others):
        yield
    body.place, body.yaw = DOOR, np.pi / 2


def _kept_apart(place: Array, others: list[Body]) -> Array:
    for other in others:
        away = place - other.place
        place = other.place + away * max(1, SHOULDER_WIDTH_M / np.linalg.norm(away))
    return place


def _swerve(away: Array, ahead: Array, reach: float) -> Array:
    """Returns a push off an obstacle and around it."""
    gap = max(float(np.linalg.norm(away)), 1e-6)
    around = np.array([-away[1], away[0]])
    return np.asarray(5 * max(0, 1 - gap / reach) * (away + around * np.sign(around @ ahead)) / gap)


def _sit(body: Body, seat: Array, others: list[Body], seconds: float, dt: float) -> Iterator[None]:
    beside = body.place
    if np.linalg.norm(beside - seat) > 0.7:
        return
    for elapsed in np.arange(0, seconds, dt):
        _turn_towards(body, 0.0 if seat[0] < 0 else np.pi, dt)
        body.seated = float(np.clip(min(elapsed - 0.5, seconds - elapsed - dt), 0, 1))
        body.place = _kept_apart(beside + (seat - beside) * body.seated, others)
        body.speed *= np.exp(-8 * dt)
        yield


def _turn_towards(body: Body, yaw: float, dt: float) -> None:
    rate = np.clip(5 * angles.difference(yaw, body.yaw), -BODY_TURN_RATE, BODY_TURN_RATE)
    body.yaw = angles.wrap(float(body.yaw + rate * min(dt, 0.2)))


def _free_place(rng: np.random.Generator, others: list[Body]) -> Array:
    """Returns a place clear of the table, and of everyone else as far as the crowd allows."""
    places = rng.uniform(-1, 1, (200, 2)) * (HALF_ROOM_M - WALL_CLEARANCE_M)
    places = places[(np.abs(places) > HALF_TABLE_M + 0.7).any(axis=1)]
    room = np.full(len(places), PERSONAL_SPACE_M)
    for other in others:
        room = np.minimum(room, np.linalg.norm(places - other.place, axis=1))
    return np.asarray(places[np.argmax(room)])
