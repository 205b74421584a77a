"""Choosing what to hold out, so that nothing tested has been trained on."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from faultwise.errors import InputError
from faultwise.signals.checks import count

TRAINING_ENDS, TESTING_STARTS = 0.6, 0.7
"""Where a split by time cuts, as shares of a recording. The stretch between is not used."""

_FOLDS, _MOST_FOLDS_BY_COLUMN = 5, 20


@dataclass(frozen=True)
class Identity:
    """What ties a recording, or a row of features, to others.

    Attributes
    ----------
    recording
        Shared by everything that was cut from one recording.
    content
        Shared by copies of one signal, whatever they are called.
    value
        Its value in the column to hold out, if one was chosen.
    """

    label: Hashable | None
    group: Hashable | None
    recording: Hashable
    content: Hashable | None = None
    value: Hashable | None = None


@dataclass(frozen=True)
class Fold:
    """The positions of what is trained on and of what is tested."""

    training: list[int]
    testing: list[int]


@dataclass(frozen=True)
class Split:
    """How the data was divided. `str()` says so in words.

    Attributes
    ----------
    kind
        "group", "recording", "time" or "column".
    description, cannot_show
        How and why it was split so, and what scores on this split are no evidence of.
    folds
        A split by time has one, with every recording on both sides: it is cut in two.
    """

    kind: Literal["group", "recording", "time", "column"]
    description: str
    cannot_show: str
    folds: list[Fold] = field(repr=False)

    def __str__(self) -> str:
        return f"{self.description} It cannot show {self.cannot_show}."


def plan_split(items: Sequence[Identity], by: str | None = None, folds: int | None = None) -> Split:
    """Hold out each value of the column `by`; or else groups, recordings or time, in that order."""
    if folds is not None:
        count(folds, "the number of folds", least=2)
    if len({item.label for item in items} - {None}) < 2:
        raise InputError("evaluation needs labelled examples of at least two classes")
    if by is not None:
        return _by_column(items, by, folds or _MOST_FOLDS_BY_COLUMN)

    groups = [item.group for item in items]
    if not (one_group := _classes_with_under_two(items, groups)):
        held = _hold_out(items, groups, folds or _FOLDS)
        return Split(
            "group",
            f"Split by group, in {len(held)} folds: no group is on both sides of one."
            + _left_out(groups, "group"),
            "how the model does on another kind of machine, or on faults that this data lacks",
            held,
        )

    recordings = _recording_numbers(items)
    if not (one_recording := _classes_with_under_two(items, recordings)):
        held = _hold_out(items, recordings, folds or _FOLDS)
        why = (
            f"{_listed(one_group)} fewer than two groups"
            if {*groups} - {None}
            else "no groups are given"
        )
        return Split(
            "recording",
            f"Split by recording, in {len(held)} folds, since {why}.",
            "how the model does on another bearing or machine: the same ones may be on both "
            "sides, and scores on new ones are usually far lower",
            held,
        )

    labelled = [at for at, item in enumerate(items) if item.label is not None]
    return Split(
        "time",
        f"Split by time, since {_listed(one_recording)} only one recording: the first "
        f"{TRAINING_ENDS:.0%} of each trains and, after a gap, the last {1 - TESTING_STARTS:.0%} "
        "is tested.",
        "how the model does on another day, speed, bearing or machine: a model that merely "
        "recognises each recording scores 100%",
        [Fold(list(range(len(items))), labelled)],
    )


def _by_column(items: Sequence[Identity], by: str, most_folds: int) -> Split:
    values = [item.value for item in items]
    distinct = {item.value for item in items if item.label is not None} - {None}
    if len(distinct) < 2:
        raise InputError(f"holding out {by!r} needs two labelled values of it, not {len(distinct)}")
    held = _hold_out(items, values, most_folds)

    def groups(positions: Iterable[int]) -> set[Hashable]:
        return {items[at].group for at in positions}

    # Without groups nothing tells that the bearings differ, and None is then on both sides.
    same_machines = any(groups(fold.training) & groups(fold.testing) for fold in held)
    return Split(
        "column",
        f"Split by {by}, in {len(held)} folds: each of its {len(distinct)} values is held out once."
        + _left_out(values, by),
        "how the model does on another bearing or machine: the same ones may be on both sides"
        if same_machines
        else "how the model does on faults that this data lacks",
        held,
    )


def _hold_out(items: Sequence[Identity], keys: Sequence[Hashable], most_folds: int) -> list[Fold]:
    """Deal whole keys to folds, spreading each class as evenly as it can be."""
    classes: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for item, key in zip(items, keys, strict=True):
        if item.label is not None and key is not None:
            classes[key].add(item.label)
    keys_of = Counter(label for labels in classes.values() for label in labels)
    dealt = [Counter[Hashable]() for _ in range(min(most_folds, len(classes)))]
    fold_of = {}
    # The rarest classes go first, as they have the least room to be spread.
    for key in sorted(classes, key=lambda key: min(keys_of[label] for label in classes[key])):
        crowding = [
            (sum(held[label] / keys_of[label] for label in classes[key]), held.total())
            for held in dealt
        ]
        fold_of[key] = crowding.index(min(crowding))
        dealt[fold_of[key]].update(classes[key])

    folds = []
    for number in range(len(dealt)):
        held = [fold_of.get(key) == number for key in keys]
        testing = [at for at, item in enumerate(items) if held[at] and item.label is not None]
        tested = {items[at].content for at in testing} - {None}
        training = [
            at
            for at, item in enumerate(items)
            if not held[at] and keys[at] is not None and item.content not in tested
        ]
        folds.append(Fold(training, testing))
    return folds


def _recording_numbers(items: Sequence[Identity]) -> list[int]:
    """Number the recordings, counting as one all those that copies of a signal link."""
    firsts: dict[Hashable, int] = {}
    links = [
        (at, firsts.setdefault(tie, at))
        for at, item in enumerate(items)
        for tie in [("recording", item.recording), ("content", item.content)]
        if tie != ("content", None)
    ]
    graph = coo_array(([1] * len(links), tuple(zip(*links, strict=True))), (len(items),) * 2)
    return list(connected_components(graph, directed=False)[1])


def _classes_with_under_two(items: Sequence[Identity], keys: Sequence[Hashable]) -> list[Hashable]:
    found: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    for item, key in zip(items, keys, strict=True):
        found[item.label].add(key)
    return [label for label, own in found.items() if label is not None and len(own - {None}) < 2]


def _listed(labels: Sequence[Hashable]) -> str:
    if len(labels) == 1:
        return f"the class {labels[0]} has"
    return f"{len(labels)} classes, such as {labels[0]}, have"


def _left_out(keys: Sequence[Hashable], column: str) -> str:
    missing = sum(key is None for key in keys)
    return f" {missing:,} with no {column} are left out, as they could leak." if missing else ""
