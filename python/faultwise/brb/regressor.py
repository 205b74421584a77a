"""A regressor made of belief rules."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from faultwise.arrays import Floats
from faultwise.brb.estimator import RuleEstimator
from faultwise.brb.losses import GaussianLoss
from faultwise.brb.reasoner import Reasoner
from faultwise.brb.references import Spacing
from faultwise.brb.structure import Structure
from faultwise.brb.training import STEPS_FOR_NUMBERS, admit_ignorance, resolve_optimizer, train
from faultwise.ranges import wild_as_missing
from faultwise.validation import believable_targets, check_counts

# The bases' opinions multiply, and the utility needs only mild ones: many bases are held firmly.
_HOLD, _HOLD_PER_FURTHER_BASE = 0.2, 20.0


class BRBRegressor(RegressorMixin, RuleEstimator):
    """Belief rules whose utility is the prediction, trained on the squared error.

    The `n_grades` grades are spread evenly over the training targets, so predictions stay within
    their range. The other parameters are those of `BRBClassifier`.
    """

    def __init__(
        self,
        n_references: int | Sequence[int] | None = 5,
        n_grades: int = 5,
        *,
        spacing: Spacing = "even",
        max_rules: int = 400,
        max_bases: int = 32,
        rules: Reasoner | None = None,
        frozen: Sequence[int] = (),
        hold: ArrayLike | None = None,
        learn_references: bool = True,
        optimizer: object = None,
        random_state: int | None = None,
    ) -> None:
        self.n_references = n_references
        self.n_grades = n_grades
        self.spacing = spacing
        self.max_rules = max_rules
        self.max_bases = max_bases
        self.rules = rules
        self.frozen = frozen
        self.hold = hold
        self.learn_references = learn_references
        self.optimizer = optimizer
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Lay out the rules, unless an expert's are given, and train them."""
        table, targets = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_all_finite="allow-nan"
        )
        believable = believable_targets(targets[:, None].astype(float))
        table, targets = table[believable], targets[believable].astype(float)
        rng = np.random.default_rng(self.random_state)
        if self.rules is None:
            check_counts(self, n_grades=2)
            table = wild_as_missing(table)
            structure = Structure(self.n_references, self.spacing, self.max_rules, self.max_bases)
            start: Reasoner = structure.blank_rules(
                table,
                targets[:, None],
                np.ones(len(table)),
                rng,
                attributes=self._column_names(),
                utilities=np.linspace(targets.min(), targets.max(), self.n_grades),
            )
        else:
            start = self._over_own_columns(self.rules)
        self.optimizer_ = resolve_optimizer(self.optimizer, start, STEPS_FOR_NUMBERS)
        usual_hold = _HOLD + _HOLD_PER_FURTHER_BASE * (len(start.bases) - 1)
        trained = train(
            start,
            table,
            GaussianLoss(targets),
            self.optimizer_,
            rng,
            frozen=self.frozen,
            hold=usual_hold if self.hold is None else self.hold,
            learn_references=self.learn_references,
        )
        self.rules_ = admit_ignorance(trained, table) if self.rules is None else trained
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the expected utility."""
        return self.infer(X).utility
