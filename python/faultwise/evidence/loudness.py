"""How loud a recording is at its worst, which a baseline of health is compared with."""

from collections.abc import Sequence

import numpy as np

from faultwise.arrays import Floats
from faultwise.plugins import Opinion, Plugin
from faultwise.signals import signature
from faultwise.signals.analysis import Analysis, shared
from faultwise.signals.measurements import Measurement, Measurements

WIDE_BANDS = 8

# Each level that is followed is a weighted sum of a signature's, so one product gives them all.
_EACH = np.eye(signature.SHAPE.stop)
_LEVELS = np.column_stack(
    [
        _EACH[signature.RMS] + _EACH[signature.UNEVENNESS],
        signature.floor_levels(_EACH).reshape(len(_EACH), WIDE_BANDS, -1).mean(axis=-1),
    ]
)


class Loudness(Plugin):
    """Measures the levels that a baseline follows, each where the recording is at its worst."""

    name = "loudness"

    window: int | None = None
    """The samples in a window; by default those of 30 to 60 shaft turns."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [
            own | _named(own["signature"].values)
            for own in shared(signature.Signatures(self.window), analyses)
        ]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        return [Opinion() for _ in measurements]


def loudest_levels(signatures: Floats) -> tuple[Floats, Floats]:
    """Return the loudest tenth of any window, (channels,), and the highest floor in each wide band.

    Both are in decibels of the signal's unit.
    """
    highest = (signatures @ _LEVELS).max(axis=1, initial=-np.inf)
    return highest[:, 0], highest[:, 1:]


def _named(signatures: Floats) -> dict[str, Measurement]:
    part, bands = loudest_levels(signatures)
    return {"loudest_part": Measurement(part, "dB"), "loudest_bands": Measurement(bands, "dB")}
