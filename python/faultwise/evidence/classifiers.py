"""Making and fitting the classifier that a user chose as a model."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from faultwise.arrays import Floats, Indices, Mask
from faultwise.brb.reasoner import Reasoner
from faultwise.errors import InputError, PluginError
from faultwise.plugins import Model, resolve


def make_classifier(model: Any, random_state: int | None) -> Any:
    """Return an unfitted classifier for a model plugin, however given, or for a classifier."""
    from sklearn.base import clone

    if isinstance(model, str | Mapping | Model):
        try:
            model = resolve("model", model).classifier()
        except PluginError as error:
            raise InputError(error) from error
    if not hasattr(model, "predict_proba"):
        raise InputError(f"a model is a name or a classifier with predict_proba, not {model!r}")
    classifier = clone(model)
    if classifier.get_params().get("random_state", 0) is None:
        classifier.set_params(random_state=random_state)
    return classifier


def fit_classifier(
    classifier: Any,
    rows: Floats,
    labels: Sequence[Hashable | None],
    recordings: Indices | None = None,
) -> Mask:
    """Fit a classifier, and return which rows it was given.

    One that `learns_from_unlabelled` gets those too, and each row's recording as `groups`.
    """
    given = np.array(labels, dtype=object)
    used = np.ones(len(rows), dtype=bool)
    if getattr(classifier, "learns_from_unlabelled", False):
        classifier.fit(rows, given, groups=recordings)
    else:
        used = np.array([label is not None for label in labels])
        classifier.fit(rows[used], given[used])
    if lost := set(labels) - {None, *classifier.classes_}:
        raise InputError(f"the model takes {lost.pop()!r} for unlabelled; rename that class")
    # What a classifier keeps only to learn more rows can take megabytes.
    if hasattr(classifier, "drop_sums"):
        classifier.drop_sums()
    return used


def with_names(rules: Reasoner, names: Sequence[str]) -> Reasoner:
    """Return rules that were fitted on a bare array, with its columns' names in them."""
    new = {f"x{column}": name for column, name in enumerate(names)}

    def renamed(part: Any) -> Any:
        return part.replace(attributes=[new.get(name, name) for name in part.attributes])

    named: Reasoner = renamed(rules.with_bases([*map(renamed, rules.bases)]))
    return named
