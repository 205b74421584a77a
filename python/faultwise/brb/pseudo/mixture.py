"""A semi-supervised mixture of Student's t distributions, with room for unlabelled classes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist
from scipy.special import softmax

from faultwise.arrays import Floats, Indices, group_means

_Singles = NDArray[np.float32]
_upper = cache(np.triu_indices)

_TAILS = 8.0  # degrees of freedom: impacts give heavy tails, which would drag a Gaussian
_STEPS = 20  # or half as many where most rows have a label, and settle the fit sooner
_POOL_ROWS = 1000
_LABELS_PER_CLASS = 200
_LABEL_SHARE = 0.1  # the labels weigh at least this much of the pool, and so hold their classes
_EVEN_SHARE = 0.3  # a weak pull to even classes; the pool's own proportions outweigh it
_SHARED_SHAPE_ROWS = 3.0  # small components borrow the average shape, as if from this many rows
_LEAST_VARIANCE = 1e-2  # keeps a component from collapsing onto tied values
_LABELS_PER_COMPONENT = 6
_MAX_COMPONENTS = 10
_SPARE_COMPONENTS = 2


class Mixture:
    """One randomly started fit by expectation-maximisation.

    Each class owns one or more components. The spare ones belong to no class: they take up
    clusters that no label explains, which would otherwise pull a class away from its labels.
    """

    def __init__(
        self, labelled: Floats, codes: Indices, pool: Floats, rng: np.random.Generator
    ) -> None:
        pool = rng.permutation(pool)[:_POOL_ROWS]
        counts = np.bincount(codes)
        chosen = np.concatenate(
            [
                rng.permutation(np.flatnonzero(codes == code))[:_LABELS_PER_CLASS]
                for code in range(len(counts))
            ]
        )
        labelled, codes = labelled[chosen], codes[chosen]
        most = np.minimum(1 + np.ceil(counts / _LABELS_PER_COMPONENT), _MAX_COMPONENTS)
        sizes = rng.integers(1, most, endpoint=True)
        spare = len(counts)
        owners = np.repeat(np.arange(spare + 1), [*sizes, _SPARE_COMPONENTS])
        self._owned = (owners == np.arange(spare + 1)[:, None]).astype(float)
        even = np.append(1 / sizes, 0)[owners]
        self._start(labelled, codes, pool, sizes, rng)
        self._log_shares = np.log(np.where(owners == spare, 0.1, even))

        moments = _moments(np.vstack([labelled, pool]))
        barred = np.where(owners[:, None] == codes, 0, -np.inf).astype(np.float32)
        label_weight = max(1, _LABEL_SHARE * len(pool) / len(codes))
        for _ in range(_STEPS if len(codes) < len(pool) else _STEPS // 2):
            logs, pull = self._log_densities(moments)
            logs[:, : len(codes)] += barred
            shares = _softmax(logs)
            shares[:, : len(codes)] *= label_weight
            mass = shares.sum(axis=1, dtype=float) + 1e-9
            self._update((shares * pull) @ moments.T, mass, _SHARED_SHAPE_ROWS / sizes.mean())
            self._log_shares = np.log(mass + _EVEN_SHARE * len(pool) / spare * even)
        # Judge rows by the labels' class proportions, as a fit on the labels alone would.
        fitted = self._owned @ np.exp(self._log_shares)
        self._reweight = (counts / fitted[:-1])[:, None]

    def beliefs(self, rows: Floats) -> Floats:
        """Return each row's class probabilities and, last, the chance that it is of none."""
        logs, _ = self._log_densities(_moments(rows))
        shares = self._owned @ softmax(logs.astype(float), axis=0)
        known = shares[:-1] * self._reweight + 1e-300
        return np.vstack([known / known.sum(axis=0), shares[-1]]).T

    def _start(
        self,
        labelled: Floats,
        codes: Indices,
        pool: Floats,
        sizes: Indices,
        rng: np.random.Generator,
    ) -> None:
        width = labelled.shape[1]
        centres = group_means(labelled, codes)
        residuals = labelled - centres[codes]
        shape = residuals.T @ residuals + 2 * width * np.eye(width)
        shape /= len(codes) - len(centres) + 2 * width
        seeds = np.vstack(
            [
                rng.choice(labelled[codes == code], size) if size > 1 else centres[code]
                for code, size in enumerate(sizes)
            ]
        )
        seeds += (
            0.5
            / np.sqrt(sizes.mean())
            * rng.multivariate_normal(np.zeros(width), shape, len(seeds))
        )
        remoteness = np.minimum(cdist(pool, labelled, "sqeuclidean").min(axis=1), 25 * width) + 1e-9
        spares = rng.choice(pool, _SPARE_COMPONENTS, p=remoteness / remoteness.sum())
        self._centres = np.vstack([seeds, spares])
        self._shapes = np.tile(shape, (len(self._centres), 1, 1))

    def _log_densities(self, moments: Floats) -> tuple[_Singles, _Singles]:
        """Return, per component and row, the log of share times density, and the row's pull.

        Distances need double precision, but what follows from them is much quicker in single.
        """
        width = self._centres.shape[1]
        precisions = np.linalg.inv(self._shapes)
        linear = np.einsum("kij,kj->ki", precisions, self._centres)
        constant = (linear * self._centres).sum(axis=1, keepdims=True)
        quadratic = (precisions * (2 - np.eye(width)))[:, *_upper(width)]
        distances = np.hstack([quadratic, -2 * linear, constant + _TAILS]) @ moments
        spread = distances.clip(_TAILS, 1e30, out=distances).astype(np.float32)
        levels = self._log_shares - np.linalg.slogdet(self._shapes).logabsdet / 2
        logs = np.log(spread)
        logs *= -(_TAILS + width) / 2
        logs += levels[:, None].astype(np.float32)
        return logs, np.divide(_TAILS + width, spread, out=spread)

    def _update(self, sums: Floats, mass: Floats, shared_rows: float) -> None:
        count, width = self._centres.shape
        pull = sums[:, -1:] + 1e-9
        self._centres = sums[:, -width - 1 : -1] / pull
        outer = np.einsum("ki,kj->kij", pull * self._centres, self._centres)
        scatter, (first, second) = np.empty((count, width, width)), _upper(width)
        scatter[:, first, second] = scatter[:, second, first] = sums[:, : len(first)]
        scatter -= outer
        rows = mass[:, None, None]
        shared = (scatter / rows).mean(axis=0) + _LEAST_VARIANCE * np.eye(width)
        self._shapes = (scatter + shared_rows * shared) / (rows + shared_rows)


def _softmax(logs: _Singles) -> _Singles:
    """Turn each column into shares, in place. None is so small as to be subnormal, and slow."""
    logs -= logs.max(axis=0)
    np.exp(np.maximum(logs, -60, out=logs), out=logs)
    logs /= logs.sum(axis=0)
    return logs


def _moments(rows: Floats) -> Floats:
    """Return a column per row: the upper half of x x', x and 1. A step is then one product."""
    columns = np.ascontiguousarray(rows.T)
    products = [column * columns[at:] for at, column in enumerate(columns)]
    return np.vstack([*products, columns, np.ones(len(rows))])
