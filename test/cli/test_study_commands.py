"""From stored poses to the tables of a study: attend, draw and export."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from pympi.Elan import Eaf
from support import ROOT, headpose

from headpose_ros.results.stored import read_results

RELEASED = ROOT / "test" / "released" / "format_1"
TARGETS = "Targets:\n  screen: {point: [3, 0, 1.5]}\n  '=door<1>': {point: [-3, 0, 1.5]}\n"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Ann looks at the screen, at Bo and at the screen, and is gone from 8 s. Bo looks at her."""
    folder = tmp_path_factory.mktemp("study")
    rows = [("Bö", t, 2, -90) for t in np.arange(0, 10, 0.1)]
    rows += [("Ann", t, 0, 90 * (3 <= round(t, 1) < 5)) for t in np.arange(1, 8, 0.1)]
    lines = [f"{t:.1f},{name},0,{y},1.5,{yaw},0" for name, t, y, yaw in rows]
    header = "time_s,person,x_m,y_m,z_m,yaw_deg,tilt_deg"
    (folder / "table.csv").write_text("\n".join([header, *lines]), "utf-8")
    (folder / "targets.yaml").write_text(TARGETS)
    headpose(
        "attend",
        folder / "table.csv",
        "--targets",
        folder / "targets.yaml",
        "--out",
        folder / "run",
    )
    headpose("export", folder / "run", "--out", folder / "tables")
    return folder


def test_the_tables_join_in_pandas(study):
    poses, episodes, targets, people = (
        pd.read_csv(study / "tables" / f"{name}.csv")
        for name in ("poses", "episodes", "targets", "participants")
    )
    ann = targets.merge(people, on="participant").set_index(["participant", "target"]).loc["Ann"]
    figures = [
        "looks",
        "time_s",
        "mean_length_s",
        "first_look_s",
        "first_look_after_s",
        "present_s",
    ]
    assert ann.loc["screen", figures].tolist() == pytest.approx([2, 5, 2.5, 1, 0, 7], abs=0.25)
    assert ann.loc["Bö", figures[:2]].tolist() == pytest.approx([1, 2], abs=0.25)
    assert ann.loc["'=door<1>", figures[:2]].tolist() == [0, 0]
    mutual = episodes[episodes.kind == "mutual"]
    assert mutual[["participant", "target"]].values.tolist() == [["Ann", "Bö"], ["Bö", "Ann"]]
    assert episodes.confidence.between(0.25, 1).all()
    by_frames = poses[poses.target != "elsewhere"].groupby(["participant", "target"]).size() / 10
    by_episodes = targets[targets.looks > 0].groupby(["participant", "target"]).time_s.sum()
    assert by_frames.to_dict() == pytest.approx(by_episodes.to_dict(), abs=0.11)


def test_elan_and_boris_have_the_same_looks(study):
    looks = pd.read_csv(study / "tables" / "episodes.csv").query(
        "participant == 'Ann' and kind == 'attention'"
    )
    expected = [
        (round(1000 * e.start_s), round(1000 * e.end_s), e.target) for e in looks.itertuples()
    ]
    document = Eaf(study / "tables" / "attention.eaf")
    assert sorted(document.get_annotation_data_for_tier("Ann attention")) == expected
    project = json.loads((study / "tables" / "attention.boris").read_text())
    events = project["observations"]["attention"]["events"]
    times_s = [time_s for time_s, name, code, *_ in events if name == "Ann" and "looks" in code]
    assert times_s == pytest.approx(np.ravel([e[:2] for e in expected]) / 1000, abs=0.002)
    assert {event[2] for event in events} == {b["code"] for b in project["behaviors_conf"].values()}


def test_a_second_export_keeps_the_first_and_nothing_else_is_replaced(study, tmp_path):
    shutil.copytree(study / "tables", tmp_path / "tables")
    headpose("export", study / "run", "--out", tmp_path / "tables")
    assert (tmp_path / "tables" / "previous" / "attention.eaf").exists()
    (tmp_path / "targets.csv").write_text("mine")
    assert (
        "exists already"
        in headpose("export", study / "run", "--out", tmp_path, succeeds=False).stderr
    )
    again = ["attend", study / "run", "--targets", study / "targets.yaml", "--out", study / "run"]
    assert "is an input" in headpose(*again, succeeds=False).stderr


def test_a_released_session_is_exported_and_attended_anew(tmp_path):
    session = RELEASED / "session"
    headpose("export", session, "--out", tmp_path / "tables")
    assert len(pd.read_csv(tmp_path / "tables" / "poses.csv")) == len(read_results(session).rows)
    headpose("attend", session, "--targets", session / "room.yaml", "--out", tmp_path / "anew")
    anew = read_results(tmp_path / "anew")
    assert (anew.first_stamp_ns, len(anew.cameras)) == (read_results(session).first_stamp_ns, 4)
    assert all(episode.confidence >= 0.25 for episode in anew.episodes)
    assert anew.episodes


def test_attend_repeats_a_run_whose_pictures_and_videos_are_then_found(tmp_path):
    meeting, run, anew = RELEASED / "meeting", tmp_path / "run", tmp_path / "anew"
    headpose(
        "run", meeting, "--out", run, "--start", 1, "--end", 3, "--cameras", "southwest,northeast"
    )
    headpose("attend", run, "--targets", meeting / "room.yaml", "--out", anew)
    ours, theirs = (pd.read_csv(folder / "attention.csv") for folder in (run, anew))
    assert len(ours) > 1
    pd.testing.assert_frame_equal(ours, theirs, atol=0.002)

    headpose("draw", anew)
    sheet = cv2.imread(str(anew / "contact_sheet_1.jpg"))
    assert len(sheet) == 116 * len(read_results(anew).people)
    assert sheet[:96, 64:160].std() > 15
    headpose("export", anew, "--out", tmp_path / "tables")
    media = Eaf(tmp_path / "tables" / "attention.eaf").media_descriptors
    assert all((tmp_path / "tables" / medium["RELATIVE_MEDIA_URL"]).exists() for medium in media)
    assert [medium["MEDIA_URL"].rpartition("/")[2] for medium in media] == [
        "northeast.mp4",
        "southwest.mp4",
    ]
