"""Voit's experiments: the two networks and the sum of posteriors, without the HMM."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.report import found_false_error, mean_error, percent, publish
from benchmarks.stages import Outcome, end_to_end, estimate, extract, fuse
from headpose_ros.estimation.estimator import PoseEstimator
from headpose_ros.fusion.rules import Opinions, Witness, confusion_sum
from headpose_ros.geometry import angles, circular
from headpose_ros.models import SHIPPED
from headpose_ros.observations import HeadView
from headpose_ros.recordings.recording import open_recording
from headpose_ros.results.given_heads import GivenHeads
from headpose_ros.results.rows import PoseRow
from headpose_ros.settings import Alignment, Estimator, Rule, Settings, Smoothing
from headpose_ros.simulation.film import Film
from headpose_ros.training.crops import Examples
from headpose_ros.training.labelled import LabelledCrops, labelled_crops
from headpose_ros.training.mlp import ELLIPSE_SHARE, Patterns, fit_networks

VOIT = Settings(
    estimator=Estimator.MLP,
    rule=Rule.CONFUSION_SUM,
    alignment=Alignment.ELLIPSE,
    smoothing=Smoothing.NONE,
)
SUBJECTS, SUBJECT_STEPS = 7, 3000
POSITION_NOISE_M = 0.05
SPARSE = {"fps": 3, "seconds": 30}
"""Without the HMM, neighbouring frames would add nothing."""


@dataclass(frozen=True)
class Head:
    """One person at one instant, with every camera's view of them."""

    truth: PoseRow
    views: list[HeadView]

    @property
    def facial_views(self) -> int:
        return sum(view.estimates[0].posterior is not None for view in self.views)

    def facial_verdicts(self) -> list[bool]:
        """Tells per view whether the network was right about facial or not."""
        return [
            (abs(angles.pan_from_yaw(self.truth.yaw, view.sighting.ray)) <= np.pi / 2)
            == (view.estimates[0].facial_probability >= 0.5)
            for view in self.views
        ]


def measure(data: Data) -> None:
    known = [data.filmed(script) for script in data.scripts(3, "train", **SPARSE)]
    sets = {
        "Known avatars": known,
        "Unknown avatars": data.simulated(3),
        "`studio_turn`": [data.real("studio_turn")],
        "`lab_four_people`": [data.real("lab_four_people")],
    }
    rows = [
        ["The paper, known people", "26.7°", "18.4°", "15.5°", "21.8°", "87.9%"],
        ["The paper, unknown people", "44.1°", "27.8°", "21.9°", "35.1°", "82.4%"],
    ]
    for name, takes in sets.items():
        rows.append([name, *_figures([h for t in takes for h in _heads(_crops(t), VOIT)])])
    columns = ["1 facial view", "2", "3 or more", "All", "Facial-view accuracy"]
    publish("voit", ["People", *columns], rows)
    publish("leave_one_out", ["Left out", *columns], _leave_one_out(data))
    _cameras(data)
    _ellipse(data)


def _crops(take: Take) -> list[LabelledCrops]:
    recording = replace(take.recording, room=replace(take.recording.room, settings=VOIT))
    return list(labelled_crops(recording, take.reference))


def _heads(frames: Sequence[LabelledCrops], settings: Settings) -> list[Head]:
    estimator, heads = PoseEstimator(settings), dict[tuple[int, str], Head]()
    for frame in frames:
        for view, truth in zip(estimator.views(frame.crops.heads), frame.truths, strict=True):
            if truth:
                key = frame.crops.stamp_ns, truth.person
                heads.setdefault(key, Head(truth, [])).views.append(view)
    return list(heads.values())


def _figures(heads: Sequence[Head]) -> list[str]:
    """A head with no facial view has no estimate, and counts only for the last figure."""

    def error(fewest: int, most: int) -> str:
        chosen = [head for head in heads if fewest <= head.facial_views <= most]
        opinions = (Opinions([list(map(Witness, head.views))]) for head in chosen)
        yaws = [circular.mode(confusion_sum(of_head, of_head.weights)[0]) for of_head in opinions]
        return mean_error(yaws, [head.truth.yaw for head in chosen])

    accuracy = np.mean([verdict for head in heads for verdict in head.facial_verdicts()])
    return [error(1, 1), error(2, 2), error(3, 99), error(1, 99), percent(float(accuracy))]


def _leave_one_out(data: Data) -> list[list[str]]:
    """Trains networks on six of seven avatars, and measures them on the seventh."""
    script = data.scripts(SUBJECTS, "train", fps=3)[0]
    cast, frames = Film(script).cast, _crops(data.filmed(script))
    examples, rng = Examples(data.sources, "train"), np.random.default_rng(0)
    indices = np.flatnonzero(np.isin(examples.people(), cast)).tolist()
    people = examples.people()[indices]
    patterns = Patterns.of(examples.draw(rng, i, rng.random() < ELLIPSE_SHARE) for i in indices)
    rows, everyone = [], []
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(SHIPPED / "mlp.json", folder)
        for number, person in enumerate(cast):
            others = people != person
            known = Patterns(patterns.inputs[others.tolist()], patterns.pans[others.tolist()])
            fit_networks(known, SUBJECT_STEPS, 0, Path(folder) / "mlp.onnx")
            heads = _heads(frames, VOIT.changed({"models": folder}))
            own = [head for head in heads if head.truth.person == str(number)]
            rows.append([f"`{person}`", *_figures(own)])
            everyone += own
    return [*rows, ["All seven", *_figures(everyone)]]


def _cameras(data: Data) -> None:
    """Positions are given, or one camera would be judged by its guess of depth."""
    outcomes: dict[int, list[Outcome]] = {count: [] for count in (1, 2, 4, 8)}
    for script in data.scripts(3, cameras=8, fps=3, seconds=20):
        take, names = data.filmed(script), [camera.name for camera in Film(script).cameras]
        plain = VOIT.changed({"alignment": Alignment.FINDER})
        views = estimate(extract(take, plain, GivenHeads(take.reference)), VOIT)
        for count, of_count in outcomes.items():
            chosen = [frame for frame in views if frame.viewpoint.camera in names[:count]]
            of_count.append(Outcome.of(fuse(chosen, VOIT), take.reference))
    rows = [[count, *found_false_error(of_count)[::2]] for count, of_count in outcomes.items()]
    publish("cameras", ["Cameras", "In view", "Yaw error"], rows)


def _ellipse(data: Data) -> None:
    rng, rows = np.random.default_rng(0), []
    takes = data.simulated(3, cameras=8, fps=3, seconds=20)
    for noise_m in (0, POSITION_NOISE_M):
        trackers = [
            GivenHeads(
                replace(row, position=rng.normal(row.position, noise_m)) for row in take.reference
            )
            for take in takes
        ]
        errors = [
            found_false_error(
                [
                    end_to_end(_corners(take), VOIT.changed({"alignment": alignment}), tracker)
                    for take, tracker in zip(takes, trackers, strict=True)
                ]
            )[2]
            for alignment in (Alignment.FINDER, Alignment.ELLIPSE)
        ]
        rows.append([f"{100 * noise_m:g} cm", *errors])
    publish("ellipse", ["Noise per axis", "Plain crop", "Ellipse"], rows)


def _corners(take: Take) -> Take:
    corners = ["southwest", "southeast", "northwest", "northeast"]
    return Take(open_recording(take.recording.path, cameras=corners))
