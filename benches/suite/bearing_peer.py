"""The search over bands of docs/bearings.md, written plainly in SciPy, for one channel.

It is the peer in a race, and the oracle of the kernel's tests. It finds the shaft, strikes out
what is known and fits each comb. Unlike the kernel it lets only one family claim its lines, and
looks for no other shaft.
"""

import numpy as np
from scipy import fft, ndimage, signal

NOISE_BIAS = 10 * np.euler_gamma / np.log(10)
WEIGHTS = np.array([1, 0.8, 0.6], np.float32) / 2.4


def decibels(power):
    return 10 * np.log10(power + 1e-20)


def floor(power, width):
    """The mean power of the noise around each line, from its mean level without the peaks."""
    levels = decibels(power)
    rough = ndimage.uniform_filter1d(levels, width)
    return 10 ** (
        (ndimage.uniform_filter1d(np.minimum(levels, rough + 9), width) + NOISE_BIAS) / 10
    )


def envelope_spectra(samples, shaft, narrowest=12.1, top=33.0):
    """Prominence by band and line, the lines in an order, and each band's edges.

    Row 0 is the signal's own spectrum. `shaft` is in turns a sample.
    """
    fade = signal.windows.tukey(len(samples), 0.1).astype(np.float32)
    spectrum = fft.rfft((samples - samples.mean()).astype(np.float32) * fade)[:-1]
    turns = shaft * len(samples)
    leaves = next((n for n in (31, 15, 7, 3) if len(spectrum) / (n + 1) >= narrowest * turns), 1)
    hop = len(spectrum) // (leaves + 1)
    reach = int(min(top * turns, 1.7 * hop))

    white = spectrum / np.sqrt(floor(abs(spectrum) ** 2, len(spectrum) // 16))
    cap = np.float32(max(min(4 * np.sqrt(hop), hop / 15), 8))
    white *= np.sqrt(cap / np.maximum(ndimage.maximum_filter1d(abs(white) ** 2, 9), cap))
    place = (np.arange(2 * hop, dtype=np.float32) + 0.5) / hop
    shaped = np.lib.stride_tricks.sliding_window_view(white, 2 * hop)[::hop][:leaves]
    size = fft.next_fast_len(2 * hop + reach, real=True)
    envelopes = abs(fft.ifft(shaped * (place * (2 - place)), size, workers=-1)) ** 2
    steady = signal.windows.tukey(size, 0.1).astype(np.float32) ** 2
    envelopes -= envelopes.mean(axis=1, keepdims=True) * (steady / steady.mean())
    rows = np.vstack([fft.irfft(spectrum[:reach], size), envelopes])
    lines = fft.rfft(rows, 2 * size, workers=-1)[:, : 2 * reach]

    runs = [n for n in (31, 15, 7, 3, 1) if n <= leaves]
    bands = [(at, at + n) for n in runs for at in range(0, leaves - n + 1, (n + 1) // 2)]
    sums = np.cumsum(lines, axis=0)
    power = abs(np.array([lines[0], *(sums[stop] - sums[start] for start, stop in bands)])) ** 2
    edges = (np.array(bands) + np.array([0, 1])) / (2 * (leaves + 1))
    return decibels(1 + power / floor(power, 6 * max(int(turns), 32))), 2 * turns, edges


def shaft_position(levels, per_order):
    """The line, within 8% of order 1, whose first harmonics stand highest."""
    highest = levels[1:].max(axis=0)
    scores = 2 * np.clip(levels[0] - 6, 0, 25) + np.clip(highest - highest.mean() - 2.5, 0, 25)
    harmonics = np.arange(1, 9)[:, None]
    positions = np.arange(0.92 * per_order, 1.08 * per_order, 1 / 8)
    heard = np.interp(harmonics * positions, np.arange(len(scores)), scores, right=0)
    return positions[(heard / np.sqrt(harmonics)).sum(axis=0).argmax()]


def best_comb(levels, low, high):
    """The prominence, position and band of the best comb between two positions."""
    last = np.arange(int(3 * low), min(int(np.ceil(3 * high)) + 1, 3 * levels.shape[1] // 2))
    padded = np.pad(
        levels, [(0, 0), (0, max(last[-1] + 1 - levels.shape[1], 0))], constant_values=3
    )
    a, b, c = (padded[:, (n * last + 1) // 3] for n in (1, 2, 3))
    limit = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)) + 6
    means = sum(w * np.minimum(tooth, limit) for w, tooth in zip(WEIGHTS, (a, b, c), strict=True))
    band, at = np.unravel_index(means.argmax(), means.shape)
    return means[band, at], last[at] / 3, band


def strike(levels, positions):
    """Level each band's clear peak at each position."""
    lines = np.rint(positions[(positions > 3) & (positions < levels.shape[1] - 4)]).astype(int)
    clear = levels[:, lines] > 9
    for offset in range(-3, 4):
        levels[:, lines + offset] = np.where(clear, 3, levels[:, lines + offset])


def search(samples, fs, rpm, ranges):
    """The speed, and the prominence, order and band in Hz of the best comb in each range.

    The strongest comb claims its teeth and their sidebands, and the others are fitted again.
    """
    levels, per_order, edges = envelope_spectra(samples, rpm / 60 / fs)
    turn, levels = shaft_position(levels, per_order), levels[1:]
    for first in [turn, *(hz * 60 / rpm * per_order for hz in (100, 120, 300, 360))]:
        strike(levels, np.arange(first, levels.shape[1], first))
    found = [best_comb(levels, low * turn, high * turn) for low, high in ranges]
    leader = int(np.argmax([prominence for prominence, _, _ in found]))
    teeth = np.arange(0, levels.shape[1], found[leader][1])
    strike(levels, np.add.outer(teeth, turn * np.arange(-6, 7)).ravel())
    for at, (low, high) in enumerate(ranges):
        found[at] = found[at] if at == leader else best_comb(levels, low * turn, high * turn)
    return rpm * turn / per_order, [(db, at / turn, edges[band] * fs) for db, at, band in found]
