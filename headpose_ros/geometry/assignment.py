"""The linear assignment problem, without the 10 MB that scipy.optimize adds to each node."""

import numpy as np
from scipy.sparse import csgraph, csr_matrix

from headpose_ros.arrays import Array


def assign(costs: Array, is_allowed: Array, penalty: float) -> list[tuple[int, int]]:
    """Pairs rows with columns one to one at the least total cost, and returns them by row.

    A pair that is not allowed costs `penalty` instead, and is left out of the result.
    """
    rows, columns = np.nonzero(is_allowed)
    is_contested = len(set(rows)) < len(rows) or len(set(columns)) < len(columns)
    if is_contested or (costs[rows, columns] >= penalty).any():
        edges = np.where(is_allowed, costs, penalty)
        if len(edges) == edges.shape[1]:
            # On a square matrix with near ties, SciPy's first phase can run almost for ever.
            edges = np.column_stack([edges, np.full(len(edges), edges.max() + 1)])
        graph = csr_matrix(edges - edges.min() + 1)  # a zero would be no edge
        rows, columns = csgraph.min_weight_full_bipartite_matching(graph)
    return sorted((int(r), int(c)) for r, c in zip(rows, columns, strict=True) if is_allowed[r, c])
