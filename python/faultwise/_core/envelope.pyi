from collections.abc import Sequence

from numpy.typing import ArrayLike

from faultwise.arrays import Floats

__all__ = [
    "FEWEST_TURNS",
    "LINE_EDGES",
    "LONGEST_WINDOW",
    "SHAPE_BANDS",
    "SHAPE_SPAN",
    "SHORTEST_WINDOW",
    "measure",
    "signatures",
    "spectrum",
    "squared_distances",
]

SHORTEST_WINDOW: int
LONGEST_WINDOW: int
FEWEST_TURNS: float
SHAPE_BANDS: int
SHAPE_SPAN: list[float]
LINE_EDGES: list[float]

def measure(
    windows: Sequence[tuple[ArrayLike, float, float, Sequence[float] | None]],
) -> tuple[Floats, Floats]: ...
def signatures(windows: Sequence[tuple[ArrayLike, float]]) -> Floats: ...
def squared_distances(rows: ArrayLike, references: ArrayLike, weights: ArrayLike) -> Floats: ...
def spectrum(samples: ArrayLike, band: Sequence[float], top: float) -> tuple[float, Floats]: ...
