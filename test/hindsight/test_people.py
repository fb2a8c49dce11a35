"""Who was there, by perfect views of scripted heads and all of their time."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import FRAME_NS, corner_cameras, perfect_view

from headpose_ros.files.spool import Spool
from headpose_ros.hindsight.people import Afterthought
from headpose_ros.observations import APPEARANCE_SHAPE, SECOND, HeadViews
from headpose_ros.room.space import Space
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

CAMERAS = corner_cameras()[:2]
HERE, THERE = np.array([0.5, 1.0, 1.6]), np.array([-1.0, -0.5, 1.6])
RED, BLUE = (np.tile([4, redness, 0, 0.2], (APPEARANCE_SHAPE[0], 1)) for redness in (0.9, -0.6))


def thought_of(script, seconds, cameras=CAMERAS, people=None, fps=15, **settings):
    """`script(time_s)` lists each head's track, place and further fields of its sighting."""
    with closing(Afterthought(Settings(**settings), Space(), people)) as thought:
        stage = RoomStage(thought.fuser)
        for stamp_ns in range(0, round(seconds * SECOND), round(FRAME_NS * 15 / fps)):
            for camera in cameras:
                views = []
                for track, place, fields in script(stamp_ns / SECOND):
                    view = perfect_view(camera, place, 0, track)
                    views.append(replace(view, sighting=replace(view.sighting, **fields)))
                thought.keep(stage.add(HeadViews(stamp_ns, camera.viewpoint, tuple(views))))
        thought.keep(stage.flush())
        return [(poses.stamp_ns / SECOND, poses.heads) for poses in thought.poses()]


def numbers(instants, start_s=0, end_s=np.inf):
    return {h.person for time_s, heads in instants if start_s <= time_s < end_s for h in heads}


def test_someone_is_reported_from_their_first_doubtful_sighting():
    instants = thought_of(
        lambda t: [(0, HERE, {"probability": 0.3 if t < 1.5 else 1})] * (t > 1), 4, CAMERAS[:1]
    )
    assert [bool(heads) for _, heads in instants] == [time_s > 1 for time_s, _ in instants]


def test_a_track_that_turns_out_false_never_was():
    def script(time_s):
        return [(0, HERE, {"probability": 0.95 if time_s < 0.4 else 0.2}), (1, THERE, {})]

    instants = thought_of(script, 5, CAMERAS[:1])
    assert {len(heads) for _, heads in instants} == {1}
    assert numbers(instants) == {0}


def test_a_short_gap_is_bridged_and_says_so():
    def script(time_s):
        return (
            []
            if 2 < time_s < 4
            else [(int(time_s > 3), HERE - [0.3 * time_s, 0, 0], {"appearance": RED})]
        )

    instants = thought_of(script, 6)
    assert all([head.person for head in heads] == [0] for _, heads in instants)
    (seen,), (unseen,) = instants[15][1], instants[45][1]
    assert unseen.position == pytest.approx(HERE - [0.9, 0, 0], abs=0.1)
    assert (unseen.cameras, unseen.yaw_std > 2 * seen.yaw_std) == ((), True)


def returning(look, away_s=10):
    def script(time_s):
        if time_s < 3:
            return [(0, HERE, {"appearance": RED})]
        return [(1, THERE, {"appearance": look})] * (time_s > 3 + away_s)

    return script


def test_clothes_give_a_number_back_within_remember_s_only():
    assert numbers(thought_of(returning(RED), 16, fps=5)) == {0}
    assert numbers(thought_of(returning(BLUE), 16, fps=5)) == {0, 1}
    assert numbers(thought_of(returning(RED), 16, fps=5, remember_s=5)) == {0, 1}


def test_of_two_who_look_alike_neither_gets_the_return():
    def script(time_s):
        gone = [(n, place, {"appearance": RED}) for n, place in enumerate([HERE, THERE])]
        return (
            gone
            if time_s < 3
            else [(2, np.array([0, 0, 1.6]), {"appearance": RED})] * (time_s > 20)
        )

    assert numbers(thought_of(script, 23, fps=5), 10) == {2}


def test_two_who_change_tracks_in_passing_keep_their_numbers():
    def script(time_s):
        step = np.array([0.4 * (time_s - 4), 0, 0])
        red, blue = (HERE + step, {"appearance": RED}), (HERE - step, {"appearance": BLUE})
        return [(0, *red), (1, *blue)] if time_s < 4 else [(1, *red), (0, *blue)]

    instants = thought_of(script, 8, CAMERAS[:1])
    first, last = (
        [head.person for head in sorted(heads, key=lambda head: head.position[0])]
        for _, heads in (instants[0], instants[-1])
    )
    assert last == first[::-1]


def test_a_closed_session_has_no_more_numbers_and_keeps_who_is_there_at_once_apart():
    def script(time_s):
        red, blue = ({"appearance": look} for look in (RED, BLUE))
        visit = 2 * int(time_s // 10)
        places = (HERE, THERE) if visit % 4 else (THERE, HERE)
        return [(visit, places[0], red), (visit + 1, places[1], blue)] * (time_s % 10 < 3)

    assert len(numbers(thought_of(script, 23, fps=5, remember_s=2))) == 6
    instants = thought_of(script, 23, fps=5, people=2, remember_s=2)
    at_here = [
        next(h.person for h in instants[index][1] if h.position[0] > 0) for index in (5, 55, 105)
    ]
    assert (numbers(instants), at_here[0] == at_here[2] != at_here[1]) == ({0, 1}, True)
    assert numbers(thought_of(script, 3, people=1)) == {0}


def test_one_still_is_enough():
    assert numbers(thought_of(lambda _: [(0, HERE, {})], 0.05, CAMERAS[:1])) == {0}


def test_someone_in_one_of_many_stills_counts():
    instants = thought_of(lambda t: [(0, HERE, {})] * (3 < t < 5), 20, fps=0.25)
    assert [len(heads) for _, heads in instants] == [0, 1, 0, 0, 0]


def test_a_spool_gives_back_what_it_took_any_number_of_times():
    view, viewpoint = perfect_view(CAMERAS[0], HERE, 1), CAMERAS[0].viewpoint
    with closing(Spool(HeadViews)) as spool:
        for number in range(150):
            spool.append(HeadViews(number, viewpoint, (view,)))
        for _ in range(2):
            assert [views.stamp_ns for views in spool] == list(range(150))
        first = next(iter(spool))
    assert first.viewpoint.equals(viewpoint)
    assert first.heads[0].estimates[0].likelihood == pytest.approx(view.estimates[0].likelihood)
