"""Belief rules on large tables, beside scikit-learn's histogram gradient boosting."""

from typing import ClassVar

import numpy as np
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

import faultwise as fw

from .race import Race


def split(X, y, rows):
    return X[:rows], y[:rows], X[rows:], y[rows:]


def classes():
    X, y = make_classification(
        20_000, 40, n_informative=12, n_classes=6, class_sep=1.5, random_state=1
    )
    return split(X, y, 14_000)


def numbers():
    return split(*make_friedman1(10_000, 10, noise=0.5, random_state=0), 7500)


class ClassifierFitRace(Race):
    """BRBClassifier: fit 14,000 rows of 40 features in 6 classes."""

    params: ClassVar = ["faultwise", "gradient boosting"]
    targets: ClassVar = {"gradient boosting": 3}
    ours, peer = fw.BRBClassifier, HistGradientBoostingClassifier

    def table(self, contestant):
        return classes()

    def prepare(self, contestant):
        X, y, *self.test = self.table(contestant)
        kind = self.ours if contestant == "faultwise" else self.peer
        return lambda: kind(random_state=0).fit(X, y)

    def track_test_score(self, contestant):
        return self.work().score(*self.test)


class FewLabelsFitRace(ClassifierFitRace):
    """PS-BRB: fit the same with a tenth of the labels; the peer has them all."""

    targets: ClassVar = {"gradient boosting": 2}
    ours = fw.PSBRBClassifier

    def table(self, contestant):
        X, y, *test = classes()
        if contestant == "faultwise":
            y = np.where(np.arange(len(y)) < len(y) // 10, y, -1)
        return X, y, *test


class RegressorFitRace(ClassifierFitRace):
    """BRBRegressor: fit 7,500 rows of Friedman's 10 features."""

    targets: ClassVar = {"gradient boosting": 1}
    ours, peer = fw.BRBRegressor, HistGradientBoostingRegressor

    def table(self, contestant):
        return numbers()


class ExtendedPredictRace(Race):
    """EBRB: predict 6,000 rows of 40 features from 14,000 rules."""

    params: ClassVar = ["faultwise"]

    def prepare(self, contestant):
        X, y, X_test, _ = classes()
        model = fw.EBRBClassifier().fit(X, y)
        return lambda: model.predict(X_test)
