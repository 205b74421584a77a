from collections.abc import Sequence
from typing import TypeAlias, final

from numpy.typing import ArrayLike

from faultwise.arrays import Floats

__all__ = ["FALSE_ALARMS", "TEETH", "Envelopes", "demodulate", "find_combs", "find_shafts"]

FALSE_ALARMS: float
TEETH: int

_Signal: TypeAlias = tuple[ArrayLike, Sequence[int], int, float, ArrayLike | None, float, float]
_Comb: TypeAlias = tuple[float | None, float, float, float, float]

@final
class Envelopes: ...

def demodulate(signals: Sequence[_Signal]) -> list[Envelopes]: ...
def find_shafts(
    signals: Sequence[tuple[Envelopes, Sequence[Sequence[float]]]],
) -> list[list[list[float]]]: ...
def find_combs(
    searches: Sequence[tuple[Envelopes, float, bool, Sequence[float], Sequence[_Comb]]],
) -> list[tuple[Floats, Floats, Floats, Floats]]: ...
