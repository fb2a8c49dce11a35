import pytest
from support import FRAME_NS, corner_cameras, perfect_views

from headpose_ros.observations import SECOND
from headpose_ros.views.instants import Instants

CAMERAS = {camera.name: camera for camera in corner_cameras()}
START_NS = 5000 * SECOND


def feed(instants, frames, cameras="abcd", offsets_ns=None):
    closed = []
    for frame in frames:
        for name in cameras:
            stamp_ns = START_NS + frame * FRAME_NS + (offsets_ns or {}).get(name, 0)
            instants.put(perfect_views(CAMERAS[name], stamp_ns, []))
            while taken := instants.take():
                closed += taken
    return closed


def members(closed):
    return ["".join(views.viewpoint.camera for views in instant.views) for instant in closed]


def test_an_instant_closes_as_soon_as_every_camera_has_passed_it():
    assert members(feed(Instants(), range(5))) == ["abcd"] * 5


def test_cameras_out_of_phase_share_instants_and_each_view_is_used_once():
    instants, phases = Instants(), {"b": 10_000_000, "c": 30_000_000, "d": 50_000_000}
    assert members(feed(instants, range(20), offsets_ns=phases) + instants.flush()) == ["abcd"] * 20


def test_a_dead_camera_stalls_nothing_and_rejoins():
    instants = Instants()
    feed(instants, range(5))
    assert members(feed(instants, range(5, 10), "abc") + instants.flush()) == ["abc"] * 5
    feed(instants, range(10, 15), "abc")
    instants.flush()
    assert members(feed(instants, range(15, 20), "abc")) == ["abc"] * 5
    assert members(feed(instants, range(20, 25)))[1:] == ["abcd"] * 4


def test_repeated_and_late_views_are_dropped_and_counted():
    instants = Instants()
    feed(instants, range(5))
    assert feed(instants, [4, 2], "b") == []
    assert instants.dropped == {"b": 2}


@pytest.mark.parametrize("offset_ns", [-START_NS, -60 * SECOND, 3600 * SECOND])
@pytest.mark.parametrize("good_frames", [0, 5])
def test_one_wrong_clock_does_not_harm_the_others(offset_ns, good_frames):
    instants = Instants()
    feed(instants, range(good_frames))
    closed = feed(instants, range(good_frames, 60), offsets_ns={"a": offset_ns})
    assert members(closed) == ["bcd"] * (60 - good_frames)
    assert not any(instant.after_jump for instant in closed)


def test_when_most_cameras_jump_back_time_starts_again():
    instants = Instants()
    feed(instants, range(100, 110))
    closed = feed(instants, range(5))
    assert members(closed) == ["abcd"] * 5
    assert [instant.after_jump for instant in closed] == [True, False, False, False, False]


def test_stills_far_apart_are_no_jump():
    closed = feed(Instants(), range(0, 300, 60))
    assert members(closed) == ["abcd"] * 5
    assert not any(instant.after_jump for instant in closed)


@pytest.mark.parametrize("offset_s", [-0.9, 0.7, 1.5])
def test_a_clock_under_two_seconds_off_does_not_harm_the_others_when_views_expire(offset_s):
    instants, closed, offsets = Instants(), [], {"a": round(offset_s * SECOND)}
    for frame in range(100):
        closed += feed(instants, [frame], offsets_ns=offsets)
        for camera in "abcd":
            stamp_ns = START_NS + (frame - 8) * FRAME_NS + offsets.get(camera, 0)
            closed += instants.expire(camera, stamp_ns, active="abcd")
    assert sum("bcd" in names for names in members(closed)) > 90
    assert list(+instants.dropped) == ["a"]


def test_the_last_camera_alive_is_heard_when_its_view_expires():
    instants = Instants()
    feed(instants, range(5))
    assert feed(instants, [5], "a") == []
    assert members(instants.expire("a", START_NS + 5 * FRAME_NS, active="a")) == ["a"]
