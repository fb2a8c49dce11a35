"""What release 0.1.0 stored opens whole. Nothing in `format_1` may ever be rewritten.

`meeting` is the demo's first four seconds. That release made `results` and `session` of it, fitted
`models` on it, and scored them in `expected.json`. `tuned_cnn` is in the form of `train room`.
"""

import json
from pathlib import Path

import pytest
from support import headpose, scored

from headpose_ros import read_room
from headpose_ros.models import Models
from headpose_ros.results.labels import labels_of
from headpose_ros.results.stored import read_results

STORED = Path(__file__).with_name("format_1")
MEETING = STORED / "meeting"


@pytest.mark.parametrize("stored", [STORED, STORED.with_name("second_release")])
@pytest.mark.parametrize("name", ["results", "session"])
def test_a_result_and_a_session_score_as_they_did(stored, name):
    expected = json.loads((stored / "expected.json").read_text())[name]
    figures = json.loads(headpose("evaluate", stored / name, MEETING, "--json").stdout)
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=1e-4)


def test_both_keep_their_cameras_targets_settings_and_episodes(tmp_path):
    room, runs = read_room(MEETING / "room.yaml"), [STORED / "results", STORED / "session"]
    for results in map(read_results, runs):
        assert {camera.name for camera in results.cameras} == set(room.feeds)
        assert [t.name for t in results.targets] == [t.name for t in room.targets] != []
        assert results.settings["estimator"] == "cnn"
        assert {episode.kind for episode in results.episodes} >= {"attention"}
    assert list(read_room(STORED / "session" / "room.yaml").feeds) == list(room.feeds)
    ((label, _, _),), *_ = labels_of(read_results(runs[0])).stints.values()
    headpose("report", *runs, "--out", tmp_path / "report.html")
    assert label in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("folder", "options", "limit_deg"),
    [("tuned_cnn", [], 3), ("models", ["--preset", "classic"], 14)],
)
def test_its_models_run_in_its_room(folder, options, limit_deg, tmp_path):
    headpose("run", MEETING, "--models", STORED / folder, *options, "--out", tmp_path)
    score = scored(tmp_path, MEETING)
    assert score.found > 0.97
    assert score.yaw_error_deg < limit_deg
    own = Models(str(STORED / folder))
    used = json.loads((tmp_path / "run.json").read_text())["models"]
    assert {name: own.hash(name) for name in own.own()}.items() <= used.items()
