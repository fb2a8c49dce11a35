import csv
import json

import pytest
from support import WALKERS, headpose, noisy_run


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
