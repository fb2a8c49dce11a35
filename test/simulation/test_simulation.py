from collections import defaultdict
from itertools import islice

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from support import headpose

from headpose_ros.geometry import angles
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.tables import read_rows
from headpose_ros.room.targets import person_of
from headpose_ros.simulation.behaviour import crowd
from headpose_ros.simulation.cast import TEST, VALIDATION
from headpose_ros.simulation.film import Film, Script
from headpose_ros.simulation.looks import random_look
from headpose_ros.simulation.renderer import Part
from headpose_ros.simulation.sprites import PORTRAIT, render_sprites


def test_no_person_is_in_two_splits():
    assert (len(set(VALIDATION)), len(set(TEST)), len({*VALIDATION, *TEST})) == (5, 7, 12)


def test_people_walk_sit_look_around_and_keep_apart():
    instants = list(islice(crowd(np.random.default_rng(0), 5, dt=1 / 15), 1500))
    postures = [posture for instant in instants for posture in instant]
    turns = [angles.difference(posture.head_yaw, posture.body_yaw) for posture in postures]
    assert np.degrees(np.std(turns)) == pytest.approx(38, abs=4)
    assert 0.05 < np.mean([posture.seated for posture in postures]) < 0.5
    assert (np.abs([posture.place for posture in postures]) < [2.5, 3.5]).all()
    assert min(pdist([posture.place for posture in instant]).min() for instant in instants) > 0.3


def test_a_positive_pan_puts_the_face_on_the_right_of_the_masks(data):
    sprites = render_sprites(data / "avatars", random_look, "test", PORTRAIT, 90, seed=0)
    upright = [s for s in sprites if max(abs(s.tilt), abs(s.roll), s.elevation) < 0.7]
    profiles = [sprite for sprite in upright if abs(np.sin(sprite.pan)) > 0.7]
    assert len(profiles) > 10
    for sprite in profiles:
        skin_x, hair_x = (np.nonzero(sprite.parts == p)[1].mean() for p in (Part.SKIN, Part.HAIR))
        assert (skin_x > hair_x) == (sprite.pan > 0)


def test_the_truth_is_where_the_heads_are_drawn(data):
    script = {"avatars": data / "avatars", "seconds": 0.05, "seed": 1}
    film, empty = Film(Script(**script, people=1)), Film(Script(**script, people=0))
    (truth,) = film.truth()
    for camera, frame, bare in zip(film.cameras, film.frames(), empty.frames(), strict=True):
        rows, columns = np.nonzero((frame.image != bare.image).any(axis=2))
        x, y = camera.project(truth.position)[0]
        head_px = 0.23 * camera.lens.matrix[0, 0] / np.linalg.norm(truth.position - camera.position)
        assert columns[rows < y].mean() == pytest.approx(x, abs=0.2 * head_px)
        assert y - rows.min() == pytest.approx(0.6 * head_px, rel=0.4)


@pytest.mark.parametrize("form", [[], ["--bag", "sqlite3"]])
def test_simulate_writes_a_recording_and_never_over_one(data, tmp_path, form):
    command = ["simulate", "--avatars", data / "avatars", "--panoramas", data / "panoramas"]
    command += ["--out", tmp_path / "film", "--people", 2, "--seconds", 0.2, "--width", 160, *form]
    headpose(*command)
    assert len(list(open_recording(tmp_path / "film").frames())) == 12
    assert len(read_rows(tmp_path / "film" / "reference.csv")) == 6
    assert "is not empty" in headpose(*command, succeeds=False).stderr


def test_in_a_meeting_each_head_turns_its_own_share_of_the_way(data):
    film = Film(Script(data / "avatars", people=5, seconds=120, fps=3, meeting=True))
    rows = list(film.truth())
    shares = defaultdict(list)
    for row in rows:
        if (other := person_of(row.target)) is not None:
            bearing = angles.azimuth(rows[other].position - row.position)
            look, turn = angles.difference([bearing, row.yaw], row.body_yaw)
            shares[row.person] += [turn / look] * bool(abs(look) > 0.4)
    medians = [np.median(of_person) for of_person in shares.values()]
    assert 0.45 < min(medians) < max(medians) - 0.1 < 0.85
    assert {"screen", "whiteboard", "door", "elsewhere"} < {row.target for row in rows}
