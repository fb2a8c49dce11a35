"""What a page is about, and what one visitor is doing there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol

from headpose_ros.arrays import Array
from headpose_ros.errors import InputError
from headpose_ros.viewer.editor import Editor
from headpose_ros.viewer.moment import Moment
from headpose_ros.viewer.sketch import Sketch


class Subject(Protocol):
    """A live room or a stored run, which all visitors share."""

    title: str
    editor: Editor
    places: Array
    """Where people are known to come, N × 3."""

    def watch(self) -> Callable[[float], Moment]:
        """Gives one visitor the moment at a time: the same one while nothing changes."""


@dataclass
class Visit:
    """Holds all of one visitor's own state. The page is drawn from this and the subject."""

    subject: Subject
    moment: Moment = field(default_factory=Moment)
    time_s: float = 0.0
    is_playing: bool = False
    through: str | None = None
    """The camera whose picture is large, or empty for the room in 3D. None until chosen."""
    person: str = ""
    target: str = ""
    """The chosen number and target."""
    sketch: Sketch | None = None
    said: str = ""
    is_drawn: bool = False

    @property
    def camera(self) -> str:
        """One camera opens on its picture."""
        names = list(self.moment.cameras)
        usual = names[0] if len(names) == 1 and self.moment.pictures else ""
        return usual if self.through is None else self.through

    @contextmanager
    def acting(self) -> Iterator[None]:
        """Surrounds whatever the visitor does, and says why if that fails."""
        try:
            yield
        except (InputError, OSError) as error:
            self.said = str(error)
        self.is_drawn = False

    def does(self, action: Callable[[], Any]) -> Callable[[], None]:
        """Makes a handler of an action, which may return something to say."""

        def handle() -> None:
            with self.acting():
                self.said = said if isinstance(said := action(), str) else ""

        return handle
