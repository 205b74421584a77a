"""The user's labels: which classes there are, which are healthy, and which look mistaken."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from faultwise.errors import InputError
from faultwise.plugins import Finding, Opinion

MOST_CLASSES = 256

_HEALTH = (
    "healthy?|normal|nominal|good|ok|okay|baseline|sound|undamaged|intact|no ?fault|fault ?free"
)
_NEUTRAL = (
    r"\d+\w*|bearing|gear|state|condition|operation|running|load|speed|machine|motor|data|new"
)
_HEALTHY = re.compile(rf"(({_NEUTRAL}) )*({_HEALTH})\d*( ({_NEUTRAL}))*")
_FAULT = re.compile(
    r"\b(inner|outer|ball|roller|cage|(un|im)balance|misalign|loose|fault|bad|worn|damage|defect|broken|crack|fail)"
)
_BEYOND_DOUBT = 0.9


class LabelWarning(UserWarning):
    """A training recording clearly shows something other than its label says."""


def classes_of(labels: Iterable[Hashable | None]) -> list[Hashable]:
    """Return the classes in order."""
    classes: set[Any] = set(labels) - {None}
    if not classes:
        raise InputError("training needs at least one labelled recording")
    if len(classes) > MOST_CLASSES:
        raise InputError(f"there are {len(classes):,} labels, past the limit of {MOST_CLASSES}")
    numeric = all(isinstance(label, int | float) for label in classes)
    return sorted(classes, key=None if numeric else str)


def healthy_classes(classes: Sequence[Hashable], chosen: Any = None) -> list[Hashable]:
    """Return the classes that mean health: those chosen, else those named so, else a lone one."""
    if chosen is None:
        named = [label for label in classes if _HEALTHY.fullmatch(_words(label))]
        return named or [
            label for label in classes if len(classes) == 1 and not names_a_fault(label)
        ]
    wanted = (
        chosen if isinstance(chosen, list | tuple | set) and chosen not in classes else [chosen]
    )
    by_words = {_words(label): label for label in classes}
    try:
        return [label if label in classes else by_words[_words(label)] for label in wanted]
    except KeyError as error:
        listed = ", ".join(map(str, classes))
        raise InputError(
            f"there is no class {error} to count as healthy; choose from {listed}"
        ) from None


def contradiction(label: Hashable, healthy: bool, opinions: Iterable[Opinion]) -> Finding | None:
    """Return a clear finding in a healthy recording, or one in place of the fault that is named."""
    for said in opinions:
        named = [belief for fault, belief in said.beliefs.items() if mentions(label, fault)]
        if healthy or (named and max(named) < 1 - _BEYOND_DOUBT):
            for finding in said.findings:
                if finding.belief >= _BEYOND_DOUBT and (healthy or finding.fault != "bearing"):
                    return finding
    return None


def names_a_fault(label: Hashable) -> bool:
    """Tell whether a label's words say that something is wrong."""
    return bool(_FAULT.search(_words(label)))


def mentions(label: Hashable, fault: Hashable) -> bool:
    """Tell whether a fault is among a label's words, as "inner" is in "inner race 7 mil"."""
    return fault in re.findall(r"[^\W\d_]+", _words(label))


def is_named(label: Hashable, fault: Hashable) -> bool:
    """Tell whether a class bears a fault's name."""
    return _words(label) == _words(fault)


def _words(label: Hashable) -> str:
    return " ".join(re.findall(r"[^\W_]+", str(label).casefold()))
