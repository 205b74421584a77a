"""Labels diffused over a nearest-neighbour graph, which follows classes of any shape."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from faultwise.arrays import Floats, Indices

_MAX_NEIGHBOURS = 12
_VOTERS = 4
_MOST_AXES_FOR_A_TREE = 6


class Graph:
    """Each label is a source of its class's heat, which flows along the edges for a while.

    Sources, not fixed values: with very few labels, fixed values fade to a constant a few edges
    away, and one class takes everything.
    """

    def __init__(self, labelled: Floats, codes: Indices, pool: Floats) -> None:
        rows = np.vstack([labelled, pool])
        sources = np.eye(codes.max() + 1)[codes]
        # A neighbourhood must be smaller than a class, or it joins them all.
        count = int(np.clip(len(rows) / sources.shape[1] / 5, 2, _MAX_NEIGHBOURS))
        count = min(count, len(rows) - 1)
        search = "kd_tree" if rows.shape[1] <= _MOST_AXES_FOR_A_TREE else "brute"
        self._index = NearestNeighbors(n_neighbors=min(count, _VOTERS), algorithm=search).fit(rows)
        distances, neighbours = self._index.kneighbors(n_neighbors=count)
        weights = np.exp(-2 * distances**2 / (distances[:, -1:] ** 2 + 1e-12))
        starts = np.arange(len(rows) + 1) * count
        edges = sparse.csr_array((weights.ravel(), neighbours.ravel(), starts), (len(rows),) * 2)
        edges = edges + edges.T
        degrees = edges.sum(axis=1)[:, None]

        heat = np.zeros((len(rows), sources.shape[1]))
        # The rarer the labels, the further each has to reach.
        for _ in range(int(np.clip(3 * len(pool) / len(labelled), 10, 300))):
            heat = edges @ heat
            heat[: len(sources)] += sources
            heat /= degrees
        heat += 1e-300  # Rows that no heat reaches favour no class.
        self._shares = heat / heat.sum(axis=1, keepdims=True)

    def predict_proba(self, rows: Floats) -> Floats:
        """Return each class's share of the heat around each row."""
        nearest = self._index.kneighbors(rows, return_distance=False)
        shares: Floats = self._shares[nearest].mean(axis=1)
        return shares
