"""The figures on a model's card, measured on held-out avatars and on real people by group."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimation.estimator import ESTIMATORS
from headpose_ros.estimation.interface import loose_crop
from headpose_ros.extraction.finder import SAME_HEAD, Finder
from headpose_ros.extraction.judge import Judge, body_window
from headpose_ros.extraction.track import WINDOW_HEAD_PX, WINDOW_PX
from headpose_ros.geometry import angles
from headpose_ros.imaging.pyramid import Pyramid, Window
from headpose_ros.models import Models
from headpose_ros.observations import HeadCrop
from headpose_ros.settings import Alignment, Settings
from headpose_ros.simulation.cast import SKIN_TONES
from headpose_ros.training.crops import Examples
from headpose_ros.training.marks import people_in_photographs
from headpose_ros.training.photographs import london
from headpose_ros.training.scenes import coco
from headpose_ros.training.sources import Sources

AVATARS = (
    "Single crops of the 7 held-out avatars by skin tone, 10 to 36 px, from all sides and up to "
    "60° above, under the colour casts, blur and noise of training. Harder than a room."
)
SITTERS = (
    "Standard crops of 32 px from the Face Research Lab London Set, in five posed views, by the "
    "sitters' own ethnicity."
)
PHOTOGRAPHS = "People in COCO's test photographs, each run as a still, with the shipped finder."
Labelled = tuple[HeadCrop, float, str]
"""A crop with its pan and its group."""
MARKED = 0.4
"""The finder's probability at which its card counts a head as marked."""


def estimator_figures(name: str, sources: Sources, settings: Settings) -> list[dict[str, object]]:
    estimator = ESTIMATORS[name](settings)
    figures: list[dict[str, object]] = []
    for method, heads in _measured_heads(sources, settings.alignment).items():
        crops, pans, groups = zip(*heads, strict=True)
        readings = [estimator.read([crop])[0] for crop in crops]
        errors = np.degrees(angles.distance([reading.pan for reading in readings], pans))
        says_facial = np.array([reading.facial_probability >= 0.5 for reading in readings])
        errors[[not reading.is_usable for reading in readings]] = np.nan
        is_right = says_facial == (np.abs(pans) <= np.pi / 2)
        figures.append(
            {
                "method": method,
                "pan_error_deg_of_views_used": _by_group(errors, groups),
                "facial_view_accuracy": _by_group(is_right, groups),
            }
        )
    return figures


def extraction_figures(name: str, sources: Sources, settings: Settings) -> list[dict[str, object]]:
    """Returns the share of heads that the finder finds, or that the judge accepts."""
    finder, judge = Finder(Models.of(settings)), Judge(Models.of(settings))

    def is_accepted(crop: HeadCrop) -> bool:
        pyramid, centre = Pyramid(crop.image), np.array(crop.ellipse[:2])
        height = 2 * crop.ellipse.half_height
        if name == "judge":
            window = body_window(centre, height, np.eye(2), judge.side)
            return judge.log_odds(pyramid.cut(window)) > 0
        window = Window(centre, np.eye(2) * height / WINDOW_HEAD_PX, WINDOW_PX)
        return any(
            head.probability >= MARKED and np.hypot(*head.centre - centre) < SAME_HEAD * height
            for head in finder.find(pyramid, [window])[0]
        )

    figures: list[dict[str, object]] = []
    for method, heads in _measured_heads(sources, Alignment.FINDER).items():
        crops, _, groups = zip(*heads, strict=True)
        shares = _by_group(np.array(list(map(is_accepted, crops))), groups)
        figures.append({"method": f"{method} They show no body.", "share_found": shares})
    if name == "judge":
        marks = people_in_photographs(coco(sources.data, "test"), settings)
        figures.append({"method": PHOTOGRAPHS, **asdict(marks)})
    return figures


def _measured_heads(sources: Sources, alignment: Alignment) -> dict[str, list[Labelled]]:
    examples = Examples(sources, "test")
    drawn = examples.draw_all(sources.seed, len(examples), float(alignment == Alignment.ELLIPSE))
    tones = {person: tone for tone, people in SKIN_TONES.items() for person in people}
    sitters = enumerate(london(sources.data, side_px=32))
    return {
        AVATARS: [(example.crop, example.pan, tones[example.person]) for example in drawn],
        SITTERS: [(loose_crop(view.image, track), view.pan, view.group) for track, view in sitters],
    }


def _by_group(values: Array, groups: Sequence[str]) -> dict[str, float]:
    parts = {"all": values} | {name: values[np.equal(groups, name)] for name in sorted(set(groups))}
    known = {name: part[~np.isnan(part)] for name, part in parts.items()}
    return {name: round(float(part.mean()), 3) for name, part in known.items() if len(part)}
