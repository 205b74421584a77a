"""Training and diagnosing on ready-made features, with a verdict for each row."""

import warnings
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from faultwise.arrays import Floats
from faultwise.brb.rule_base import RuleBase
from faultwise.brb.rule_set import RuleSet
from faultwise.brb.rules import RuleExplanation
from faultwise.diagnosis import result
from faultwise.diagnosis.result import Diagnosis
from faultwise.diagnosis.window_model import MODELS, with_names
from faultwise.errors import InputError
from faultwise.plugins import Opinion

_BLOCK_ROWS = 1024


def fit_rows(
    classifier: Any, values: Floats, names: Sequence[str], labels: Sequence[Hashable | None]
) -> Any:
    """Fit a classifier so that its rules name the features. Only PS-BRB gets unlabelled rows."""
    labelled = np.array([label is not None for label in labels])
    if not labelled.any():
        raise InputError("training needs labelled rows, in a 'label' column or one that you name")
    used = labelled | (type(classifier).__name__ == MODELS["ps-brb"])
    classifier.fit(values[used], np.array(labels, dtype=object)[used])
    classifier.feature_names_in_ = np.array(names, dtype=object)
    classifier.feature_ranges_ = np.array([values[used].min(axis=0), values[used].max(axis=0)])
    if hasattr(classifier, "rules_"):
        classifier.rules_ = with_names(classifier.rules_, names)
    # TSK-BLS would keep megabytes for learning more rows.
    return classifier.drop_sums() if hasattr(classifier, "drop_sums") else classifier


def diagnose_rows(classifier: Any, values: Floats) -> Iterator[Diagnosis]:
    """Yield a diagnosis for each row, whose columns are those of training in the same order."""
    classes = classifier.classes_.tolist()
    for start in range(0, len(values), _BLOCK_ROWS):
        block = values[start : start + _BLOCK_ROWS]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            shares, explained = classifier.predict_proba(block).tolist(), classifier.explain(block)
        strays = _far_outside(classifier, block)
        for probabilities, why, stray in zip(shares, explained, strays, strict=True):
            yield _diagnosis(dict(zip(classes, probabilities, strict=True)), why, stray)


def _diagnosis(probabilities: dict[Hashable, float], why: Any, stray: str | None) -> Diagnosis:
    """Judge a row by its belief rules or, if the classifier has none, by its probabilities."""
    best = max(probabilities, key=probabilities.__getitem__)
    if isinstance(why, RuleExplanation):
        beliefs, ignorance = why.beliefs, why.ignorance
        grounds = Opinion(rules=why.rules)
    else:
        beliefs, ignorance, grounds = probabilities, 0.0, Opinion(readings=str(why).splitlines())
    reason = None
    if stray is not None:
        reason = f"{stray} lies far outside the values seen in training"
    elif ignorance > 1 - result.VERDICT_BELIEF:
        reason = "the rules say too little about values like these"
    elif beliefs[best] < result.VERDICT_BELIEF:
        reason = result.split_evidence(beliefs)
    return Diagnosis(
        None if reason else best, best, beliefs, ignorance, reason, opinions={"model": grounds}
    )


def _far_outside(classifier: Any, rows: Floats) -> list[str | None]:
    """Name for each row a column that is beyond its known range by more than that range's span."""
    strays = np.full(len(rows), None, dtype=object)
    for column, name, low, high in _known_ranges(classifier):
        strays[np.abs(rows[:, column] - (low + high) / 2) > 1.5 * (high - low)] = name
    return list(strays)


def _known_ranges(classifier: Any) -> Iterator[tuple[int, str, float, float]]:
    """Yield the ranges that `fit_rows` saw or, for a model fitted elsewhere, its references'."""
    if hasattr(classifier, "feature_ranges_"):
        for column, (low, high) in enumerate(classifier.feature_ranges_.T):
            # A column that never varied has taught the model nothing.
            if low < high:
                yield column, classifier.feature_names_in_[column], low, high
    elif isinstance(rules := getattr(classifier, "rules_", None), RuleBase | RuleSet):
        for base, columns in zip(rules.bases, rules.columns, strict=True):
            for references, column in zip(base.references, columns, strict=True):
                yield column, rules.attributes[column], references[0], references[-1]
