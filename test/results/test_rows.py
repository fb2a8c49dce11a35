import pickle
from dataclasses import astuple

import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.files.records import BLOCK_LINES
from headpose_ros.results.rows import PoseRow, PoseTable, indices_by
from headpose_ros.results.tables import POSE_COLUMNS, read_rows, write_rows

ROWS = [
    PoseRow(n // 3 / 10, "abc"[n % 3], np.array([n / 8, 1, 1.5]), yaw=0.0, views=n % 4)
    for n in range(3 * BLOCK_LINES + 7)
]


def values(rows):
    return [repr(astuple(row)) for row in rows]


def test_a_table_of_several_blocks_gives_its_rows_back_by_any_index(tmp_path):
    write_rows(tmp_path / "poses.csv", ROWS, POSE_COLUMNS)
    table = pickle.loads(pickle.dumps(read_rows(tmp_path / "poses.csv")))
    assert values(table) == values(PoseTable.of(ROWS)) == values(ROWS)
    assert values([table[-1], *table[5:900:7][1:3]]) == values([ROWS[-1], *ROWS[5:900:7][1:3]])
    assert values(table[indices_by(table.column("person"))["b"]]) == values(ROWS[1::3])


@pytest.mark.parametrize(
    ("line", "cause"), [("0.0,a,1,1,1,0", "at 0.0 s twice"), ("99,a,1,x,1,0", "y_m is 'x'")]
)
def test_a_fault_far_down_is_named_by_its_line(tmp_path, line, cause):
    write_rows(path := tmp_path / "poses.csv", ROWS, POSE_COLUMNS[:6])
    path.write_text(f"{path.read_text()}{line}\n")
    with pytest.raises(InputError, match=f"line {len(ROWS) + 2}: .*{cause}"):
        read_rows(path)
