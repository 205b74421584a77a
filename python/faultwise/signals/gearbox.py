"""What is measured of a gearbox: each mesh, each wheel's sidebands and each shaft's average."""

import numpy as np

from faultwise.arrays import Floats, Indices
from faultwise.machine.gears import Gears, Wheel
from faultwise.signals import synchronous
from faultwise.signals.families import heights
from faultwise.signals.measurements import Measurement
from faultwise.signals.recording import Recording
from faultwise.signals.steady import places_by_angle
from faultwise.signals.synchronous import FEWEST_TURNS as FEWEST_TURNS
from faultwise.signals.windows import find_stretches

#: The most samples that are read, unless the slowest shaft needs more for so many turns.
_LONGEST, _WANTED_TURNS = 1 << 17, 16
#: How far the true speed may lie from one that was confirmed, and from one that was only stated.
_TOLERANCES = {True: 0.005, False: 0.03}
#: Run-out gives a sound wheel its first pair of sidebands. One bad tooth spreads many more.
_SIDEBANDS = np.array([*range(-6, -1), *range(2, 7)])
_LOBE = np.arange(-2, 3)


def name_of(shaft: int, what: str) -> str:
    """Return the name of one of a shaft's measurements."""
    return f"shaft_{shaft}_{what}"


def measure_gearbox(
    recording: Recording, gears: Gears, rpm: float, confirmed: bool
) -> dict[str, Measurement]:
    """Return the measurements of a recording's longest unbroken stretch, by name."""
    per_sample = rpm / 60 / recording.fs
    stretches = find_stretches(recording.columns, recording.gaps)
    start, stop = max(stretches, key=lambda span: span[1] - span[0], default=(0, 0))
    wanted = max(_LONGEST, _WANTED_TURNS / min(gears.shaft_orders) / per_sample)
    stop = int(min(stop, start + wanted))
    if (stop - start) * per_sample * max(gears.shaft_orders) < FEWEST_TURNS or stop - start < 256:
        return {}
    columns = recording.columns[start:stop] - recording.columns[start:stop].mean(axis=0)
    samples = np.arange(stop - start)
    energies = np.array([synchronous.residual(each) ** 2 for each in columns.T])
    places = samples * 1.0
    if recording.speeds is not None and (speeds := recording.speeds[start:stop]).any():
        places, per_sample = places_by_angle(speeds), speeds.mean() / 60 / recording.fs
        columns = np.column_stack([np.interp(places, samples, each) for each in columns.T])
    turning = synchronous.follow_mesh(columns, gears, per_sample, _TOLERANCES[confirmed])
    named = _lines(columns, gears, turning, recording.unit)
    # What was taken for the mesh may be one of its sidebands, so the given speed is tried too.
    readings = [turning.turns, *([samples * per_sample] if turning.locked else [])]
    angles = [np.interp(samples, places, turns) for turns in readings]
    for shaft, order in enumerate(gears.shaft_orders, start=1):
        teeth = max(wheel.teeth for wheel in gears.wheels if wheel.shaft == shaft)
        averages = (synchronous.synchronous_levels(energies, order * a, teeth) for a in angles)
        levels = max((each for each in averages if each is not None), key=np.max, default=None)
        if levels is not None:
            degrees = np.linspace(0, 360, levels.shape[1], endpoint=False)
            peaks = np.array([synchronous.lone_peak(level) for level in levels])
            named[name_of(shaft, "average")] = Measurement(levels, recording.unit, degrees, "°")
            named[name_of(shaft, "impact")] = Measurement(levels.max(axis=1), recording.unit)
            named[name_of(shaft, "prominence")] = Measurement(peaks, "dB")
    return named


def _lines(
    columns: Floats, gears: Gears, turning: synchronous.Turning, unit: str | None
) -> dict[str, Measurement]:
    """Return each mesh's RMS, if one was found, and the height of each wheel's sidebands."""
    taper = synchronous.hann(len(columns))
    gain = np.sqrt(2 / (len(taper) * (taper @ taper)))
    amplitudes = np.abs(np.fft.rfft(columns.T * taper)) * gain
    # An order's bin is the number of its cycles in the signal.
    turns, tall = turning.turns[-1], heights(amplitudes)
    named = {}
    for number, wheel in enumerate(gears.wheels, start=1):
        named[f"wheel_{number}_sidebands"] = Measurement(_sidebands(tall, wheel, turns), "dB")
        if number % 2 and turning.locked:
            lobes = _inside(wheel.mesh * synchronous.HARMONICS[:, None] * turns + _LOBE, tall)
            mesh = np.linalg.norm(amplitudes[:, lobes], axis=1)
            named[f"mesh_{(number + 1) // 2}"] = Measurement(mesh, unit)
    return named


def _sidebands(tall: Floats, wheel: Wheel, turns: float) -> Floats:
    """Return their mean dB over the floor, around the mesh's harmonic where that is highest."""
    means = [np.zeros(len(tall))]
    for harmonic in synchronous.HARMONICS:
        bins = _inside((harmonic * wheel.mesh + _SIDEBANDS * wheel.order) * turns, tall)
        if len(bins) == len(_SIDEBANDS):
            means.append(20 * np.log10(tall[:, bins].clip(1.0)).mean(axis=1))
    highest: Floats = np.max(means, axis=0)
    return highest


def _inside(places: Floats, spectra: Floats) -> Indices:
    bins = np.rint(places).astype(np.intp).ravel()
    return bins[(bins > 0) & (bins < spectra.shape[1])]
