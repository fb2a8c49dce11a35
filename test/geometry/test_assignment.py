import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from headpose_ros.geometry.assignment import assign


def test_the_total_counts_and_not_the_cheapest_pair():
    costs = np.array([[1.0, 2], [2, 9]])
    assert assign(costs, costs < 5, penalty=5) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (1, 1), (2, 5), (5, 2), (6, 6)])
def test_it_agrees_with_the_dense_solver(shape):
    rng = np.random.default_rng(0)
    for _ in range(200):
        costs, is_allowed = rng.uniform(-1, 3, shape), rng.random(shape) < rng.random()
        best = zip(*linear_sum_assignment(np.where(is_allowed, costs, 4)), strict=True)
        assert assign(costs, is_allowed, 4) == [pair for pair in best if is_allowed[pair]]


def test_near_ties_do_not_stall_it():
    rng = np.random.default_rng(0)
    for _ in range(1000):
        shape = (rng.integers(3, 9),) * 2
        costs = 0.1 * rng.integers(0, 3, shape) + rng.random(shape) * 10.0 ** -rng.integers(3, 12)
        is_allowed = rng.random(shape) < 0.5
        best = linear_sum_assignment(np.where(is_allowed, costs, 1e3))
        assert len(assign(costs, is_allowed, 1e3)) == is_allowed[best].sum()
