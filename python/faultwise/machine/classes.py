"""Classes of machine, each with the velocities that bound its zones."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

from faultwise.errors import InputError
from faultwise.scalars import as_text

Limits = tuple[float, float, float]

ZONES = "ABCD"
ISO_LIMITS: dict[str, Limits] = {
    "medium rigid": (1.4, 2.8, 4.5),
    "medium flexible": (2.3, 4.5, 7.1),
    "large rigid": (2.3, 4.5, 7.1),
    "large flexible": (3.5, 7.1, 11.0),
}
"""The tops of zones A, B and C in ISO 20816-3, in mm/s RMS. Medium is its group 2, of 15 to
300 kW, and large its group 1."""

_GROUPS = {"1": "large", "2": "medium"}
_FILLERS = {"iso", "20816", "10816", "3", "group", "machine", "support", "foundation"}


@dataclass(frozen=True, init=False)
class MachineClass:
    """How much velocity a machine may show.

    Parameters
    ----------
    stated
        A class of ISO 20816-3, by its size and its support, such as "medium rigid" or "group 1,
        flexible". Or the machine's own tops of zones A, B and C in mm/s RMS, such as
        (2, 4, 6.3) or "2 4 6.3". `str(machine_class)` is such a text.
    """

    name: str | None
    limits: Limits

    def __init__(self, stated: "MachineClass | str | Iterable[float]") -> None:
        text = as_text(stated)
        name = _iso_name(text)
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "limits", ISO_LIMITS[name] if name else _own_limits(text))

    def __str__(self) -> str:
        return self.name or " ".join(map(str, self.limits))

    def zone(self, velocity: float) -> str:
        """Return the zone, "A" to "D", of a velocity in mm/s RMS. A limit is in the lower zone."""
        return ZONES[bisect_left(self.limits, velocity)]


def _iso_name(text: str) -> str | None:
    words = set(re.findall(r"[a-z]+|\d+", text.casefold())) - _FILLERS
    meant = {_GROUPS.get(word, word) for word in words}
    return next((name for name in ISO_LIMITS if set(name.split()) == meant), None)


def _own_limits(text: str) -> Limits:
    # Commas are decimal marks where something else parts the numbers.
    words = re.split(r"\s*[;/]\s*|,?\s+", text.casefold().removesuffix("mm/s").strip())
    words = text.split(",") if len(words) == 1 else [word.replace(",", ".") for word in words]
    try:
        low, middle, high = map(float, words)
    except ValueError:
        low = middle = high = math.nan
    if not 0 < low < middle < high < math.inf:
        raise InputError(
            f"a class of machine is one of {', '.join(map(repr, ISO_LIMITS))}, or three rising "
            f"limits in mm/s such as '2.3 4.5 7.1'; not {text[:40]!r}"
        )
    return low, middle, high


USUAL_CLASS = MachineClass("medium flexible")
"""For a machine of no stated class: the middle limits, which two of the four classes share."""
