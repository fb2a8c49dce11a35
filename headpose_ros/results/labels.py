"""The small table that says which participant had which person numbers."""

from collections.abc import Collection
from pathlib import Path, PureWindowsPath

from headpose_ros.errors import InputError
from headpose_ros.files.names import Names, name_key
from headpose_ros.files.output import PREVIOUS
from headpose_ros.files.records import read_records
from headpose_ros.results.run import LABELS_FILE


def labels_of(run: Path, table: Path | None, people: Collection[str] = ()) -> dict[str, str]:
    """Returns the labels of the run's `people`, from `table` or else from the run's own file.

    A row that names a `run` holds for that one only.
    """
    if table is None and not (run / LABELS_FILE).exists():
        return {}
    table = table or run / LABELS_FILE
    labels: dict[str, str] = {}
    names, folders = Names(people), [name_key(part) for part in run.resolve().parts]
    if folders[-1].partition("_")[0] == PREVIOUS and table.parent == run:
        folders.pop()  # the table has moved there with its run
    are_numbered = bool(people) and all(person.isdecimal() for person in people)
    for record in read_records(table, ["person", "label"]):
        person, label = record.label("person"), record.label("label")
        if record.cells.get("run"):
            # This kind of path splits at both kinds of slash.
            parts = PureWindowsPath(record.cells["run"]).parts
            meant = [name_key(part.replace("\\", "/")) for part in parts]
            if folders[len(folders) - len(meant) :] != meant:
                continue
        if are_numbered and not person.isdecimal():
            raise record.refusal(f'the run has no person "{person}"', "write the person's number")
        if labels.setdefault(person := names.spelling(person), label) != label:
            raise record.refusal(f'person {person} is "{labels[person]}" already', "keep one row")
    if not labels:
        raise InputError(
            f"{table}: no row is for the run {run.resolve().name}; add its people to the table"
        )
    return labels
