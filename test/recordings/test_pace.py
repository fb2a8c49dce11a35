import time

from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.pace import Pace


def sent(monkeypatch, cost_s):
    """Returns how late each frame of a 10 fps camera goes out, if reading it takes `cost_s(n)`."""
    now_s, pace, late_s = [100.0], Pace(1), {}
    monkeypatch.setattr(time, "monotonic", lambda: now_s[0])
    for index in range(50):
        now_s[0] += cost_s(index)
        wait_s = pace.wait_s(Frame("a", index * SECOND // 10, None))
        now_s[0] += max(0, wait_s)
        if not pace.is_missed("a"):
            late_s[index] = -wait_s
    return late_s


def test_a_replay_that_falls_behind_drops_frames_until_it_is_on_time(monkeypatch):
    late_s = sent(monkeypatch, lambda index: 0.6 if index == 20 else 0.01)
    assert sorted(set(range(50)) - late_s.keys()) == [20, 21, 22, 23, 24]
    assert max(late_s.values()) < 0.11


def test_one_that_can_never_keep_up_still_sends_some(monkeypatch):
    assert 8 < len(sent(monkeypatch, lambda _: 0.2)) < 15
