"""A model that is its own classifier, so that model files can keep what it learns."""

from typing import Self

import numpy as np

from faultwise.arrays import Floats, Labels
from faultwise.plugins import Plugin


class NearestMean(Plugin):
    """Believes in the class whose mean row is nearest, each feature scaled by its deviation."""

    name = "nearest-mean"

    def classifier(self) -> Self:
        return self.__sklearn_clone__()

    @property
    def classes_(self) -> list[str]:
        return list(self.state["classes"])

    def fit(self, rows: Floats, labels: Labels) -> Self:
        classes, codes = np.unique(labels, return_inverse=True)
        means = np.array([rows[codes == at].mean(axis=0) for at in range(len(classes))])
        scales = (rows - means[codes]).std(axis=0) + 1e-9
        self.state.update(classes=classes.tolist(), means=means, scales=scales)
        return self

    def predict_proba(self, rows: Floats) -> Floats:
        squares = (((rows[:, None] - self.state["means"]) / self.state["scales"]) ** 2).sum(axis=2)
        likelihoods = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)
        shares: Floats = likelihoods / likelihoods.sum(axis=1, keepdims=True)
        return shares
