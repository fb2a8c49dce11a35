import shutil

import pytest
from support import WALKERS

from headpose_ros.errors import InputError
from headpose_ros.nodes.plumbing.feed_parameters import PARAMETERS, feed_of, parameters_of
from headpose_ros.room.room_file import read_room, write_room

SQUARE = ((10, 20), (50, 20), (50, 60), (10, 60))


def room_ignoring(folder, text):
    shutil.copy(WALKERS / "calibration.toml", folder)
    (folder / "room.yaml").write_text(f"cameras:\n  southwest:\n    ignore: {text}\n")
    return read_room(folder / "room.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "[[[10, 20], [50, 20], [50, 60], [10, 60]]]",
        "[[10, 20], [50, 20], [50, 60], [10, 60]]",
        "[[10, 20], [50.0, 60]]",
        "\n      - [[10, 20], [50, 60]]",
    ],
)
def test_a_polygon_is_read_however_it_is_typed(tmp_path, text):
    assert room_ignoring(tmp_path, text).feeds["southwest"].ignore == (SQUARE,)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[10, 20, 50, 60]", "give polygons of pixels"),
        ("poster", "give polygons of pixels"),
        ("[[0.1, 0.2], [0.5, 0.2], [0.5, 0.6]]", "give its corners in pixels"),
        ("[[10, 20]]", "has no area"),
        ("[[10, 20, 1], [50, 20, 1], [50, 60, 1]]", "at most 2 items"),
    ],
)
def test_what_is_no_polygon_of_pixels_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=f'camera "southwest": ignore.*{cause}'):
        room_ignoring(tmp_path, text)


def test_polygons_reach_the_nodes_and_a_recorded_room_file(tmp_path):
    room = room_ignoring(tmp_path, "[[[10, 20], [50, 60]], [[0, 0], [9, 0], [0, 9]]]")
    feed = room.feeds["southwest"]
    defaults = {name: default for name, (default, _) in PARAMETERS.items()}
    given = {name.removeprefix("c."): value for name, value in parameters_of(feed, "c").items()}
    write_room(tmp_path, room)
    assert len(feed.ignore) == 2
    assert feed_of(defaults | given, "test").ignore == feed.ignore
    assert read_room(tmp_path / "room.yaml").feeds["southwest"].ignore == feed.ignore
