"""The rows that one fit learns from: the labelled ones, then the pseudo-labelled ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import rel_entr

from faultwise.arrays import Floats
from faultwise.brb.losses import LogLoss, Loss, SquaredError
from faultwise.brb.reasoner import Reasoner


@dataclass(frozen=True)
class TrainingRows:
    """Rows with a probability per class, and weights that sum to 1."""

    table: Floats
    targets: Floats
    weights: Floats
    by_utility: bool

    def extended(self, table: Floats, targets: Floats, label_share: float | None) -> Self:
        """Add pseudo-labelled rows, leaving the present ones `label_share` of the weight.

        With None, a row weighs about as much as a labelled one, but the pseudo-labels keep the
        labels' class proportions: a pool that is mostly healthy must not drown out the faults.
        """
        weights = np.ones(len(table))
        if label_share is None:
            label_share = len(self.table) / (len(self.table) + len(table))
            weights = targets @ (self.weights @ self.targets / (targets.sum(axis=0) + 1))
        weights *= (1 - label_share) / (weights.sum() or 1)
        return type(self)(
            np.vstack([self.table, table]),
            np.vstack([self.targets, targets]),
            np.concatenate([label_share * self.weights, weights]),
            self.by_utility,
        )

    def balanced_weights(self) -> Floats:
        """Return weights that give each class the same total."""
        weights: Floats = self.weights * (
            self.targets @ (1 / (self.weights @ self.targets + 1e-12))
        )
        return weights

    def counted(self, rules: Reasoner) -> Reasoner:
        """Return `rules`, each believing in the classes of the rows that fire it."""
        counts = rules.activations(self.table).T @ self.targets + 1e-6
        beliefs = counts / counts.sum(axis=1, keepdims=True)
        parts = np.split(beliefs, np.cumsum([len(base) for base in rules.bases[:-1]], dtype=int))
        return rules.with_bases(
            [base.replace(beliefs=part) for base, part in zip(rules.bases, parts, strict=True)]
        )

    def loss(self, rules: Reasoner) -> Loss:
        """Return the squared error of the utility (Eqs. 15-17), or the log loss."""
        if self.by_utility:
            return SquaredError(self.targets @ rules.utilities, self.weights)
        return LogLoss(self.targets, self.weights)

    def total_loss(self, rules: Reasoner) -> float:
        """Return the loss of `rules`."""
        return self.loss(rules).evaluate(rules.kernel, self.table)[0]

    def row_losses(self, rules: Reasoner) -> Floats:
        """Return how much of the loss each row could still shed."""
        out = rules.infer(self.table)
        if self.by_utility:
            errors = (out.utility - self.targets @ rules.utilities) ** 2
        else:
            errors = rel_entr(self.targets, out.probabilities + 1e-12).sum(axis=1).clip(0)
        losses: Floats = self.weights * errors
        return losses
