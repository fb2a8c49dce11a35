from headpose_ros.attention.episodes import Episodes
from headpose_ros.observations import SECOND, Episode
from headpose_ros.results.episodes import episodes_of, read_episodes, write_episodes

TENTH = SECOND // 10


def episodes(*spells, late_s=0):
    """Each spell is a number of tenths of a second, and everyone's target during it."""
    stage, instants = (
        Episodes(),
        [dict(enumerate(of)) for count, *of in spells for _ in range(count)],
    )
    events = [
        e for index, of in enumerate(instants) for e in stage.update(index * TENTH, of, {0: late_s})
    ]
    whole = episodes_of(events + stage.flush(), 0, 0)
    return {(e.kind, e.people, e.target, *e.span_s) for e in whole}


def test_a_glance_neither_starts_nor_ends_an_episode():
    assert episodes((10, "screen"), (3, "door"), (7, "screen"), (10, "elsewhere")) == {
        ("attention", (0,), "screen", 0, 2)
    }


def test_episodes_are_dated_to_the_change_of_target():
    assert episodes((10, "screen"), (11, "door")) == {
        ("attention", (0,), "screen", 0, 1),
        ("attention", (0,), "door", 1, 2),
    }


def test_a_change_is_dated_to_when_the_eyes_moved():
    found = episodes((10, "screen", "person_0"), (11, "person_1", "person_0"), late_s=0.3)
    assert found >= {
        ("attention", (0,), "screen", 0, 0.7),
        ("attention", (0,), "person_1", 0.7, 2),
        ("mutual", (0, 1), "", 0.7, 2),
    }


def test_attention_is_mutual_only_while_both_look():
    found = episodes(
        (10, "person_1", "door"), (10, "person_1", "person_0"), (9, "door", "person_0")
    )
    assert {e for e in found if e[0] == "mutual"} == {("mutual", (0, 1), "", 1, 2)}


def test_attention_is_shared_by_more_than_half_of_those_who_could_look():
    found = episodes(
        (10, "door", "door", "screen", "elsewhere"),
        (10, "door", "door", "door", "elsewhere"),
        (11, "person_3", "person_3", "door", "elsewhere"),
    )
    assert {e for e in found if e[0] == "shared"} == {
        ("shared", (0, 1, 2), "door", 1, 2),
        ("shared", (0, 1), "person_3", 2, 3),
    }


def test_the_table_keeps_a_formula_as_text_and_gives_the_name_back(tmp_path):
    written = [Episode("shared", (1, 2), name, 0, SECOND) for name in ("=cmd()", "'=a", 'a,"b"')]
    write_episodes(tmp_path / "attention.csv", written)
    assert ",=" not in (tmp_path / "attention.csv").read_text()
    assert read_episodes(tmp_path / "attention.csv") == written
