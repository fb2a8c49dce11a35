"""No command replaces an input or a user's file, and an earlier result is kept whole."""

import json
import shutil
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from support import headpose

from headpose_ros.drawing.saving import save_pictures
from headpose_ros.errors import InputError
from headpose_ros.files.output import staged
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.writers import write_videos
from headpose_ros.results.folder import TABLES, ResultFolder
from headpose_ros.results.labels import labels_of
from headpose_ros.results.stored import read_results

IMAGE = np.full((20, 20, 3), 99, np.uint8)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def short(clip, tmp_path_factory):
    folder, whole = tmp_path_factory.mktemp("short"), open_recording(clip)
    write_videos(folder, whole.room.calibrated_cameras, islice(whole.frames(), 12))
    return folder


@pytest.fixture(scope="module")
def earlier(short, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    said = headpose("run", short, "--out", out, "--video").stdout
    assert all(f"Wrote {path}" in said for path in out.iterdir())
    with av.open(str(out / "poses.mp4")) as video:
        assert len(list(video.decode(video=0))) == 3
    return out


def test_a_second_run_moves_the_first_whole_and_a_third_loses_neither(short, earlier, tmp_path):
    out = shutil.copytree(earlier, tmp_path / "out")
    for name in ("labels.csv", "reference.csv", "reference_fit.yaml"):
        (out / name).write_text("of the first run")
    first = contents(out)
    (out / "notes.txt").write_text("mine")
    assert str(out / "previous") in headpose("run", short, "--out", out).stdout
    assert contents(out / "previous") == first
    assert sorted(contents(out)) == sorted([*TABLES, "notes.txt"])

    (out / "labels.csv").write_text("run,person,label\nout,0,P01")
    headpose("run", short, "--out", out)
    assert labels_of(read_results(out / "previous")).of(0, 0) == "P01"
    assert contents(out / "previous_2") == first


def test_a_run_replaces_neither_its_video_nor_its_table_of_heads(short, earlier, tmp_path):
    shutil.copy(short / "southwest.mp4", tmp_path / "poses.mp4")
    out = shutil.copytree(earlier, tmp_path / "out")
    for folder, arguments in {
        tmp_path: [tmp_path / "poses.mp4", "--video"],
        out: [short, "--heads", out / ".." / "out" / "poses.csv"],
    }.items():
        before = contents(folder)
        assert "is an input" in headpose("run", *arguments, "--out", folder, succeeds=False).stderr
        assert contents(folder) == before


@pytest.mark.parametrize("name", ["attention.csv", "poses.csv", "run.json", "poses.mp4"])
def test_a_users_own_file_is_refused_before_the_run(tmp_path, name):
    (tmp_path / name).write_text(json.dumps({"version": "mine"}))
    with pytest.raises(InputError, match=f"{name}: exists already"):
        ResultFolder(tmp_path, more=["poses.mp4"])


def test_a_video_that_the_user_put_beside_a_result_is_not_part_of_it(earlier, tmp_path):
    out = shutil.copytree(earlier, tmp_path / "out")
    (out / "poses.mp4").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        ResultFolder(out, more=["poses.mp4"])


def test_a_file_that_turns_up_meanwhile_is_kept_and_nothing_is_delivered(tmp_path):
    def write():
        with staged(tmp_path) as stage:
            for folder, name in (stage, "a.csv"), (stage, "b.csv"), (tmp_path, "b.csv"):
                (folder / name).write_text(folder.name if folder is tmp_path else "ours")

    with pytest.raises(InputError, match=r"b\.csv: exists already"):
        write()
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b.csv": tmp_path.name}


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.webp", "a.tif", "a.bmp"])
def test_a_picture_replaces_only_one_of_ours_that_is_no_input(tmp_path, name):
    for level in (0, 1):
        save_pictures(tmp_path, {name: level * IMAGE})
    assert cv2.imread(str(tmp_path / name)).mean() == pytest.approx(99, abs=2)
    with pytest.raises(InputError, match="is an input"):
        save_pictures(tmp_path, {name: IMAGE}, inputs=[tmp_path / name])
    cv2.imwrite(str(tmp_path / name), IMAGE)
    with pytest.raises(InputError, match="exists already"):
        save_pictures(tmp_path, {name: IMAGE})


def test_classify_does_not_draw_over_the_first_of_its_crops(tmp_path):
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"{name}.png"), IMAGE)
    before = contents(tmp_path)
    refused = headpose("classify", "--picture", *sorted(tmp_path.iterdir()), succeeds=False)
    assert "a.png: exists already" in refused.stderr
    assert contents(tmp_path) == before


def test_a_report_replaces_a_report_and_no_other_page(earlier, tmp_path):
    page = tmp_path / "page.html"
    for _ in range(2):
        assert f"Wrote {page}" in headpose("report", earlier, "--out", page).stdout
    page.write_text("mine")
    assert "exists already" in headpose("report", earlier, "--out", page, succeeds=False).stderr
    assert page.read_text() == "mine"
