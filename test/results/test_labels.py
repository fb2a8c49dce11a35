from dataclasses import replace

import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.observations import SECOND, Episode
from headpose_ros.results.labels import labels_of
from headpose_ros.results.participants import Participants
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.stored import Results


def run_in(folder, **stays_s):
    """Each keyword is `p<number>`, with the seconds from which and until which it is there."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [
        PoseRow(tenth / 10, name[1:], np.zeros(3), yaw=0.0)
        for name, (start_s, end_s) in (stays_s or {"p1": (0, 1), "p2": (2, 3)}).items()
        for tenth in range(round(10 * start_s), round(10 * end_s))
    ]
    return Results(folder, sorted(rows, key=lambda row: row.time_s), frame_rate=10)


def labelled(results, text):
    (results.folder / "labels.csv").write_text(text)
    return labels_of(results)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("person,label\n1,P1\n1,P2", 'line 3: person 1 is "P1" already'),
        ("person,label,start_s,end_s\n1,P1,,0.5\n1,P2,0.4,", 'person 1 is "P1" already'),
        ("person,label,start_s,end_s\n1,P1,5,5", "ends before it starts"),
        ("person,label,from,to\n1,P1,0,5", "call it start_s or end_s"),
        ("person,label\n1,P1\nPerson 2,P2", 'line 3: the run has no person "Person 2"'),
    ],
)
def test_contradictions_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        labelled(run_in(tmp_path), text)


def test_one_label_on_two_people_at_once_is_refused_but_a_handover_is_not(tmp_path):
    text = "person,label\n1,Ann\n2,ann"
    with pytest.raises(InputError, match='"Ann" is both person 1 and person 2 at 3'):
        labelled(run_in(tmp_path, p1=(0, 5), p2=(3, 8)), text)
    results = run_in(tmp_path, p1=(0, 5), p2=(4.7, 8))
    people = Participants(results, labelled(results, text))
    assert [len(rows) for rows in people.everyone.values()] == [80]
    assert people.visits == {"Ann": [(0, 8)]}


def test_numbers_that_were_swapped_are_split_with_their_episodes(tmp_path):
    look = Episode("attention", (1,), "person_2", 2 * SECOND, 6 * SECOND)
    results = replace(run_in(tmp_path, p1=(0, 8), p2=(0, 8)), episodes=[look])
    text = "Person;Label;Start (s);End (s)\n1;A;;4,5\n2;B;;4,5\n1;B;4,5;\n2;A;4,5;5\n2;A;5;"
    people = Participants(results, labelled(results, text))
    assert [(*e.people, e.target, e.start_s, e.end_s) for e in people.episodes] == [
        ("A", "B", 2, 4.5),
        ("B", "A", 4.5, 6),
    ]
    assert [row.person for row in people.everyone["A"]] == 45 * ["1"] + 35 * ["2"]


def test_labels_for_other_runs_only_are_refused(tmp_path):
    (table := tmp_path / "who.csv").write_text("run,person,label\nMonday,1,P1")
    assert labels_of(run_in(tmp_path / "monday"), table).of(1, 0) == "P1"
    with pytest.raises(InputError, match="no row is for the run tuesday"):
        labels_of(run_in(tmp_path / "tuesday"), table)


def test_labels_that_are_asked_for_have_to_exist(tmp_path):
    assert labels_of(run_in(tmp_path)).stints == {}
    with pytest.raises(InputError, match=r"labels\.csv: No such file"):
        labels_of(run_in(tmp_path), tmp_path / "labels.csv")


def test_labels_find_their_people_however_they_are_typed(tmp_path):
    (table := tmp_path / "who.csv").write_text(
        "run,person,label\nstudy\\Day 1,01,P1\n,2,p1\nday 2,3,P2"
    )
    labels = labels_of(run_in(tmp_path / "study" / "day 1"), table)
    assert [labels.of(person, 0) for person in (1, 2, 3)] == ["P1", "P1", ""]
