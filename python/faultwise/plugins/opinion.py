"""What a source of evidence says about one recording."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from faultwise.brb.rules import FiredRule
    from faultwise.signals.quality import Problem

Item = TypeVar("Item")

Level = Literal["normal", "watch", "alert", "danger", "stopped", "unusable"]

BEARING_PARTS = ("inner", "outer", "ball", "cage")

LEVELS: tuple[Level, ...] = ("stopped", "normal", "unusable", "watch", "alert", "danger")
"""From the least in need of attention to the most. An unusable signal may hide anything."""


@dataclass(frozen=True, slots=True)
class Finding:
    """One physical fault that a recording shows. Several can hold at once.

    Attributes
    ----------
    fault
        "inner", "outer", "ball", "cage", "bearing" (the part is not known), "unbalance",
        "misalignment", "looseness", "gear", or a plugin's own name.
    belief
        From 0 to 1.
    order
        How often it repeats in a turn of the shaft, if it does.
    channel
        The name, or else the position, of the channel that shows it best; None if there is one.
    level
        How bad it is: "watch", "alert" or "danger".
    measurement
        The name of the measurement that grows with the fault. Baselines and trends follow it.
    detail
        What was seen, as the rest of a sentence, such as "7.6 mm/s at once a turn".
    """

    fault: str
    belief: float
    order: float | None = None
    channel: str | int | None = None
    level: Level = "watch"
    measurement: str | None = None
    detail: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """Its fault, and what that would be called with or without the bearing's geometry."""
        if self.fault == "bearing":
            return ("bearing", *BEARING_PARTS)
        return (self.fault, "bearing") if self.fault in BEARING_PARTS else (self.fault,)

    def __str__(self) -> str:
        channel = "" if self.channel is None else f" on channel {self.channel}"
        return f"{self.fault}{channel}" + (f" ({self.detail})" if self.detail else "")


@dataclass(slots=True)
class Opinion:
    """One source's view of one recording. `Opinion()` says nothing.

    Attributes
    ----------
    beliefs
        The belief in each fault or, from a source that was fitted, in each class. What they lack
        of 1 is ignorance.
    reliabilities
        Whatever the source can say of its own reliability on this recording, each from 0 to 1.
    findings
        The faults that it sees. Those believed too weakly to act on are dropped later.
    level
        How bad the machine is, apart from the findings' own levels; None if it cannot say.
    reason
        Why that level, or why it believes so little, as the rest of a sentence.
    rules, readings
        The rules that fired, the strongest first, and what was measured, a sentence each.
    unchecked
        What it could not check and why, such as "bearing parts: no geometry was given".
    problems
        What it found wrong with the signal.
    """

    beliefs: Mapping[Hashable, float] = field(default_factory=dict)
    reliabilities: Sequence[float] = ()
    findings: Sequence[Finding] = ()
    level: Level | None = None
    reason: str | None = None
    rules: Sequence[FiredRule] = ()
    readings: Sequence[str] = ()
    unchecked: Sequence[str] = ()
    problems: Sequence[Problem] = ()


class Deferred(Sequence[Item]):
    """The items of `make(*arguments)`, made when first read: most explanations never are."""

    __slots__ = ("_arguments", "_items", "_make")

    def __init__(self, make: Callable[..., Iterable[Item]], *arguments: Any) -> None:
        self._make, self._arguments = make, arguments
        self._items: tuple[Item, ...] | None = None

    def __getitem__(self, index: Any) -> Any:
        return self._made()[index]

    def __len__(self) -> int:
        return len(self._made())

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the items, and not as the model that makes them."""
        return tuple, (self._made(),)

    def _made(self) -> tuple[Item, ...]:
        if self._items is None:
            self._items, self._arguments = tuple(self._make(*self._arguments)), ()
        return self._items
