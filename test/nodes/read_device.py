"""Reads a device for some seconds, and prints its images, those that are torn, and its problems."""

import json
import sys
import time
from contextlib import closing

from headpose_ros.recordings.live_source import LiveSource

images, torn, problems, end_s = 0, 0, set(), time.monotonic() + float(sys.argv[2])
with closing(LiveSource(sys.argv[1])) as source:
    while time.monotonic() < end_s:
        time.sleep(0.05)  # an image waits this long, while the driver goes on
        if timed := source.take():
            images, torn = images + 1, torn + int(timed[1].std() > 1)
        problems |= {source.problem} - {""}
print(json.dumps([images, torn, sorted(problems)]))
