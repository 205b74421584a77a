"""What the submodels learn from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultwise import plugins
from faultwise.arrays import Floats, Indices, Mask
from faultwise.brb.ovr.gate import Gate
from faultwise.errors import InputError

# Eq. 11's epsilon, as a share of the column's spread.
_EPSILON = 1e-6
# Squares of anything larger overflow.
_LARGEST_VALUE = 1e150


class Task(NamedTuple):
    """One class against the rest."""

    label: str
    members: Mask
    rng: np.random.Generator


@dataclass(frozen=True)
class TrainingSet:
    """What all the submodels learn from."""

    table: Floats
    attributes: tuple[str, ...]
    scales: Floats
    psi: float
    gate: Gate
    optimizer: plugins.Optimizer

    def distribution(self, columns: list[int], own_rows: Floats) -> tuple[Floats, Floats]:
        """Return a class's means and spreads, given its rows in just those columns."""
        scales = np.where(self.scales > 0, self.scales, 1)[columns]
        # One row has no spread, and its class would trust nothing but that very row.
        spreads = own_rows.std(axis=0) + _EPSILON * scales if len(own_rows) > 1 else scales
        return own_rows.mean(axis=0), spreads


def filled_in(table: Floats, classes: Indices) -> Floats:
    """Return the table with each NaN replaced by its class's mean, or else its column's."""
    if np.fmax.reduce(np.abs(table), axis=None) > _LARGEST_VALUE:
        raise InputError(f"the training values must be smaller than {_LARGEST_VALUE:g}")
    missing = np.isnan(table)
    if not missing.any():
        return table
    values = np.where(missing, 0, table)
    sums, counts = np.zeros((2, classes.max() + 1, table.shape[1]))
    np.add.at(sums, classes, values)
    np.add.at(counts, classes, ~missing)
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
    return np.where(missing, means[classes], values)
