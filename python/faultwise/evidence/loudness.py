"""How loud a recording is at its worst, which a baseline of health is compared with."""

from collections.abc import Sequence

import numpy as np

from faultwise.arrays import Floats
from faultwise.plugins import Opinion, Plugin
from faultwise.signals import signature
from faultwise.signals.analysis import Analysis, shared
from faultwise.signals.measurements import Measurement, Measurements
from faultwise.signals.recording import Recording

WIDE_BANDS = 8
_PARTS, _FEWEST_PART_SAMPLES = 10, 256


class Loudness(Plugin):
    """Measures the levels that a baseline follows, each where the recording is at its worst."""

    name = "loudness"

    window: int | None = None
    """The samples in a window; by default those of 30 to 60 shaft turns."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        measured = shared(signature.Signatures(self.window), analyses)
        return [
            own
            | {
                "loudest_part": _loudest_part(each.recording),
                "loudest_bands": Measurement(loudest_bands(own["signature"].values), "dB"),
            }
            for each, own in zip(analyses, measured, strict=True)
        ]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        return [Opinion() for _ in measurements]


def loudest_bands(signatures: Floats) -> Floats:
    """Return the highest level of the floor in a few wide bands, (channels, bands)."""
    floor = signature.floor_levels(signatures)
    bands = floor.reshape(*floor.shape[:2], WIDE_BANDS, signature.BANDS // WIDE_BANDS).mean(axis=-1)
    highest: Floats = bands.max(axis=1, initial=-np.inf)
    return highest


def _loudest_part(recording: Recording) -> Measurement:
    """Return the RMS of the loudest tenth of each channel."""
    columns = recording.columns
    parts = min(_PARTS, max(len(columns) // _FEWEST_PART_SAMPLES, 1))
    length = len(columns) // parts
    cut = columns[: parts * length].reshape(parts, length, -1)
    means = np.einsum("ijk->ik", cut) / length
    variances = np.einsum("ijk,ijk->ik", cut, cut) / length - means**2
    return Measurement(np.sqrt(np.fmax.reduce(variances).clip(0)), recording.unit)
