"""A rolling bearing, as the fault orders that its geometry gives."""

import math
import re
from dataclasses import astuple, dataclass, fields
from typing import Self

from faultwise.errors import InputError
from faultwise.scalars import positive

# Each name's inner race, outer race, ball spin and cage orders. docs/signals.md gives the sources.
CATALOGUE = {
    "6203": (4.9469, 3.0530, 1.9937, 0.3817),
    "6205": (5.4152, 3.5848, 2.3567, 0.3983),
    "UER204": (4.9169, 3.0831, 2.0666, 0.3854),
    "ZA2115": (8.9079, 7.0921, 4.1975, 0.4433),
}

_LONGEST_TEXT = 200
_SPIN_MARGIN = 1.5  # between a rounded ball spin and a doubled one
_NUMBER = r"\d*[.,]?\d+"
_MAKER = r"(?:SKF|FAG|NSK|NTN|LDK|REXNORD)?"
# Seals, shields and clearance leave the orders as they are.
_VARIANT = r"(?:2?RS[HL1]?|2?Z|DDU|LL[UB]|JEM|C[2-5N])*"


@dataclass(frozen=True, init=False)
class Bearing:
    """A bearing's fault frequencies, as multiples of shaft speed.

    Give all four orders, or one argument: a catalogue name such as "6205", or the four orders as
    text, such as "5.4152 3.5848 2.3567 0.3983" or "bpfo=3.58 bpfi=5.42 ftf=0.4 bsf=2.36".
    `str(bearing)` is such a text.

    Parameters
    ----------
    bpfi
        How often balls pass a point on the inner race.
    bpfo
        How often balls pass a point on the outer race.
    bsf
        How often a ball spins. A damaged ball strikes at twice this order, once on each race.
    ftf
        How often the cage turns.
    """

    bpfi: float
    bpfo: float
    bsf: float
    ftf: float

    def __init__(
        self,
        bpfi: "float | str | Bearing",
        bpfo: float | None = None,
        bsf: float | None = None,
        ftf: float | None = None,
    ) -> None:
        others = (bpfo, bsf, ftf)
        orders = _parse(bpfi) if others == (None, None, None) else (bpfi, *others)
        for field, order in zip(fields(self), orders, strict=True):
            object.__setattr__(self, field.name, positive(order, f"the order {field.name}"))
        if self.ftf >= 1:
            raise InputError(
                f"a cage turns slower than its shaft, so ftf cannot be {self.ftf:g}: give bpfi, "
                "bpfo, bsf and ftf in that order, as multiples of shaft speed and not in Hz"
            )
        if self.bpfi < self.bpfo:
            raise InputError(
                f"bpfi ({self.bpfi:g}) is never below bpfo ({self.bpfo:g}); are they swapped?"
            )
        # The two races' orders give the balls' size, and so the fastest that they can spin.
        ratio = (self.bpfi - self.bpfo) / (self.bpfi + self.bpfo)
        if 2 * ratio * self.bsf > _SPIN_MARGIN * (1 - ratio**2):
            raise InputError(
                f"the balls of this bearing cannot spin {self.bsf:g} times a turn; if that is the "
                f"rolling element's defect frequency, give half of it as bsf: {self.bsf / 2:g}"
            )

    def __str__(self) -> str:
        names = [name for name, orders in CATALOGUE.items() if orders == astuple(self)]
        return names[0] if names else " ".join(map(repr, astuple(self)))

    @classmethod
    def from_geometry(
        cls, balls: int, ball_diameter: float, pitch_diameter: float, contact_angle: float = 0.0
    ) -> Self:
        """Return the bearing of these dimensions, with one race still and the other on the shaft.

        Parameters
        ----------
        balls
            The number of balls or rollers in a row.
        ball_diameter, pitch_diameter
            In any one unit. The pitch circle runs through the balls' centres.
        contact_angle
            In degrees: 0 for a deep-groove bearing, 90 for a thrust bearing.
        """
        size = positive(ball_diameter, "the ball diameter")
        size /= positive(pitch_diameter, "the pitch diameter")
        if positive(balls, "the number of balls") % 1 or balls < 3:
            raise InputError(f"the number of balls must be whole and at least 3, not {balls}")
        if size > 1.01 * math.sin(math.pi / balls):
            raise InputError(
                f"{balls} balls of diameter {ball_diameter} do not fit on a pitch circle of "
                f"diameter {pitch_diameter}"
            )
        if not 0 <= contact_angle <= 90:
            raise InputError(f"the contact angle must be 0 to 90 degrees, not {contact_angle}")
        ratio = size * math.cos(math.radians(contact_angle))
        cage = (1 - ratio) / 2
        return cls(balls * (1 - cage), balls * cage, (1 - ratio**2) / (2 * size), cage)


def _parse(given: object) -> tuple[float | str, ...]:
    if isinstance(given, Bearing):
        return astuple(given)
    # A DataFrame column with an empty cell holds 6205 as 6205.0.
    text = str(given).strip().removesuffix(".0")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"a bearing is a name or four orders, not {len(text):,} characters")
    designation = re.sub(r"[\s/_-]", "", text).upper()
    for name, orders in CATALOGUE.items():
        if re.fullmatch(_MAKER + name + _VARIANT + _MAKER, designation):
            return orders
    keys = [field.name for field in fields(Bearing)]
    # A comma between digits is a decimal comma, unless the text has decimal points.
    spaced = re.sub(r"," if "." in text else r",(?!\d)", " ", text.lower())
    named = re.findall(rf"([a-z]+)['\"\s=:]*({_NUMBER})", spaced)
    if sorted(key for key, _ in named) == sorted(keys):
        numbers = [dict(named)[key] for key in keys]
    else:
        numbers = re.split(r"[\s;/|]+", spaced.strip("()[] "))
    if len(numbers) == len(keys) and all(re.fullmatch(_NUMBER, number) for number in numbers):
        return tuple(number.replace(",", ".") for number in numbers)
    raise InputError(
        f"no bearing named {text!r} is known. Choose from {', '.join(CATALOGUE)}, or give the "
        "maker's four fault orders, as in 'bpfi=5.4152 bpfo=3.5848 bsf=2.3567 ftf=0.3983'"
    )
