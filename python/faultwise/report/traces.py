"""What the plots of a recording show, small enough to keep for thousands of recordings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faultwise.arrays import Floats
from faultwise.signals.recording import Recording

INK, MUTED, TRACE = "#1c2530", "#66717e", "#2f5d8a"

_CLOSE_UP_TURNS = 4
# Four turns of a four-pole motor, for a machine whose speed is not known.
_CLOSE_UP_SECONDS = 0.15
_WHOLE = slice(None)


@dataclass(frozen=True)
class Waveform:
    """One channel's least and greatest sample in each slice of time; NaN where all are lost."""

    lows: Floats
    highs: Floats
    start: float
    end: float
    unit: str | None
    channel: str | int | None

    @classmethod
    def of(cls, recording: Recording, channel: int, slices: int, span: slice = _WHOLE) -> Self:
        """Reduce some samples of a channel to at most `slices`, losing no peak."""
        signal = recording.columns[span, channel]
        start, end, _ = np.divide(span.indices(len(recording.signal)), recording.fs).tolist()
        count = min(len(signal), slices)
        starts = np.arange(count) * len(signal) // count
        lows, highs = (f.reduceat(signal, starts) for f in (np.fmin, np.fmax))
        name = (
            recording.channels[channel] if recording.channels else recording.info.channel(channel)
        )
        return cls(lows, highs, start, end, recording.unit, name)

    @classmethod
    def close_up(cls, recording: Recording, channel: int, slices: int, rpm: float | None) -> Self:
        """Return the few shaft turns around the highest peak, of either sign."""
        seconds = _CLOSE_UP_TURNS * 60 / rpm if rpm else _CLOSE_UP_SECONDS
        signal, length = recording.columns[:, channel], max(int(seconds * recording.fs), 2)
        peak = int(np.nanargmax(np.abs(signal - np.nanmean(signal))))
        start = max(min(peak - length // 2, len(signal) - length), 0)
        return cls.of(recording, channel, slices, slice(start, start + length))
