"""Who exists and who is who, from perfect views of scripted heads."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support import FRAME_NS, corner_cameras, perfect_view

from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry import angles
from headpose_ros.observations import APPEARANCE_SHAPE, SECOND, HeadPosition, HeadViews
from headpose_ros.room.space import Bounds, Space
from headpose_ros.room.targets import Target
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

CAMERAS = corner_cameras()
HERE, THERE = np.array([0.5, 1.0, 1.6]), np.array([-1.0, -0.5, 1.2])
RED, BLUE = (np.tile([4, redness, 0, 0.2], (APPEARANCE_SHAPE[0], 1)) for redness in (0.9, -0.6))
SEEDS = pytest.mark.parametrize("seed", range(12))


def head(track, position, **sighting):
    return track, np.array(position, float), sighting


def play(script, seconds, cameras=CAMERAS, rates=None, space=None, **settings):
    """`script(time_s, camera)` lists the heads that a camera finds. Returns times and poses."""
    frames = sorted(
        (round(n * SECOND / fps), index)
        for index, fps in enumerate(rates or [15] * len(cameras))
        for n in range(round(seconds * fps))
    )
    fuser, results = Fuser(Settings(**settings), space), []
    stage = RoomStage(fuser)
    for stamp_ns, index in frames:
        camera, views = cameras[index], []
        for track, position, sighting in script(stamp_ns / SECOND, camera.name):
            view = perfect_view(camera, position, 0, track)
            views.append(replace(view, sighting=replace(view.sighting, **sighting)))
        results += stage.add(HeadViews(stamp_ns, camera.viewpoint, tuple(views)))
    return [(poses.stamp_ns / SECOND, poses.heads) for poses in results + stage.flush()]


def numbers(results, start_s=0, end_s=np.inf):
    return {h.person for time_s, heads in results if start_s <= time_s < end_s for h in heads}


def somewhere(rng):
    return rng.uniform([-1, -1.5, 1.2], [1, 1.5, 1.8])


@SEEDS
def test_a_newcomer_never_displaces_someone_whom_one_camera_sees(seed):
    rng = np.random.default_rng(seed)
    seated = somewhere(rng)
    newcomer = seated + rng.uniform(0.5, 1.8) * angles.direction(rng.uniform(-np.pi, np.pi))

    def script(time_s, camera):
        heads = [head(0, seated)] if time_s < 1 or camera == "a" else []
        return [*heads, head(1, newcomer)] if time_s > 3 else heads

    _, (first, second) = play(script, 4)[-1]
    assert (first.person, second.person) == (0, 1)
    assert first.position == pytest.approx(seated, abs=0.05)
    assert second.position == pytest.approx(newcomer, abs=0.05)


@SEEDS
def test_at_mixed_rates_two_slow_cameras_make_a_person_and_a_fast_one_no_ghost(seed):
    rng = np.random.default_rng(seed)
    person, ghost = somewhere(rng), somewhere(rng)
    rates = [30, *rng.choice([5, 10, 15], 3)]
    seen = {"a": [head(0, ghost)], "b": [head(0, person)], "c": [head(0, person)]}
    results = play(
        lambda time_s, camera: seen.get(camera, []) if time_s > 0.5 else [], 3, rates=rates
    )
    assert numbers(results) == {0}
    assert all(len(heads) == 1 for time_s, heads in results if time_s > 1.2)
    assert results[-1][1][0].position == pytest.approx(person, abs=0.15)


def test_three_doubtful_sightings_that_meet_are_a_person_and_one_is_not():
    doubtful = [head(0, HERE, probability=0.2)]
    assert numbers(play(lambda *_: doubtful, 2, CAMERAS[:3])) == {0}
    assert numbers(play(lambda *_: doubtful, 2, CAMERAS[:1])) == set()


def test_one_still_of_one_camera_is_enough():
    assert numbers(play(lambda *_: [head(0, HERE)], 1 / 15, CAMERAS[:1])) == {0}


@pytest.mark.parametrize("cameras", [CAMERAS[:1], CAMERAS])
def test_someone_who_never_moves_is_a_person_from_the_first_second_to_the_last(cameras):
    def script(time_s, _):
        return [head(0, HERE, probability=0.8, still_s=time_s)]

    results = play(script, 60, cameras, rates=[3] * len(cameras))
    assert all(len(heads) == 1 for time_s, heads in results if time_s > 0.5)
    assert numbers(results) == {0}


@SEEDS
@pytest.mark.parametrize("cameras", [CAMERAS[:1], CAMERAS])
def test_neighbours_who_sit_down_shoulder_to_shoulder_are_all_people(seed, cameras):
    rng = np.random.default_rng(seed)
    step = rng.uniform(0.3, 0.5) * angles.direction(rng.uniform(-np.pi, np.pi))
    row = [head(n, [0, 0, 1.2] + (n - 2) * step) for n in range(5)]
    results = play(lambda time_s, _: row[: 1 + int(2 * time_s)], 3, cameras)
    assert len(results[-1][1]) == len(numbers(results)) == 5


def test_a_ray_that_just_misses_a_known_head_is_no_second_person():
    def script(time_s, camera):
        return [head(int(time_s > 1), np.add(HERE, [0, 0, 0.22 * (camera == "a" and time_s > 1)]))]

    assert numbers(play(script, 3, CAMERAS[:3])) == {0}


@pytest.mark.parametrize(("is_flat", "people"), [(True, 0), (False, 1)])
def test_what_faces_every_camera_at_once_is_a_picture(is_flat, people):
    fuser, on_wall, results = Fuser(Settings()), np.array([0.2, 3.4, 1.6]), []
    stage = RoomStage(fuser)
    for frame, camera in product(range(30), CAMERAS):
        yaw = angles.azimuth(camera.position - on_wall) if is_flat else -np.pi / 2
        views = (perfect_view(camera, on_wall, yaw, spread=0.07),) if camera.name in "ab" else ()
        results += stage.add(HeadViews(frame * FRAME_NS, camera.viewpoint, views))
    assert max(len(poses.heads) for poses in results) == people


@pytest.mark.parametrize(("moves_every_s", "named"), [(1000, 1), (50, 0)])
def test_one_camera_names_a_head_that_does_not_move_for_minutes(moves_every_s, named):
    fuser, view = Fuser(Settings()), perfect_view(CAMERAS[0], HERE, 0)
    stage = RoomStage(fuser)
    for time_s in range(150):
        still = replace(view, sighting=replace(view.sighting, still_s=time_s % moves_every_s))
        stage.add(HeadViews(time_s * SECOND, CAMERAS[0].viewpoint, (still,)))
    assert sum("person 0" in r and "probably a picture" in r for r in fuser.remarks()) == named


def visits(first, second, back_s):
    def script(time_s, _):
        if time_s < 1:
            return [head(0, HERE, appearance=first)]
        return [head(1, THERE, appearance=second)] if time_s > back_s else []

    return script


@pytest.mark.parametrize(
    ("clothes", "remember_s", "expected"),
    [(RED, 60, {0}), (BLUE, 60, {0, 1}), (RED, 10, {0, 1}), (RED, 0, {0, 1})],
)
def test_a_number_returns_only_with_its_clothes_and_in_time(clothes, remember_s, expected):
    results = play(visits(RED, clothes, 15), 17, rates=[5] * 4, remember_s=remember_s)
    assert numbers(results) == expected


def test_among_people_dressed_alike_a_newcomer_gets_a_new_number():
    def script(time_s, camera):
        colleague = head(2, [1.5, -1.5, 1.7], appearance=RED)
        return [*visits(RED, RED, 8)(time_s, camera), colleague]

    assert len(numbers(play(script, 10, rates=[5] * 4))) == 3


def test_appearance_is_forgotten_after_remember_s():
    fuser = Fuser(Settings(remember_s=3))
    stage = RoomStage(fuser)
    view = perfect_view(CAMERAS[0], HERE, 0)
    view = replace(view, sighting=replace(view.sighting, appearance=RED))
    kept = []
    for frame in range(75):
        stage.add(HeadViews(frame * FRAME_NS, CAMERAS[0].viewpoint, (view,) if frame < 15 else ()))
        kept.append(len(fuser.tracker.candidates + fuser.tracker.numbers.absent))
    assert (kept[55], kept[65]) == (1, 0)


@pytest.mark.parametrize("cameras", [CAMERAS[:1], CAMERAS[:2]])
def test_clothes_keep_the_numbers_of_two_who_meet_and_turn_back(cameras):
    def script(time_s, _):
        apart, leg = 0.15 + 0.5 * abs(time_s - 2), 2 * (time_s > 2)
        red, blue = ([side * apart, 0, 1.6] for side in (1, -1))
        return [head(leg, red, appearance=RED), head(leg + 1, blue, appearance=BLUE)]

    results = play(script, 4, cameras)
    assert len({(h.person, h.position[0] > 0) for _, heads in results for h in heads}) == 2


SCREEN = Target("screen", np.array([[-1, 2.5, 1], [1, 2.5, 1], [1, 2.5, 2], [-1, 2.5, 2.0]]))


@pytest.mark.parametrize("cameras", [CAMERAS[:1], CAMERAS[:2], CAMERAS])
@pytest.mark.parametrize("times_life_size", [0.5, 1, 1.25])
def test_a_face_on_a_declared_screen_is_nobody(cameras, times_life_size):
    face, eyes = np.array([0.2, 2.5, 1.6]), {c.name: c.position for c in cameras}

    def script(_, camera):
        size = 0.23 * times_life_size / np.linalg.norm(face - eyes[camera])
        on_screen = [head(0, face, angular_size=size)] if camera in "ab" else []
        return [*on_screen, head(1, THERE)]

    assert numbers(play(script, 3, cameras, space=Space(targets=[SCREEN]))) == {0}


def test_someone_just_before_a_screen_is_a_person():
    presenter = [head(0, [0.2, 2.2, 1.6])]
    assert numbers(play(lambda *_: presenter, 1, CAMERAS[:2], space=Space(targets=[SCREEN]))) == {0}


def test_given_positions_get_a_velocity_too():
    def script(time_s, _):
        place = np.array([time_s, 0, 1.6])
        return [head(0, place, given=HeadPosition(7, place))]

    assert play(script, 1)[-1][1][0].velocity == pytest.approx([1, 0, 0], abs=0.15)


def test_whoever_is_beyond_the_bounds_is_nobody():
    results = play(lambda *_: [head(0, HERE), head(1, THERE)], 2, space=Space(Bounds(y=(-2, 0.8))))
    assert numbers(results) == {0}
    assert results[-1][1][0].position == pytest.approx(THERE, abs=0.01)


@SEEDS
def test_velocity_is_that_of_the_walk(seed):
    rng = np.random.default_rng(seed)
    velocity = rng.uniform(0, 1.3) * angles.direction(rng.uniform(-np.pi, np.pi))
    results = play(lambda time_s, _: [head(0, [0, 0, 1.6] + velocity * (time_s - 1))], 2)
    assert results[-1][1][0].velocity == pytest.approx(velocity, abs=0.15)
