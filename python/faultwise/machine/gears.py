"""A train of gears, as the orders that its tooth counts give."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from faultwise.errors import InputError
from faultwise.scalars import as_text

FEWEST_TEETH, MOST_TEETH = 5, 2000
MOST_STAGES = 6
_LONGEST_TEXT = 200
# Counts may be written "z1=23", "23T" or "23 teeth", and joined by a sign or a word.
_DECORATION = re.compile(r"z\s*\d?\s*=|teeth|to|[tx\N{MULTIPLICATION SIGN}:;,/|>()\[\]-]")


@dataclass(frozen=True)
class Wheel:
    """One wheel of a train.

    Attributes
    ----------
    teeth
        Its tooth count.
    order
        Its speed, as a multiple of the recording's `rpm`.
    shaft
        Its shaft's number, from 1 for the one that turns at `rpm`.
    """

    teeth: int
    order: float
    shaft: int

    @property
    def mesh(self) -> float:
        """The order at which its teeth engage."""
        return self.teeth * self.order

    def __str__(self) -> str:
        return f"the {self.teeth}-tooth wheel on shaft {self.shaft}"


@dataclass(frozen=True, init=False)
class Gears:
    """The tooth counts of a train of gears with fixed axes.

    Parameters
    ----------
    teeth
        Each meshing pair in turn, starting with the wheel that turns at the recording's `rpm`:
        "23:57", "23:57 19:61" or (23, 57). A pair's first wheel shares a shaft with the wheel
        before it. One count alone is that first wheel. `str(gears)` is such a text.
    """

    teeth: tuple[int, ...]

    def __init__(self, teeth: "Gears | str | float | Iterable[Any]") -> None:
        text = as_text(teeth)
        object.__setattr__(self, "teeth", _parse(text))

    def __str__(self) -> str:
        pairs = (self.teeth[at : at + 2] for at in range(0, len(self.teeth), 2))
        return " ".join(":".join(map(str, pair)) for pair in pairs)

    @property
    def shaft_orders(self) -> tuple[float, ...]:
        """Each shaft's speed, as a multiple of the recording's `rpm`."""
        orders = [1.0]
        for driving, driven in zip(self.teeth[::2], self.teeth[1::2], strict=False):
            orders.append(orders[-1] * driving / driven)
        return tuple(orders)

    @property
    def wheels(self) -> tuple[Wheel, ...]:
        """The wheels, in the order in which they were given."""
        orders = self.shaft_orders
        shafts = ((at + 1) // 2 for at in range(len(self.teeth)))
        return tuple(
            Wheel(teeth, orders[shaft], shaft + 1)
            for teeth, shaft in zip(self.teeth, shafts, strict=True)
        )


def _parse(text: str) -> tuple[int, ...]:
    words = _DECORATION.sub(" ", text[:_LONGEST_TEXT].casefold()).split()
    # A spreadsheet may have written 23 as 23.0.
    counts = [word.removesuffix(".0") for word in words]
    if len(text) > _LONGEST_TEXT or not counts or not all(map(str.isdecimal, counts)):
        raise InputError(f"gears are whole tooth counts, such as '23:57', not {text[:40]!r}")
    teeth = tuple(map(int, counts))
    if re.fullmatch(r"\d+:\d\d:00", text.strip()):
        raise InputError(
            f"the gears {text!r} look like tooth counts that a spreadsheet took for a time; "
            "write them with an x, as in 23x57"
        )
    if len(teeth) > 2 * MOST_STAGES or (len(teeth) > 1 and len(teeth) % 2):
        raise InputError(
            f"gears come in up to {MOST_STAGES} meshing pairs, such as '23:57 19:61', not "
            f"{text!r}; an idler belongs to two pairs, as in '23:40 40:57'"
        )
    if not FEWEST_TEETH <= min(teeth) <= max(teeth) <= MOST_TEETH:
        raise InputError(
            f"a wheel has {FEWEST_TEETH} to {MOST_TEETH} teeth; give tooth counts, not a ratio: "
            f"{text!r}"
        )
    return teeth
