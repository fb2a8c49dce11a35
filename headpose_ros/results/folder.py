"""Where a run's tables go: a good result into the folder itself, and any other beside it."""

import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from headpose_ros.calibration.verdict import Health
from headpose_ros.errors import InputError, PartialResultError
from headpose_ros.files.output import (
    deliver,
    is_among,
    is_signed,
    name_abandoned,
    require_writable,
    scratch,
    unused,
)
from headpose_ros.files.records import drop_torn_row
from headpose_ros.files.text import read_json
from headpose_ros.recordings.bag import is_bag
from headpose_ros.recordings.footage import POSES_VIDEO
from headpose_ros.recordings.recording import REFERENCE_FILE
from headpose_ros.results.conversation import GESTURES_FILE, GROUPS_FILE
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import (
    ATTENTION_FILE,
    CONTACT_SHEETS,
    LABELS_FILE,
    POSES_FILE,
    REPORT_FILE,
    RUN_FILE,
    Run,
    fit_file_of,
)
from headpose_ros.results.tables import POSE_COLUMNS, write_rows
from headpose_ros.room.calibration import CALIBRATION_FILE

PARTIAL, UNTRUSTED = "partial", "untrusted"
RESERVE_BYTES = 1 << 17
EPISODE_FILES = (ATTENTION_FILE, GROUPS_FILE, GESTURES_FILE)
TABLES = (POSES_FILE, *EPISODE_FILES, RUN_FILE)


class ResultFolder:
    """Refuses at once a folder in which the result would replace an input or a user's file."""

    def __init__(self, path: Path, inputs: Collection[Path] = (), more: Iterable[str] = ()) -> None:
        """`more` names the files that will follow the tables."""
        self.path, self._inputs = path, inputs
        if (path / RUN_FILE).exists() and not (path / POSES_FILE).exists() and is_bag(path):
            raise InputError(f"{path}: holds a recorded session; choose another --out")
        self.require_writable([*TABLES, *more])
        with scratch(path):  # refuses a folder that cannot be written to, before the work
            name_abandoned(path)

    def require_writable(self, names: Iterable[str]) -> None:
        require_writable([self.path / name for name in names], self._inputs, self._earlier())

    def deliver(self, stage: Path) -> None:
        deliver(stage, self.path, self._inputs, self._earlier())

    def deliver_apart(self, stage: Path, name: str) -> Path:
        deliver(stage, folder := unused(self.path, name))
        return folder

    def save(
        self, run: Run, rows: Iterable[PoseRow], health: Callable[[], Health]
    ) -> tuple[Path, Health]:
        """Writes the rows as they come. Returns the folder that they are in, and their health."""
        with scratch(self.path) as stage:
            reserve = stage.with_name(f"{stage.name}.reserve")
            with suppress(OSError):  # it makes room for the description, should the disk fill up
                reserve.write_bytes(os.urandom(RESERVE_BYTES))
            try:
                write_rows(stage / POSES_FILE, rows, POSE_COLUMNS)
                reserve.unlink(missing_ok=True)
                run.finish(stage, verdict := health())
                if verdict.faults:
                    return self.deliver_apart(stage, UNTRUSTED), verdict
                self.deliver(stage)
                return self.path, verdict
            except (InputError, OSError, KeyboardInterrupt) as error:
                if run.instants < 2 or not (stage / POSES_FILE).exists():
                    raise
                cause = "interrupted" if isinstance(error, KeyboardInterrupt) else str(error)
                reserve.unlink(missing_ok=True)
                drop_torn_row(stage / POSES_FILE)
                try:
                    run.finish(stage, verdict := health(), cause)
                except OSError:  # what is torn would keep the poses from opening
                    for name in EPISODE_FILES:
                        (stage / name).unlink(missing_ok=True)
                    if not description_in(stage):
                        (stage / RUN_FILE).unlink(missing_ok=True)
                folder = self.deliver_apart(stage, PARTIAL)
                said = [f"{cause}; the poses up to there are in {folder}", *verdict.faults]
                raise PartialResultError("; they cannot be trusted: ".join(said[:2])) from error

    def _earlier(self) -> list[Path]:
        """Returns the files of an earlier result, with all that goes by its person numbers."""
        if not (description := description_in(self.path)):
            return []
        names = [*TABLES, LABELS_FILE]
        if "calibrated_from" in description:
            names.append(CALIBRATION_FILE)
        if (fit := fit_file_of(self.path / REFERENCE_FILE)).exists():
            names += [fit.name, REFERENCE_FILE]
        drawn = [
            REPORT_FILE,
            POSES_VIDEO,
            *(sheet.name for sheet in self.path.glob(CONTACT_SHEETS)),
        ]
        names += [name for name in drawn if is_signed(self.path / name)]
        if "health" not in description and POSES_VIDEO not in names:  # 0.1.0 signed no video
            names.append(POSES_VIDEO)
        paths = (self.path / name for name in names)
        return [path for path in paths if path.is_file() and not is_among(path, self._inputs)]


def description_in(folder: Path) -> dict[str, Any]:
    """Returns the folder's `run.json`, or nothing if that is missing or someone else's."""
    with suppress(InputError):
        content = read_json(folder / RUN_FILE)
        return content if {"format_version", "calibration"} <= content.keys() else {}
    return {}
