"""A shaft's turning, at a steady or a changing speed."""

import numpy as np
from numpy.typing import ArrayLike

from faultwise.arrays import Floats, as_floats
from faultwise.errors import InputError
from faultwise.scalars import positive

#: The speed at which the rig's levels are stated.
REFERENCE_RPM = 1800
MOST_IMPACTS = 1 << 22
_TAPS = np.arange(-7, 9)


class Shaft:
    """Where the shaft is at each sample. `rpm` is one speed, or several spread evenly in time."""

    def __init__(self, rpm: ArrayLike, fs: float, length: int) -> None:
        given = as_floats(rpm, "the shaft speed").ravel()
        for extreme in (given.min(), given.max()) if len(given) else (None,):
            positive(extreme, "the shaft speed")
        samples = np.arange(length)
        self.fs, self.length = fs, length
        self.steady = len(given) == 1
        self.rpm = np.interp(samples, np.linspace(0, length - 1, len(given)), given)
        self.mean_rpm = float(given[0] if self.steady else self.rpm.mean())
        self.hz = self.mean_rpm / 60
        self.speed = self.rpm / REFERENCE_RPM
        # The turns by which the shaft is ahead of one at the mean speed.
        self._lead = np.cumsum(self.rpm - self.mean_rpm) / (60 * fs)
        self.turns = samples * (self.hz / fs) + self._lead

    def tone(self, order: float, phase: float) -> Floats:
        """Return a unit sine at an order, silent where it would lie above half the rate."""
        sine: Floats = np.sin(2 * np.pi * (order * self.turns + phase))
        return sine * (order * self.rpm / 60 < self.fs / 2)

    def strikes(self, at: Floats, impulses: Floats) -> Floats:
        """Return the force of impacts at these turns, whose impulses grow with the speed."""
        positions = (at - np.interp(at, self.turns, self._lead)) * self.fs / self.hz
        return pulses(positions, impulses * np.interp(at, self.turns, self.speed), self.length)


def impact_count(expected: float) -> int:
    """Return how many impacts to draw so that they outlast the recording, jitter and all."""
    count = int(np.ceil(1.05 * expected)) + 1
    if count > MOST_IMPACTS:
        raise InputError(f"the rig makes up to {MOST_IMPACTS:,} impacts, not {count:,}")
    return count


def pulses(positions: Floats, sizes: Floats, length: int) -> Floats:
    """Return impulses that fall between samples, as an anti-aliasing filter would pass them."""
    samples = positions.astype(np.intp)[:, None] + _TAPS
    distance = samples - positions[:, None]
    shapes = sizes[:, None] * np.sinc(distance) * np.sinc(distance / _TAPS[-1])
    inside = (samples >= 0) & (samples < length)
    return np.bincount(samples[inside], shapes[inside], length).astype(float)
