"""A filter and a fuser."""

import numpy as np
from pydantic import Field

from faultwise.arrays import Floats, Mask
from faultwise.plugins import Plugin, PseudoLabels


class ClassMargin(Plugin):
    """Keeps each class's clearest pseudo-labels, so an easy class cannot crowd out the rest."""

    name = "class-margin"

    share: float = Field(default=0.8, gt=0, le=1)
    """The share of each class to keep, by the lead of the largest belief over the second."""

    def select(self, candidates: PseudoLabels) -> Mask:
        ranked = np.sort(candidates.beliefs[:, :-1], axis=1)  # The last column is ignorance.
        margins = ranked[:, -1] - ranked[:, -2:-1].sum(axis=1)
        keep = np.zeros(len(margins), dtype=bool)
        for label in np.unique(candidates.labels):
            rows = candidates.labels == label
            keep[rows] = margins[rows] >= np.quantile(margins[rows], 1 - self.share)
        return keep


class WeightedGeometric(Plugin):
    """Scores a class by the weighted geometric mean of its support and its reliability."""

    name = "weighted-geometric"

    caution: float = Field(default=0.3, ge=0, le=1)
    """The weight of reliability: 0 goes by support alone, and 1 by reliability alone."""

    def fuse(self, supports: Floats, reliabilities: Floats) -> Floats:
        return supports ** (1 - self.caution) * reliabilities**self.caution
