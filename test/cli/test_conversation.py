"""Two people who face each other, from a table of poses to a study's tables."""

import csv

import numpy as np
import pytest
from pympi.Elan import Eaf
from support import headpose

from headpose_ros.errors import InputError
from headpose_ros.export.speech import read_turns, speech_lines
from headpose_ros.results.labels import labels_of
from headpose_ros.results.participants import Participants
from headpose_ros.results.stored import read_results


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """B nods in the third second."""
    folder, lines = tmp_path_factory.mktemp("talk"), ["time_s,person,x_m,y_m,z_m,yaw_deg,tilt_deg"]
    for time_s in np.arange(0, 10, 0.1).round(1):
        tilt = 7 * np.sin(4 * np.pi * time_s) * (2 < time_s < 3)
        lines += [f"{time_s},A,0,0,1.2,0,0", f"{time_s},B,1.2,0,1.2,180,{tilt}"]
    (folder / "table.csv").write_text("\n".join(lines))
    headpose("attend", folder / "table.csv", "--out", folder / "run")
    return folder / "run"


@pytest.fixture
def people(run):
    return Participants(results := read_results(run), labels_of(results))


def test_a_result_has_groups_and_gestures_which_attend_keeps(run, tmp_path):
    (group,), (gesture,) = table(run / "groups.csv"), table(run / "gestures.csv")
    assert list(group) == ["start_s", "end_s", "people", "confidence"]
    assert list(gesture) == ["start_s", "end_s", "person", "kind", "confidence"]
    assert (group["people"], gesture["person"], gesture["kind"]) == ("0 1", "1", "nod")
    headpose("attend", run, "--out", tmp_path)
    assert table(tmp_path / "gestures.csv") == [gesture]


def test_they_reach_the_tables_the_annotations_and_the_report(run, tmp_path):
    (speech := tmp_path / "turns.csv").write_text("participant,start_s,end_s\nA,0,4\n")
    headpose("export", run, "--out", tmp_path / "out", "--speech", speech)
    pair = table(tmp_path / "out" / "pairs.csv")[0]
    assert [float(pair[total]) for total in ("mutual_s", "in_group_s")] == pytest.approx([9.9, 9.9])
    assert {"B nod", "A group"} <= set(Eaf(tmp_path / "out" / "attention.eaf").get_tier_names())
    assert "with B" in (tmp_path / "out" / "attention.boris").read_text()
    roles = {(r["participant"], r["role"]): r for r in table(tmp_path / "out" / "speech.csv")}
    assert [roles["B", "listening"][c] for c in ("time_s", "at_speaker_s", "nods")] == [
        "4.0",
        "4.0",
        "1",
    ]
    headpose("report", run, "--out", tmp_path / "report.html")
    assert "A, B" in (tmp_path / "report.html").read_text()


def test_every_format_of_turns_gives_the_same(people, tmp_path):
    (tmp_path / "t.csv").write_text("Turns\n\nParticipant;Start (s);End (s)\na;0;4\n1;4,5;9\n")
    (tmp_path / "t.RTTM").write_text(
        "SPEAKER x 1 0.0 4.0 <NA> <NA> A <NA> <NA>\nSPEAKER  x 1\t4.5 4.5 <NA> <NA> B <NA> <NA>\n"
    )
    document = Eaf()
    for tier, who, span in [
        ("A", None, (0, 4000)),
        ("words", "B", (4500, 9000)),
        ("B nod", "B", (0, 9)),
    ]:
        document.add_tier(tier, part=who)
        document.add_annotation(tier, *span, "text")
    document.to_file(tmp_path / "t.eaf")
    first, *others = (
        list(speech_lines(people, read_turns(path, people, "run", is_pooled=False)))
        for path in tmp_path.iterdir()
    )
    assert others == [first, first]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SPEAKER_00,0,4", "nobody is called SPEAKER_00"),
        ("A,4000,9000", "after the run"),
        ("A,4,2", "from 4"),
    ],
)
def test_turns_that_fit_nobody_or_no_time_are_refused(people, tmp_path, line, cause):
    (path := tmp_path / "t.csv").write_text(f"participant,start_s,end_s\n{line}\n")
    with pytest.raises(InputError, match=cause):
        read_turns(path, people, "run", is_pooled=False)
