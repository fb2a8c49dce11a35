"""Fits the constants of `fusion.directions.TUNINGS` on the validation people."""

from dataclasses import replace

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.stages import Outcome, coverage, estimate, extract, fuse, mean_of
from headpose_ros.fusion.directions import TUNINGS, Tuning
from headpose_ros.observations import HeadViews
from headpose_ros.recordings.recording import open_recording
from headpose_ros.settings import Preset, Rule, Settings

FOR_ERROR = {"k_deg": (35, 50, 70, 100), "temper": (0.6, 1), "floor": (0.3, 0.03, 0.003)}
"""The most cautious values first. Real rooms are noisier, so a near tie goes to those."""
TIE = 1.05


def measure(data: Data) -> None:
    takes = [Take(open_recording(folder)) for folder in data.sources.validation_rooms()]
    for settings in (Settings(), Settings(preset=Preset.CLASSIC)):
        views = {take.recording.path: estimate(extract(take, settings), settings) for take in takes}
        print(f"{settings.rule}: {fit(settings, list(zip(takes, views.values(), strict=True)))}")


def fit(settings: Settings, rooms: list[tuple[Take, list[HeadViews]]]) -> Tuning:
    """Fits one constant at a time, for the least error."""

    def judge(tuning: Tuning) -> float:
        outcomes = [Outcome.of(fuse(v, settings, tuning), take.reference) for take, v in rooms]
        error, covered = mean_of(outcomes, "yaw_error_deg"), coverage(outcomes)
        print(f"{tuning}: {error:.2f}°, {covered:.1%} in the 90% interval", flush=True)
        return error

    best = TUNINGS[settings.rule]
    for name, values in FOR_ERROR.items():
        if settings.rule == Rule.PRODUCT or name not in ("temper", "floor"):
            tunings = [replace(best, **{name: value}) for value in values]
            errors = np.array(list(map(judge, tunings)))
            best = tunings[int(np.argmax(errors <= TIE * errors.min()))]
    return best
