"""Checks on the numbers and arrays that describe a signal."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from faultwise.arrays import Floats, as_floats
from faultwise.errors import InputError
from faultwise.scalars import positive

MOST_CHANNELS = 1024
_SHORTEST_CLOCK = 256


def count(value: Any, what: str, least: int = 1) -> int:
    """Return a whole number of samples as an int, or refuse it."""
    number = positive(value, what)
    if not number.is_integer() or number < least:
        raise InputError(f"{what} must be a whole number of samples, at least {least}, not {value}")
    return int(number)


def as_columns(signal: ArrayLike) -> Floats:
    """Return a signal as (samples, channels), unless it lies on its side or holds a clock."""
    samples = as_floats(signal, "the signal")
    if samples.ndim not in (1, 2) or samples.size == 0:
        raise InputError(f"a signal is (samples,) or (samples, channels), not {samples.shape}")
    # One row, as MATLAB saves a vector, can only be one channel.
    if samples.ndim == 1 or len(samples) == 1:
        return samples.reshape(-1, 1)
    rows, columns = samples.shape
    if columns > min(rows, MOST_CHANNELS):
        raise InputError(
            f"a signal is (samples, channels), so this one has {rows} samples of {columns} "
            f"channels (the limit is {MOST_CHANNELS}). If each row is a channel, pass signal.T"
        )
    if columns > 1 and rows >= _SHORTEST_CLOCK:
        _refuse_clocks(samples)
    return samples


def _refuse_clocks(samples: Floats) -> None:
    """Refuse a column that only ever rises, beside one that does not."""
    glance = samples[:: len(samples) // 32]
    rising = (glance[1:] > glance[:-1]).all(axis=0)
    if rising.any() and not rising.all():
        for at in np.flatnonzero(rising):
            if (samples[1:, at] >= samples[:-1, at]).all():
                raise InputError(
                    f"column {at} of the signal only ever rises, as a time or index column does; "
                    "leave it out, or let faultwise.read pick the signals from the file"
                )
