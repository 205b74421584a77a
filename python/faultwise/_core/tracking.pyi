from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = ["Lines", "best_path", "prominences"]

_Framing: TypeAlias = tuple[ArrayLike, ArrayLike, int, int, int]
_Table: TypeAlias = NDArray[np.float32]

@final
class Lines:
    def __new__(
        cls, framing: _Framing, axis: ArrayLike, weights: ArrayLike, still: float | None
    ) -> Self: ...
    def match_neighbours(self, reach: int) -> tuple[_Table, _Table]: ...
    def match_rest(self, reach: int) -> _Table: ...
    def match_fifths(self, reach: int) -> _Table: ...

def prominences(framing: _Framing) -> _Table: ...
def best_path(scores: ArrayLike, cost: float) -> list[int]: ...
