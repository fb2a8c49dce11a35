"""From several lone videos to one table, and to a video that can be shown."""

import csv
import json
import os
import shutil
from itertools import islice

import av
import cv2
import numpy as np
import pytest
from support import WALKERS, headpose

from headpose_ros.errors import InputError
from headpose_ros.recordings.recording import open_recording
from headpose_ros.recordings.video import VideoWriter
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.labels import labels_of
from headpose_ros.results.stored import read_results


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def tone():
    for start in range(0, 96_000, 1024):
        wave = np.sin(np.arange(start, start + 1024, dtype=np.float32) / 10)[None] / 2
        frame = av.AudioFrame.from_ndarray(wave, "fltp", "mono")
        frame.sample_rate = 48_000
        yield start * 10**9 // 48_000, frame


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two videos of one name and a broken one, which have been run."""
    folder = tmp_path_factory.mktemp("my study")
    for day, camera in {"monday": "southwest", "friday": "northeast"}.items():
        (folder / day).mkdir()
        writer = VideoWriter(folder / day / "take.mp4", crf=16, sound=tone())
        for frame in islice(open_recording(WALKERS, cameras=[camera]).frames(), 30):
            writer.write(frame.image, frame.stamp_ns)
        writer.close()
    (folder / "broken.mp4").write_text("no video")
    videos = [folder / "broken.mp4", *sorted(folder.glob("*/take.mp4"))]
    return folder, videos, headpose("run", *videos, "--out", folder / "runs", succeeds=False)


@pytest.fixture
def run(study, tmp_path):
    return shutil.copytree(study[0] / "runs" / "monday_take", tmp_path / "run")


def test_a_batch_goes_on_after_a_failure_and_repeats_only_what_has_changed(study, tmp_path):
    folder, videos, first = study
    assert "1 of 3 recordings have failed" in first.stderr
    assert "not a readable video" in first.stderr
    assert "taken as level" in str(read_results(folder / "runs" / "friday_take").health.notes)
    out = shutil.copytree(folder / "runs", tmp_path / "runs")
    assert "2 of 2 recordings are done" in headpose("run", *videos[1:], "--out", out).stdout
    assert not list(out.glob("*/previous"))
    headpose("run", *videos[1:], "--out", out, "--people", 2)
    assert [len(read_results(run).people) for run in out.iterdir()] == [2, 2]


def test_runs_pool_into_one_set_of_tables_whose_pixels_are_on_the_heads(study, tmp_path, truth):
    runs = sorted((study[0] / "runs").iterdir())
    headpose("export", *runs, "--out", tmp_path)
    for name in ("poses", "participants", "targets", "pixels"):
        assert {row["run"] for row in table(tmp_path / f"{name}.csv")} == {r.name for r in runs}
    camera = open_recording(WALKERS).room.cameras["southwest"]
    heads = np.array([row.position for row in truth if row.time_s == 1])
    rows = [
        r
        for r in table(tmp_path / "pixels.csv")
        if (r["run"], r["time_s"]) == ("monday_take", "1.0")
    ]
    assert len(rows) >= 3
    for row in rows:
        gaps = np.linalg.norm(
            camera.project(heads) - [float(row["u_px"]), float(row["v_px"])], axis=1
        )
        height = (
            0.23 * camera.lens.matrix[1, 1] / np.linalg.norm(heads[gaps.argmin()] - camera.position)
        )
        assert gaps.min() < height / 3
        assert float(row["height_px"]) == pytest.approx(height, rel=0.35)
    assert "my study" in (tmp_path / "monday_take.eaf").read_text()
    assert set(json.loads((tmp_path / "export.json").read_text())["runs"]) == {r.name for r in runs}


def test_a_report_takes_many_runs(run, tmp_path):
    headpose("report", *[run] * 12, "--out", tmp_path / "study.html")
    page = (tmp_path / "study.html").read_text()
    assert "Run 12" in page
    assert "All runs" in page


def test_the_blurred_video_has_no_sound_and_no_faces_and_the_ordinary_one_has(run, truth):
    def drawn(*options):
        headpose("draw", run, *options)
        with av.open(str(run / "poses.mp4")) as video:
            sounds = len(video.streams.audio)
            return sounds, next(video.decode(video=0)).to_ndarray(format="gray")

    blurred = drawn("--blur")
    assert not list(run.glob("*.jpg"))
    (run / "poses.csv").write_text((run / "poses.csv").read_text().splitlines()[0] + "\n")
    (none, bare), (one, plain) = drawn("--blur"), drawn("--no-contact-sheet")
    assert (blurred[0], none, one) == (0, 0, 1)
    camera = open_recording(WALKERS).room.cameras["southwest"]
    heads = [r.position for r in truth if r.time_s == 0 and camera.viewpoint.sees(r.position)]
    covered, shown = (
        [
            cv2.Laplacian(cv2.getRectSubPix(image, (32, 32), at)[::4, ::4], cv2.CV_32F)[1:-1, 1:-1]
            for at in (1.6 * camera.project(np.array(heads))).tolist()
        ]
        for image in (bare, plain)
    )
    assert np.abs(covered).mean(axis=(1, 2)).max() < np.abs(shown).mean() / 3


def test_labels_stay_through_attend_and_a_poor_result_keeps_its_standing(run, tmp_path):
    out = tmp_path / "looks"
    (run / "labels.csv").write_text("person,label\n0,old\n")
    os.utime(run / "labels.csv", (0, 0))
    headpose("attend", run, "--out", out)
    (out / "labels.csv").write_text("person,label\n0,new\n")
    (targets := tmp_path / "t.yaml").write_text("targets: {door: {pixels: {take: [[9, 9]]}}}")
    headpose("attend", run, "--targets", targets, "--out", out)
    assert "new" in (out / "labels.csv").read_text()
    assert read_results(out).targets[0].corners is not None

    description = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(description | {"partial": "interrupted"}))
    assert headpose("attend", run, "--out", out, succeeds=False).returncode == 3
    assert (read_results(out).cut_short, read_results(out / "partial").cut_short) == (
        "",
        "interrupted",
    )


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("person,label,onset,offset\n0,a,0,1", "offset is unknown"),
        ("person,label,t_start,t_end\n0,a,0,1", "t_end is unknown"),
        ("session,person,label\nother,0,a", "call it run"),
        ("person,label\n77,a", 'no person "77"'),
        ("person,label,start_s\n0,a,500", "only there from"),
        ("person,label\n0,person_1", "what person 1 is called"),
    ],
)
def test_labels_that_would_mislead_are_refused(run, labels, cause):
    (run / "labels.csv").write_text(labels)
    with pytest.raises(InputError, match=cause):
        labels_of(read_results(run))


def test_what_a_killed_run_has_left_is_named(tmp_path, caplog):
    (hidden := tmp_path / ".headpose-99999999-x" / "out").mkdir(parents=True)
    (hidden / "poses.csv").write_text("time_s\n")
    ResultFolder(tmp_path / "out")
    assert str(hidden / "poses.csv") in caplog.text


def test_the_papers_choices_have_a_heading_of_their_own():
    everyday, methods = headpose("run", "--help").stdout.split("Methods")
    assert ("--people" in everyday, "--estimator" in everyday) == (True, False)
    assert "--estimator" in methods
