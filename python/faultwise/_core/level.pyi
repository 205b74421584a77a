from collections.abc import Sequence

from faultwise.arrays import Floats

__all__ = ["HALF_ORDERS", "spectra", "velocities"]

HALF_ORDERS: int

def spectra(
    signals: Sequence[tuple[Floats, Sequence[int], int]],
) -> tuple[Floats, list[Floats], list[tuple[int, int]]]: ...
def velocities(
    spectra: Sequence[tuple[Floats, float, float, float, int, tuple[float, float], float, int]],
) -> tuple[Floats, list[Floats]]: ...
