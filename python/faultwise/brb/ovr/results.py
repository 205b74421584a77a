"""What the submodels say about rows, as data and as text."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultwise.arrays import Floats
from faultwise.brb.rules import FiredRule, RuleExplanation

_SUBMODELS_SHOWN = 5


def margins(scores: Floats) -> Floats:
    """Return each row's highest score less its second highest."""
    best = np.sort(scores, axis=1)[:, -2:]
    lead: Floats = best[:, -1] - best[:, :-1].sum(axis=1)
    return lead


class Assessment(NamedTuple):
    """Every submodel's opinion of each row, as (rows, classes) arrays."""

    supports: Floats
    """How strongly the rules speak for the class (Eq. 18)."""
    reliabilities: Floats
    """How typical of the class the row is (Eq. 19)."""
    scores: Floats
    """The two together (Eq. 20); the highest wins."""

    @property
    def margins(self) -> Floats:
        """(rows,): the lead of the winning score."""
        return margins(self.scores)

    @property
    def probabilities(self) -> Floats:
        """The scores, scaled so that each row sums to 1."""
        scores = self.scores + np.finfo(float).tiny
        if scores.min(initial=1) <= 0:
            scores = self.scores - self.scores.min(axis=1, initial=0)[:, None]
            scores += np.finfo(float).tiny
        # A product with ones is several times faster than `sum` over a short axis.
        scores /= (scores @ np.ones(scores.shape[1]))[:, None]
        return scores


@dataclass(frozen=True)
class SubmodelOpinion:
    """One submodel's view of a row. `rules` holds all that fired, the leading ones first."""

    support: float
    reliability: float
    score: float
    attribute_reliabilities: dict[str, float]
    beliefs: dict[Hashable, float]
    rules: list[FiredRule]

    def __str__(self) -> str:
        weakest, least = min(self.attribute_reliabilities.items(), key=lambda item: item[1])
        return (
            f"score {self.score:.2f} from support {self.support:.2f} and reliability "
            f"{self.reliability:.2f} (least reliable: {weakest}, {least:.2f})"
        )


@dataclass(frozen=True)
class SubmodelExplanation(RuleExplanation):
    """Why a row got its prediction: each class's `SubmodelOpinion`, and the winner's `rules`."""

    margin: float
    submodels: dict[Hashable, SubmodelOpinion]

    def text(self, rules: int = 5) -> str:
        """Describe the leading submodels, and so many of the winner's leading rules."""
        ranked = sorted(self.submodels.items(), key=lambda item: -item[1].score)
        opinions = (f"{label}: {opinion}" for label, opinion in ranked[:_SUBMODELS_SHOWN])
        headline = f"{self.prediction}, by a margin of {self.margin:.2f}"
        return "\n  ".join([headline, *opinions, *map(str, self.rules[:rules])])
