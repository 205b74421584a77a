"""One physical machine: its housing's resonances, and what sets it apart from the next."""

from dataclasses import dataclass

import numpy as np

from faultwise.arrays import Floats

# The housing's modes: frequency in Hz, damping ratio, and gain at resonance.
_MODES = np.array([(900, 0.05, 0.3), (2900, 0.04, 1.0), (4200, 0.03, 0.7), (9500, 0.03, 0.6)])
# The amplitudes in g of the first shaft harmonics at the reference speed.
_HARMONICS = np.array([0.04, 0.02, 0.008])


@dataclass(frozen=True)
class Specimen:
    """What differs between one bearing, as it is mounted, and the next."""

    modes: Floats
    harmonics: Floats
    roughness: float
    slip: float

    @classmethod
    def numbered(cls, number: int) -> "Specimen":
        rng = np.random.default_rng(number)
        return cls(
            _MODES * rng.lognormal(0, (0.06, 0.2, 0.25), _MODES.shape),
            _HARMONICS * rng.lognormal(0, 0.3, _HARMONICS.shape),
            rng.lognormal(0, 0.15),
            rng.uniform(0, 0.008),
        )

    def ring(self, force: Floats, fs: float) -> Floats:
        """Return the acceleration at the sensor for each row of forces."""
        length = force.shape[-1]
        hz = np.arange(length // 2 + 1) * fs / length
        response = np.zeros(len(hz), dtype=complex)
        for frequency, damping, gain in self.modes:
            ratio = hz / frequency
            response += 2 * damping * gain * ratio**2 / (ratio**2 - 1 - 2j * damping * ratio)
        return np.fft.irfft(np.fft.rfft(force) * response, length)
