"""Cuts a channel into windows that span no gap and no lost sample."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from faultwise import _core
from faultwise.arrays import Floats, Indices, as_floats
from faultwise.errors import InputError
from faultwise.machine.bearing import Bearing
from faultwise.scalars import positive
from faultwise.signals.checks import count

Stretches = Sequence[tuple[int, int]]


def find_stretches(columns: Floats, gaps: Sequence[int] = ()) -> Stretches:
    """Return the start and stop of each stretch with no gap, and no NaN in any channel."""
    gaps = sorted(gaps)
    return [
        stretch
        for start, stop in _core.features.unbroken_runs(columns)
        for stretch in pairwise(
            [start, *gaps[bisect_right(gaps, start) : bisect_left(gaps, stop)], stop]
        )
    ]


class Windows:
    """Equal windows of one channel, and what a feature may need to know about them.

    Windows start afresh after each gap or NaN. Samples left over at the end of a stretch are in no
    window.

    Parameters
    ----------
    signal : (samples,)
    fs
        Samples per second.
    length
        The samples in a window.
    hop
        The samples from one window's start to the next; by default `length`.
    rpm, bearing, unit, gaps
        As in `Recording`.
    stretches
        The start and stop of each stretch to cut, in place of those found from NaN and `gaps`.

    Attributes
    ----------
    starts : (windows,)
        The index of each window's first sample.
    """

    def __init__(
        self,
        signal: ArrayLike,
        fs: float,
        length: int,
        hop: int | None = None,
        rpm: float | None = None,
        bearing: Bearing | None = None,
        gaps: Sequence[int] = (),
        *,
        unit: str | None = None,
        stretches: Stretches | None = None,
    ) -> None:
        self.signal = as_floats(signal, "the signal")
        if self.signal.ndim != 1:
            raise InputError(f"windows are cut from one channel, not from {self.signal.shape}")
        self.fs = positive(fs, "the sampling rate")
        self.length = count(length, "the window", least=2)
        self.hop = self.length if hop is None else count(hop, "the hop")
        self.rpm, self.bearing, self.unit = rpm, bearing, unit
        found = find_stretches(self.signal[:, None], gaps) if stretches is None else stretches
        self.stretches = [(start, stop) for start, stop in found if stop - start >= self.length]
        if not self.stretches:
            longest = max((stop - start for start, stop in found), default=0)
            broken = "" if longest == len(self.signal) else "'s longest stretch with no gap or NaN"
            raise InputError(
                f"the signal{broken} has {longest:,} samples, "
                f"shorter than one window of {self.length:,}"
            )
        self.starts: Indices = _starts(self.stretches, self.length, self.hop)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def frames(self) -> Floats:
        """The windows as (windows, length): a read-only view, unless a gap forces a copy."""
        every = sliding_window_view(self.signal, self.length)
        if len(self.stretches) == 1:
            return every[self.starts[0] : self.starts[-1] + 1 : self.hop]
        return every[self.starts]


def _starts(stretches: Stretches, length: int, hop: int) -> Indices:
    hop = min(hop, stretches[-1][1])
    if len(stretches) == 1:
        return np.arange(stretches[0][0], stretches[0][1] - length + 1, hop, dtype=np.intp)
    firsts, stops = np.fromiter(chain.from_iterable(stretches), np.intp).reshape(-1, 2).T
    counts = (stops - firsts - length) // hop + 1
    earlier = counts.cumsum() - counts
    starts: Indices = np.repeat(firsts - hop * earlier, counts) + hop * np.arange(counts.sum())
    return starts
