"""Pairs two lists one to one, where only some pairs are allowed."""

import numpy as np
import scipy

from headpose_ros.arrays import Array


def assign(costs: Array, is_allowed: Array, penalty: float) -> list[tuple[int, int]]:
    """Pairs rows with columns one to one at the least total cost, and returns them by row.

    A pair that is not allowed costs `penalty` instead, and is left out of the result.
    """
    rows, columns = scipy.optimize.linear_sum_assignment(np.where(is_allowed, costs, penalty))
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if is_allowed[pair]]
