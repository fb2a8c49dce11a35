"""Lays the sections out, with a column per run."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib

from headpose_ros import __version__
from headpose_ros.arrays import Image
from headpose_ros.calibration.verdict import Health
from headpose_ros.drawing.empty_room import empty_room
from headpose_ros.evaluation.references import compare_with_rows, read_reference
from headpose_ros.evaluation.study import Study
from headpose_ros.geometry.camera import Camera
from headpose_ros.report.accuracy import accuracy
from headpose_ros.report.answers import looks, presence
from headpose_ros.report.attention import attention
from headpose_ros.report.attention_map import Spots, over_picture
from headpose_ros.report.conversation import conversation
from headpose_ros.report.floor import attention_plan, coverage, floor_plan
from headpose_ros.report.markup import STYLE, Html, table, tag
from headpose_ros.report.roster import Roster
from headpose_ros.report.totals import Totals, study_of
from headpose_ros.report.yaw import yaw_over_time
from headpose_ros.results.labels import labels_of
from headpose_ros.results.stored import read_results
from headpose_ros.stages.forking import meanwhile

Pictured = tuple[str, Path | None]
"""A camera, and the footage if that has moved."""
MAX_RUNS = 8
"""Side by side. More get a row each, and no figures of their own."""
HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
)
CAUSES = ("interrupted", "the bag is cut short", "no space left on device")
"""Why a run ends early. The stored text itself may hold paths, in any form."""
SECTIONS = (
    "Who was there",
    "Who looked at what",
    "Groups and gestures",
    "Where attention fell",
    "Attention over time",
    "Health",
    "Floor plan",
    "Yaw over time",
    "Camera coverage",
    "Accuracy",
)
HEALTH_CAPTION = (
    "What the cameras say about each other: heads per image, the share whose rays meet another "
    "camera's, how far a usual ray passes from its head, and what would have to be added to stamps."
)
FOOTER = (
    f"Made by headpose_ros {__version__}. Attention is inferred from the head's direction, which "
    "is not the eyes' gaze. ± gives a 95% confidence interval from batches of time."
)


@dataclass(frozen=True)
class Column:
    """Holds all that the page says about one run. A page gets passed on, so it names no folder."""

    name: str
    facts: dict[str, str]
    sections: dict[str, list[Html]]
    totals: Totals

    @classmethod
    def of(
        cls,
        name: str,
        run: Path,
        reference: Path | None = None,
        labels: Path | None = None,
        partial_reference: bool = False,
        is_brief: bool = False,
        pictured: Pictured | None = None,
    ) -> "Column":
        with meanwhile(lambda: read_reference(reference) if reference else None) as read:
            results, truth = read_results(run), read()
        roster = Roster(results, labels_of(results, labels), "Person {}")
        facts, comparison = _facts(roster), None
        sections: dict[str, list[Html]] = defaultdict(list)
        if is_brief:
            if reference and truth is not None:
                compared = compare_with_rows(results, reference, truth)
                study = Study.of(name, compared, results.cameras, roster.labels, partial_reference)
                facts |= study.score.figures()
            warnings = results.health.warnings if results.health else []
            facts |= {"Warnings": "; ".join(warnings)} if warnings else {}
            return cls(name, facts, sections, Totals.of(roster))
        backdrop = empty_room(results, *pictured) if pictured else None
        sections["Health"] = _health(results.health) if results.health else []
        with (
            matplotlib.rc_context(STYLE),
            meanwhile(lambda: _of_the_room(roster, backdrop)) as drawn,
        ):
            if reference and truth is not None:
                comparison = compare_with_rows(results, reference, truth)
                study = Study.of(
                    name, comparison, results.cameras, roster.labels, partial_reference
                )
                facts |= study.score.figures()
                sections["Accuracy"] = accuracy(study)
            if roster.results.rows:
                sections["Yaw over time"] = [yaw_over_time(roster, comparison)]
            sections |= drawn()
        return cls(name, facts, sections, Totals.of(roster))


def _of_the_room(roster: Roster, backdrop: tuple[Camera, Image] | None) -> dict[str, list[Html]]:
    """Returns the sections that need no reference."""
    if not roster.results.rows:
        return {}
    spots = Spots.of(roster)
    maps = [attention_plan(roster, spots)] if len(spots.places) else []
    return {
        "Who was there": presence(roster),
        "Who looked at what": looks(roster),
        "Where attention fell": maps
        + ([over_picture(roster, spots, *backdrop)] if backdrop else []),
        "Attention over time": attention(roster),
        "Floor plan": [floor_plan(roster)],
        "Groups and gestures": conversation(roster),
        "Camera coverage": [coverage(roster)] if roster.results.cameras else [],
    }


def write_report(path: Path, columns: Sequence[Column]) -> None:
    title = f"Head poses: {', '.join(column.name for column in columns)}"
    facts = dict.fromkeys(fact for column in columns for fact in column.facts)
    lines = [[fact, *(column.facts.get(fact, "") for column in columns)] for fact in facts]
    overview = [["", *(column.name for column in columns)], *lines]
    if len(columns) > MAX_RUNS:
        title, overview = (
            f"Head poses: {len(columns)} runs",
            list(map(list, zip(*overview, strict=True))),
        )
    parts = [tag("h1", "Head poses"), table(overview)]
    parts += study_of({c.name: c.totals for c in columns}) if columns[1:] else []
    for section in SECTIONS:
        if any(column.sections[section] for column in columns):
            cells = [_cell(column, section, is_named=len(columns) > 1) for column in columns]
            parts += [tag("h2", section), tag("div", *cells, kind="runs")]
    style = tag("style", Html(Path(__file__).with_name("report.css").read_text("utf-8")))
    head = tag("head", HEAD, tag("title", title), style)
    body = tag("body", tag("main", *parts, tag("footer", FOOTER)))
    path.write_text(f'<!doctype html>\n<html lang="en">{head}{body}</html>\n', "utf-8")


def _cell(column: Column, section: str, is_named: bool) -> Html:
    heading = [tag("h3", column.name)] if is_named else []
    return tag("div", *heading, *column.sections[section])


def _health(health: Health) -> list[Html]:
    remarks = [f"Warning: {w}" for w in health.warnings] + [f"Note: {n}" for n in health.notes]
    return [table(health.table()), tag("p", HEALTH_CAPTION), *(tag("p", r) for r in remarks)]


def _early_end(stored: str) -> str:
    causes = (cause for cause in CAUSES if cause in stored.lower())
    return next(causes, "yes; its run.json gives the cause") if stored else ""


def _facts(roster: Roster) -> dict[str, str]:
    results, people, shown = roster.results, len(roster.everyone), len(roster.shown)
    chosen = [
        str(results.settings.get(k, "")) for k in ("estimator", "rule", "alignment", "smoothing")
    ]
    drawn = f"; the {shown} who stayed longest are drawn" if shown < people else ""
    first_s, last_s = results.first_and_last_s
    facts = {
        "Cannot be trusted": "; ".join(results.health.faults) if results.health else "",
        "Length": f"{last_s - first_s + results.frame_s:.1f} s" if last_s > first_s else "",
        "Ends early": _early_end(results.cut_short),
        "People": f"{people}{drawn}",
        "Cameras": ", ".join(camera.name for camera in results.cameras),
        "Only assumed": "; ".join(results.assumed),
        "Frame rate": f"{results.frame_rate:.1f} per second" if results.frame_rate else "",
        "Settings": ", ".join(filter(None, chosen)),
        "Models": "not the shipped ones" if results.settings.get("models") else "",
    }
    return {name: text for name, text in facts.items() if text}
