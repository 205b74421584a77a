"""A classifier made of belief rules."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from faultwise.brb.estimator import RuleClassifier
from faultwise.brb.losses import LogLoss
from faultwise.brb.reasoner import Reasoner
from faultwise.brb.references import Spacing
from faultwise.brb.structure import Structure
from faultwise.brb.training import (
    STEPS_FOR_CLASSES,
    admit_ignorance,
    hold_for_classes,
    resolve_optimizer,
    train,
)
from faultwise.ranges import wild_as_missing


class BRBClassifier(RuleClassifier):
    """Belief rules with a grade per class, trained on the log loss.

    A narrow table gets one rule base. A wide one gets several, each on a pair of columns.

    Parameters
    ----------
    n_references
        References per attribute, or a count for each attribute. By default it suits the table.
    spacing
        Put references where the values cluster, at "quantiles", or "even"ly.
    max_rules, max_bases
        The largest single base, and the most bases to use instead of a larger one.
    rules
        An expert's `RuleBase` or `RuleSet` to start from, in place of the four settings above.
    frozen
        The indices of its rules that must not change.
    hold
        How many rows each rule's starting beliefs are worth: one number, or one per rule.
    learn_references
        Whether training may move the inner references.
    class_weight
        "balanced", or a weight per class.
    optimizer
        An optimizer plugin: a name, a mapping of `name` and options, or an instance. The
        default is "lbfgs", cut short if there are several bases.

    Attributes
    ----------
    rules_ : RuleBase or RuleSet
        The fitted rules; print them to read them.
    """

    def __init__(
        self,
        n_references: int | Sequence[int] | None = None,
        *,
        spacing: Spacing = "clusters",
        max_rules: int = 400,
        max_bases: int = 32,
        rules: Reasoner | None = None,
        frozen: Sequence[int] = (),
        hold: ArrayLike | None = None,
        learn_references: bool = False,
        class_weight: str | Mapping[Any, float] | None = None,
        optimizer: object = None,
        random_state: int | None = None,
    ) -> None:
        self.n_references = n_references
        self.spacing = spacing
        self.max_rules = max_rules
        self.max_bases = max_bases
        self.rules = rules
        self.frozen = frozen
        self.hold = hold
        self.learn_references = learn_references
        self.class_weight = class_weight
        self.optimizer = optimizer
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Lay out the rules, unless an expert's are given, and train them."""
        table, labels = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        rng = np.random.default_rng(self.random_state)
        start = None
        if self.rules is not None:
            start = self._with_class_grades(self._over_own_columns(self.rules))
        targets = (labels[:, None] == self.classes_).astype(float)
        if start is None:
            table = wild_as_missing(table, targets.argmax(axis=1))
            # Rare classes need references of their own as much as common ones do.
            balanced = compute_sample_weight("balanced", labels)
            structure = Structure(self.n_references, self.spacing, self.max_rules, self.max_bases)
            start = structure.blank_rules(
                table, targets, balanced, rng, attributes=self._column_names(), grades=self.classes_
            )
        self.optimizer_ = resolve_optimizer(self.optimizer, start, STEPS_FOR_CLASSES)
        weights = compute_sample_weight(self.class_weight, labels)
        trained = train(
            start,
            table,
            LogLoss(targets, weights / weights.sum()),
            self.optimizer_,
            rng,
            frozen=self.frozen,
            hold=hold_for_classes(start) if self.hold is None else self.hold,
            learn_references=self.learn_references,
        )
        self.rules_ = admit_ignorance(trained, table) if self.rules is None else trained
        return self
