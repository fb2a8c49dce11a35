"""Films avatars in the reference room and keeps the exact truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np

from headpose_ros.errors import InputError
from headpose_ros.files.output import require_empty, staged
from headpose_ros.files.progress import progress
from headpose_ros.geometry.camera import Camera
from headpose_ros.observations import SECOND, Frame
from headpose_ros.recordings.recording import REFERENCE_FILE
from headpose_ros.recordings.writers import write_bag, write_videos
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.tables import TRUTH_COLUMNS, write_rows
from headpose_ros.room.room import Room
from headpose_ros.room.room_file import write_room
from headpose_ros.simulation import meeting
from headpose_ros.simulation.avatar import load_avatar
from headpose_ros.simulation.behaviour import crowd, is_present
from headpose_ros.simulation.cast import Split, identity, outfits_by_person
from headpose_ros.simulation.looks import Look, random_look
from headpose_ros.simulation.panoramas import load_panoramas
from headpose_ros.simulation.renderer import Person, Renderer
from headpose_ros.simulation.scenery import CAMERA_PLACES, SEATS, furnish, room_cameras, with_boards
from headpose_ros.simulation.sensor import Sensor

FIRST_STAMP_NS = 1_000 * SECOND
"""Not zero, which ROS reads as "no stamp"."""


@dataclass(frozen=True)
class Script:
    """What to film. Equal scripts give equal films."""

    avatars: Path
    panoramas: Path | None = None
    split: Split = "test"
    people: int = 3
    seconds: float = 60
    seed: int = 0
    fps: int = 15
    cameras: int = 4
    width: int = 640
    restyle: bool = False
    """Give everyone random hair, skin and clothes."""
    meeting: bool = False
    """In place of people who walk about."""
    leaving: bool = False
    """Let people leave the room, and return within a minute."""
    slow_cameras: int = 0
    """So many of the cameras, the last ones, take only every other image."""

    def filmed_in(self, cache: Path) -> Path:
        """Returns the folder of this film in `cache`, and renders it if it is not there yet."""
        name = f"{self.split}_{self.people}people_{self.seconds:g}s_seed{self.seed}"
        for option in ("fps", "cameras", "width", "restyle", "meeting", "leaving", "slow_cameras"):
            if getattr(self, option) != getattr(Script, option):
                name += f"_{option}{getattr(self, option)}"
        if not (cache / name / REFERENCE_FILE).exists():
            Film(self).save(cache / name)
        return cache / name


class Film:
    """The cast, room, cameras and movements of a script, ready to be rendered."""

    def __init__(self, script: Script) -> None:
        if not 1 <= script.cameras <= len(CAMERA_PLACES):
            raise InputError(f"the room has 1 to {len(CAMERA_PLACES)} cameras")
        if script.width % 8:
            raise InputError(f"the width must be a multiple of 8, not {script.width}")
        if script.meeting and not 2 <= script.people <= meeting.MAX_PEOPLE:
            raise InputError(f"a meeting has 2 to {meeting.MAX_PEOPLE} people")
        self.script = script
        self.length = max(1, round(script.seconds * script.fps))
        casting, styling, rigging, building, acting, self._noise = np.random.default_rng(
            script.seed
        ).spawn(6)
        outfits = list(outfits_by_person(script.avatars, script.split).values())
        order = np.resize(casting.permutation(len(outfits)), script.people)
        paths = [outfits[i][casting.integers(len(outfits[i]))] for i in order]
        self.cast = [identity(path) for path in paths]
        self.looks = [random_look(styling) if script.restyle else Look() for _ in paths]
        self.cameras: list[Camera] = room_cameras(rigging, script.cameras, script.width)
        held_out = script.split == "test"
        pictures = load_panoramas(script.panoramas, held_out) if script.panoramas else []
        self.scenery = furnish(building, pictures, meeting.SEATS if script.meeting else SEATS)
        self.avatars = [load_avatar(path) for path in paths]
        self.attended: list[list[str]] = []
        """Per instant of a meeting, each person's target."""
        if script.meeting:
            self.scenery = with_boards(self.scenery, meeting.TARGETS)
            acts = list(islice(meeting.meeting(acting, self.avatars, 1 / script.fps), self.length))
            self.postures = [[posture for posture, _ in act] for act in acts]
            self.attended = [[target for _, target in act] for act in acts]
        else:
            walking = crowd(acting, script.people, 1 / script.fps, script.leaving)
            self.postures = list(islice(walking, self.length))

    def frames(self) -> Iterator[Frame]:
        renderer = Renderer()
        sensors = [Sensor(camera, self.scenery, renderer, self._noise) for camera in self.cameras]
        for index, postures in enumerate(self.postures):
            everyone = map(Person, self.avatars, postures, self.looks)
            people = [person for person in everyone if is_present(person.posture)]
            stamp_ns = FIRST_STAMP_NS + round(index * SECOND / self.script.fps)
            due = len(sensors) - (self.script.slow_cameras if index % 2 else 0)
            for camera, sensor in zip(self.cameras, sensors[:due], strict=False):
                yield Frame(camera.name, stamp_ns, sensor.capture(people))

    def truth(self) -> Iterator[PoseRow]:
        for index, postures in enumerate(self.postures):
            for number, (avatar, posture) in enumerate(zip(self.avatars, postures, strict=True)):
                if not is_present(posture):
                    continue
                yield PoseRow(
                    time_s=index / self.script.fps,
                    person=str(number),
                    position=avatar.head_position(posture),
                    yaw=posture.head_yaw,
                    tilt=posture.head_tilt,
                    roll=posture.head_roll,
                    body_yaw=posture.body_yaw,
                    target=self.attended[index][number] if self.attended else "",
                )

    def save(self, folder: Path, bag: str | None = None, crf: int = 23) -> None:
        """Writes videos, or a bag with the storage `bag`, and the truth as `reference.csv`."""
        require_empty(folder)
        with staged(folder) as stage:
            frames = progress(self.frames(), "Rendering", self.length * len(self.cameras))
            if bag:
                stage.rmdir()  # rosbags insists on making it
                write_bag(stage, self.cameras, frames, bag)
            else:
                write_videos(stage, self.cameras, frames, crf)
            columns = (*TRUTH_COLUMNS, "target") if self.script.meeting else TRUTH_COLUMNS
            write_rows(stage / REFERENCE_FILE, self.truth(), columns)
            if self.script.meeting:
                write_room(stage, replace(Room.of(self.cameras), targets=meeting.TARGETS))
