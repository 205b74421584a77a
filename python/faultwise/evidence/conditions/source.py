"""The known conditions as a source of evidence."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Self

import numpy as np
from pydantic import Field

from faultwise import _core
from faultwise.brb.rule_base import RuleBase
from faultwise.evidence.conditions.learning import learn_conditions
from faultwise.evidence.conditions.observations import observe, usual_speed
from faultwise.evidence.conditions.wording import Comparison
from faultwise.evidence.learnt_rules import believed, descriptions_of, leading_rules
from faultwise.plugins import Deferred, Opinion, Plugin, Training
from faultwise.signals.analysis import Analysis, shared
from faultwise.signals.measurements import Measurement, Measurements
from faultwise.signals.signature import Signatures

_FAMILIAR = 0.85
"""Under this, it says why the recording is unfamiliar, in case that costs the verdict."""


class Conditions(Plugin):
    """Believes in the class of the training recordings whose spectrum is most like this one's."""

    name = "conditions"

    window: int | None = Field(None, ge=_core.envelope.SHORTEST_WINDOW)
    """The samples in a window; by default those of 30 to 60 shaft turns."""

    @property
    def learnt_rules(self) -> RuleBase:
        """A rule for each known condition."""
        rules: RuleBase = self.state["rules"]
        return rules

    def with_rules(self, rules: RuleBase) -> Self:
        """Return a copy that goes by edited rules."""
        edited = self.__sklearn_clone__()
        edited.state.update(self.state, rules=rules)
        return edited

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return shared(Signatures(self.window), analyses)

    def fit(self, training: Training) -> None:
        measured, labels = training.labelled()
        usual_rpm = usual_speed(measured)
        windows, owners = observe(measured, usual_rpm)
        known, rules = learn_conditions(windows, labels[owners], training.classes, usual_rpm)
        self.state.update(classes=list(training.classes), known=known, rules=rules)

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        runs = groupby(measurements, key=lambda each: each.info.rpm is None)
        return [opinion for _, alike in runs for opinion in self._judge_alike(list(alike))]

    def _judge_alike(self, measured: Sequence[Measurements]) -> list[Opinion]:
        """Windows are averaged: they are one witness, not many."""
        state = self.state
        known, rules = state["known"], state["rules"]
        classes: list[Hashable] = state["classes"]
        windows, owners = observe(measured, known.usual_rpm)
        match = known.match(windows)
        arrays = [match.activations, windows.levels, match.distances, match.tolerances]
        if len(owners) > len(measured):
            _, starts, counts = np.unique(owners, return_index=True, return_counts=True)
            arrays = [(np.add.reduceat(array, starts).T / counts).T for array in arrays]
        activations, names = arrays[0], descriptions_of(rules)
        rows = zip(
            measured,
            believed(rules, activations).tolist(),
            activations.sum(axis=1).tolist(),
            activations.argmax(axis=1).tolist(),
            *arrays,
            strict=True,
        )
        opinions = []
        for each, beliefs, familiarity, nearest, degrees, *compared in rows:
            levels, distances, tolerances = compared
            words = Comparison(known, names, each.info, levels, distances, tolerances, nearest)
            opinions.append(
                Opinion(
                    dict(zip(classes, beliefs, strict=True)),
                    reason=words.why_unfamiliar() if familiarity < _FAMILIAR else None,
                    rules=Deferred(leading_rules, rules, degrees),
                    readings=Deferred(words.readings),
                )
            )
        return opinions
