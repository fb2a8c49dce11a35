from headpose_ros.results.presence import MAX_LISTED, Presence, Stay, table_of


def test_an_absence_is_no_time_present():
    presence = Presence()
    for step in range(100):
        presence.note(step / 10, [0, 4] if step < 20 or 50 <= step < 60 else [0])
    assert list(presence.stays.values()) == [Stay(0, 0, 9.9, 9.9), Stay(4, 0, 5.9, 3.0)]


def test_a_long_list_keeps_those_who_stayed_longest():
    _, first, *rows, rest = table_of([Stay(n, 0, n, n) for n in range(MAX_LISTED + 5)])
    assert (first[0], len(rows), rest[0]) == ("5", MAX_LISTED - 1, "5 more")
