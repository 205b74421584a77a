from collections.abc import Sequence
from typing import Self, final

from numpy.typing import ArrayLike

from faultwise.arrays import Floats, Indices

__all__ = ["Pairs", "Panel", "Typical", "soft_min", "temper"]

@final
class Typical:
    def __new__(cls, means: ArrayLike, spreads: ArrayLike, psi: float) -> Self: ...
    def assess(
        self, table: ArrayLike, weights: ArrayLike, reweigh: bool
    ) -> tuple[Floats, Floats]: ...

@final
class Pairs:
    def __new__(
        cls, attributes: Sequence[tuple[int, Sequence[float]]], pairs: Sequence[Sequence[int]]
    ) -> Self: ...
    def supports(self, table: ArrayLike, beliefs: ArrayLike) -> Floats: ...
    def gradient(self, table: ArrayLike, beliefs: ArrayLike, slopes: ArrayLike) -> Floats: ...

@final
class Panel:
    def __new__(
        cls, members: Sequence[tuple[Sequence[int], Typical, Pairs, Sequence[float]]], width: int
    ) -> Self: ...
    def judge(self, table: ArrayLike, beta: float) -> tuple[Floats, Floats] | None: ...
    def contenders(
        self, table: ArrayLike, beta: float, share: float
    ) -> tuple[list[Indices], list[Floats]] | None: ...

def temper(
    table: ArrayLike, references: Sequence[Sequence[float]], exponents: ArrayLike
) -> Floats: ...
def soft_min(reliabilities: ArrayLike, weights: ArrayLike, beta: float) -> Floats: ...
