from contextlib import closing

import pytest
from ros_support import Probe
from support import corner_cameras

from headpose_ros.nodes.plumbing.transport import shared_memory_for_images
from headpose_ros.room.room import Room


@pytest.fixture(scope="session", autouse=True)
def _shared_memory_for_images():
    """Fast DDS reads its profile once in a process, and without this one loses probes' images."""
    with shared_memory_for_images(Room.of(corner_cameras()).feeds.values()):
        Probe().close()


@pytest.fixture
def probe():
    with closing(Probe()) as node:
        yield node
