import multiprocessing
import os
import signal
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest

from headpose_ros import Frame, InputError, Pipeline, open_recording
from headpose_ros.stages.forking import meanwhile
from headpose_ros.stages.workers import SLOTS, views_in_processes


def jobs(count, side=4):
    for n in range(count):
        yield Frame("ab"[n % 2], n, np.full((side, side, 3), n, np.uint8)), None


def echo(frame, _):
    return frame.stamp_ns, int(frame.image.max()), frame.image.shape[0]


def test_processes_give_exactly_the_poses_of_one(clip):
    recording = open_recording(clip)
    frames = list(islice(recording.frames(), 40))
    frames[24:] = [replace(f, image=cv2.resize(f.image, None, fx=0.5, fy=0.5)) for f in frames[24:]]
    alone, forked = (
        [(p.stamp_ns, h.person, h.yaw, *h.position) for p in run for h in p.heads]
        for run in (Pipeline(recording.room).run(frames, fork=fork) for fork in (False, True))
    )
    assert len(alone) > 30
    assert forked == alone
    assert not multiprocessing.active_children()


def test_no_image_is_overwritten_while_it_waits_and_sizes_may_change():
    count = 10 * SLOTS
    answers = list(views_in_processes(echo, [*jobs(count), *jobs(3, side=9)], "ab"))
    assert answers == [(n, n, 4) for n in range(count)] + [(n, n, 9) for n in range(3)]


def test_a_camera_that_starts_late_is_forked_before_the_first_frame():
    def late_start():
        assert len(multiprocessing.active_children()) == 2
        yield from jobs(1)

    assert list(views_in_processes(echo, late_start(), "ab")) == [(0, 0, 4)]


def test_the_frames_before_a_damaged_one_are_kept():
    def damaged():
        yield from jobs(5)
        raise InputError("cut short")

    answers = views_in_processes(echo, damaged(), "ab")
    assert len(list(islice(answers, 5))) == 5
    with pytest.raises(InputError, match="cut short"):
        next(answers)


def test_a_refusal_and_a_killed_process_are_named_and_leave_nothing_running():
    def refuse(*_):
        raise InputError("wrong size")

    for view, cause in (
        (refuse, "wrong size"),
        (lambda *_: os.kill(os.getpid(), signal.SIGKILL), "ended"),
    ):
        with pytest.raises(InputError, match=cause):
            list(views_in_processes(view, jobs(40), "ab"))
        assert not multiprocessing.active_children()


def test_a_job_runs_meanwhile_in_another_process():
    with meanwhile(os.getpid) as result:
        assert result() != os.getpid()
