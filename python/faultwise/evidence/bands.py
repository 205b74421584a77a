"""The level in each band of the spectrum, for a baseline to judge."""

from collections.abc import Sequence

import numpy as np

from faultwise import _core
from faultwise.plugins import Opinion, Plugin
from faultwise.signals.analysis import Analysis
from faultwise.signals.measurements import Measurement, Measurements
from faultwise.signals.recording import Recording
from faultwise.signals.windows import Windows, find_stretches

BANDS = 32
_LONGEST_WINDOW = 1 << 14


class BandLevels(Plugin):
    """Measures the level in 32 equal bands, where wear shows long before it moves the RMS."""

    name = "bands"

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [_measure(each.recording) for each in analyses]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        """Say nothing: a band's level means something only beside its own history."""
        return [Opinion() for _ in measurements]


def _measure(recording: Recording) -> dict[str, Measurement]:
    stretches = find_stretches(recording.columns, recording.gaps)
    longest = max((stop - start for start, stop in stretches), default=0)
    if longest < 2 * BANDS:
        return {}
    # The windows have no taper, which would hide an impact near either end of a short snapshot.
    length = min(longest, _LONGEST_WINDOW)
    hop = (longest - length) // max(-(-longest // length) - 1, 1) or length
    edges = np.linspace(0, recording.fs / 2, BANDS + 1)
    bands = np.column_stack([edges[:-1], edges[1:]])
    energies = []
    for channel in recording.columns.T:
        cut = Windows(channel, recording.fs, length, hop, stretches=stretches)
        logs = _core.features.measure(cut.signal, cut.starts, length, recording.fs, (), bands)
        energies.append(np.exp(logs).mean(axis=0))
    return {"band_levels": Measurement(10 * np.log10(energies), "dB", bands.mean(axis=1), "Hz")}
