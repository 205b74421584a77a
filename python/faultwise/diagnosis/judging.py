"""From the windows of a batch of recordings to a diagnosis for each."""

from collections.abc import Hashable, Sequence

import numpy as np

from faultwise.arrays import Floats
from faultwise.diagnosis import result
from faultwise.diagnosis.conditions import KnownConditions
from faultwise.diagnosis.grounds import Condition, LearnedGrounds
from faultwise.diagnosis.observations import Observations, observe
from faultwise.diagnosis.result import Diagnosis
from faultwise.diagnosis.window_model import WindowModel
from faultwise.evidence.bearing import PATTERNS, typical_patterns
from faultwise.plugins import Deferred, Opinion
from faultwise.signals.envelope import Evidence
from faultwise.signals.quality import Problem
from faultwise.signals.recording import Recording
from faultwise.signals.signal_format import SignalFormat

Inspected = tuple[Recording, tuple[Problem, ...]]
"""A recording in the model's format, and the problems that it had as it came."""


class Judge:
    """Applies a trained diagnoser's rules. Windows are averaged: they are one witness, not many."""

    def __init__(
        self,
        conditions: KnownConditions,
        classes: Sequence[Hashable],
        signal_format: SignalFormat,
        window: int | None,
        window_model: WindowModel | None,
    ) -> None:
        self.conditions, self.classes, self.signal_format = conditions, classes, signal_format
        self.window, self.window_model = window, window_model
        self.rules = conditions.rules.rules()
        self.count = len(conditions.levels)
        self.class_of = conditions.class_of
        self.same_class = self.class_of[:, None] == self.class_of
        self.known = {
            speed_is_known: [
                Condition(str(rule.conditions[0].name).removeprefix("like "), levels, weights)
                for rule, levels in zip(self.rules, conditions.levels, strict=False)
            ]
            for speed_is_known in (False, True)
            for weights in [conditions.weights_for(speed_is_known)]
        }

    def diagnose(self, batch: Sequence[Inspected]) -> list[Diagnosis]:
        """Diagnose recordings of which either all have a speed, or none has."""
        recordings = [recording for recording, _ in batch]
        windows, evidence = observe(recordings, self.window, self.conditions.usual_rpm)
        judged = self._judge(batch, windows, evidence) if len(windows) else {}
        return [
            judged.get(owner) or result.unusable(self.classes, problems, recording.path)
            for owner, (recording, problems) in enumerate(batch)
        ]

    def _judge(
        self, batch: Sequence[Inspected], windows: Observations, evidence: Evidence
    ) -> dict[int, Diagnosis]:
        turns = evidence.lengths * evidence.speeds / (60 * self.signal_format.fs)
        match = self.conditions.match(windows, turns)
        owners, patterns = evidence.owners.tolist(), list(evidence.patterns)
        arrays = [match.activations, match.distances, match.tolerances, windows.levels]
        if len(set(owners)) < len(owners):
            unique, starts = np.unique(evidence.owners, return_index=True)
            owners, counts = unique.tolist(), np.diff(starts, append=len(owners))
            patterns = [typical_patterns(part) for part in np.split(evidence.patterns, starts[1:])]
            arrays = [(np.add.reduceat(array, starts).T / counts).T for array in arrays]
        activations, distances, tolerances, levels = arrays

        beliefs = self.conditions.rules.fuse(activations).beliefs.tolist()
        nearest = activations[:, : self.count].argmax(axis=1)
        rivals = np.where(self.same_class[nearest], np.inf, distances).argmin(axis=1).tolist()
        leading = np.argsort(-activations)[:, : result.LEADING_RULES].tolist()
        diagnoses = {}
        for row, (owner, own) in enumerate(zip(owners, nearest.tolist(), strict=True)):
            recording, problems = batch[owner]
            if problems and any(problem.fatal for problem in problems):
                continue
            known, rival = self.known[recording.rpm is not None], rivals[row]
            grounds = LearnedGrounds(
                [(self.rules[rule], activations.item(row, rule)) for rule in leading[row]],
                (known[own], distances.item(row, own), tolerances.item(row, own)),
                None if self.same_class[own, rival] else (known[rival], distances.item(row, rival)),
                levels[row],
                patterns[row],
                recording.rpm,
                self.conditions.usual_rpm,
                self.signal_format,
            )
            believed = beliefs[row]
            if self.window_model is not None:
                believed = self._consult(self.window_model, recording, activations[row], grounds)
            top = max(believed)
            best = self.classes[believed.index(top) if top > 0 else self.class_of[own]]
            named = dict(zip(self.classes, believed, strict=True))
            ignorance = max(1.0 - sum(believed), 0.0)
            found = Diagnosis(best, best, named, ignorance, None, problems, recording.path)
            said = Opinion(
                named, rules=Deferred(grounds.rules), readings=Deferred(grounds.readings)
            )
            found.opinions = {"conditions": said}
            if top < result.VERDICT_BELIEF:
                found.verdict, found.reason = (
                    None,
                    self._why_unknown(found, activations[row], grounds),
                )
            diagnoses[owner] = found
        return diagnoses

    def _consult(
        self, model: WindowModel, recording: Recording, activations: Floats, grounds: LearnedGrounds
    ) -> list[float]:
        """Give the classifier the say that the known conditions' rules would have had."""
        opinion, grounds.classifier_rules = model.judge(recording, self.classes)
        familiar, unfamiliar = activations[: self.count], activations[self.count :]
        beliefs = (
            familiar.sum() * opinion + unfamiliar @ self.conditions.rules.beliefs[self.count :]
        )
        return [float(belief) for belief in beliefs]

    def _why_unknown(self, found: Diagnosis, activations: Floats, grounds: LearnedGrounds) -> str:
        if found.ignorance <= 1 - result.VERDICT_BELIEF and len(self.classes) > 1:
            return result.split_evidence(found.beliefs)
        condition, distance, tolerance = grounds.nearest
        by_pattern = activations[self.count :]
        if by_pattern.sum() < 0.15:
            return f"it resembles unlabelled recordings that are only loosely tied to {found.best}"
        pattern = int(by_pattern.argmax())
        if pattern < len(PATTERNS) and self.rules[self.count + pattern].ignorance > 0.5:
            return f"it shows the {PATTERNS[pattern]} pattern, which training did not clearly show"
        subject = "it is unlike anything in training"
        if len(self.classes) == 1:
            subject = f"it departs from the {self.classes[0]} recordings"
        if outlier := grounds.outlier():
            return f"{subject}: it differs from {condition.name} in {outlier}"
        if distance > 0.8 * tolerance:
            return (
                f"{subject}: the spectrum is {distance:.1f} dB a band from that of "
                f"{condition.name}, which tolerates about {tolerance:.1f} dB"
            )
        return f"the spectrum is like that of {condition.name}, but the fault pattern is not"
