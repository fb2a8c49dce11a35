from collections import defaultdict
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from support import DEMO, FIRST_NS, WALKERS, headpose, noisy_run, scored

from benchmarks.markers import LATE_S, MOUNTING, Y_UP, Markers, errors_of
from headpose_ros.errors import InputError
from headpose_ros.evaluation.matching import compare
from headpose_ros.evaluation.metrics import score
from headpose_ros.evaluation.references import read_reference
from headpose_ros.geometry import angles
from headpose_ros.mocap.bodies import Body
from headpose_ros.mocap.reading import read_bodies
from headpose_ros.mocap.reference import Reference
from headpose_ros.mocap.registration import FixedParts, Registration, read_fixed_parts
from headpose_ros.recordings.bag_writer import BagWriter
from headpose_ros.results.stored import read_results
from headpose_ros.results.tables import read_rows

FIT_S = 9


def write_table(path, samples, late_s=0.0, scale=1):
    lines = ["Take 3", "Time (s);Person;x (m);y (m);z (m);qX;qY;qZ;qW"]
    for name, time_s, place, turn in samples:
        lines.append(";".join(map(str, [time_s + late_s, name, *scale * place, *turn.as_quat()])))
    path.write_text("\r\n".join([*lines, "", f"{late_s + 99};cap_0;;;;;;;"]).replace(".", ","))
    return path


@pytest.fixture(scope="module")
def samples(truth):
    return list(Markers(truth, rate=50).samples())


@pytest.fixture
def results(truth, tmp_path):
    return read_results(noisy_run(tmp_path / "run", truth))


def assert_recovered(registration, late_s=0.0):
    errors = errors_of(replace(registration, clock_offset_s=registration.clock_offset_s - late_s))
    assert len(registration.mountings) == 4
    assert errors.pop("clock_ms") < 4
    assert max(errors.values()) < 1, errors


def test_a_bag_of_markers_gives_the_score_of_the_exact_truth(truth, tmp_path):
    run, bag = tmp_path / "run", tmp_path / "bag"
    headpose("run", WALKERS, "--out", run)
    with closing(BagWriter(bag)) as writer:
        Markers(truth).write(writer, 0)
    printed = headpose("reference", bag, run, "--fit-s", FIT_S).stdout
    assert "hides any constant bias" in printed
    assert "Median residual of the fit: 0.00" in printed
    assert read_reference(run)[0].time_s >= FIT_S

    bodies = read_bodies(bag, None)
    errors = errors_of(read_fixed_parts(run / "reference_fit.yaml", bodies).whole(bodies))
    assert errors["clock_ms"] < 20
    # The mounting takes up the estimator's constant bias for each person, and nothing else.
    turns = defaultdict(list)
    for true, found in compare(read_rows(run / "poses.csv"), truth, 15).pairs:
        if true.time_s < FIT_S:
            turns[true.person].append(np.degrees(angles.difference(found.yaw, true.yaw)))
    bias_deg = max(abs(np.mean(of_person)) for of_person in turns.values())
    assert errors["mounting_yaw_deg"] == pytest.approx(bias_deg, abs=0.5)
    later = [row for row in truth if row.time_s >= FIT_S]
    made, exact = scored(run, run), score(compare(read_rows(run / "poses.csv"), later, 15))
    assert made.yaw_error_deg == pytest.approx(exact.yaw_error_deg, abs=0.4)
    assert made.found > 0.98
    assert made.false < 0.05  # a tenth drops out; only at the ends does that make a head false

    assert "exists already" in headpose("reference", bag, run, succeeds=False).stderr
    whole = tmp_path / "whole.csv"
    again = headpose("reference", bag, run, "--given", run / "reference_fit.yaml", "--out", whole)
    assert "bias" not in again.stdout
    assert "Median residual of the whole run: 0.00" in again.stdout
    assert read_rows(whole)[0].time_s < 0.1


def test_tf_is_read_and_stray_bodies_are_left_out(truth, results, tmp_path):
    with closing(BagWriter(tmp_path / "bag")) as bag:
        Markers(truth, rate=50).write(bag, FIRST_NS, as_tf=True)
        for index in range(150):
            stamp_ns, place = FIRST_NS + index * 10**8, np.array([index / 50, 0.1, 1])
            poses = dict.fromkeys(["cart", "head_3"], bag.build.pose(place, Y_UP.rotation))
            bag.write_transforms("/tf", stamp_ns, "world", poses)
    made = Reference.of(read_bodies(tmp_path / "bag", None), results, FixedParts(), FIT_S)
    assert_recovered(made.registration)
    assert made.left_out() == ["cart", "head_3"]


@pytest.mark.parametrize("late_s", [-3.0, 4321.5])
def test_a_table_may_be_on_any_clock(samples, results, tmp_path, late_s):
    bodies = read_bodies(write_table(tmp_path / "take.csv", samples, late_s), None)
    assert_recovered(Reference.of(bodies, results, FixedParts(), FIT_S).registration, late_s)


@pytest.mark.parametrize(
    "fixed",
    [
        FixedParts(clock_offset_s=LATE_S),
        FixedParts(transform=Y_UP),
        FixedParts(mountings={"cap_1": MOUNTING}),
    ],
)
def test_a_fixed_part_is_kept_and_the_rest_fitted(samples, results, tmp_path, fixed):
    bodies = read_bodies(write_table(tmp_path / "take.csv", samples), None)
    fitted = Reference.of(bodies, results, fixed, FIT_S).registration
    assert_recovered(fitted)
    errors = errors_of(replace(fitted, mountings={"cap_1": fitted.mountings["cap_1"]}))
    assert min(errors.values()) < 1e-9


def test_people_who_sit_need_the_transform(tmp_path):
    truth = read_rows(DEMO / "reference.csv")
    bodies = read_bodies(write_table(tmp_path / "take.csv", Markers(truth, 30).samples()), None)
    results = read_results(noisy_run(tmp_path / "run", truth))
    with pytest.raises(InputError, match="have to walk"):
        Reference.of(bodies, results, FixedParts(), 15)
    fitted = Reference.of(bodies, results, FixedParts(transform=Y_UP), 15).registration
    assert errors_of(fitted)["clock_ms"] < 20


def test_motion_capture_that_cannot_be_this_runs_is_refused(samples, results, tmp_path):
    backwards = [(name, 15 - time_s, *pose) for name, time_s, *pose in samples]
    bodies = read_bodies(write_table(tmp_path / "other.csv", backwards), None)
    with pytest.raises(InputError, match="cannot fit"):
        Reference.of(bodies, results, FixedParts(), FIT_S)
    with pytest.raises(InputError, match="millimetres"):
        read_bodies(write_table(tmp_path / "mm.csv", samples, scale=1000), None)
    with pytest.raises(InputError, match='no body "cap_9"; it has: cap_0, cap_1'):
        read_bodies(tmp_path / "other.csv", ["cap_9"])


def test_zeros_nan_and_held_poses_are_gaps():
    samples = np.array([[t / 10, 1 + t, 0, 1, 0, 0, 0, (-1) ** t] for t in range(20)], float)
    samples[5, 1:4], samples[6, 4:], samples[7, 1], samples[8:10, 1:] = 0, 0, np.nan, samples[4, 1:]
    body = Body.of(samples)
    assert body.is_known(np.array([0.25, 0.65, 0.85, 1.25, 3])).tolist() == [1, 0, 0, 1, 0]
    positions, rotations = body.at(np.array([0.25]))
    assert (positions[0, 0], rotations.magnitude()[0]) == pytest.approx((3.5, 0))


def test_the_printed_fit_reads_back(tmp_path):
    (tmp_path / "fit.yaml").write_text(Registration(LATE_S, Y_UP, {"a: #b": MOUNTING}).text())
    assert (
        max(errors_of(read_fixed_parts(tmp_path / "fit.yaml", ["a: #b"]).whole([])).values()) < 0.01
    )


@pytest.mark.parametrize("stamping", ["slow", "in bursts"])
def test_uneven_stamps_cost_no_heads(truth, results, tmp_path, stamping):
    if stamping == "slow":
        uneven = [(n, t + int(n[-1]) / 999, *pose) for n, t, *pose in Markers(truth, 10).samples()]
    else:
        uneven = [
            (n, t // 0.025 * 0.025 + t % 0.025 / 99, *p) for n, t, *p in Markers(truth).samples()
        ]
    bodies = read_bodies(write_table(tmp_path / "take.csv", uneven), None)
    fixed = FixedParts(LATE_S, Y_UP, dict.fromkeys(bodies, MOUNTING))
    rows = list(Reference.of(bodies, results, fixed, FIT_S).rows(results.end_s))
    result = score(compare(results.rows, rows, 15))
    assert result.reference_heads > 0.85 * len(truth)
    assert result.false < 0.025
    assert result.yaw_error_deg < 2


def test_several_bodies_under_one_name_are_refused(samples, tmp_path):
    nameless = write_table(tmp_path / "take.csv", [("a", *rest) for _, *rest in samples])
    with pytest.raises(InputError, match="jumps about"):
        read_bodies(nameless, None)
