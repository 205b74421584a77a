"""Calling aggregators and fusers, in prediction and in training."""

from dataclasses import dataclass

import numpy as np

from faultwise import plugins
from faultwise.arrays import Floats
from faultwise.errors import PluginError
from faultwise.plugins.results import name_of

# Plugins bring no gradient, so their slopes are differences over a step of this size.
STEP = 1e-7
_ROUNDING = 1e-9


def aggregate(aggregator: plugins.Aggregator, reliabilities: Floats, weights: Floats) -> Floats:
    """Return an aggregator's checked result."""
    result = aggregator.aggregate(reliabilities, weights)
    checked = plugins.checked(aggregator, result, (len(weights),))
    if checked.min(initial=0) < -_ROUNDING or checked.max(initial=1) > 1 + _ROUNDING:
        raise PluginError(f"the plugin {name_of(aggregator)!r} returned values outside [0, 1]")
    return checked.clip(0, 1)


def fuse(fuser: plugins.Fuser, supports: Floats, reliabilities: Floats) -> Floats:
    """Return a fuser's checked result."""
    return plugins.checked(fuser, fuser.fuse(supports, reliabilities), supports.shape)


def promised(plugin: object, method: str) -> float | None:
    """Call an optional method by which a plugin allows a shortcut; None if it has none.

    A subclass may work differently, so it has to make the promise again.
    """
    promise = vars(type(plugin)).get(method)
    return None if promise is None else float(promise(plugin))


@dataclass(frozen=True)
class Gate:
    """What turns support into a score during training. With None for both, nothing does."""

    aggregator: plugins.Aggregator | None
    fuser: plugins.Fuser | None

    def trust(self, reliabilities: Floats, weights: Floats) -> Floats:
        """Return the reliability of the class and of the rest, as (rows, 2)."""
        if self.aggregator is None:
            return _beside_rest(np.ones(len(weights)))
        return _beside_rest(aggregate(self.aggregator, reliabilities, weights))

    def scores(self, supports: Floats, trust: Floats) -> Floats:
        """Return the class's scores. The fuser sees one rival: the rest, its complement."""
        if self.fuser is None:
            return supports
        return fuse(self.fuser, _beside_rest(supports), trust)[:, 0]

    def scores_and_slopes(self, supports: Floats, trust: Floats) -> tuple[Floats, Floats]:
        """Return the scores, and their slopes in the supports."""
        step = np.copysign(STEP, 0.5 - supports)
        scores = self.scores(supports, trust)
        return scores, (self.scores(supports + step, trust) - scores) / step


def _beside_rest(values: Floats) -> Floats:
    both = np.empty((2, len(values)))
    both[0] = values
    np.subtract(1, values, out=both[1])
    return both.T
