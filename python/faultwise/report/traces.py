"""What the plots of a recording show, small enough to keep for thousands of recordings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from faultwise.arrays import Floats, Indices
from faultwise.evidence.bearing import EXPERT_RULES, typical_patterns
from faultwise.signals import envelope
from faultwise.signals.envelope import FAULTS, envelope_spectrum, fault_orders
from faultwise.signals.recording import Recording

INK, MUTED, TRACE = "#1c2530", "#66717e", "#2f5d8a"
FAULT_COLOURS = dict(zip(FAULTS, ("#d55e00", "#0a8f6a", "#a8479a", "#a38200"), strict=True))

_HARMONICS = 4
_CLOSE_UP_TURNS = 4
_WHOLE = slice(None)


@dataclass(frozen=True)
class Waveform:
    """One channel's least and greatest sample in each slice of time; NaN where all are lost."""

    lows: Floats
    highs: Floats
    start: float
    end: float
    unit: str | None
    channel: str | None

    @classmethod
    def of(cls, recording: Recording, channel: int, slices: int, span: slice = _WHOLE) -> Self:
        """Reduce some samples of a channel to at most `slices`, losing no peak."""
        signal = recording.columns[span, channel]
        start, end, _ = np.divide(span.indices(len(recording.signal)), recording.fs).tolist()
        starts = _starts(len(signal), slices)
        lows, highs = (f.reduceat(signal, starts) for f in (np.fmin, np.fmax))
        return cls(lows, highs, start, end, recording.unit, _name(recording, channel))

    @classmethod
    def close_up(cls, recording: Recording, channel: int, slices: int) -> Self:
        """Return the few shaft turns around the highest peak, in which single impacts show."""
        seconds = _CLOSE_UP_TURNS * 60 / (recording.rpm or envelope.ASSUMED_RPM)
        signal, length = recording.columns[:, channel], max(int(seconds * recording.fs), 2)
        peak = int(np.nanargmax(signal))
        start = max(min(peak - length // 2, len(signal) - length), 0)
        return cls.of(recording, channel, slices, slice(start, start + length))


@dataclass(frozen=True)
class Spectrum:
    """An envelope spectrum in equal slices from 0 to `top` Hz, each with its highest line.

    Attributes
    ----------
    percents
        The depth of modulation, in percent of the mean envelope.
    fault_hz
        The rate of impacts that each fault would give; empty without the speed and bearing.
    band
        The frequencies between which the signal was demodulated.
    channel
        The position of the channel.
    strength, leading
        The strongest fault pattern's decibels, if patterns can be measured; its fault, if it shows.
    """

    percents: Floats
    top: float
    fault_hz: dict[str, float]
    band: tuple[float, float]
    channel: int
    strength: float | None
    leading: str | None

    @classmethod
    def of(cls, recording: Recording, channel: int | None, slices: int) -> Self | None:
        """Return a channel's spectrum, by default the clearest's. None if the signal has none."""
        found = envelope_spectrum(recording, channel)
        if len(found.hz) < 2 or not np.isfinite(found.amplitudes).all():
            return None
        top = float(found.hz[-1])
        places = np.rint(found.hz / top * (min(slices, len(found.hz)) - 1)).astype(int)
        percents = np.zeros(places[-1] + 1)
        # The first two lines hold what the taper left of the mean.
        np.maximum.at(percents, places[2:], 100 * found.amplitudes[2:])
        fault_hz = {}
        if recording.rpm and recording.bearing:
            rates = np.multiply(fault_orders(recording.bearing), recording.rpm / 60).tolist()
            fault_hz = dict(zip(FAULTS, rates, strict=True))
        strongest = _strongest(recording if channel is None else recording.select(channel))
        return cls(percents, top, fault_hz, found.band, found.channel, *strongest)

    @property
    def ceiling(self) -> float:
        """The top of a scale on which mere noise does not look like peaks."""
        return max(1.08 * float(self.percents.max()), 6 * float(np.median(self.percents))) or 1.0

    def lines(self, fault: str) -> list[float]:
        """Return the first harmonics of a fault's rate that lie within the spectrum."""
        harmonics = (number * self.fault_hz[fault] for number in range(1, _HARMONICS + 1))
        return [hz for hz in harmonics if hz <= self.top]


def _strongest(recording: Recording) -> tuple[float | None, str | None]:
    windows = envelope.measure([recording]).patterns
    strengths = (
        typical_patterns(windows)[:, envelope.STRENGTH] if len(windows) else np.array(np.nan)
    )
    if np.isnan(strengths).any():
        return None, None
    beliefs = EXPERT_RULES.infer(strengths).beliefs[0]
    return float(strengths.max()), FAULTS[beliefs.argmax()] if beliefs.max() > 0.5 else None


def _starts(length: int, slices: int) -> Indices:
    count = min(length, slices)
    return np.arange(count) * length // count


def _name(recording: Recording, channel: int) -> str | None:
    if recording.channels:
        return recording.channels[channel]
    return str(channel) if recording.columns.shape[1] > 1 else None
