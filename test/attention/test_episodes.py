import pytest

from headpose_ros.attention.episodes import Episodes, Look
from headpose_ros.observations import SECOND, Episode
from headpose_ros.results.episodes import episodes_of, read_episodes, write_episodes

TENTH = SECOND // 10


def episodes(*spells):
    """Each spell is a number of tenths of a second, and everyone's target during it."""
    stage, instants = (
        Episodes(),
        [
            {n: Look(target, 0.5) for n, target in enumerate(of)}
            for count, *of in spells
            for _ in range(count)
        ],
    )
    events = [e for index, of in enumerate(instants) for e in stage.update(index * TENTH, of)]
    whole = episodes_of(events + stage.flush(), 0, 0)
    return {(e.kind, e.people, e.target, *e.span_s) for e in whole}


def test_a_flicker_neither_starts_nor_ends_an_episode():
    assert episodes((10, "screen"), (2, "door"), (8, "screen"), (10, "elsewhere")) == {
        ("attention", (0,), "screen", 0, 2)
    }


def test_episodes_are_dated_to_the_change_of_target():
    assert episodes((10, "screen"), (11, "door")) == {
        ("attention", (0,), "screen", 0, 1),
        ("attention", (0,), "door", 1, 2),
    }


def test_confidence_is_the_mean_probability_and_for_two_the_lesser():
    stage = Episodes()
    for index, probability in enumerate([0.3] * 5 + [0.9] * 5):
        stage.update(index * TENTH, {0: Look("person_1", probability), 1: Look("person_0", 0.5)})
    confidences = {episode.people: episode.confidence for episode in stage.flush()}
    assert confidences == pytest.approx({(0,): 0.6, (1,): 0.5, (0, 1): 0.4})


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
