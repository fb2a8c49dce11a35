import csv
import json

import pytest
from support import WALKERS, headpose, noisy_run

from headpose_ros.errors import InputError
from headpose_ros.results.labels import labels_of


def test_runs_pool_into_one_table_by_their_labels(truth, tmp_path):
    runs = [noisy_run(tmp_path / name, truth, noise) for name, noise in {"a": 2, "b": 6}.items()]
    labels, table = tmp_path / "who.csv", tmp_path / "all.csv"
    labels.write_text("Study\nRun;Person;Label\na;10;=P1\nB;11.0;=p1\n\n;12;P2\n")
    pairs = [runs[0], WALKERS, runs[1], WALKERS]
    pooled = json.loads(
        headpose("evaluate", *pairs, "--labels", labels, "--csv", table, "--json").stdout
    )

    errors = [run["yaw_error_deg"] for run in pooled["runs"]]
    assert errors == pytest.approx([1.6, 4.8], rel=0.1)
    assert pooled["yaw_error_deg"] == pytest.approx(sum(errors) / 2)
    assert pooled["in_90_percent_interval"] == pytest.approx(0.9, abs=0.03)
    heads = {name: score["reference_heads"] for name, score in pooled["by_person"].items()}
    assert (heads["=P1"], heads["P2"], heads[f"{runs[0]}: 3"], len(heads)) == (450, 450, 225, 6)
    assert list(pooled["by_views"]) == ["2", "3", "4"]
    assert sum(score["found"] for score in pooled["by_views"].values()) == pytest.approx(1)
    assert sum(score["reference_heads"] for score in pooled["by_head_px"].values()) == 1800

    lines = {
        (r["run"], r["by"], r["group"]): r for r in csv.DictReader(table.read_text().splitlines())
    }
    assert float(lines[str(runs[1]), "all", ""]["yaw_error_deg"]) == round(errors[1], 4)
    assert lines["pooled", "person", "'=P1"]["reference_heads"] == "450"
    assert "exists already" in headpose("evaluate", *pairs, "--csv", table, succeeds=False).stderr


def test_a_number_cannot_have_two_labels(tmp_path):
    (tmp_path / "labels.csv").write_text("person,label\n1,P1\n1,P2")
    with pytest.raises(InputError, match='line 3: person 1 is "P1" already'):
        labels_of(tmp_path, None)


def test_labels_for_other_runs_only_are_refused(tmp_path):
    (tmp_path / "who.csv").write_text("run,person,label\nMonday,1,P1")
    assert labels_of(tmp_path / "monday", tmp_path / "who.csv") == {"1": "P1"}
    with pytest.raises(InputError, match="no row is for the run tuesday"):
        labels_of(tmp_path / "tuesday", tmp_path / "who.csv")


def test_labels_that_are_asked_for_have_to_exist(tmp_path):
    assert labels_of(tmp_path, None) == {}
    with pytest.raises(InputError, match=r"labels\.csv: No such file"):
        labels_of(tmp_path, tmp_path / "labels.csv")


def test_labels_find_their_people_however_they_are_typed(tmp_path):
    table = tmp_path / "who.csv"
    table.write_text("run,person,label\nstudy\\Day 1,01,P1\n,2,p1\nday 2,3,P2")
    assert labels_of(tmp_path / "study" / "day 1", table, {"1", "2"}) == {"1": "P1", "2": "P1"}
    table.write_text("person,label\n1,P1\nPerson 2,P2")
    with pytest.raises(InputError, match='line 3: the run has no person "Person 2"'):
        labels_of(tmp_path, table, {"1", "2"})
