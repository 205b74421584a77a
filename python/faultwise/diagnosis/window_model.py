"""A classifier of the user's choice on window features, in place of the conditions' beliefs."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

import faultwise
from faultwise import _core
from faultwise.brb.reasoner import Reasoner
from faultwise.diagnosis.result import LEADING_RULES
from faultwise.errors import InputError
from faultwise.signals.conditioning import convert
from faultwise.signals.features import FeatureTable, resolve_features, window_features

if TYPE_CHECKING:
    from faultwise.arrays import Floats, Indices
    from faultwise.brb.rules import FiredRule
    from faultwise.plugins import Features
    from faultwise.signals.recording import Recording
    from faultwise.signals.signal_format import Outline

MODELS = {
    "ps-brb": "PSBRBClassifier",
    "re-ovr-brb": "REOvRBRBClassifier",
    "tsk-bls": "TSKBLSClassifier",
    "brb": "BRBClassifier",
    "ebrb": "EBRBClassifier",
    "ibrb": "IBRBClassifier",
}
"""The classifiers that a `Diagnoser` takes by name."""

_TURNS, _TURNS_FOR_ENVELOPES = 4, 15
_SECONDS_WITHOUT_SPEED = 0.125


def make_classifier(model: Any, random_state: int | None) -> Any:
    """Return an unfitted classifier for a name, a mapping of "name" and options, or an instance."""
    from sklearn.base import clone

    options: dict[str, Any] = {}
    if isinstance(model, str | Mapping):
        options = {"name": model} if isinstance(model, str) else dict(model)
        name = str(options.pop("name", None))
        if name.casefold() not in MODELS:
            raise InputError(f"there is no model {name!r}; choose from {', '.join(MODELS)}")
        model = getattr(faultwise, MODELS[name.casefold()])()
    if not hasattr(model, "predict_proba"):
        raise InputError(f"a model is a name or a classifier with predict_proba, not {model!r}")
    classifier = clone(model)
    try:
        classifier.set_params(**options)
    except ValueError as error:
        raise InputError(error) from error
    if classifier.get_params().get("random_state", 0) is None:
        classifier.set_params(random_state=random_state)
    return classifier


@dataclass(frozen=True, eq=False)
class WindowModel:
    """A classifier, and the rate, window and features that its rows are measured with."""

    classifier: Any
    features: list[Features]
    fs: float
    window: int
    names: tuple[str, ...] = ()

    @classmethod
    def planned(
        cls, classifier: Any, features: object, outlines: Sequence[Outline], window: int | None
    ) -> Self:
        """Choose the rate and window for these recordings; `window` is at their lowest rate."""
        sets = resolve_features(features)
        rates = [each.fs for each in outlines]
        # Near half its rate, a recording shows whether it was resampled to that rate.
        share = 1.0 if max(rates) < 1.01 * min(rates) else 2 * _core.envelope.SHAPE_SPAN[1]
        fs = share * min(rates)
        if window is not None:
            return cls(classifier, sets, fs, int(share * window))
        enveloped = any(getattr(each, "name", None) == "envelope" for each in sets)
        turns = _TURNS_FOR_ENVELOPES if enveloped else _TURNS
        seconds = max(turns * 60 / o.rpm if o.rpm else _SECONDS_WITHOUT_SPEED for o in outlines)
        wanted = max(2 ** round(math.log2(seconds * fs)), _core.envelope.SHORTEST_WINDOW)
        return cls(classifier, sets, fs, min(wanted, int(fs * min(o.seconds for o in outlines))))

    def table(self, recording: Recording) -> FeatureTable:
        """Return a recording's rows."""
        converted = convert(recording, self.fs)
        return window_features(converted, window=self.window, features=self.features)

    def fitted(
        self, tables: Sequence[FeatureTable], labels: Indices, classes: list[Hashable]
    ) -> Self:
        """Return the model with its classifier fitted on a table and a class index per recording.

        Only PS-BRB is given the recordings whose index is -1, which no label has reached.
        """
        semi_supervised = type(self.classifier).__name__ == MODELS["ps-brb"]
        owners = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        indices = labels[owners]
        used = (indices >= 0) | semi_supervised
        names = np.array([*map(str, classes), None], dtype=object)[indices[used]]
        rows = np.concatenate([table.values for table in tables])[used]
        self.classifier.fit(rows, names, **({"groups": owners} if semi_supervised else {}))
        if lost := set(names) - {None, *self.classifier.classes_}:
            raise InputError(f"the model takes {lost.pop()!r} for unlabelled; rename that class")
        if hasattr(self.classifier, "drop_sums"):
            self.classifier.drop_sums()
        return replace(self, names=tables[0].names)

    @cached_property
    def rules(self) -> Reasoner | None:
        """The classifier's belief rules, if it has any, with the features' names in them."""
        rules = getattr(self.classifier, "rules_", None)
        return with_names(rules, self.names) if isinstance(rules, Reasoner) else None

    def judge(
        self, recording: Recording, classes: Sequence[Hashable]
    ) -> tuple[Floats, list[FiredRule]]:
        """Return the mean of the windows' beliefs, and the rules fired by the most typical one."""
        rows = self.table(recording).values
        beliefs = self.classifier.predict_proba(rows)
        mean, fired = beliefs.mean(axis=0), []
        if self.rules is not None:
            typical = rows[np.abs(beliefs - mean).sum(axis=1).argmin()]
            fired = self.rules.fired(typical, favouring=int(mean.argmax()))[:LEADING_RULES]
        by_name = dict(zip(self.classifier.classes_, mean, strict=True))
        return np.array([by_name.get(str(label), 0.0) for label in classes]), fired


def with_names(rules: Reasoner, names: Sequence[str]) -> Reasoner:
    """Return rules that were fitted on a bare array, with its columns' names in them."""
    new = {f"x{column}": name for column, name in enumerate(names)}

    def renamed(part: Any) -> Any:
        return part.replace(attributes=[new.get(name, name) for name in part.attributes])

    named: Reasoner = renamed(rules.with_bases([*map(renamed, rules.bases)]))
    return named
