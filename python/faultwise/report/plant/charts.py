"""The geometry of the plant report's charts, which share a machine's axis of time."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count, groupby

import numpy as np
from PIL import Image

from faultwise.arrays import Floats
from faultwise.monitoring.state import State
from faultwise.monitoring.trends import Trend
from faultwise.report.drawing import line_path, round_ticks

WIDTH, HEIGHT, SPARK_HEIGHT = 300, 84, 52
"""The area inside a chart's axes, and the height of a row's small trend at that width."""

_MOST_TICKS = 5
_STEPS = [
    *(timedelta(minutes=n) for n in (1, 2, 5, 15, 30)),
    *(timedelta(hours=n) for n in (1, 2, 6, 12)),
    *(timedelta(days=n) for n in (1, 2, 7, 14)),
]
_LOG_FROM = 12
"""A trend whose values span this factor gets a logarithmic axis."""

Ticks = list[tuple[int, str]]


@dataclass(frozen=True)
class TimeAxis:
    """The span of a machine's recordings."""

    start: datetime
    end: datetime

    def place(self, time: datetime) -> float:
        """Return a time's position. A lone recording stands in the middle."""
        return (
            (time - self.start) / (self.end - self.start) * WIDTH if self.end > self.start else 150
        )

    @cached_property
    def ticks(self) -> Ticks:
        """Round times, each with its position and text."""
        least = (self.end - self.start) / _MOST_TICKS
        if step := next((step for step in _STEPS if step >= least), None):
            first = self.start.replace(hour=0, minute=0, second=0, microsecond=0)
            times: Iterator[datetime] = (
                first + n * step for n in count((self.start - first) // step)
            )
        else:
            times = _months(self.start, math.ceil(least / timedelta(days=31)))
        ticks = []
        while (time := next(times)) <= self.end:
            if time >= self.start:
                text = f"{time:%H:%M}" if time.hour or time.minute else f"{time.day} {time:%b}"
                ticks.append((round(self.place(time)), text if step else f"{time:%b %Y}"))
        return ticks or [(round(self.place(self.start)), f"{self.start:%H:%M}")]


@dataclass
class Chart:
    """A trend as SVG paths, or spectra over time as a picture.

    Attributes
    ----------
    paths
        Each path by its class, in the order of drawing.
    marks
        Heights that are ruled across and named, such as a fault's order.
    """

    title: str
    note: str
    y_ticks: Ticks
    paths: dict[str, str] = field(default_factory=dict)
    marks: Ticks = field(default_factory=list)
    picture: str | None = None


def trend_chart(
    title: str,
    pieces: Sequence[Trend],
    axis: TimeAxis,
    zones: Sequence[tuple[float, str]] = (),
    height: int = HEIGHT,
) -> Chart:
    """Draw a measurement. Its `pieces` had different definitions, and are not joined."""
    series = [np.array([each.values, each.baselines, each.limits]) for each in pieces]
    low = min(float(np.nanmin(each)) for each in series)
    high = max(float(np.nanmax(each)) for each in series)
    unit = pieces[-1].unit
    logarithmic = unit != "dB" and low > 0 and high > _LOG_FROM * low
    if logarithmic:
        low, high = math.log10(low), math.log10(high)
    elif unit != "dB":
        low = min(low, 0)
    margin = 0.06 * (high - low) or abs(high) or 1.0
    low, high = low - margin * (logarithmic or low != 0), high + margin

    def depths(values: Floats) -> Floats:
        return (high - (np.log10(values) if logarithmic else values)) / (high - low) * height

    chart = Chart(
        title, unit or "", _log_ticks(low, high) if logarithmic else round_ticks(high, low, height)
    )
    xs = [np.array([*map(axis.place, each.times)]) for each in pieces]
    for kind, row in (("baseline", 1), ("limit", 2), ("value", 0)):
        lines = (_line(x, depths(each[row])) for x, each in zip(xs, series, strict=True))
        chart.paths[kind] = "".join(lines)
    places = ((round(float(depths(np.array(value)))), name) for value, name in zones)
    chart.marks = [(y, name) for y, name in places if 0 <= y <= height]
    return chart


def level_spans(states: Sequence[State], axis: TimeAxis) -> list[tuple[str, float, float]]:
    """Return each run of one level, with where it starts and how wide it is."""
    runs = [next(run) for _, run in groupby(states, lambda state: state.level)]
    starts = [axis.place(state.time) for state in runs]
    ends = [*starts[1:], axis.place(states[-1].time)]
    return [
        (state.level, round(start, 1), round(max(end - start, 1.5), 1))
        for state, start, end in zip(runs, starts, ends, strict=True)
    ]


def picture(
    shades: Floats, times: Sequence[datetime], axis: TimeAxis, colours: Sequence[str]
) -> str:
    """Return (recordings, lines) shades from 0 to 1 as a PNG's address, with time running right."""
    places = np.array([*map(axis.place, times)])
    columns = (np.arange(len(times)) + 0.5) / len(times) * WIDTH
    nearest = np.abs(columns[:, None] - places).argmin(axis=1)
    pixels = np.rint(np.nan_to_num(shades[nearest]).clip(0, 1) * 15)
    # Time in which nothing was recorded stays blank.
    usual = np.median(np.diff(places)) if len(places) > 1 else WIDTH
    pixels[np.abs(columns - places[nearest]) > max(2 * usual, WIDTH / len(times))] = 0
    image = Image.fromarray(np.ascontiguousarray(pixels.T[::-1], np.uint8))
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    ramp = [np.interp(np.linspace(0, len(stops) - 1, 16), range(len(stops)), c) for c in stops.T]
    image.putpalette(np.array(ramp, np.uint8).T.tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", bits=4)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _line(x: Floats, y: Floats) -> str:
    """Return a path that is broken at NaN, and has no point amid a level stretch."""
    edges = np.flatnonzero(np.diff(np.isfinite(y), prepend=False, append=False))
    paths = []
    for start, stop in edges.reshape(-1, 2).tolist():
        own = np.rint(y[start:stop])
        kept = np.ones(len(own), bool)
        kept[1:-1] = (own[1:-1] != own[:-2]) | (own[1:-1] != own[2:])
        paths.append(line_path(x[start:stop][kept], own[kept]))
    return "".join(paths)


def _log_ticks(low: float, high: float) -> Ticks:
    digits = (1, 3) if high - low < 2.5 else (1,)
    powers = range(math.floor(low), math.ceil(high) + 1, math.ceil((high - low) / 5))
    values = [digit * 10.0**power for power in powers for digit in digits]
    places = ((round((high - math.log10(v)) / (high - low) * HEIGHT), f"{v:g}") for v in values)
    return [(y, text) for y, text in places if 0 <= y <= HEIGHT]


def _months(start: datetime, step: int) -> Iterator[datetime]:
    for month in count(12 * start.year + start.month - 1, step):
        yield datetime(month // 12, month % 12 + 1, 1, tzinfo=start.tzinfo)
