"""Every estimator with every rule and alignment, end to end."""

from collections import defaultdict
from dataclasses import replace

from benchmarks.data import Data, Take
from benchmarks.report import error_and_found, found_false_error, publish
from benchmarks.stages import Outcome, estimate, extract, fuse
from headpose_ros.observations import HeadViews
from headpose_ros.settings import Alignment, Estimator, Rule, Settings

Choice = tuple[Estimator, Rule, Alignment]
SYSTEMS = {
    "Voit's": (Estimator.MLP, Rule.CONFUSION_SUM, Alignment.ELLIPSE),
    "Ferns": (Estimator.FERNS, Rule.CONFUSION_SUM, Alignment.ELLIPSE),
    "`classic`": (Estimator.MLP_AND_FERNS, Rule.CONFUSION_SUM, Alignment.ELLIPSE),
}


def measure(data: Data) -> None:
    takes = {f"`{name}`": [data.real(name)] for name in ("studio_turn", "lab_four_people")}
    takes["Simulated, 3 people"] = data.simulated(3)
    outcomes: dict[Choice, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    for name, of_name in takes.items():
        for take in of_name:
            for choice, outcome in every_choice(take).items():
                outcomes[choice][name].append(outcome)

    rows = [
        [*(f"`{part}`" for part in choice), *map(error_and_found, outcomes[choice].values())]
        for choice in sorted(outcomes)
    ]
    publish("settings", ["Estimator", "Rule", "Alignment", *takes], rows)
    rows = [
        [system, name, *found_false_error(of_take)]
        for system, choice in SYSTEMS.items()
        for name, of_take in outcomes[choice].items()
    ]
    publish("systems", ["System", "Recording", "Found", "False", "Yaw error"], rows)


def every_choice(take: Take) -> dict[Choice, Outcome]:
    outcomes = {}
    for alignment in Alignment:
        crops = extract(take, Settings(alignment=alignment))
        both = estimate(crops, Settings(estimator=Estimator.MLP_AND_FERNS))
        views = {
            Estimator.CNN: estimate(crops, Settings(estimator=Estimator.CNN)),
            Estimator.MLP: only(both, "mlp"),
            Estimator.FERNS: only(both, "ferns"),
            Estimator.MLP_AND_FERNS: both,
        }
        for estimator, of_estimator in views.items():
            for rule in Rule:
                outcome = Outcome.of(fuse(of_estimator, Settings(rule=rule)), take.reference)
                outcomes[estimator, rule, alignment] = replace(outcome, poses=[])  # saves memory
    return outcomes


def only(frames: list[HeadViews], name: str) -> list[HeadViews]:
    return [
        replace(
            frame,
            heads=tuple(
                replace(view, estimates=tuple(e for e in view.estimates if e.estimator == name))
                for view in frame.heads
            ),
        )
        for frame in frames
    ]
