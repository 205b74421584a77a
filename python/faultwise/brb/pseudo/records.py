"""What self-training did: a record of each round, and the rules before and after."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

from faultwise.arrays import Mask
from faultwise.brb.reasoner import Reasoner
from faultwise.brb.rules import Rule, beliefs_text
from faultwise.divergence import js_divergence
from faultwise.plugins import PseudoLabels


@dataclass(frozen=True)
class TrainingRound:
    """One round of pseudo-labelling and refitting."""

    kept: dict[Hashable, int]
    """How many pseudo-labels of each class were kept."""
    unfamiliar: int
    """How many unlabelled rows were left out as resembling no labelled class."""
    threshold: float | None
    """The largest Jensen-Shannon divergence among the kept rows; None if none was kept."""
    loss: float
    """The loss after refitting, on labels and pseudo-labels together."""
    n_rules: int
    """The size of the rule base after the round."""

    @classmethod
    def of(
        cls, found: PseudoLabels, keep: Mask, unfamiliar: Mask, loss: float, rules: Reasoner
    ) -> Self:
        """Summarise a round that ended with `rules`."""
        counts = np.bincount(found.labels[keep], minlength=len(rules.grades)).tolist()
        moves = js_divergence(found.beliefs[keep], found.perturbed_beliefs[keep])
        threshold = float(moves.max()) if keep.any() else None
        kept = dict(zip(rules.grades, counts, strict=True))
        return cls(kept, int(unfamiliar.sum()), threshold, loss, len(rules))

    def __str__(self) -> str:
        kept = ", ".join(f"{label} {count}" for label, count in self.kept.items())
        threshold = "none" if self.threshold is None else f"{self.threshold:.3g}"
        return (
            f"kept {kept}; unfamiliar {self.unfamiliar}; threshold {threshold}; "
            f"loss {self.loss:.4g}; {self.n_rules} rules"
        )


@dataclass(frozen=True)
class RuleChange:
    """A final rule, beside what the labels alone concluded under the same conditions."""

    rule: Rule
    """The rule as it ended."""
    beliefs_before: dict[Hashable, float]
    """The earlier rule's beliefs or, for a new rule, the earlier rules' fused beliefs there."""
    weight_before: float | None
    """The earlier rule's weight; None for a new rule."""
    divergence: float
    """The Jensen-Shannon divergence between the beliefs before and after."""

    def __str__(self) -> str:
        before = beliefs_text(self.beliefs_before, 1 - sum(self.beliefs_before.values()))
        was = "new" if self.weight_before is None else f"was {self.weight_before:.2g}"
        return (
            f"{self.rule.number}. {self.rule} [weight {self.rule.weight:.2g}, {was}]\n"
            f"   before: {before}"
        )


def compare_rules(before: Reasoner, after: Reasoner) -> list[RuleChange]:
    """Describe every rule of `after`, in order, beside what `before` made of its conditions."""
    rules = after.rules()
    columns = [
        own for base, own in zip(after.bases, after.columns, strict=True) for _ in range(len(base))
    ]
    points = np.full((len(rules), len(after.attributes)), np.nan)
    for point, own, rule in zip(points, columns, rules, strict=True):
        point[list(own)] = [condition.reference for condition in rule.conditions]
    fused = before.infer(points).beliefs.tolist()
    earlier = {_premise(rule): rule for rule in before.rules()}
    changes = []
    for rule, there in zip(rules, fused, strict=True):
        same = earlier.get(_premise(rule))
        beliefs = same.beliefs if same else dict(zip(before.grades, there, strict=True))
        moved = js_divergence(list(beliefs.values()), list(rule.beliefs.values()))
        changes.append(RuleChange(rule, beliefs, same.weight if same else None, float(moved)))
    return changes


def _premise(rule: Rule) -> tuple[tuple[str, float], ...]:
    return tuple((condition.attribute, condition.reference) for condition in rule.conditions)
