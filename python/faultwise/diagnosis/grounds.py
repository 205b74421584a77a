"""What a trained diagnoser's verdict rests on, in words and physical units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultwise import _core
from faultwise.arrays import Floats
from faultwise.brb.rules import FiredRule, Rule
from faultwise.diagnosis.conditions import single_tolerance
from faultwise.diagnosis.observations import BANDS
from faultwise.diagnosis.result import LEAST_ACTIVATION
from faultwise.evidence.bearing import channel_phrases, describe_patterns
from faultwise.signals.envelope import (
    ASSUMED_RPM,
    FLOOR,
    KURTOSIS,
    MODULATION,
    RMS,
    SHAPE,
    STRENGTH,
    TILT,
    TONES,
)
from faultwise.signals.signal_format import SignalFormat


class Condition(NamedTuple):
    """One known condition: its name, its signature and the attributes' weights."""

    name: str
    levels: Floats
    weights: Floats


@dataclass(slots=True)
class LearnedGrounds:
    """One recording's mean readings, and the rules and conditions that they came nearest to."""

    fired: Sequence[tuple[Rule, float]]
    nearest: tuple[Condition, float, float]
    """With its distance and tolerance."""
    rival: tuple[Condition, float] | None
    """The nearest condition of another class, with its distance."""
    levels: Floats
    patterns: Floats
    rpm: float | None
    usual_rpm: float | None
    signal_format: SignalFormat
    classifier_rules: Sequence[FiredRule] = ()

    def rules(self) -> list[FiredRule]:
        """Return the leading rules."""
        readings = self.nearest[1], float(self.patterns[:, STRENGTH].max())
        own = [FiredRule(*fired, readings) for fired in self.fired if fired[1] >= LEAST_ACTIVATION]
        return [*self.classifier_rules, *own]

    def readings(self) -> list[str]:
        """Return the fault patterns, the nearest conditions and the level, a sentence each."""
        form, (own, distance, tolerance) = self.signal_format, self.nearest
        sentences = describe_patterns(self.patterns, form.fs, self.rpm, self._channels)
        squares = (self.levels - own.levels) ** 2
        widest = self._difference(own, squares * own.weights)
        sentences.append(
            f"The spectrum is {distance:.1f} dB a band from that of {own.name}, which tolerates "
            f"{tolerance:.1f} dB. It differs most in {widest}."
        )
        if self.rival is not None:
            other, other_distance = self.rival
            against = (self.levels - other.levels) ** 2 - squares
            telling = self._difference(other, against * other.weights)
            sentences.append(
                f"The nearest other class is {other.name}, at {other_distance:.1f} dB. "
                f"What most tells against it is {telling}."
            )
        gain = 20 * np.log10(self.rpm / self.usual_rpm) if self.rpm and self.usual_rpm else 0.0
        unit = f" {form.unit}" if form.unit else ""
        for channel, levels in zip(self._channels, self.levels, strict=True):
            rms, kurtosis = 10 ** ((levels[RMS] + gain) / 20), 10 ** (levels[KURTOSIS] / 10)
            sentences.append(
                f"The RMS is {rms:.3g}{unit} and the kurtosis {kurtosis:.1f}{channel}."
            )
        return sentences

    def outlier(self) -> str | None:
        """Name the level or tone that sets it apart from the nearest condition, if one does."""
        own, distance, tolerance = self.nearest
        gaps = (np.abs(self.levels - own.levels) * (own.weights > 0))[:, : SHAPE.start]
        stands_out = gaps.max() > single_tolerance(max(distance, tolerance))
        return self._difference(own, gaps) if stands_out else None

    @property
    def _channels(self) -> tuple[str, ...]:
        return channel_phrases(self.signal_format.channel_count, self.signal_format.channels)

    def _difference(self, condition: Condition, scores: Floats) -> str:
        channel, attribute = divmod(int(scores.argmax()), scores.shape[1])
        excess = self.levels[channel, attribute] - condition.levels[channel, attribute]
        name = _attribute_name(attribute, self.signal_format.fs, self.rpm)
        direction = "higher" if excess > 0 else "lower"
        return f"{name}{self._channels[channel]}, {abs(excess):.1f} dB {direction}"


def _attribute_name(attribute: int, fs: float, rpm: float | None) -> str:
    if attribute >= SHAPE.start:
        first, last = _core.envelope.SHAPE_SPAN
        edges = np.linspace(first, last, BANDS + 1) * fs
        low, high = edges[attribute - SHAPE.start :][:2]
        return f"the band from {low:.0f} to {high:.0f} Hz"
    if attribute >= TONES.start:
        low, high = _core.envelope.LINE_EDGES[attribute - TONES.start :][:2]
        hz = (rpm or min(ASSUMED_RPM, 0.6 * fs)) / 60
        if rpm and high - low == 1:
            return f"the tone at {low + 0.5:g} x shaft speed ({(low + 0.5) * hz:.1f} Hz)"
        return f"the tones from {low * hz:.0f} to {high * hz:.0f} Hz"
    return {
        RMS: "the RMS",
        FLOOR: "the broadband level",
        TILT: "the high frequencies against the low",
        KURTOSIS: "the kurtosis",
        MODULATION: "the once-a-turn modulation" if rpm else "the slow modulation",
    }[attribute]
