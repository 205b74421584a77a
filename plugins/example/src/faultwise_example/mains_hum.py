"""A source of evidence, with a measurement and a fault of its own."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from faultwise import Measurement, Measurements, Recording
from faultwise.plugins import Finding, Opinion, Plugin
from faultwise.signals.analysis import Analysis


class MainsHum(Plugin):
    """Finds an electrical fault by a tone at twice the mains frequency."""

    name = "mains-hum"

    mains: float = Field(default=50.0, gt=0)
    """In Hz."""
    clear: float = Field(default=0.5, gt=0, le=1)
    """The tone's share of the RMS at which the fault is fully believed."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [{"hum_share": self._share(each.recording)} for each in analyses]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        return [self._opinion(each) for each in measurements]

    def _share(self, recording: Recording) -> Measurement:
        columns = np.nan_to_num(recording.columns - np.nanmean(recording.columns, axis=0))
        seconds = np.arange(len(columns)) / recording.fs
        tone = np.exp(-2j * np.pi * 2 * self.mains * seconds) @ columns / len(columns)
        return Measurement(np.sqrt(2) * np.abs(tone) / columns.std(axis=0))

    def _opinion(self, measured: Measurements) -> Opinion:
        shares = measured["hum_share"].values
        belief = min(float(shares.max()) / self.clear, 1.0) ** 2
        detail = f"the tone at {2 * self.mains:g} Hz is {shares.max():.0%} of the RMS"
        channel = measured.info.channel(int(shares.argmax()))
        finding = Finding("electrical", belief, None, channel, "watch", "hum_share", detail)
        return Opinion({"electrical": belief}, findings=[finding], readings=[f"Hum: {detail}."])
