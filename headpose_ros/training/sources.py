"""What training draws on: rendered people, panoramas and photographs of heads."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.files.progress import progress
from headpose_ros.models import Models
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.film import Script
from headpose_ros.simulation.headwear import load_hairdos
from headpose_ros.simulation.looks import shaved_look, training_look
from headpose_ros.simulation.sprites import FULL_LENGTH, PORTRAIT, Framing, render_sprites

PORTRAITS = {"train": 40_000, "validation": 3_000, "test": 2_800}
VALIDATION_SECONDS = 40
RENDERING = 3
"""Goes up when sprites change, so that those in a cache are not used."""
ANGLES = ("pan", "tilt", "roll", "elevation")
FULL_LENGTHS = {"train": 7_000, "validation": 300, "test": 300}


@dataclass(frozen=True)
class Sources:
    """The folders and the seed of a training run, and the renderings that it makes of them."""

    data: Path
    """Laid out as docs/training.md says."""
    cache: Path
    """Renderings are kept here, since all models share them."""
    seed: int = 0
    scale: float = 1.0
    """Multiplies the number of renderings and of training steps."""
    models: Models = field(default_factory=Models)
    """The finder mines for the judge, and the cnn labels real heads for the papers."""

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.scale))

    def portraits(self, split: Split) -> Array:
        """Returns heads and shoulders, as records with the fields of a `Sprite`."""
        return self._sprites("portraits", split, PORTRAIT, self.scaled(PORTRAITS[split]))

    def shaved_portraits(self, split: Split) -> Array:
        return self._sprites("shaved", split, PORTRAIT, self.scaled(PORTRAITS[split] // 5))

    def full_lengths(self, split: Split) -> Array:
        return self._sprites("full_lengths", split, FULL_LENGTH, self.scaled(FULL_LENGTHS[split]))

    def validation_rooms(self) -> list[Path]:
        """Returns recordings of the validation people, on which constants are fitted."""
        seconds = self.scaled(VALIDATION_SECONDS)
        script = Script(self.data / "avatars", self.data / "panoramas", "validation", 5, seconds)
        return [replace(script, seed=self.seed + n).filmed_in(self.cache) for n in range(2)]

    def _sprites(self, kind: str, split: Split, framing: Framing, count: int) -> Array:
        path = self.cache / f"{kind}_v{RENDERING}_{split}_{count}_seed{self.seed}.npy"
        if not path.exists():
            records = np.empty(count, sprite_type(framing))
            restyle = partial(training_look, hairdos=load_hairdos(self.data / "hair"))
            sprites = render_sprites(
                self.data / "avatars",
                shaved_look if kind == "shaved" else restyle,
                split,
                framing,
                count,
                self.seed,
            )
            for index, sprite in enumerate(progress(sprites, f"Rendering {kind}", count)):
                records[index] = tuple(vars(sprite).values())
            self.cache.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".part.npy")
            np.save(unfinished, records)
            unfinished.rename(path)
        return np.asarray(np.load(path, mmap_mode="r"))


def sprite_type(framing: Framing) -> np.dtype[np.void]:
    """Returns the type of records with the fields of a `Sprite`."""
    shape = framing.size[::-1]
    pictures = [("pixels", "u1", (*shape, 4)), ("parts", "u1", shape)]
    return np.dtype([*pictures, ("person", "U32"), *((angle, "f4") for angle in ANGLES)])
