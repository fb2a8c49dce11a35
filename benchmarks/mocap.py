"""What `headpose reference` recovers from a bag with images and imperfect motion capture."""

import subprocess
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks.data import Data, Take
from benchmarks.markers import Markers, errors_of
from benchmarks.processes import HEADPOSE
from benchmarks.report import publish
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import read_reference
from headpose_ros.mocap.reading import read_bodies
from headpose_ros.mocap.registration import read_fixed_parts
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.recordings.writers import write_cameras
from headpose_ros.results.stored import read_results
from headpose_ros.simulation.film import FIRST_STAMP_NS

HEADER = ["Seed", "Clock", "Transform", "Mounting: yaw, tilt, place", "Yaw error", "By exact truth"]


def measure(data: Data) -> None:
    rows = []
    for seed, take in enumerate(data.simulated(3)):
        with tempfile.TemporaryDirectory() as folder:
            rows.append([seed, *_row(take, Path(folder) / "bag", Path(folder) / "run")])
    publish("mocap", HEADER, rows)


def _row(take: Take, bag: Path, run: Path) -> list[str]:
    frames = (replace(f, stamp_ns=f.stamp_ns + FIRST_STAMP_NS) for f in take.recording.frames())
    with closing(BagWriter(bag)) as writer:
        write_cameras(writer, take.recording.room.calibrated_cameras, frames)
        Markers(take.reference).write(writer, FIRST_STAMP_NS)
    for command in (["run", bag, "--out", run], ["reference", bag, run]):
        subprocess.run([*HEADPOSE, *map(str, command)], check=True)

    bodies = read_bodies(bag, None)
    if not (fitted := read_fixed_parts(run / "reference_fit.yaml", bodies).whole(bodies)):
        raise SystemExit("a body was left out")
    off, results, made = errors_of(fitted), read_results(run), read_reference(run)
    exact = [row for row in take.reference if row.time_s >= made[0].time_s]
    scores = (score(compare(results.rows, truth, results.frame_rate)) for truth in (made, exact))
    return [
        "{clock_ms:.0f} ms".format(**off),
        "{transform_cm:.1f} cm, {transform_deg:.2f}°".format(**off),
        "{mounting_yaw_deg:.1f}°, {mounting_tilt_deg:.1f}°, {mounting_cm:.1f} cm".format(**off),
        *(f"{s.yaw_error_deg:.2f}° ({s.found:.0%})" for s in scores),
    ]
