"""References whose times are odd, and those that were fitted to the poses they judge."""

import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import noisy_run, scored

from headpose_ros.cli.evaluate import evaluate
from headpose_ros.cli.reference import reference
from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import compare
from headpose_ros.files.records import write_table
from headpose_ros.mocap.samples import COLUMNS
from headpose_ros.report.page import Column
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import SCORED_COLUMNS, read_rows, write_rows

WRONG_DEG, STAMP_S = 20, 1.75e9


def rows_at(times_s):
    return [PoseRow(time_s, "0", np.array([0, 0, 1.6]), 0.0) for time_s in times_s]


def table_at(path, times_s):
    write_rows(path, rows_at(times_s), SCORED_COLUMNS)
    return path


@pytest.mark.parametrize("stray_s", [0, 2 * STAMP_S, 1e9 * STAMP_S])
def test_a_stray_stamp_costs_one_instant_however_far_it_is(stray_s):
    truth = rows_at(sorted([stray_s, *STAMP_S + np.arange(101) / 100]))
    comparison = compare(rows_at(STAMP_S + np.arange(11) / 10), truth, frame_rate=10)
    assert (len(comparison.pairs), comparison.false_heads) == (11, 0)
    assert len(comparison.missed) <= 1


@pytest.mark.parametrize(
    "times_s", [[0, *STAMP_S + np.arange(30) / 100], STAMP_S + np.arange(9), [60, 61], [-9, -8]]
)
def test_a_reference_on_another_clock_is_refused(tmp_path, times_s):
    poses = table_at(tmp_path / "poses.csv", np.arange(10) / 10)
    with pytest.raises(
        InputError, match=r"do not overlap: .* poses at 0\.0 to 0\.9 s.*first image"
    ):
        scored(poses, table_at(tmp_path / "truth.csv", times_s))


def test_a_reference_that_outlasts_the_run_is_scored(tmp_path):
    poses = table_at(tmp_path / "poses.csv", range(10))
    assert scored(poses, table_at(tmp_path / "truth.csv", range(100))).found == 0.1


@pytest.fixture(scope="module")
def study(truth, tmp_path_factory):
    """A run whose yaws are all wrong, exact motion capture, and the reference fitted from both."""
    wrong = [replace(row, yaw=row.yaw + np.radians(WRONG_DEG)) for row in truth]
    run = noisy_run(tmp_path_factory.mktemp("study") / "run", wrong)
    turns = Rotation.from_euler("ZY", [[row.yaw, -row.tilt] for row in truth]).as_quat()
    lines = [[r.person, r.time_s, *r.position, *q] for r, q in zip(truth, turns, strict=True)]
    write_table(run.parent / "mocap.csv", ["person", *COLUMNS], lines)
    reference(run.parent / "mocap.csv", run, fit_s=6)
    return run


def test_every_output_says_that_a_copied_reference_was_fitted(study, tmp_path, capsys):
    copy = shutil.copy(study / "reference.csv", tmp_path / "truth.csv")
    run = shutil.copytree(study, tmp_path / "run", ignore=shutil.ignore_patterns("reference*"))
    evaluate([run, copy], as_json=True, csv=tmp_path / "scores.csv")
    scores = json.loads(capsys.readouterr().out)
    for group in [scores, *scores["by_person"].values(), *scores["by_views"].values()]:
        assert group["reference_fitted"]
        assert (group["yaw_bias_deg"], group["yaw_bias_margin_deg"]) == (None, None)
        assert group["fitted_offset_deg"] == pytest.approx(WRONG_DEG, abs=2.5)
    lines = list(csv.DictReader((tmp_path / "scores.csv").read_text().splitlines()))
    assert {(line["reference_fitted"], line["yaw_bias_deg"]) for line in lines} == {("True", "")}

    evaluate([run, copy])
    printed, column = capsys.readouterr().out, Column.of("run", run, copy)
    assert column.facts["Reference"].startswith("fitted")
    assert column.facts["Fitted offset"].startswith(f"{scores['fitted_offset_deg']:.1f}°")
    assert column.facts["Yaw bias"].startswith("n/a")
    assert all(column.facts[name] in printed for name in ("Reference", "Fitted offset", "Yaw bias"))
    assert "and its bias" not in "".join(column.sections["Accuracy"])


@pytest.mark.parametrize("name", ["run/reference.csv", "run/renamed.csv", "moved.csv"])
def test_a_reference_of_format_1_is_known_by_the_file_of_its_fit(study, tmp_path, name):
    run = shutil.copytree(study, tmp_path / "run")
    write_rows(tmp_path / name, read_rows(study / "reference.csv"), (*SCORED_COLUMNS, "tilt_deg"))
    result = scored(run, tmp_path / name)
    assert (result.reference_fitted, result.yaw_bias_deg) == (True, None)
    assert result.fitted_offset_deg == pytest.approx(WRONG_DEG, abs=2)


def test_another_reference_beside_a_fit_keeps_its_bias(study, truth):
    write_rows(study / "exact.csv", [row for row in truth if row.time_s > 6], SCORED_COLUMNS)
    result = scored(study, study / "exact.csv")
    assert not result.reference_fitted
    assert result.yaw_bias_deg == pytest.approx(WRONG_DEG, abs=0.3)


@pytest.mark.parametrize(
    "others",
    ["", "clock_offset_s: 0\ntransform: {translation_m: [0, 0, 0], quaternion: [0, 0, 0, 1]}"],
)
def test_given_mountings_keep_the_bias(study, tmp_path, others):
    mountings = ", ".join(f"{person}: {{forward: [1, 0, 0]}}" for person in range(4))
    (tmp_path / "given.yaml").write_text(f"mountings: {{{mountings}}}\n{others}")
    made = tmp_path / "made.csv"
    reference(study.parent / "mocap.csv", study, made, fit_s=6, given=tmp_path / "given.yaml")
    result = scored(study, made)
    assert (result.reference_fitted, result.fitted_offset_deg) == (not others, None)
    assert result.yaw_bias_deg == pytest.approx(WRONG_DEG, abs=0.5)
