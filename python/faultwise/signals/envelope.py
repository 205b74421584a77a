"""Envelope analysis: the evidence that carries from one machine to another.

A damaged bearing rings the structure at a rate that its geometry fixes. The rate shows as a comb
of harmonics in the spectrum of the signal's envelope, whatever the machine.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from faultwise import _core
from faultwise.arrays import Floats, Indices
from faultwise.errors import InputError
from faultwise.machine.bearing import Bearing
from faultwise.signals.recording import Recording
from faultwise.signals.windows import Stretches, find_stretches

FAULTS = ("inner", "outer", "ball", "cage")
"""The faults that have a pattern, in the order of every array here."""

STRENGTH, ORDER, SIDEBANDS, BAND_LOW, BAND_HIGH, CHANNEL = range(6)
"""The columns of a pattern."""

RMS, FLOOR, TILT, KURTOSIS, MODULATION = range(5)
TONES = slice(MODULATION + 1, MODULATION + len(_core.envelope.LINE_EDGES))
SHAPE = slice(TONES.stop, TONES.stop + _core.envelope.SHAPE_BANDS)
"""Where each part lies in a channel's signature."""

ASSUMED_RPM = 1800.0
"""Stands in for an unknown speed, only to size windows and bands."""

WINDOW_TURNS = 30
"""Enough shaft turns to part a fault order from the shaft's harmonics, and to see the cage."""

_SHORTEST_CHOSEN, _LONGEST_CHOSEN = 8192, _core.envelope.LONGEST_WINDOW // 2
_PIECES_PER_CALL = 256
_PLOTTED_ORDERS = 24

Piece = tuple[Floats, float, float, tuple[float, ...] | None]
"""One channel of one window: its samples, their rate, and what `kinematics` gives."""


class Evidence(NamedTuple):
    """What was measured in the usable windows of some recordings, one row per window.

    Attributes
    ----------
    signatures : (windows, channels, levels)
        The shape, tones and level of the spectrum, in decibels.
    patterns : (windows, faults, 6)
        Each fault's pattern in the channel that shows it best; NaN if it cannot be measured.
    owners : (windows,)
        The index of each window's recording, rising.
    lengths, speeds : (windows,)
        The window's samples, and its recording's speed in rpm or NaN.
    """

    signatures: Floats
    patterns: Floats
    owners: Indices
    lengths: Floats
    speeds: Floats


@dataclass(frozen=True)
class EnvelopeSpectrum:
    """The spectrum of a recording's envelope, averaged over its windows.

    Attributes
    ----------
    hz, orders
        The frequency of each line; `orders` is None if the speed is unknown.
    amplitudes
        Each line's amplitude, as a share of the mean envelope.
    band
        The frequencies, in Hz, between which the signal was demodulated.
    channel
        The position of the channel.
    """

    hz: Floats
    orders: Floats | None
    amplitudes: Floats
    band: tuple[float, float]
    channel: int


def fault_orders(bearing: Bearing) -> tuple[float, float, float, float]:
    """Return the impacts per shaft turn of each fault. A ball strikes both races as it spins."""
    return bearing.bpfi, bearing.bpfo, 2 * bearing.bsf, bearing.ftf


def kinematics(
    fs: float, rpm: float | None, bearing: Bearing | None
) -> tuple[float, tuple[float, ...] | None]:
    """Return shaft turns per sample and the fault orders, as the kernel takes them."""
    if rpm is None:
        return min(ASSUMED_RPM / 60 / fs, 0.01), None
    if rpm / 60 >= fs / 2:
        raise InputError(f"a rate of {fs:g} Hz is too low for a shaft that turns at {rpm:g} rpm")
    return rpm / 60 / fs, None if bearing is None else fault_orders(bearing)


def window_spans(
    recording: Recording, window: int | None = None, stretches: Stretches | None = None
) -> Stretches:
    """Return the start and end of each window. None of them spans a gap or a lost sample.

    Unless `window` gives their length in samples, windows last 30 to 60 shaft turns, and a shorter
    stretch is one window. `stretches` spares the search for lost samples.
    """
    shortest = window or _core.envelope.SHORTEST_WINDOW
    if len(recording.signal) < shortest:
        raise InputError(
            f"{recording.path or 'the recording'} has {len(recording.signal):,} samples at "
            f"{recording.fs:g} Hz, shorter than one window of {shortest:,}"
        )
    seconds = WINDOW_TURNS * 60 / (recording.rpm or ASSUMED_RPM)
    wanted = int(min(max(seconds * recording.fs, _SHORTEST_CHOSEN), _LONGEST_CHOSEN))
    stretches = stretches or find_stretches(recording.columns, recording.gaps)
    if window is None and len(stretches) > 1:
        # Scraps between dropouts would count as much as whole windows, and say far less.
        longest = max(end - start for start, end in stretches)
        shortest = max(shortest, min(wanted, longest) // 2)
    spans = []
    for start, end in stretches:
        if end - start >= shortest:
            length = window or (end - start) // ((end - start) // wanted or 1)
            for at in range(start, end - length + 1, length):
                spans.append((at, at + length))
    return spans


def measure(
    recordings: Sequence[Recording], window: int | None = None, smoothing: float = 0.0
) -> Evidence:
    """Measure every window of recordings that have the same number of channels.

    A window in which any channel is flat is left out. The signatures' shapes are smoothed with a
    bell whose deviation is `smoothing` bands.
    """
    # Lost samples are rare, so they are looked for only once a window has come out as NaN.
    spans = [window_spans(r, window, None if r.gaps else [(0, len(r.signal))]) for r in recordings]
    found = _measure_spans(recordings, spans, smoothing)
    if not np.isnan(found.signatures[:, :, 0]).any():
        return found
    if (unbroken := [window_spans(recording, window) for recording in recordings]) != spans:
        found = _measure_spans(recordings, unbroken, smoothing)
    usable = ~np.isnan(found.signatures[:, :, 0]).any(axis=1)
    return Evidence._make(array[usable] for array in found)


def measure_pieces(pieces: Iterator[Piece], smoothing: float = 0.0) -> tuple[Floats, Floats]:
    """Return the kernel's signatures and patterns, copying only a few pieces at a time."""
    parts = [_core.envelope.measure(list(islice(pieces, _PIECES_PER_CALL)), smoothing)]
    while len(parts[-1][0]) == _PIECES_PER_CALL:
        parts.append(_core.envelope.measure(list(islice(pieces, _PIECES_PER_CALL)), smoothing))
    if len(parts) == 1:
        return parts[0]
    signatures, patterns = zip(*parts, strict=True)
    return np.concatenate(signatures), np.concatenate(patterns)


def envelope_spectrum(recording: Recording, channel: int | None = None) -> EnvelopeSpectrum:
    """Return the envelope spectrum in the band and channel where a fault's pattern is clearest.

    Parameters
    ----------
    recording
        Without its speed and bearing, the band is nearly the whole spectrum.
    channel
        The position of the channel to use, instead of the one with the clearest pattern.
    """
    fs, rpm, bearing = recording.fs, recording.rpm, recording.bearing
    if channel is not None:
        return replace(envelope_spectrum(recording.select(channel)), channel=channel)

    patterns = measure([recording]).patterns
    band, channel = [0.02, 0.46], 0
    if patterns.size and not np.isnan(patterns[..., STRENGTH]).any():
        fault = patterns[..., STRENGTH].mean(axis=0).argmax()
        clearest = patterns[patterns[:, fault, STRENGTH].argmax(), fault]
        band, channel = [clearest[BAND_LOW], clearest[BAND_HIGH]], int(clearest[CHANNEL])
    shaft, orders = kinematics(fs, rpm, bearing)
    top = shaft * (4.4 * max(orders) if orders else _PLOTTED_ORDERS)

    frequencies: Floats = np.empty(0)
    power, count = frequencies, 0
    for start, end in window_spans(recording):
        spacing, lines = _core.envelope.spectrum(recording.columns[start:end, channel], band, top)
        if len(lines):
            own = np.arange(len(lines), dtype=np.float64) * spacing
            if not count:
                frequencies, power = own, np.zeros_like(own)
            power += np.interp(frequencies, own, lines**2)
            count += 1
    hz = frequencies * fs
    edges = float(band[0] * fs), float(band[1] * fs)
    amplitudes = np.sqrt(power / max(count, 1))
    return EnvelopeSpectrum(hz, hz * 60 / rpm if rpm else None, amplitudes, edges, channel)


def _measure_spans(
    recordings: Sequence[Recording], spans: Sequence[Stretches], smoothing: float
) -> Evidence:
    facts = [
        (owner, end - start, recording.rpm or np.nan)
        for owner, recording in enumerate(recordings)
        for start, end in spans[owner]
    ]
    owners, lengths, speeds = np.array(facts).reshape(-1, 3).T
    levels, combs = measure_pieces(_pieces(recordings, spans), smoothing)
    channels = recordings[0].columns.shape[1]
    patterns = np.zeros((len(facts), len(FAULTS), CHANNEL + 1))
    patterns[..., :CHANNEL] = combs[::channels]
    for channel in range(1, channels):
        found = combs[channel::channels]
        clearer = found[..., STRENGTH] > patterns[..., STRENGTH]
        patterns[clearer, :CHANNEL], patterns[clearer, CHANNEL] = found[clearer], channel
    signatures = levels.reshape(len(facts), channels, SHAPE.stop)
    return Evidence(signatures, patterns, owners.astype(np.intp), lengths, speeds)


def _pieces(recordings: Sequence[Recording], spans: Sequence[Stretches]) -> Iterator[Piece]:
    """Yield each channel of each window with its kinematics."""
    for recording, windows in zip(recordings, spans, strict=True):
        shaft, orders = kinematics(recording.fs, recording.rpm, recording.bearing)
        signal = recording.signal
        for start, end in windows:
            for samples in [signal[start:end]] if signal.ndim == 1 else signal[start:end].T:
                yield samples, recording.fs, shaft, orders
