"""The geometry of the report's plots. Whole-number steps keep each to a few kilobytes."""

import math
from dataclasses import dataclass

import numpy as np

from faultwise.arrays import Floats
from faultwise.report.curves import Curve, Marks
from faultwise.report.traces import Waveform

WIDTH, WAVEFORM_HEIGHT, CURVE_HEIGHT = 500, 64, 100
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


def draw_curve(curve: Curve) -> Drawing:
    """Trace a curve."""
    (left, right), (low, high) = curve.x_range, curve.y_range
    xs = np.interp(curve.x, (left, right), (0, WIDTH))
    depths = np.interp(curve.y, (low, high), (CURVE_HEIGHT, 0))
    ticks = round_ticks(left, right, WIDTH), round_ticks(high, low, CURVE_HEIGHT)
    return Drawing(CURVE_HEIGHT, line_path(xs, depths), *ticks)


def mark_places(curve: Curve, marks: Marks) -> list[float]:
    """Return where each of some marks crosses its curve's plot."""
    return [round(x, 1) for x in np.interp(marks.places, curve.x_range, (0, WIDTH)).tolist()]


def captions(curve: Curve) -> list[tuple[float, str]]:
    """Return the marks' captions and their places, but for any that would run into another."""
    placed: list[tuple[float, str]] = []
    for marks in sorted(curve.marks, key=lambda marks: not marks.found):
        for x, text in zip(mark_places(curve, marks), marks.captions, strict=False):
            if all(abs(x - at) > 3.5 * (len(text) + len(other)) for at, other in placed):
                placed.append((x, text))
    return placed


def span_within(part: Waveform, whole: Waveform) -> tuple[int, int]:
    """Return where a close-up starts in the plot of the whole waveform, and its width."""
    start, end = np.interp([part.start, part.end], (whole.start, whole.end), (0, WIDTH))
    return round(start), max(round(end - start), 2)


def line_path(x: Floats, y: Floats) -> str:
    """Return the SVG path through these points."""
    points = np.rint(np.column_stack([x, y])).astype(int)
    steps = " ".join(map(str, np.diff(points, axis=0).ravel().tolist())).replace(" -", "-")
    return f"M{points[0, 0]} {points[0, 1]}l{steps or '0 0'}"


def round_ticks(first: float, last: float, length: int) -> list[tuple[int, str]]:
    """Place two or more round values along an axis. matplotlib would take a second to import."""
    low, high = sorted((first, last))
    least_step = (high - low) / (8 if length == WIDTH else 4)
    power = 10.0 ** math.floor(math.log10(least_step))

    def multiples(step: float) -> range:
        return range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)

    steps = [size * power for size in (1, 2, 5, 10, 20)]
    roomy = next(at for at, step in enumerate(steps) if step >= least_step)
    step = steps[roomy if len(multiples(steps[roomy])) >= 2 else roomy - 1]
    values = (at * step for at in multiples(step))
    return [(round((value - first) / (last - first) * length), f"{value:.12g}") for value in values]
