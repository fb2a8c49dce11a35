import csv
import io

import cv2
import numpy as np
import pytest
from support import headpose

from headpose_ros.estimation.interface import standard_crop
from headpose_ros.geometry import angles


@pytest.fixture(scope="module")
def crops(labelled, tmp_path_factory):
    """A folder of standard crops of 20 to 200 px, and their true pans by file."""
    folder, pans = tmp_path_factory.mktemp("crops"), {}
    for frame in labelled[:8]:
        for crop, pan in zip(frame.crops.heads, frame.pans(), strict=True):
            if pan is not None:
                path, side = str(folder / f"{len(pans)}.png"), (20, 48, 200)[len(pans) % 3]
                cv2.imwrite(path, standard_crop(crop.image, crop.ellipse, side))
                pans[path] = pan
    return folder, pans


def table(*arguments):
    return list(csv.DictReader(io.StringIO(headpose("classify", *arguments).stdout)))


def test_crops_of_any_size_get_their_pan(crops):
    folder, pans = crops
    rows = table(folder)
    assert [row["file"] for row in rows] == list(pans)
    errors = [angles.distance(np.radians(float(r["pan_deg"])), pans[r["file"]]) for r in rows]
    assert np.degrees(np.mean(errors)) < 20


def test_the_ferns_draw_a_row_per_head(crops, tmp_path):
    files = list(crops[1])[:3]
    rows = table(*files, "--estimator", "ferns", "--track", "--picture", tmp_path / "ferns.png")
    assert [row["tilt_deg"] for row in rows] == [""] * 3
    assert len(cv2.imread(str(tmp_path / "ferns.png"))) == 20 + 3 * 94


def test_a_name_that_looks_like_a_formula_stays_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("=1+1.png", np.zeros((10, 10), np.uint8))
    assert table("=1+1.png")[0]["file"] == "./=1+1.png"


def test_a_bad_file_gives_one_line_and_no_table(crops, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    result = headpose("classify", crops[0], tmp_path / "notes.png", succeeds=False)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert "notes.png: not a readable picture" in result.stderr
