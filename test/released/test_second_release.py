"""What the second release stored of `format_1/meeting`. Nothing in it may ever be rewritten."""

from pathlib import Path

from support import headpose

from headpose_ros.results.stored import read_results

STORED = Path(__file__).with_name("second_release")
MEETING = Path(__file__).with_name("format_1") / "meeting"


def test_its_result_exports_as_it_did(tmp_path):
    headpose("export", STORED / "results", "--out", tmp_path)
    assert (tmp_path / "targets.csv").read_text() == (STORED / "expected_targets.csv").read_text()


def test_both_releases_pool_and_take_new_targets(tmp_path):
    runs = [folder / name for folder in (STORED, MEETING.parent) for name in ("results", "session")]
    headpose("export", *runs, STORED / "looks", "--out", tmp_path / "tables")
    lines = (tmp_path / "tables" / "participants.csv").read_text().splitlines()[1:]
    assert len({line.split(",")[0] for line in lines}) == 5
    headpose("attend", runs[1], "--targets", STORED / "targets.yaml", "--out", tmp_path / "anew")
    names = [
        [t.name for t in read_results(r).targets] for r in (tmp_path / "anew", STORED / "looks")
    ]
    assert names[0] == names[1] != []
