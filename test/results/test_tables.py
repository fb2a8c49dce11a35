import math
from dataclasses import replace

import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.results.episodes import read_episodes
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import POSE_COLUMNS, read_rows, write_rows

CLEAN = "time_s,person,x_m,y_m,z_m,yaw_deg\n0.5,3,1.25,-2,1.6,90\n1.5,3,1,2,1.6,\n"


def read(tmp_path, text):
    (tmp_path / "table.csv").write_bytes(text.encode())
    return read_rows(tmp_path / "table.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t").upper(),
        "Session 4, by the window\n\n" + CLEAN.replace(",", ", ") + ",,,,,\n\n",
        CLEAN.replace("time_s", "Time (s)").replace(",3,", ",3.0,").replace("1.6,\n", "1.6,NaN\n"),
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    first, second = read(tmp_path, text)
    assert (first.time_s, first.person, first.position.tolist()) == (0.5, "3", [1.25, -2, 1.6])
    assert first.yaw == pytest.approx(np.pi / 2)
    assert np.isnan(second.yaw)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("y_m", "y"), "no column y_m"),
        (CLEAN.replace("1.25", "far"), "line 2: x_m is 'far'"),
        (CLEAN.replace("1.25", "1,25"), "line 2: 7 values under 6 columns"),
        (CLEAN.replace("1.5,", "0.5,"), "person 3 is at 0.5 s twice"),
        ("", "no column time_s"),
        (CLEAN.replace("1.25,", ""), "line 2: 5 values under 6 columns"),
        (CLEAN[:-4], "line 3: 5 values under 6 columns"),
        (CLEAN + "Total,,2.25,0,3.2,90", "line 4: time_s is 'Total'.*sums up the others"),
        (CLEAN + "2,Grand Total,2.25,0,3.2,90", "line 4: .*sums up the others"),
        (CLEAN + "1,Average,1.1,0,1.6,90", "line 4: .*sums up the others"),
        (CLEAN.replace("1.5,", '"1,500",'), "line 3: .*thousands separator; write 1500"),
        (CLEAN.replace(",", ";").replace(".", ",") + "1.500;3;1;2;1,6;", "line 4: .*write 1500"),
        (CLEAN.replace("1.6", "1600"), "line 2: a head is 1600 m high; give it in metres"),
        (
            CLEAN.replace("deg", "deg,note").replace(",90", ',90,"tall').replace("6,\n", "6,,\n"),
            'line 2: a " is not closed',
        ),
        ("person,time_s,x_m,y_m,z_m,yaw_deg\n#1,0,0,0,1,0", "line 2: .* a name or a comment"),
    ],
)
def test_a_bad_table_says_where(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_poses_are_written_in_degrees(tmp_path):
    row = PoseRow(0.2, "1", np.array([1, 2, 3.0]), yaw=-np.pi / 2, yaw_std=np.pi / 18, views=3)
    write_rows(tmp_path / "poses.csv", [row], POSE_COLUMNS)
    assert (tmp_path / "poses.csv").read_text().splitlines() == [
        "time_s,person,x_m,y_m,z_m,yaw_deg,yaw_std_deg,views,tilt_deg,face_camera,roll_deg",
        "0.2000,1,1.0000,2.0000,3.0000,-90.00,10.00,3,,,",
    ]


def test_a_spreadsheets_error_is_no_comment(tmp_path):
    text = "time_s,person,x_m,y_m,z_m,yaw_deg\n# seated, mostly\n#REF!,1,0,0,1,5"
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(InputError, match="line 3: time_s is '#REF!'"):
        read_rows(tmp_path / "table.csv")


@pytest.mark.parametrize(
    "spellings",
    [
        ["Ann Lee", "ann lee", "ANN\u00a0 LEE\u200b"],
        ["Zo\u00eb", "zoe\u0308"],
        ["07", "7", "7.0"],
    ],
)
def test_a_name_is_one_person_however_it_is_typed(tmp_path, spellings):
    lines = [f"{time_s},{name},0,0,1.6,0" for time_s, name in enumerate(spellings)]
    rows = read(tmp_path, "\n".join([CLEAN.splitlines()[0], *lines]))
    assert [row.person for row in rows] == spellings[:1] * len(spellings)


def test_three_decimals_are_a_fraction_where_the_table_shows_its_mark(tmp_path):
    text = CLEAN.replace("1.25", "1.250")
    for form in (text, text.replace(",", ";").replace(".", ",")):
        assert read(tmp_path, form)[0].position[0] == 1.25


def test_episodes_as_people_correct_them(tmp_path):
    table, header = tmp_path / "attention.csv", "start_s,end_s,kind,people,target\n"
    table.write_text(header + "0,1,Attention,1.0,DOOR\n1,2,attention,1,Person_2\n1,2,mutual,1 2,")
    read_back = [(e.kind, e.people, e.target) for e in read_episodes(table, ["door"])]
    assert read_back == [
        ("attention", (1,), "door"),
        ("attention", (1,), "person_2"),
        ("mutual", (1, 2), ""),
    ]
    for line, message in {
        "2,1,attention,1,door": "ends before it starts",
        "1,2,mutual,1 and 2,": "write their numbers",
        "3,5,Total,,": "sums up the others",
    }.items():
        table.write_text(header + line)
        with pytest.raises(InputError, match=f"line 2: .*{message}"):
            read_episodes(table)


def test_a_runs_own_table_reads_the_same_under_a_title(truth, tmp_path):
    rows = [
        replace(row, views=n % 3, face_camera=["", "tür"][n % 2], yaw_std=[0.1, math.nan][n % 2])
        for n, row in enumerate(truth[:40])
    ]
    write_rows(plain := tmp_path / "poses.csv", rows, POSE_COLUMNS)
    (titled := tmp_path / "titled.csv").write_text("Day 1\n" + plain.read_text("utf-8"), "utf-8")
    assert repr(list(read_rows(plain))) == repr(list(read_rows(titled)))
