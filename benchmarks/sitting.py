"""Simulated people who only listen, and a portrait that has to be told from them."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.data import Data, Take
from benchmarks.report import percent, publish
from benchmarks.stages import estimate, extract
from benchmarks.tracking import ALL, only, without_depth
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import score
from headpose_ros.fusion.fuser import Fuser
from headpose_ros.fusion.occlusion import hidden_shares
from headpose_ros.geometry import angles
from headpose_ros.geometry.head import HEAD_HEIGHT_M
from headpose_ros.observations import HeadViews
from headpose_ros.results.rows import PoseRow
from headpose_ros.results.run import pose_rows
from headpose_ros.settings import Settings
from headpose_ros.simulation.cast import Split
from headpose_ros.simulation.film import Film
from headpose_ros.simulation.panoramas import load_panoramas
from headpose_ros.simulation.scenery import furnish, with_picture
from headpose_ros.simulation.skeleton import Arm, Posture
from headpose_ros.simulation.sprites import PORTRAIT
from headpose_ros.stages.room import RoomStage
from headpose_ros.training.photographs import pointing04

SECONDS, FPS, LOOPS = 20, 4, 15
"""The listeners' movements repeat, so that a short film makes five minutes."""
HALF_TABLE_M = np.array([0.4, 1.6])
SEATS = [np.array([x, 0.5 * place]) for place in np.arange(6) - 2.5 for x in (-0.7, 0.7)]
SWAYS = np.radians([3, 2, 1, 1])
"""Of a listener's yaw, tilt, roll and lean: the size of each of three slow waves."""
WALLS = np.array([[0.2, -3.47, 1.6], [2.47, 0.3, 1.6], [-2.47, -0.6, 1.5]])
"""Where the portrait hangs, by seed."""
MAX_HIDDEN = 0.5
RIGS: dict[str, list[Sequence[str]]] = {"One": [[name] for name in ALL], "Four": [ALL]}


def measure(data: Data) -> None:
    rows: list[list[object]] = []
    films = [_long_views(take, LOOPS) for take in tables(data, "test")]
    for name, rigs in RIGS.items():
        figures = [_at_table(only(views, rig), truth) for views, truth in films for rig in rigs]
        found, false, numbers, named = np.mean(figures, axis=0)
        rows.append([name, percent(found), percent(false), f"{numbers:.1f}", f"{named:.1f}"])
    header = ["Cameras", "Visible heads found", "False", "Numbers", "Named as a picture"]
    publish("table", header, rows)

    rows, films = [], [_long_views(take, LOOPS // 2) for take in portraits(data, "test")]
    for name, rigs in RIGS.items():
        runs = [_run(only(views, rig)) for views, _ in films for rig in rigs]
        named_runs = [bool(remarks) for poses, remarks in runs if poses]
        rows.append([name, len(runs), len(named_runs), sum(named_runs)])
    header = ["Cameras", "Runs", "With a person", "Of those, named as a probable picture"]
    publish("portrait", header, rows)


def tables(data: Data, split: Split, seeds: int | None = None) -> list[Take]:
    scripts = data.scripts(len(SEATS), split, seconds=SECONDS, fps=FPS, restyle=True)
    return [data.directed(script, quiet_table) for script in scripts[:seeds]]


def portraits(data: Data, split: Split) -> list[Take]:
    scripts = data.scripts(0, split, seconds=SECONDS, fps=FPS)
    return [data.directed(script, _hanging(data, split)) for script in scripts]


def quiet_table(film: Film) -> None:
    """Seats everyone shoulder to shoulder, each with their face towards someone opposite."""
    script, rng = film.script, np.random.default_rng(film.script.seed)
    pictures = load_panoramas(script.panoramas, script.split == "test") if script.panoramas else []
    film.scenery = furnish(rng, pictures, SEATS, HALF_TABLE_M)
    turns = np.linspace(0, 2 * np.pi, film.length, endpoint=False)[:, None, None]
    arm, listeners = Arm(1.35, 0.45, 1.2), []
    for seat in SEATS:
        chest, tilt = np.pi * (seat[0] > 0), rng.normal(-0.15, 0.15)
        yaw = angles.azimuth(np.array([-seat[0], rng.uniform(-1.3, 1.3)]) - seat)
        waves = np.sin(turns * rng.integers(1, 6, (4, 3)) + rng.uniform(0, 2 * np.pi, (4, 3)))
        poses = [yaw, tilt, 0, rng.uniform(0, 0.25)] + SWAYS * waves.sum(axis=2)
        listeners.append(
            [
                Posture(seat, chest, y, t, r, lean, seated=1, arms=(arm, arm))
                for y, t, r, lean in poses
            ]
        )
    film.postures = [list(instant) for instant in zip(*listeners, strict=True)]


def _hanging(data: Data, split: Split) -> Callable[[Film], None]:
    def portrait(film: Film) -> None:
        photos = pointing04(data.folder / "heads" / "pointing04", split, max_tilt_deg=0)
        frontal = [photo.image for photo in photos if not photo.pan]
        side_m, seed = HEAD_HEIGHT_M * PORTRAIT.size[0] / PORTRAIT.head_px, film.script.seed
        film.scenery = with_picture(film.scenery, frontal[seed % len(frontal)], WALLS[seed], side_m)

    return portrait


def _long_views(take: Take, loops: int) -> tuple[list[HeadViews], list[PoseRow]]:
    long = take.looped(SECONDS, loops)
    return estimate(extract(long, Settings()), Settings()), long.reference


def _run(views: list[HeadViews]) -> tuple[list[PoseRow], list[str]]:
    fuser = Fuser(Settings())
    stage = RoomStage(fuser)
    run = [poses for frame in views for poses in stage.add(frame)] + stage.flush()
    named = [remark for remark in fuser.remarks() if "picture" in remark]
    return [row for poses in run for row in pose_rows(poses)], named


def _at_table(views: list[HeadViews], truth: list[PoseRow]) -> list[float]:
    """A head is visible if some camera has at least half of it, as they sit at the start."""
    viewpoints = {frame.viewpoint.camera: frame.viewpoint for frame in views}.values()
    places, (rows, named) = np.array([row.position for row in truth[: len(SEATS)]]), _run(views)
    shows = [
        v.covers(places) & (hidden_shares(v.position, places) < MAX_HIDDEN) for v in viewpoints
    ]
    visible = {str(person) for person in np.flatnonzero(np.any(shows, axis=0))}
    if len(viewpoints) == 1:
        rows, truth = (without_depth(t, views[0].viewpoint.position) for t in (rows, truth))
    comparison = compare(rows, truth)
    found = sum(true.person in visible for true, _ in comparison.pairs)
    share = found / sum(row.person in visible for row in truth)
    return [share, score(comparison).false or 0, len({row.person for row in rows}), len(named)]
