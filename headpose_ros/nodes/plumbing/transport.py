"""The environments in which DDS loses no images, and in which it stays on this machine."""

import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from headpose_ros.nodes.plumbing.shared_memory import SHARED_MEMORY
from headpose_ros.nodes.startup.graph import STAY_ON_THIS_MACHINE
from headpose_ros.room.feeds import Feed

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
PEER_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
)
"""Each of them can name other machines, whatever the discovery range is."""
INSTANTS_IN_FLIGHT = 5
USUAL_SIZE = (1920, 1080)
"""Of a camera whose lens is not known yet."""
IMAGES_PROFILE = Path(__file__).parents[1] / "fastdds_images.xml"
LOCAL_PROFILE = IMAGES_PROFILE.with_name("fastdds_local.xml")


def image_transport(profile: Path = IMAGES_PROFILE) -> dict[str, str]:
    """Returns the variables with which a publisher loses no images. A user's own profile wins."""
    has_own = any(name in os.environ for name in PROFILE_VARIABLES)
    return {} if has_own else dict.fromkeys(PROFILE_VARIABLES, str(profile))


def local_environment(profile: Path = LOCAL_PROFILE) -> dict[str, str]:
    """Returns the whole environment for a process that must not talk to other machines."""
    kept = {name: value for name, value in os.environ.items() if name not in PEER_VARIABLES}
    profiles = dict.fromkeys(PROFILE_VARIABLES, str(profile)) | {"SKIP_DEFAULT_XML_FILE": "1"}
    return kept | profiles | STAY_ON_THIS_MACHINE


@contextmanager
def shared_memory_for_images(feeds: Iterable[Feed], is_local: bool = False) -> Iterator[None]:
    """Gives the ROS contexts that are made inside the block shared memory for these cameras."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder) / IMAGES_PROFILE.name
        if is_local:
            (discovery,) = re.findall("<builtin>.*</builtin>", LOCAL_PROFILE.read_text(), re.DOTALL)
            profile.write_text(_sized_profile(feeds).replace("<rtps>", f"<rtps>{discovery}"))
            environment = local_environment(profile)
        else:
            profile.write_text(_sized_profile(feeds))
            environment = os.environ | image_transport(profile)
        with _environment(environment):
            yield


def _sized_profile(feeds: Iterable[Feed]) -> str:
    sizes = [3 * math.prod(feed.lens.size if feed.lens else USUAL_SIZE) + 1024 for feed in feeds]
    # A container's shared memory is often 64 MB, and the other nodes need some of it.
    segment = min(INSTANTS_IN_FLIGHT * sum(sizes), shutil.disk_usage(SHARED_MEMORY).free // 2)
    segment = max(segment, 2**20)
    limits = {"segment_size": segment, "maxMessageSize": min(max([*sizes, 2**16]), segment)}
    tags = rf"<({'|'.join(limits)})>\d+"
    return re.sub(tags, lambda tag: f"<{tag[1]}>{limits[tag[1]]}", IMAGES_PROFILE.read_text())


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    _set_environment(variables)
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
