"""The default settings on avatars, end to end, beside WHENet and beside guessing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.report import degrees, found_false_error, mean_error, percent, publish
from benchmarks.stages import Outcome, coverage, end_to_end, estimate, extract, fuse, mean_of
from benchmarks.whenet import Whenet
from headpose_ros.geometry import angles, circular
from headpose_ros.settings import Preset, Settings, Smoothing
from headpose_ros.simulation.cast import SKIN_TONES
from headpose_ros.simulation.film import Film

DEFAULT = Settings()
CROWD = 6
TURN_AT_S, TURN_S, TURN = 1.0, 0.3, np.radians(90)
ARRIVED = np.radians(10)
HEADER = ["Recording", "Found", "False", "Yaw error", "Switches", "WHENet", "Guess"]


def measure(data: Data) -> None:
    crowds = data.simulated(CROWD)
    views = [estimate(extract(take, DEFAULT), DEFAULT) for take in crowds]
    by_smoothing = {
        smoothing: [
            Outcome.of(fuse(of_take, Settings(smoothing=smoothing)), take.reference)
            for of_take, take in zip(views, crowds, strict=True)
        ]
        for smoothing in Smoothing
    }
    simulated = by_smoothing[DEFAULT.smoothing]
    rows = [row_of(f"Simulated, {CROWD} people", crowds, simulated, Whenet(data))]
    classic = [end_to_end(take, Settings(preset=Preset.CLASSIC)) for take in crowds]
    rows.append(["The same, `classic`", *found_false_error(classic), "", "", ""])
    publish("accuracy", HEADER, rows)
    _smoothing(by_smoothing)
    _skin_tones(data, simulated)
    _quick_turns(data)


def row_of(name: str, takes: Sequence[Take], outcomes: list[Outcome], whenet: Whenet) -> list[str]:
    switches = mean_of(outcomes, "identity_switches")
    peer = float(np.mean([whenet.yaw_error_deg(take) for take in takes]))
    return [name, *found_false_error(outcomes), f"{switches:.2g}", degrees(peer), _guess(takes)]


def _guess(takes: Sequence[Take]) -> str:
    """Returns the error of the body's direction if known, or else of the best constant yaw."""
    rows = [row for take in takes for row in take.reference if not np.isnan(row.yaw)]
    yaws, bodies = np.array([(row.yaw, row.body_yaw) for row in rows]).T
    if not np.isnan(bodies).any():
        return mean_error(bodies, yaws)
    histogram = np.bincount(circular.class_of(yaws), minlength=circular.CLASSES)
    return mean_error(circular.best_guess(histogram), yaws)


def _smoothing(by_smoothing: dict[Smoothing, list[Outcome]]) -> None:
    rows = [
        [
            f"`{smoothing}`",
            *(degrees(mean_of(outcomes, f"{angle}_error_deg")) for angle in ("yaw", "tilt")),
            *(percent(coverage(outcomes, level)) for level in (0.5, 0.9)),
        ]
        for smoothing, outcomes in by_smoothing.items()
    ]
    header = ["Smoothing", "Yaw error", "Tilt error", "Truth in 50% interval", "In 90% interval"]
    publish("smoothing", header, rows)


def _skin_tones(data: Data, outcomes: list[Outcome]) -> None:
    errors, heads = defaultdict(list), defaultdict[str, int](int)
    tone_of = {person: tone for tone, people in SKIN_TONES.items() for person in people}
    for script, outcome in zip(data.scripts(CROWD), outcomes, strict=True):
        film = Film(script)
        for person in film.cast:
            heads[tone_of[person]] += film.length
        for truth, found in outcome.comparison.pairs:
            error = angles.distance(found.yaw, truth.yaw)
            errors[tone_of[film.cast[int(truth.person)]]].append(np.degrees(error))
    rows = [
        [tone, percent(len(errors[tone]) / heads[tone]), degrees(float(np.mean(errors[tone])))]
        for tone in SKIN_TONES
    ]
    publish("skin_tones", ["Skin tone", "Found", "Yaw error"], rows)


def quick_turn(film: Film) -> None:
    """Everyone stands still, and turns their head at once."""
    first = film.postures[0]
    for index in range(film.length):
        share = np.clip((index / film.script.fps - TURN_AT_S) / TURN_S, 0, 1)
        turn = TURN * (share - 0.5)
        film.postures[index] = [replace(p, head_yaw=angles.wrap(p.body_yaw + turn)) for p in first]


def _quick_turns(data: Data) -> None:
    """Measures the time from the end of each turn until yaw stays within 10° of the truth."""
    delays = []
    for script in data.scripts(3, seconds=2.4):
        take = data.directed(script, quick_turn)
        pairs = end_to_end(take, DEFAULT).comparison.pairs
        close = {
            (true.person, true.time_s)
            for true, found in pairs
            if angles.distance(true.yaw, found.yaw) < ARRIVED
        }
        for person in sorted({row.person for row in take.reference}):
            after = [
                (person, r.time_s)
                for r in take.reference
                if r.person == person and r.time_s > TURN_AT_S + TURN_S
            ]
            arrived = list(takewhile(close.__contains__, reversed(after)))
            delays.append(1000 * (arrived[-1][1] - TURN_AT_S - TURN_S) if arrived else np.inf)
    row = [len(delays), f"{np.median(delays):.0f} ms", f"{max(delays):.0f} ms"]
    publish("quick_turns", ["Turns", "Median delay", "Longest delay"], [row])
