import cv2
import numpy as np
import pytest

from headpose_ros.errors import InputError
from headpose_ros.training.masks import read_masked_heads

TABLE = "File;Mask;Pan (deg)\nheads\\a.png;heads/a.png;22,5\n"


def heads_of(folder, text):
    (folder / "heads").mkdir()
    cv2.imwrite(str(folder / "heads" / "a.png"), np.ones((8, 8), np.uint8))
    (folder / "heads.csv").write_text(text)
    return list(read_masked_heads(folder / "heads.csv"))


def test_a_table_that_was_saved_on_windows(tmp_path):
    assert [head.pan for head in heads_of(tmp_path, TABLE)] == pytest.approx([np.pi / 8])


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("Total;;22,5", "sums up the others"),
        ("heads/b.png;heads/a.png;0", "there is no file"),
        ("heads/a.png;heads/a.png;2250", "give degrees"),
    ],
)
def test_a_row_that_is_no_head_is_refused(tmp_path, last, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        heads_of(tmp_path, TABLE + last)
