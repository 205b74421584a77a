"""The stock reliability aggregators."""

import numpy as np
from pydantic import Field

from faultwise import _core
from faultwise.arrays import Floats
from faultwise.plugins import Plugin

_LEAST_RELIABILITY = 1e-300


class SoftMin(Plugin):
    """A smooth minimum, led by the least reliable attribute (Eq. 19)."""

    name = "soft-min"

    beta: float = Field(10.0, gt=0, le=700)
    """Near 0 this is the weighted mean; the larger, the closer to the minimum."""

    def aggregate(self, reliabilities: Floats, weights: Floats) -> Floats:
        return _core.ovr.soft_min(reliabilities, weights, self.beta)

    def soft_minimum(self) -> float:
        """Promise that this is Eq. 19, which the core can work out in its pass over the rows."""
        return self.beta


class Mean(Plugin):
    """The weighted mean, in which good attributes make up for a bad one."""

    name = "mean"

    def aggregate(self, reliabilities: Floats, weights: Floats) -> Floats:
        mean: Floats = np.minimum(np.vecdot(reliabilities, weights), 1)
        return mean


class Harmonic(Plugin):
    """The weighted harmonic mean, which one hopeless attribute brings to 0."""

    name = "harmonic"

    def aggregate(self, reliabilities: Floats, weights: Floats) -> Floats:
        inverse = np.vecdot(1 / np.maximum(reliabilities, _LEAST_RELIABILITY), weights)
        mean: Floats = np.minimum(1 / inverse, 1)
        return mean


STOCK = (SoftMin, Mean, Harmonic)
