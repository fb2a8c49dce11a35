"""The room stage under faults, by a made-up clock and by the stamps alone."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import corner_cameras, noisy_views, walkers

from headpose_ros.calibration.examination import Examination, Findings
from headpose_ros.calibration.monitor import Monitor
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.geometry.camera import Placement
from headpose_ros.hindsight.faults import on_the_way
from headpose_ros.observations import SECOND
from headpose_ros.room.feeds import AT_THE_ORIGIN
from headpose_ros.settings import Settings
from headpose_ros.stages.room import RoomStage

CAMERAS = {camera.name: camera for camera in corner_cameras()}


def turned(camera, degrees):
    turn = Rotation.from_euler("z", degrees, degrees=True).as_matrix()
    return replace(camera, placement=Placement.at(camera.position, camera.rotation @ turn))


def film(times_s, real=lambda camera, _: camera, late_s=None, people=walkers):
    """Returns pairs of a time and the views of then, in order. `times_s` has them by camera."""
    rng, shots = np.random.default_rng(0), []
    for time_s, name in sorted((t, name) for name, own in times_s.items() for t in own):
        stamp_ns = round((time_s + (late_s or {}).get(name, 0)) * SECOND)
        camera = CAMERAS[name]
        shots.append(
            (time_s, noisy_views(rng, real(camera, time_s), camera, stamp_ns, people(time_s)))
        )
    return shots


def at(fps, end_s, phase_s=0.0):
    return np.arange(0, end_s, 1 / fps) + phase_s


def stage_of(**options):
    return RoomStage(Fuser(Settings()), Monitor(**options))


def play(shots, stage=None):
    """Returns each instant with the time at which it came out."""
    stage = stage or stage_of()
    return [(time_s, poses) for time_s, views in shots for poses in stage.add(views)]


def test_a_camera_that_stops_holds_the_poses_up_for_half_a_second_at_most():
    played = play(film({"a": at(15, 2), **dict.fromkeys("bcd", at(15, 5))}))
    assert len(played) == 75
    assert max(time_s - poses.stamp_ns / SECOND for time_s, poses in played) <= 0.5
    assert played[-1][0] == pytest.approx(played[-1][1].stamp_ns / SECOND)


def test_when_all_cameras_stop_a_tick_brings_the_last_instant():
    stage = stage_of()
    for time_s, views in film({"a": at(10, 1), "b": at(10, 1.1)}):
        stage.add(views, round(time_s * SECOND))
    assert stage.tick(round(1.2 * SECOND)) == []
    assert [poses.stamp_ns for poses in stage.tick(round(1.5 * SECOND))] == [SECOND]


def test_slow_cameras_share_their_instants_once_the_fast_one_has_died():
    slow = {name: at(10, 6, 0.03 * n) for n, name in enumerate("bcd")}
    late = [p for _, p in play(film({"a": at(30, 2), **slow})) if 4 <= p.stamp_ns / SECOND < 5]
    assert len(late) == 10
    assert all(max(len(head.cameras) for head in poses.heads) == 3 for poses in late)


def test_an_outvoted_fast_camera_gives_no_view_and_is_taken_back():
    def real(camera, time_s):
        is_moved = camera.name == "c" and time_s < 20
        elsewhere = Placement.looking_at(np.array([0.5, 3.5, 2.7]), np.array([1.0, 0, 1]))
        return replace(camera, placement=elsewhere) if is_moved else camera

    played = play(film({"c": at(20, 34), **dict.fromkeys("abd", at(10, 34))}, real))

    def cameras(start_s, end_s):
        heads = (h for time_s, poses in played if start_s < time_s < end_s for h in poses.heads)
        return {camera for head in heads for camera in head.cameras}

    assert cameras(13, 20) == set("abd")
    assert cameras(33, 34) == set("abcd")


@pytest.mark.parametrize(("name", "degrees"), [("a", 8), ("b", -8), ("c", -8), ("d", 8)])
def test_a_sideways_bump_is_repaired(name, degrees):
    stage = stage_of()
    play(
        film(dict.fromkeys("abcd", at(5, 13)), lambda c, _: turned(c, degrees * (c.name == name))),
        stage,
    )
    (correction,) = stage.monitor.corrections.cameras.values()
    assert correction.viewpoint.rotation == pytest.approx(
        turned(CAMERAS[name], degrees).rotation, abs=0.01
    )


def test_a_bump_after_a_long_sit_holds_from_the_bump():
    def people(time_s):
        return walkers(max(45, time_s))[:1]

    def real(camera, time_s):
        return turned(camera, 8) if camera.name == "c" and time_s >= 45 else camera

    shots, first = film(dict.fromkeys("abcd", at(5, 70)), real, people=people), stage_of()
    play(shots, first)
    (change,) = on_the_way(first.monitor.found)
    assert change.stamp_ns / SECOND == pytest.approx(45, abs=0.5)
    again = stage_of(foreknown=[change])
    assert all(
        [len(h.cameras) for h in poses.heads] == [4] for _, poses in play(shots, again)[5:230]
    )
    assert not again.health().faults
    assert [round(c.stamp_ns / SECOND) for c in again.monitor.history] == [45]


def test_the_order_of_arrival_changes_no_pose_through_a_bump_a_late_clock_and_a_death():
    shots = film(
        {"d": at(6, 47), **dict.fromkeys("abc", at(6, 60))},
        lambda camera, time_s: turned(camera, 8 * (camera.name == "a" and time_s > 25)),
        {"b": 0.3},
    )
    offline, live, rng = stage_of(), stage_of(), np.random.default_rng(0)
    expected = [poses for _, poses in play(shots, offline)] + offline.flush()
    arrivals = sorted(((t + rng.uniform(0.01, 0.06), v) for t, v in shots), key=lambda a: a[0])
    got = [p for t, views in arrivals for p in live.add(views, round(t * SECOND))] + live.flush()
    assert set(offline.monitor.corrections.cameras) == {"a", "b"}
    assert [poses.stamp_ns for poses in got] == [poses.stamp_ns for poses in expected]
    assert [h.yaw for p in got for h in p.heads] == [h.yaw for p in expected for h in p.heads]


def test_advice_on_a_clock_includes_the_offset_that_is_given():
    stage = stage_of(stated_offsets_s={"c": 2})
    play(film(dict.fromkeys("abcd", at(5, 13)), late_s={"c": -3}), stage)
    latest = stage.monitor.latest()
    (advice,) = latest.faults + latest.warnings
    assert float(advice.split("time_offset_s: ")[1][:4]) == pytest.approx(5, abs=0.02)


def test_live_no_pose_waits_for_a_slow_fit(monkeypatch):
    released = threading.Event()
    monkeypatch.setattr(Examination, "findings", lambda _: released.wait(60) and Findings())
    played = play(film(dict.fromkeys("ab", at(5, 25))), stage := stage_of(is_live=True))
    assert len(played) == 125
    assert stage.monitor.latest().cameras["a"].images == 125
    assert threading.active_count() > 1  # the fit has not ended
    released.set()


def test_a_failing_fit_ends_nothing_and_is_said(monkeypatch):
    monkeypatch.setattr(Examination, "findings", lambda _: np.linalg.inv(np.zeros((2, 2))))
    assert len(play(film(dict.fromkeys("ab", at(5, 15))), stage := stage_of())) == 75
    assert "could not be checked" in stage.health().warnings[0]


def test_a_lone_camera_uses_the_height_that_it_has_found_as_a_placed_one_does():
    camera, live = CAMERAS["a"], stage_of(is_alone=True)

    def last_height_m(stage, believed):
        rng = np.random.default_rng(0)
        for time_s in at(8, 44):
            views = noisy_views(rng, camera, believed, round(time_s * SECOND), walkers(time_s)[1:2])
            if time_s > 40:  # someone with a large head, who would seem nearer and higher
                views = replace(views, heads=tuple(map(enlarged, views.heads)))
            poses = stage.add(views)
        return poses[-1].heads[0].position[2]

    below_m = last_height_m(live, replace(camera, placement=AT_THE_ORIGIN))
    found = live.monitor.corrections.cameras["a"]
    placement = Placement.at(np.array([0, 0, found.height_m]), found.viewpoint.rotation)
    above_m = last_height_m(stage_of(), replace(camera, placement=placement))
    assert found.height_m + below_m == pytest.approx(above_m, abs=0.01)


def enlarged(view):
    size = 1.15 * view.sighting.angular_size
    return replace(view, sighting=replace(view.sighting, angular_size=size))
