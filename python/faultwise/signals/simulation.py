"""A simulated bearing rig, for demonstrations and tests. docs/simulation.md describes the model."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from faultwise.arrays import Floats
from faultwise.errors import InputError
from faultwise.machine.bearing import Bearing
from faultwise.scalars import positive
from faultwise.signals.recording import Recording

FAULTS = ("healthy", "inner", "outer", "ball", "cage")
MOST_SAMPLES = 1 << 27
MOST_IMPACTS = 1 << 22

# The housing's modes: frequency in Hz, damping ratio, and gain at resonance.
_MODES = np.array([(900, 0.05, 0.3), (2900, 0.04, 1.0), (4200, 0.03, 0.7), (9500, 0.03, 0.6)])
# The amplitudes in g of the first shaft harmonics at the reference speed.
_HARMONICS = np.array([0.04, 0.02, 0.008])
_REFERENCE_RPM = 1800
# An impact's impulse in g s, and the densities of rolling and sensor noise in g per root Hz.
_IMPULSE, _ROLLING, _SENSOR = 6e-4, 1.5e-3, 3e-4
# How far a ball wanders from its place in one interval between impacts, as a share of it.
_JITTER = 0.005
# The share of the bearing's circumference that the load zone would span with no preload.
_LOAD_ZONE = 0.6
_TAPS = np.arange(-7, 9)


@dataclass(frozen=True)
class _Specimen:
    """What differs between one bearing, as it is mounted, and the next."""

    modes: Floats
    harmonics: Floats
    roughness: float
    slip: float

    @classmethod
    def numbered(cls, number: int) -> "_Specimen":
        rng = np.random.default_rng(number)
        return cls(
            _MODES * rng.lognormal(0, (0.06, 0.2, 0.25), _MODES.shape),
            _HARMONICS * rng.lognormal(0, 0.3, _HARMONICS.shape),
            rng.lognormal(0, 0.15),
            rng.uniform(0, 0.008),
        )

    def response(self, hz: Floats) -> NDArray[np.complex128]:
        """Return the acceleration at the sensor for a unit force at each frequency."""
        total = np.zeros(len(hz), dtype=complex)
        for frequency, damping, gain in self.modes:
            ratio = hz / frequency
            total += 2 * damping * gain * ratio**2 / (ratio**2 - 1 - 2j * damping * ratio)
        return total


def simulate(
    fault: str = "healthy",
    *,
    seconds: float = 1.0,
    fs: float = 12000,
    rpm: float = 1797,
    bearing: Bearing | str | int = "6205",
    severity: float = 1.0,
    noise: float = 1.0,
    specimen: int = 0,
    random_state: int | np.random.Generator | None = None,
) -> Recording:
    """Record a simulated bearing, in g.

    Parameters
    ----------
    fault
        "healthy", "inner", "outer", "ball" or "cage". It becomes the recording's label.
    seconds, fs, rpm, bearing
        The recording's length, rate, shaft speed and bearing. Impacts ring mostly from 2.5 to
        4.5 kHz, so a rate under 6 kHz shows little of them.
    severity
        Scales the impacts: 1 is a plain fault, and 0.1 a faint one.
    noise
        Scales the rolling and sensor noise.
    specimen
        Which physical bearing it is. Each number has its own resonances, slip, roughness and
        unbalance, whatever the fault. With the fault it makes the recording's group.
    random_state
        Seeds the noise, the phases and the impacts' jitter.
    """
    if fault not in FAULTS:
        raise InputError(f"the rig has no fault {fault!r}; choose from {', '.join(FAULTS)}")
    if not all(0 <= value < math.inf for value in (severity, noise, specimen)):
        raise InputError("severity, noise and specimen must be 0 or more")
    fs, rpm = positive(fs, "the sampling rate"), positive(rpm, "the shaft speed")
    length = round(positive(seconds, "the length in seconds") * fs)
    if not 1 <= length <= MOST_SAMPLES:
        raise InputError(f"the rig records 1 to {MOST_SAMPLES:,} samples, not {length:,}")
    bearing = Bearing(bearing)
    rng = np.random.default_rng(random_state)
    rig = _Specimen.numbered(specimen)
    speed, shaft_hz = rpm / _REFERENCE_RPM, rpm / 60

    # White noise of unit density has this deviation at this rate.
    hiss = noise * math.sqrt(fs / 2)
    force = rng.normal(0, _ROLLING * rig.roughness * speed * hiss, length)
    signal = rng.normal(0, _SENSOR * hiss, length)
    turns = np.arange(length) * (shaft_hz / fs)
    for order, amplitude in enumerate(rig.harmonics * speed**2, start=1):
        if order * shaft_hz < fs / 2:
            signal += amplitude * np.sin(2 * np.pi * (order * turns + rng.random()))
    if fault != "healthy":
        at, strengths = _impacts(fault, bearing, rig.slip, seconds * shaft_hz, rng)
        force += _pulses(at * fs / shaft_hz, strengths * _IMPULSE * fs * severity * speed, length)
    response = rig.response(np.arange(length // 2 + 1) * fs / length)
    signal += np.fft.irfft(np.fft.rfft(force) * response, length)
    group = f"{fault}-{specimen}"
    return Recording(signal, fs, rpm, bearing, fault, group, unit="g", metadata={"simulated": True})


def _impacts(
    fault: str, bearing: Bearing, slip: float, turns: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return when the defect is struck, in turns of the shaft, and how hard."""
    # A slipping cage lags: balls pass the outer race less often, and the inner race more often.
    cage = bearing.ftf * (1 - slip)
    # The order of the impacts, and the order at which the defect goes round the load zone.
    order, travel = {
        "inner": (bearing.bpfi + bearing.bpfo * slip, 1.0),
        "outer": (bearing.bpfo * (1 - slip), 0.0),
        "ball": (2 * bearing.bsf * (1 - slip), cage),
        "cage": (cage, 0.0),
    }[fault]
    count = math.ceil(1.05 * order * turns) + 1
    if count > MOST_IMPACTS:
        raise InputError(f"the rig makes up to {MOST_IMPACTS:,} impacts, not {count:,}")
    at = (np.cumsum(rng.normal(1, _JITTER, count)) - rng.random()) / order
    strengths = rng.lognormal(0, 0.15, count)
    if travel:
        # Stribeck's load distribution, over a light preload.
        angle = 2 * np.pi * (travel * at + rng.random())
        strengths *= 0.2 + 1.3 * np.clip(1 - (1 - np.cos(angle)) / (2 * _LOAD_ZONE), 0, 1) ** 1.5
    if fault == "ball":
        # Every other impact is on the inner race, farther from the sensor.
        strengths[::2] *= 0.7
    return at, strengths


def _pulses(positions: Floats, sizes: Floats, length: int) -> Floats:
    """Return impulses that fall between samples, as an anti-aliasing filter would pass them."""
    samples = positions.astype(np.intp)[:, None] + _TAPS
    distance = samples - positions[:, None]
    shapes = sizes[:, None] * np.sinc(distance) * np.sinc(distance / _TAPS[-1])
    inside = (samples >= 0) & (samples < length)
    return np.bincount(samples[inside], shapes[inside], length).astype(float)
