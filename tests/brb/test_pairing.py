from itertools import combinations

import numpy as np
import pytest

from faultwise.brb.pairing import PairSearch, quantile_cuts


def search(X, targets, **settings):
    settings = {"fewest": 1, "most": 20, "by_chance": 0.0} | settings
    return PairSearch(**settings).run(X, quantile_cuts(X), targets, np.ones(len(X)))


@pytest.mark.parametrize("outputs", [1, 3, 7, 8, 20])
@pytest.mark.parametrize("width", [2, 3, 7, 16])
def test_the_first_pair_is_the_one_whose_cells_explain_most(outputs, width):
    rng = np.random.default_rng(outputs)
    X = rng.normal(size=(400, width))
    targets = np.eye(outputs)[rng.integers(outputs, size=400)]
    curvature = (1 - (targets.mean(axis=0) ** 2).sum()) / outputs
    if outputs == 1:
        targets, curvature = rng.normal(size=(400, 1)), 1
    errors = targets - targets.mean(axis=0)
    bins = (X[:, :, None] > quantile_cuts(X)).sum(axis=2)

    def gain(pair):
        cells = np.eye(16)[bins[:, pair] @ [4, 1]].T
        return (((cells @ errors) ** 2).sum(axis=1) / (curvature * cells.sum(axis=1) + 2)).sum()

    assert search(X, targets, most=1) == [max(map(list, combinations(range(width), 2)), key=gain)]


def test_pairs_complement_each_other_and_end_at_chance():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 30))
    X[:, 4] = X[:, 3] + rng.normal(0, 0.3, 3000)
    y = 3 * (X[:, 3] > 0) * (X[:, 9] > 0) + (X[:, 20] > 0) * (X[:, 29] > 0) + rng.normal(size=3000)
    assert search(X, y[:, None], by_chance=64 / 3000, step=1) == [[3, 9], [20, 29]]
