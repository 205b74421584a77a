"""Scores of held-out diagnoses."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from faultwise.diagnosis.result import Diagnosis

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


class Outcome(NamedTuple):
    """A tested case's true label, and what was said of it. `best` is None if it was refused."""

    truth: Hashable
    best: Hashable | None
    belief: float
    verdict: Hashable | None

    @classmethod
    def of(cls, truth: Hashable, diagnosis: Diagnosis) -> "Outcome":
        """Keep what is scored of a diagnosis."""
        return cls(truth, diagnosis.best, diagnosis.beliefs[diagnosis.best], diagnosis.verdict)


class ClassScores(NamedTuple):
    """How one class's `cases` fared, by the most believed label, and the share with no verdict.

    `precision` is None if the class was never the most believed.
    """

    cases: int
    precision: float | None
    recall: float
    f1: float
    unknown: float


class Coverage(NamedTuple):
    """The share of cases whose belief reaches a threshold, and of those the share wrong."""

    threshold: float
    coverage: float
    error: float | None


@dataclass(frozen=True)
class Scores:
    """One model's outcomes, and the measures of them. Every measure is a share from 0 to 1."""

    classes: list[Hashable]
    outcomes: list[Outcome] = field(repr=False)

    @property
    def accuracy(self) -> float:
        """The share of cases whose most believed label is right."""
        return fmean(each.best == each.truth for each in self.outcomes)

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the tested classes' recalls."""
        return fmean(scores.recall for scores in self.per_class.values())

    @property
    def macro_f1(self) -> float:
        """The mean of the tested classes' F1 scores."""
        return fmean(scores.f1 for scores in self.per_class.values())

    @property
    def right(self) -> float:
        """The share of cases with the right verdict."""
        return fmean(each.verdict == each.truth for each in self.outcomes)

    @property
    def wrong(self) -> float:
        """The share of cases with a wrong verdict."""
        return fmean(each.verdict not in (None, each.truth) for each in self.outcomes)

    @property
    def unknown(self) -> float:
        """The share of cases with no verdict."""
        return fmean(each.verdict is None for each in self.outcomes)

    @property
    def per_class(self) -> dict[Hashable, ClassScores]:
        """The scores of each class that was tested."""
        cases = Counter(each.truth for each in self.outcomes)
        named = Counter(each.best for each in self.outcomes)
        hits = Counter(each.truth for each in self.outcomes if each.best == each.truth)
        unknown = Counter(each.truth for each in self.outcomes if each.verdict is None)
        return {
            label: ClassScores(
                cases[label],
                hits[label] / named[label] if named[label] else None,
                hits[label] / cases[label],
                2 * hits[label] / (cases[label] + named[label]),
                unknown[label] / cases[label],
            )
            for label in self.classes
            if cases[label]
        }

    @property
    def confusion(self) -> list[list[int]]:
        """Cases by true class (rows) and verdict (columns), the last column being "unknown"."""
        counts = Counter((each.truth, each.verdict) for each in self.outcomes)
        return [[counts[truth, said] for said in (*self.classes, None)] for truth in self.classes]

    def coverage(self, thresholds: Sequence[float] = THRESHOLDS) -> list[Coverage]:
        """Return what answering only above each belief would cover, and get wrong."""
        points = []
        for threshold in thresholds:
            wrong = [each.best != each.truth for each in self.outcomes if each.belief >= threshold]
            error = fmean(wrong) if wrong else None
            points.append(Coverage(threshold, len(wrong) / len(self.outcomes), error))
        return points
