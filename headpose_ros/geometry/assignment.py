"""The linear assignment problem, without the 10 MB that scipy.optimize adds to each node."""

import numpy as np
import scipy

from headpose_ros.arrays import Array


def assign(costs: Array, is_allowed: Array, penalty: float) -> list[tuple[int, int]]:
    """Pairs rows with columns one to one at the least total cost, and returns them by row.

    A pair that is not allowed costs `penalty` instead, and is left out of the result.
    """
    if not is_allowed.any():
        return []
    edges = np.where(is_allowed, costs, penalty)
    by_row = list(enumerate(edges.argmin(axis=1).tolist()))
    by_column = [(row, column) for column, row in enumerate(edges.argmin(axis=0).tolist())]
    # Mostly, each row or else each column can simply have its best.
    for wishes in (by_row, by_column) if edges.max() <= penalty else ():
        pairs = [pair for pair in wishes if is_allowed[pair]]
        if all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True)):
            return sorted(pairs)
    return [pair for pair in _best_pairs(edges) if is_allowed[pair]]


def _best_pairs(edges: Array) -> list[tuple[int, int]]:
    if len(edges) == edges.shape[1]:
        # On a square matrix with near ties, SciPy's first phase can run almost for ever.
        edges = np.column_stack([edges, np.full(len(edges), edges.max() + 1)])
    graph = scipy.sparse.csr_matrix(edges - edges.min() + 1)  # a zero would be no edge
    rows, columns = scipy.sparse.csgraph.min_weight_full_bipartite_matching(graph)
    return sorted(zip(rows.tolist(), columns.tolist(), strict=True))
