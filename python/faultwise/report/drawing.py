"""The geometry of the report's plots. Whole-number steps keep each to a few kilobytes."""

import math
from dataclasses import dataclass

import numpy as np

from faultwise.arrays import Floats
from faultwise.report.traces import Spectrum, Waveform

WIDTH, WAVEFORM_HEIGHT, SPECTRUM_HEIGHT = 500, 64, 120
"""The area inside a plot's axes."""


@dataclass(frozen=True)
class Drawing:
    """A trace as an SVG path, and each tick's position and text."""

    height: int
    path: str
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]


def draw_waveform(waveform: Waveform) -> Drawing:
    """Outline the band between the lows and highs, broken where samples are lost."""
    present = np.isfinite(waveform.lows) & np.isfinite(waveform.highs)
    low, high = -1.0, 1.0
    if present.any():
        low, high = float(waveform.lows[present].min()), float(waveform.highs[present].max())
    margin = max(0.05 * (high - low), 1e-9 * abs(high)) if high > low else abs(high) or 1.0
    low, high = low - margin, high + margin
    xs = np.linspace(0, WIDTH, len(present))
    edges = np.flatnonzero(np.diff(present, prepend=False, append=False))
    outlines = []
    for start, stop in edges.reshape(-1, 2):
        x = xs[start:stop]
        y = np.concatenate([waveform.highs[start:stop], waveform.lows[start:stop][::-1]])
        depths = (high - y) / (high - low) * WAVEFORM_HEIGHT
        outlines.append(line_path(np.concatenate([x, x[::-1]]), depths) + "z")
    ticks = (
        round_ticks(waveform.start, waveform.end, WIDTH),
        round_ticks(high, low, WAVEFORM_HEIGHT),
    )
    return Drawing(WAVEFORM_HEIGHT, "".join(outlines), *ticks)


def draw_spectrum(spectrum: Spectrum) -> Drawing:
    """Trace the spectrum."""
    depths = (1 - spectrum.percents / spectrum.ceiling) * SPECTRUM_HEIGHT
    ticks = round_ticks(0, spectrum.top, WIDTH), round_ticks(spectrum.ceiling, 0, SPECTRUM_HEIGHT)
    return Drawing(SPECTRUM_HEIGHT, line_path(np.linspace(0, WIDTH, len(depths)), depths), *ticks)


def draw_fault_lines(spectrum: Spectrum, fault: str) -> str:
    """Return the path of a fault's harmonics."""
    xs = (hz / spectrum.top * WIDTH for hz in spectrum.lines(fault))
    return "".join(f"M{x:.1f} 0v{SPECTRUM_HEIGHT}" for x in xs)


def line_path(x: Floats, y: Floats) -> str:
    """Return the SVG path through these points."""
    points = np.rint(np.column_stack([x, y])).astype(int)
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{steps or '0 0'}"


def round_ticks(first: float, last: float, length: int) -> list[tuple[int, str]]:
    """Place round values along an axis. matplotlib's locators would cost a second to import."""
    low, high = sorted((first, last))
    least_step = (high - low) / (8 if length == WIDTH else 4)
    power = 10.0 ** math.floor(math.log10(least_step))
    step = next(size * power for size in (1, 2, 5, 10, 20) if size * power >= least_step)
    values = (at * step for at in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1))
    return [(round((value - first) / (last - first) * length), f"{value:.12g}") for value in values]
