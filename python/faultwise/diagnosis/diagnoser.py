"""The whole job: from recordings, few of them labelled, to explained diagnoses."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from faultwise import _core
from faultwise.diagnosis.judging import Inspected, Judge
from faultwise.diagnosis.learning import even_weights, learn_conditions
from faultwise.diagnosis.observations import Observations, observe
from faultwise.diagnosis.result import VERDICT_BELIEF, Diagnosis
from faultwise.diagnosis.spreading import spread_labels
from faultwise.diagnosis.window_model import WindowModel, make_classifier
from faultwise.errors import InputError
from faultwise.fleet import spread
from faultwise.fleet.dispatch import in_lists
from faultwise.progress import track
from faultwise.signals.checks import count
from faultwise.signals.denoising import denoise, fit_denoiser
from faultwise.signals.features import MODEL_FEATURES, FeatureTable
from faultwise.signals.quality import find_problems_each
from faultwise.signals.recording import loaded
from faultwise.signals.signal_format import Outline, SignalFormat, batches

if TYPE_CHECKING:
    from os import PathLike

    from faultwise.arrays import Indices
    from faultwise.brb.reasoner import Reasoner
    from faultwise.diagnosis.conditions import KnownConditions
    from faultwise.plugins import Denoiser
    from faultwise.signals.recording import Source

MOST_CLASSES = 256
_RECORDINGS_PER_JOB = 32

_Measured = tuple[Observations, "Indices", list[FeatureTable]]
"""A batch's windows, the number of them in each recording, and a classifier's rows for each."""


class Diagnoser:
    """Learns a machine's conditions from recordings, and diagnoses new ones or says "unknown".

    It learns one belief rule for each condition that it has seen, and one for each bearing fault
    pattern, which carries a verdict over to another bearing or machine. Unlabelled recordings are
    used without being asked. Speed and bearing are optional, and make it much stronger.

    Parameters
    ----------
    model
        A classifier of window features to decide between the classes, wherever a recording is like
        those of training: "ps-brb", "re-ovr-brb", "tsk-bls", "brb", "ebrb" or "ibrb", a mapping of
        "name" and options, or any estimator with `predict_proba`.
    denoiser
        A denoiser plugin to fit on the recordings and apply before anything is measured.
    features
        The features of `model`, as `window_features` takes them; by default "time", "spectrum" and
        "bands". Given without a model, they go to "ps-brb".
    window
        The samples in a window, at the model's rate. By default it follows the rate and speed.
    random_state
        Seeds `model`. The default rules draw no random numbers.
    n_jobs
        The number of processes that read and measure recordings. One already uses every core for
        measuring, so more pay only where reading files is the slow part.

    Attributes
    ----------
    classes_
        The labels, in the order of the beliefs.
    rules_
        The learned rules, or those of `model`; None if that has no belief rules. A copy with edited
        beliefs or weights may be put in their place.
    fs_, unit_, channels_
        What recordings are brought to: the lowest rate in training, its unit, and channel names.
    """

    classes_: list[Hashable]
    format_: SignalFormat
    conditions_: KnownConditions
    denoiser_: Denoiser | None
    window_model_: WindowModel | None

    def __init__(
        self,
        model: Any = None,
        denoiser: Any = None,
        features: Any = None,
        window: int | None = None,
        random_state: int | None = None,
        n_jobs: Any = None,
    ) -> None:
        self.model = model
        self.denoiser = denoiser
        self.features = features
        self.window = window
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, recordings: Iterable[Source]) -> Self:
        """Learn from recordings, or from manifest rows, of which only a few are held at a time."""
        if hasattr(recordings, "load"):
            raise InputError("give a list of recordings, even of one")
        # Trained apart, so that a fit that fails leaves this diagnoser as it was.
        settings = self.model, self.denoiser, self.features, self.window, self.random_state
        trained = Diagnoser(*settings)
        trained._train(list(recordings), self.n_jobs)
        vars(self).pop("_judge", None)
        vars(self).update({name: v for name, v in vars(trained).items() if name.endswith("_")})
        return self

    def diagnose(self, recordings: Iterable[Source]) -> list[Diagnosis]:
        """Return a diagnosis for each recording or manifest row."""
        return list(self.stream(recordings))

    def diagnose_one(self, recording: Source) -> Diagnosis:
        """Return the diagnosis of one recording or manifest row."""
        return self._judge.diagnose(next(self._prepared([recording])))[0]

    def stream(self, recordings: Iterable[Source]) -> Iterator[Diagnosis]:
        """Yield a diagnosis for each recording in turn, in memory that does not grow."""
        if hasattr(recordings, "load"):
            raise InputError("give a list of recordings, or call diagnose_one for a single one")
        judge = self._judge
        if self.n_jobs in (None, 1):
            return chain.from_iterable(map(judge.diagnose, self._prepared(recordings)))
        return chain.from_iterable(
            spread(self._diagnose_job, in_lists(recordings, _RECORDINGS_PER_JOB), self.n_jobs)
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the trained diagnoser to one file, which `faultwise.load` reads."""
        from faultwise.storage import save

        self._require_training()
        save(self, path)

    @property
    def rules_(self) -> Reasoner | None:
        if self.window_model_ is None:
            return self.conditions_.rules
        return self.window_model_.rules

    @rules_.setter
    def rules_(self, rules: Reasoner) -> None:
        own = self.rules_
        if own is None or _layout(rules) != _layout(own):
            raise InputError(
                "edited rules must keep the rules, attributes and grades of the learned"
            )
        if self.window_model_ is None:
            self.conditions_ = replace(self.conditions_, rules=rules.bases[0])
        else:
            self.window_model_.classifier.rules_ = rules
            self.window_model_ = replace(self.window_model_)
        vars(self).pop("_judge", None)

    @property
    def fs_(self) -> float:
        return self.format_.fs

    @property
    def unit_(self) -> str | None:
        return self.format_.unit

    @property
    def channels_(self) -> tuple[str, ...] | None:
        return self.format_.channels

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is derived, and a cluster's client, which cannot be sent to a worker."""
        state = {name: value for name, value in vars(self).items() if name != "_judge"}
        return state if isinstance(self.n_jobs, int) else state | {"n_jobs": None}

    @cached_property
    def _judge(self) -> Judge:
        self._require_training()
        return Judge(self.conditions_, self.classes_, self.format_, self.window, self.window_model_)

    def _require_training(self) -> None:
        if not hasattr(self, "conditions_"):
            raise InputError("this Diagnoser is not trained yet: call fit first")

    def _train(self, sources: list[Source], n_jobs: Any) -> None:
        if self.window is not None:
            count(self.window, "the window", least=_core.envelope.SHORTEST_WINDOW)
        classifier = None
        if self.model is not None or self.features is not None:
            model = "ps-brb" if self.model is None else self.model
            classifier = make_classifier(model, self.random_state)
        outlines = list(track(spread(Outline.of, sources, n_jobs), "Reading", len(sources)))
        usable = [at for at, outline in enumerate(outlines) if _is_usable(outline, at)]
        sources, outlines = [sources[at] for at in usable], [outlines[at] for at in usable]
        self.classes_ = _classes(outlines)
        self.format_ = SignalFormat.common_to(outlines)
        self.denoiser_ = self.window_model_ = None
        if self.denoiser is not None:
            self.denoiser_ = fit_denoiser(self.denoiser, [*map(self.format_.applied_to, sources)])
        if classifier is not None and len(self.classes_) > 1:
            features = MODEL_FEATURES if self.features is None else self.features
            self.window_model_ = WindowModel.planned(classifier, features, outlines, self.window)

        speeds = [outline.rpm for outline in outlines if outline.rpm]
        usual_rpm = float(np.median(speeds)) if speeds else None
        jobs = list(in_lists(sources, _RECORDINGS_PER_JOB))
        measured = spread(partial(self._measure_job, usual_rpm), jobs, n_jobs)
        parts = chain.from_iterable(track(measured, "Measuring", len(jobs)))
        windows, counts, tables = zip(*parts, strict=True)
        owners = np.repeat(np.arange(len(sources)), np.concatenate(counts))
        labels = self._learn(outlines, Observations.joined(windows), owners, usual_rpm)
        if self.window_model_ is not None:
            self.window_model_ = self.window_model_.fitted([*chain(*tables)], labels, self.classes_)

    def _learn(
        self,
        outlines: list[Outline],
        windows: Observations,
        owners: Indices,
        usual_rpm: float | None,
    ) -> Indices:
        """Learn the conditions. Return each recording's class, given or adopted, or else -1."""
        index = {label: at for at, label in enumerate(self.classes_)}
        labels = np.array([index.get(outline.label, -1) for outline in outlines])
        if lost := sorted(set(index.values()) - set(labels[owners])):
            raise InputError(f"no recording of {self.classes_[lost[0]]!r} has a usable window")
        known = (labels[owners, None] == np.arange(len(index))).astype(float)
        beliefs = spread_labels(windows, owners, known, even_weights(windows))
        taught = beliefs.sum(axis=1) > 0.5
        numbers: dict[Hashable, int] = {}
        groups = np.array([numbers.setdefault(outline.group, len(numbers)) for outline in outlines])
        self.conditions_ = learn_conditions(
            windows[taught], beliefs[taught], groups[owners[taught]], self.classes_, usual_rpm
        )
        labels[owners] = np.where(beliefs.max(axis=1) >= VERDICT_BELIEF, beliefs.argmax(axis=1), -1)
        return labels

    def _prepared(self, sources: Iterable[Source]) -> Iterator[list[Inspected]]:
        """Yield batches of recordings as the rules need them, each with its problems."""
        for batch in batches(self.format_.pick_channels(loaded(source)) for source in sources):
            recordings = [*map(self.format_.conform, batch)]
            if self.denoiser_ is not None:
                recordings = [denoise(self.denoiser_, recording) for recording in recordings]
            yield list(zip(recordings, find_problems_each(batch), strict=True))

    def _diagnose_job(self, sources: Sequence[Source]) -> list[Diagnosis]:
        return [*chain.from_iterable(map(self._judge.diagnose, self._prepared(sources)))]

    def _measure_job(self, usual_rpm: float | None, sources: Sequence[Source]) -> list[_Measured]:
        parts, model = [], self.window_model_
        for batch in self._prepared(sources):
            recordings = [recording for recording, _ in batch]
            windows, evidence = observe(recordings, self.window, usual_rpm)
            counts = np.bincount(evidence.owners, minlength=len(batch))
            tables = [] if model is None else [*map(model.table, recordings)]
            parts.append((windows, counts, tables))
        return parts


def _layout(rules: Reasoner) -> tuple[object, ...]:
    return len(rules), rules.attributes, rules.columns, [*map(str, rules.grades)]


def _is_usable(outline: Outline, position: int) -> bool:
    """Refuse a labelled recording from a dead sensor, and pass over an unlabelled one."""
    if outline.flaw is not None:
        name = outline.path or f"recording {position}"
        if outline.label is not None:
            raise InputError(f"{name} cannot be learnt from. {outline.flaw}")
        warnings.warn(f"{name} is left out of training. {outline.flaw}", stacklevel=5)
    return outline.flaw is None


def _classes(outlines: Sequence[Outline]) -> list[Hashable]:
    labels: set[Any] = {outline.label for outline in outlines} - {None}
    if not labels:
        raise InputError("training needs at least one labelled recording")
    if len(labels) > MOST_CLASSES:
        raise InputError(f"there are {len(labels):,} labels, past the limit of {MOST_CLASSES}")
    numeric = all(isinstance(label, int | float) for label in labels)
    return sorted(labels, key=None if numeric else str)
