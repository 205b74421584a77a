"""How loud a recording is at its worst, which a baseline of health is compared with."""

from collections.abc import Sequence

import numpy as np

from faultwise.arrays import Floats
from faultwise.plugins import Opinion, Plugin
from faultwise.signals import signature
from faultwise.signals.analysis import Analysis, shared
from faultwise.signals.measurements import Measurement, Measurements

WIDE_BANDS = 8


class Loudness(Plugin):
    """Measures the levels that a baseline follows, each where the recording is at its worst."""

    name = "loudness"

    window: int | None = None
    """The samples in a window; by default those of 30 to 60 shaft turns."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [
            own | _loudest(own["signature"].values)
            for own in shared(signature.Signatures(self.window), analyses)
        ]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        return [Opinion() for _ in measurements]


def loudest_bands(signatures: Floats) -> Floats:
    """Return the highest level of the floor in a few wide bands, (channels, bands)."""
    floor = signature.floor_levels(signatures)
    bands = floor.reshape(*floor.shape[:2], WIDE_BANDS, signature.BANDS // WIDE_BANDS).mean(axis=-1)
    highest: Floats = bands.max(axis=1, initial=-np.inf)
    return highest


def _loudest(signatures: Floats) -> dict[str, Measurement]:
    """Return the loudest tenth of any window, in decibels of the signal's unit, and the bands."""
    parts = signatures[..., signature.RMS] + signatures[..., signature.UNEVENNESS]
    return {
        "loudest_part": Measurement(parts.max(axis=1, initial=-np.inf), "dB"),
        "loudest_bands": Measurement(loudest_bands(signatures), "dB"),
    }
