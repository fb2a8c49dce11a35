"""From a run and its targets to a study's tables and report, in one step."""

from pathlib import Path

from headpose_ros.export.study import export_study
from headpose_ros.files.output import staged
from headpose_ros.offline.attending import attend_anew
from headpose_ros.report.page import Column, write_report
from headpose_ros.results.folder import ResultFolder
from headpose_ros.results.run import LOOKS_FOLDER, REPORT_FILE, TABLES_FOLDER
from headpose_ros.results.stored import Results


def finish(results: Results, targets: Path, recording: Path | None) -> tuple[Path, Path]:
    """Returns the folders of the new result and of the tables. The run's own files stay."""
    inputs, tables = [results.path, targets], results.folder / TABLES_FOLDER
    looks = attend_anew(results, targets, None, ResultFolder(results.folder / LOOKS_FOLDER, inputs))
    export_study([looks], tables, None, recording, None, lambda _: None)
    with staged(tables) as stage:
        write_report(stage / REPORT_FILE, [Column.of("Run 1", looks)])
    return looks, tables
