"""The curves that a diagnosis measured, thinned for plotting, with the orders to look for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from faultwise.arrays import Floats
from faultwise.plugins.opinion import Finding
from faultwise.report.traces import MUTED, TRACE
from faultwise.report.wording import title
from faultwise.signals.measurements import Measurements
from faultwise.signals.recording import RecordingInfo

VELOCITY, ENVELOPE = "velocity_spectrum", "envelope_spectrum"

# Each part's first line is captioned too, for readers who cannot tell the colours apart.
_PARTS = {
    "inner": ("inner race", "#d55e00"),
    "outer": ("outer race", "#009e73"),
    "ball": ("ball", "#8a3ffc"),
    "cage": ("cage", "#0072b2"),
}
_FOUND = "#e69f00"
_TIMES = "\N{MULTIPLICATION SIGN}"
_HARMONICS, _SHAFT_HARMONICS, _NAMED_SHAFT_HARMONICS = 4, 10, 3
_ROTOR_FAULTS = ("unbalance", "misalignment", "looseness")


@dataclass(frozen=True)
class Marks:
    """Lines across a plot, at the harmonics of one rate.

    Attributes
    ----------
    found
        Whether a finding lies on them.
    captions
        What to write above the first few.
    """

    name: str
    places: tuple[float, ...]
    colour: str
    found: bool = False
    captions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Curve:
    """One channel of a measured curve, in at most some hundred points that keep every peak."""

    name: str
    x: Floats
    y: Floats
    x_unit: str | None
    unit: str | None
    channel: str | int | None
    marks: tuple[Marks, ...] = ()

    @classmethod
    def of(
        cls, measured: Measurements, name: str, findings: Sequence[Finding], slices: int
    ) -> Self | None:
        """Return the named curve, of the channel that shows most; None if there is none."""
        curve = measured.by_name.get(name)
        if curve is None or curve.axis is None or curve.values.shape[1:] != np.shape(curve.axis):
            return None
        findings = [finding for finding in findings if _shows(name, finding)]
        position = channel_position(measured.info, findings[0].channel) if findings else None
        if position is None or position >= len(curve.values):
            position = int(np.fmax.reduce(curve.values, axis=1, initial=-np.inf).argmax())
        x, y, x_unit = np.asarray(curve.axis, float), curve.values[position], curve.axis_unit
        known = np.isfinite(x) & np.isfinite(y)
        x, y = x[known], y[known]
        if len(x) < 2 or x.min() == x.max():
            return None

        marks: tuple[Marks, ...] = ()
        if measured.rpm and x_unit in ("Hz", "orders"):
            turn = measured.rpm / 60
            x, x_unit = x * (turn if x_unit == "orders" else 1), "Hz"
            series = list(_series(name, measured.info, findings, turn))
            if name in (VELOCITY, ENVELOPE):
                x, y = _up_to_last_line(x, y, series, 0.1 if name == VELOCITY else 0.8)
            marks = tuple(each for marks in series if (each := _within(marks, x.min(), x.max())))
        x, y = _thinned(x, y, slices)
        return cls(name, x, y, x_unit, curve.unit, measured.info.channel(position), marks)

    @property
    def title(self) -> str:
        return title(self.name)

    @property
    def x_title(self) -> str:
        return "Frequency (Hz)" if self.x_unit == "Hz" else title(self.x_unit or "")

    @property
    def x_range(self) -> tuple[float, float]:
        return min(float(self.x.min()), 0), float(self.x.max())

    @property
    def y_range(self) -> tuple[float, float]:
        """A scale on which mere noise does not look like peaks."""
        low, high = min(float(self.y.min()), 0), max(float(self.y.max()), 0)
        if self.name in (VELOCITY, ENVELOPE):
            low, high = 0, max(high, 6 * float(np.median(self.y)), 20 * (self.unit == "dB"))
        return low, high + (0.08 * (high - low) or 1)


def channel_position(info: RecordingInfo, channel: str | int | None) -> int | None:
    """Return the position of the channel that a finding or a problem names, if it names one."""
    names = [info.channel(position) for position in range(info.channel_count)]
    return names.index(channel) if channel is not None and channel in names else None


def _shows(name: str, finding: Finding) -> bool:
    """Whether a finding's order would stand out in this curve."""
    if name == VELOCITY:
        return finding.fault not in (*_PARTS, "bearing")
    return finding.fault not in _ROTOR_FAULTS if name == ENVELOPE else finding.measurement == name


def _series(
    name: str, info: RecordingInfo, findings: Sequence[Finding], turn: float
) -> Iterator[Marks]:
    def harmonics(order: float, count: int = _HARMONICS) -> tuple[float, ...]:
        return tuple(number * order * turn for number in range(1, count + 1))

    # A finding's own order allows for slip, and for a ball that strikes once in a spin.
    found = {each.fault: each.order for each in reversed(findings) if each.order}
    if name == VELOCITY:
        captions = tuple(f"{n + 1}{_TIMES}" for n in range(_NAMED_SHAFT_HARMONICS))
        yield Marks("shaft", harmonics(1, _SHAFT_HARMONICS), MUTED, captions=captions)
        # The two wheels of a pair have one mesh.
        for wheel in info.gears.wheels[::2] if info.gears else ():
            yield Marks("gear mesh", harmonics(wheel.mesh, 2), TRACE, captions=("mesh",))
    if name == ENVELOPE and (bearing := info.bearing):
        orders = bearing.bpfi, bearing.bpfo, 2 * bearing.bsf, bearing.ftf
        for (fault, (part, colour)), order in zip(_PARTS.items(), orders, strict=True):
            yield Marks(part, harmonics(found.get(fault, order)), colour, fault in found, (fault,))
            found.pop(fault, None)
    for fault, order in found.items():
        yield Marks(fault, harmonics(order, 1 if name == VELOCITY else _HARMONICS), _FOUND, True)


def _up_to_last_line(
    x: Floats, y: Floats, series: Sequence[Marks], share: float
) -> tuple[Floats, Floats]:
    """Cut a spectrum after its marks and its lines of this share of the highest."""
    marked = [place for marks in series for place in marks.places if place <= x.max()]
    if not marked:
        return x, y
    shown = x <= 1.1 * max([*x[y >= share * y.max()], *marked, x[1]])
    return x[shown], y[shown]


def _within(marks: Marks, low: float, high: float) -> Marks | None:
    places = tuple(place for place in marks.places if min(low, 0) <= place <= high)
    captions = marks.captions[: len(places)]
    return Marks(marks.name, places, marks.colour, marks.found, captions) if places else None


def _thinned(x: Floats, y: Floats, slices: int) -> tuple[Floats, Floats]:
    """Keep the highest point in each of `slices` equal stretches of the axis."""
    stretches = np.minimum((x - x.min()) / np.ptp(x) * slices, slices - 1).astype(int)
    ranked = np.lexsort((-y, stretches))
    kept = ranked[np.flatnonzero(np.diff(stretches[ranked], prepend=-1))]
    return x[kept], y[kept].astype(float)
