"""One recording while it is measured: whatever several sources need is computed once."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from faultwise.signals.recording import Recording

Quantity = TypeVar("Quantity")


class Analysis:
    """A recording, and the quantities that have been computed from it so far."""

    __slots__ = ("_computed", "recording")

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self._computed: dict[object, Any] = {}

    def computed(self, compute: Callable[..., Sequence[Quantity]]) -> Quantity | None:
        """Return what `compute` gave for this recording, if it has been asked for."""
        return self._computed.get(compute)


def shared(
    compute: Callable[[Sequence[Analysis]], Sequence[Quantity]], analyses: Sequence[Analysis]
) -> list[Quantity]:
    """Return `compute(analyses)`, calling it only on those that it has not been called on yet."""
    if fresh := [each for each in analyses if compute not in each._computed]:
        for analysis, quantity in zip(fresh, compute(fresh), strict=True):
            analysis._computed[compute] = quantity
    return [each._computed[compute] for each in analyses]
