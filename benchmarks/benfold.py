"""Benfold and Reid's experiments: one view, 10 × 10 pixels, and the head's position known."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from benchmarks import plots
from benchmarks.data import Data, Take
from benchmarks.report import IMAGES, mean_error, percent, publish
from benchmarks.stages import extract
from headpose_ros.arrays import Array
from headpose_ros.drawing.ferns import GAP_PX, PANEL_PX, TITLE_PX, explain
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.estimation.ferns.ensemble import HYPOTHESES
from headpose_ros.estimation.ferns.estimator import FernEstimator, load_ensemble
from headpose_ros.estimation.ferns.segments import HEADS_ACROSS, SIDE
from headpose_ros.estimation.interface import loose_crop
from headpose_ros.files.records import read_records
from headpose_ros.fusion.directions import Directions
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.fusion.rules import Witness
from headpose_ros.geometry import angles, circular
from headpose_ros.geometry.head import CROP_HEAD_PX, STANDARD_CROP_HEADS
from headpose_ros.models import Models
from headpose_ros.observations import SECOND, HeadCrop
from headpose_ros.recordings.pictures import read_picture, write_picture
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.given_heads import GivenHeads
from headpose_ros.settings import Estimator, Rule, Settings
from headpose_ros.simulation.film import Film
from headpose_ros.simulation.looks import Look
from headpose_ros.simulation.mesh import Material
from headpose_ros.training.ferns import label_shares
from headpose_ros.training.photographs import POINTING_PEOPLE

FERNS = Settings(estimator=Estimator.FERNS, rule=Rule.CONFUSION_SUM)
SECONDS, CAMERAS = 30, ("southwest", "northeast")
MAX_HIDDEN = 0.3
SMALL_PIXEL = CROP_HEAD_PX * HEADS_ACROSS / SIDE
"""One of the ten, in pixels of a crop."""
BROWN_HAIR = np.array([41, 64, 94])
FASSEG_HEADS = 1.15
"""The height of its pictures, in head heights."""


@dataclass(frozen=True, eq=False)
class Sample:
    """One view of a head at one time, with its true pan."""

    stamp_ns: int
    crop: HeadCrop
    pan: float


Track = list[Sample]


def measure(data: Data) -> None:
    tracks = [track for take in data.simulated(3) for track in _tracks(take, CAMERAS)]
    scripts = data.scripts(3, seconds=SECONDS, cameras=len(CAMERAS))
    exchanged = [t for s in scripts for t in _tracks(data.directed(s, exchange_colours), CAMERAS)]
    sets = {
        "Unseen avatars": tracks,
        "The same, colours exchanged": exchanged,
        "`studio_turn`": _tracks(data.real("studio_turn"), None),
        "`pets09`": _pets09(data),
    }
    pans = {name: np.hstack([_pans(track) for track in of_set]) for name, of_set in sets.items()}
    rows = [
        [name, len(truth), *(mean_error(estimates, truth) for estimates in variants)]
        for name, (truth, *variants) in pans.items()
    ]
    paper = ["The paper", 9260, "43.5°", "38.4°", "37.9°"]
    publish("benfold", ["Data", "Heads", "Structure", "Colour", "Colour and HMM"], [paper, *rows])

    samples = [sample for track in tracks for sample in track[::20]]
    plots.benfold(pans["Unseen avatars"], _pans(tracks[0]), *_misplacement(samples))
    _localisation(samples)
    _labelling(data)
    write_picture(IMAGES / "ferns.png", _last_rows(tracks[0]))


def _last_rows(track: Track) -> Array:
    """Draws the last few of many images, by which the colours have been learned."""
    picture = explain([sample.crop for sample in track[::25]], FERNS)
    return np.vstack([picture[:TITLE_PX], picture[-4 * (PANEL_PX + GAP_PX) :]])


def exchange_colours(film: Film) -> None:
    """Hair gets the colour of the skin, skin that of the room, and the room that of brown hair."""
    meshes = film.scenery.meshes
    lit = [mesh for mesh in meshes if mesh.material == Material.SCENERY]
    room = np.mean([mesh.texture.mean(axis=(0, 1)) for mesh in lit], axis=0)
    film.looks = [Look(skin_dye=(*room / 255, 1), hair_dye=(*a.skin, 1)) for a in film.avatars]
    meshes[:] = [
        replace(mesh, texture=(mesh.texture * BROWN_HAIR / room).astype(np.uint8))
        if mesh.material == Material.SCENERY
        else mesh
        for mesh in meshes
    ]


def _tracks(take: Take, cameras: Sequence[str] | None) -> list[Track]:
    """Returns each person in each camera, while nobody hides them."""
    whole = open_recording(take.recording.path, cameras=cameras)
    yaws = {(round(row.time_s, 2), int(row.person)): row.yaw for row in take.reference}
    tracks = defaultdict(list)
    for frame in extract(Take(whole).first(SECONDS), FERNS, GivenHeads(take.reference)):
        given = [crop.sighting.given for crop in frame.heads]
        places = np.array([head.position for head in given if head]).reshape(-1, 3)
        hidden = hidden_shares(frame.viewpoint.position, places)
        for crop, share in zip(frame.heads, hidden, strict=True):
            yaw = yaws.get((round(frame.stamp_ns / SECOND, 2), crop.sighting.track), np.nan)
            if share < MAX_HIDDEN and not np.isnan(yaw):
                sample = Sample(frame.stamp_ns, crop, angles.pan_from_yaw(yaw, crop.sighting.ray))
                tracks[frame.viewpoint.camera, crop.sighting.track].append(sample)
    return list(tracks.values())


def _pets09(data: Data) -> list[Track]:
    folder, tracks = data.folder / "heads" / "pets09", defaultdict(list)
    for record in read_records(folder / "labels.csv", ["file"]):
        crop = loose_crop(read_picture(folder / record.text("file")))
        stamp_ns = round(record.number("time_s") * SECOND)
        tracks[record.text("track")].append(Sample(stamp_ns, crop, record.angle("pan_deg")))
    return [sorted(track, key=lambda sample: sample.stamp_ns) for track in tracks.values()]


def _by_structure(localise: bool = False) -> FernEstimator:
    return FernEstimator(load_ensemble(Models()), localise, learn_colours=False)


def _pans(track: Track) -> Array:
    """Rows: the truth, from structure alone, with colour, and with the HMM."""
    structure, colour, directions = _by_structure(), PoseEstimator(FERNS), Directions(FERNS)
    pans = []
    for sample in track:
        (view,), (plain,) = colour.views([sample.crop]), structure.read([sample.crop])
        belief = directions.update(sample.stamp_ns, {0: [Witness(view)]})[0].belief
        filtered = angles.pan_from_yaw(circular.mode(belief), sample.crop.sighting.ray)
        pans.append((sample.pan, plain.pan, view.estimates[0].pan, filtered))
    return np.array(pans).T


def _displaced(samples: list[Sample], shift: float, scale: float = 1.0) -> Iterator[HeadCrop]:
    """`shift` is in the ten pixels, and goes right, down, left and up in turn."""
    for index, sample in enumerate(samples):
        step = shift * SMALL_PIXEL * angles.direction(index * np.pi / 2)
        ellipse = sample.crop.ellipse.moved(step[0], step[1])
        ellipse = ellipse._replace(half_height=scale * ellipse.half_height)
        yield replace(sample.crop, ellipse=ellipse)


def _misplacement(samples: list[Sample]) -> tuple[dict[float, float], dict[float, float]]:
    def error(shift: float, scale: float) -> float:
        readings = _by_structure().read(list(_displaced(samples, shift, scale)))
        errors = angles.distance([r.pan for r in readings], [sample.pan for sample in samples])
        return float(np.degrees(errors.mean()))

    by_shift = {shift: error(shift, 1) for shift in (0, 0.5, 1, 1.5, 2)}
    return by_shift, {scale: error(0, scale) for scale in (0.7, 0.85, 1, 1.15, 1.3)}


def _localisation(samples: list[Sample]) -> None:
    truths, rows = [sample.pan for sample in samples], []
    for shift in (0, 1):
        crops = list(_displaced(samples, shift))
        plain, moved = (_by_structure(localise).read(crops) for localise in (False, True))
        misses = [
            np.hypot(*np.subtract(crop.ellipse.moved(*reading.shift), sample.crop.ellipse)[:2])
            for crop, reading, sample in zip(crops, moved, samples, strict=True)
        ]
        errors = [mean_error([r.pan for r in readings], truths) for readings in (plain, moved)]
        rows.append([f"{shift} px", percent(float(np.mean(np.less(misses, 0.01)))), *errors])
    publish("localisation", ["Crop off by", "True place chosen", "Error without", "With"], rows)


def _labelling(data: Data) -> None:
    """Measures the share of each 10 × 10 image that is labelled as in the mask."""
    folder, shares = data.folder / "heads" / "fasseg", []
    estimator = FernEstimator(load_ensemble(Models()))
    records = sorted(read_records(folder / "labels.csv", ["mask"]), key=lambda r: r.text("person"))
    for record in records:
        if record.number("person") in POINTING_PEOPLE["test"]:
            image, mask = (_padded(read_picture(folder / record.text(c))) for c in ("file", "mask"))
            crop = loose_crop(image, track=int(record.number("person")))
            (analysis,), truth = estimator.analyse([crop]), label_shares(mask[..., 0], crop.ellipse)
            labellings = HYPOTHESES[:, analysis.head.segments]
            right = truth[np.arange(len(truth)), labellings].mean(axis=1)
            chosen = [analysis.search.hypotheses(), analysis.search.hypotheses(analysis.priors)]
            shares.append([*(right[h.argmax()] for h in chosen), right.max(), right.mean()])
    header = ["Heads", "Structure", "Colour", "Best of the 729", "Chance"]
    publish("labelling", header, [[len(shares), *map(percent, np.mean(shares, axis=0))]])


def _padded(picture: Array) -> Array:
    """Pads it to a standard crop."""
    side = round(len(picture) * STANDARD_CROP_HEADS / FASSEG_HEADS)
    rows, columns = ((side - length) // 2 for length in picture.shape[:2])
    return cv2.copyMakeBorder(picture, rows, rows, columns, columns, cv2.BORDER_REPLICATE)
