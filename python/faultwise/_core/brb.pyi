from collections.abc import Sequence
from typing import ClassVar, Self, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from faultwise.arrays import Floats, Mask
from faultwise.brb.pairing import PairSearch

__all__ = [
    "MAX_ATTRIBUTES",
    "MAX_BELIEFS",
    "MAX_RULES",
    "Rules",
    "Similarity",
    "Target",
    "choose_pairs",
]

MAX_ATTRIBUTES: int
MAX_BELIEFS: int
MAX_RULES: int

_Structure: TypeAlias = tuple[Sequence[int], Sequence[int], Sequence[Sequence[int]] | None]
_Loss: TypeAlias = tuple[ArrayLike, Target, ArrayLike, ArrayLike]

@final
class Target:
    Utility: ClassVar[Target]
    Probabilities: ClassVar[Target]
    Costs: ClassVar[Target]

@final
class Rules:
    def __new__(
        cls,
        structures: Sequence[_Structure],
        columns: int,
        utilities: ArrayLike,
        parameters: ArrayLike,
    ) -> Self: ...
    def with_parameters(self, parameters: ArrayLike) -> Rules: ...
    def parameters(self) -> Floats: ...
    def infer(self, table: ArrayLike) -> tuple[Floats, Floats, Floats, Mask]: ...
    def fuse(self, degrees: ArrayLike) -> tuple[Floats, Floats, Floats, Mask]: ...
    def activations(
        self, table: ArrayLike
    ) -> tuple[Floats, NDArray[np.int64], NDArray[np.int64]]: ...
    def loss_and_gradient(self, loss: _Loss) -> tuple[float, Floats]: ...
    def losses(self, population: ArrayLike, loss: _Loss) -> Floats: ...

@final
class Similarity:
    def __new__(cls, references: Sequence[Sequence[float]], table: ArrayLike) -> Self: ...
    def degrees(self, table: ArrayLike) -> Floats: ...
    def infer(
        self, table: ArrayLike, consequents: Rules
    ) -> tuple[Floats, Floats, Floats, Mask]: ...

def choose_pairs(
    search: PairSearch, table: ArrayLike, cuts: ArrayLike, targets: ArrayLike, weights: ArrayLike
) -> list[list[int]]: ...
