import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import cv2
import numpy as np
import pytest
from support import WALKERS, headpose, noisy_run

from headpose_ros.cli.report import report
from headpose_ros.drawing.empty_room import empty_room
from headpose_ros.extraction.extractor import HeadExtractor
from headpose_ros.observations import SECOND, Episode, Frame
from headpose_ros.recordings.recording import open_recording
from headpose_ros.report.page import Column
from headpose_ros.report.roster import thinned
from headpose_ros.results.episodes import write_episodes
from headpose_ros.results.stored import read_results
from headpose_ros.room.feeds import Feed
from headpose_ros.settings import Settings

NAMES = ["<script>a()</script>", "_$x^{$ & 李"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_two_runs_stand_side_by_side_in_one_file_with_names_as_text(truth, tmp_path):
    first, second = (noisy_run(tmp_path / name, truth) for name in ("smith", "jones"))
    shutil.copy(WALKERS / "reference.csv", first)
    (first / "labels.csv").write_text(f"person,label\n10,{NAMES[0]}\n11,{NAMES[1]}\n", "utf-8")
    looks = [
        ("attention", (10,), "<b>door"),
        ("attention", (11,), "person_10"),
        ("mutual", (10, 11), ""),
    ]
    write_episodes(first / "attention.csv", [Episode(*look, 0, 3 * SECOND) for look in looks])
    result = headpose("report", first, second, "--out", tmp_path / "both.html", "--names", "<i>a,b")

    html = (tmp_path / "both.html").read_text("utf-8")
    page = Page(html)
    assert not {"script", "b", "i"} & set(page.tags)
    assert {*NAMES, "<b>door", "<i>a", "Mean yaw error", "elsewhere"} <= set(page.texts)
    assert page.tags.count("svg") == 7 + 3
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert str(tmp_path) not in html
    assert "Warning" not in result.stderr


def test_many_short_visits_keep_the_page_small(truth, tmp_path):
    visits = [
        replace(row, person=str(index // 8 * 4 + index % 4)) for index, row in enumerate(truth)
    ]
    column = Column.of("visits", noisy_run(tmp_path / "run", visits))
    assert column.facts["People"] == "452; the 12 who stayed longest are drawn"
    assert sum(len(part) for parts in column.sections.values() for part in parts) < 1e6


def test_an_empty_room_and_a_bare_table_have_reports(tmp_path):
    table, header = tmp_path / "mine.csv", "time_s,person,x_m,y_m,z_m,yaw_deg\n"
    table.write_text(header)
    assert Column.of("empty", table, WALKERS).facts["Found"].startswith("0.0%")
    table.write_text(header + "0,a,1,1,1.7,90\n")
    assert "Person a" in Column.of("one", table).sections["Floor plan"][0]


def test_thinning_keeps_everyone(truth):
    assert {row.person for row in thinned(truth, len(truth) // 4)} == set("0123")


@pytest.mark.parametrize(
    ("cause", "shown"),
    [
        ("/home/ann smith/ward 7/take_0.mcap: the bag is cut short", "the bag is cut short"),
        ("[Errno 5] Input/output error: 'ann smith/a.mp4'", "yes; its run.json gives the cause"),
        ("ann smith, /door/image_raw: no image", "yes; its run.json gives the cause"),
    ],
)
def test_a_report_names_no_folder(tmp_path, cause, shown):
    runs = [tmp_path / "ann smith" / "partial", tmp_path / "bob smith"]
    for run in runs:
        run.mkdir(parents=True)
        (run / "poses.csv").write_text("time_s,person,x_m,y_m,z_m,yaw_deg\n")
        stored = {"partial": cause, "settings": {"models": "/home/models of smith"}}
        (run / "run.json").write_text(json.dumps(stored))
    for chosen in (runs[1:], runs):
        report(chosen, tmp_path / f"{len(chosen)}.html")
        html = (tmp_path / f"{len(chosen)}.html").read_text("utf-8")
        assert shown in Page(html).texts
        assert "smith" not in html


def test_the_top_gives_the_runs_own_length_and_targets_that_nobody_looked_at(truth, tmp_path):
    run = noisy_run(tmp_path / "run", [row for row in truth if 5 <= row.time_s < 10])
    stated = {"span_s": [5, 10], "targets": {"lamp": {"point": [0, 0, 3]}}}
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | stated))
    write_episodes(
        run / "attention.csv", [Episode("attention", (10,), "person_11", 6 * SECOND, 8 * SECOND)]
    )
    column = Column.of("part", run)
    assert column.facts["Length"] == "5.0 s"
    texts = "|".join(filter(None, Page(column.sections["Who looked at what"][0]).texts))
    assert "Person 10 at|Time|Share|Looks|Person 11|2.0 s|40%|1|lamp|0.0 s|0%|0" in texts


def test_the_picture_under_the_map_shows_nobody(clip, tmp_path):
    headpose("run", clip, "--cameras", "southwest", "--out", tmp_path)
    results = read_results(tmp_path)
    camera, picture = empty_room(results, "SouthWest")
    assert len(results.people) > 2
    crops = HeadExtractor(Feed.of(camera), Settings()).extract(Frame(camera.name, 0, picture))
    assert not [crop for crop in crops.heads if crop.sighting.probability > 0.5]
    first = next(open_recording(clip, cameras=["southwest"]).frames()).image
    assert np.median(cv2.absdiff(first, picture)) < 5
