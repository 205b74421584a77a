"""Joining the sources' beliefs by the evidential reasoning (ER) rule."""

import numpy as np

from faultwise.arrays import Floats


def join(beliefs: Floats, reliabilities: Floats) -> Floats:
    """Return the joint belief in each label, (..., labels). What it lacks of 1 is ignorance.

    This is Yang and Xu's ER rule (2013), each source's weight being its reliability. Sources in
    total conflict believe nothing.

    Parameters
    ----------
    beliefs : (sources, ..., labels)
    reliabilities : (sources, ...)
    """
    trusted = beliefs * reliabilities[..., None]
    withheld = np.maximum(1 - trusted.sum(axis=-1, keepdims=True), 0.0)
    unassigned = withheld.prod(axis=0)
    supports = (trusted + withheld).prod(axis=0) - unassigned
    distrusted = (1 - reliabilities).prod(axis=0)[..., None]
    total = supports.sum(axis=-1, keepdims=True) + np.maximum(unassigned - distrusted, 0.0)
    joint: Floats = supports / np.maximum(total, 1e-300)
    return joint
