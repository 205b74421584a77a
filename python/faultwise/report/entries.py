"""What the report says of each recording, and how recordings are ranked."""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

import numpy as np

from faultwise.diagnosis.result import Diagnosis, Explanation
from faultwise.errors import InputError
from faultwise.report.traces import Spectrum, Waveform
from faultwise.signals.recording import Recording

WAVEFORM_SLICES, SPECTRUM_SLICES = 250, 500

_HEALTHY = re.compile(
    r"(healthy?|normal|nominal|good|ok|okay|baseline|sound|undamaged|intact|no ?fault|fault ?free)"
    r"( (bearing|gear|state|condition|\d+))*"
)


class Status(IntEnum):
    """How much a recording needs attention, the most first."""

    FAULT = 0
    UNKNOWN = 1
    UNUSABLE = 2
    HEALTHY = 3


@dataclass(frozen=True)
class Entry:
    """One recording in a report, without its samples.

    Attributes
    ----------
    facts
        What is known of the recording, as text by heading.
    velocity
        The highest channel's velocity RMS from 10 to 1,000 Hz in mm/s, if the unit is known.
    failure
        Why there is no diagnosis, if there is none.
    """

    name: str
    diagnosis: Diagnosis | None = None
    explanation: Explanation | None = None
    facts: dict[str, str] = field(default_factory=dict)
    waveform: Waveform | None = None
    close_up: Waveform | None = None
    spectrum: Spectrum | None = None
    velocity: float | None = None
    failure: str | None = None

    @classmethod
    def of(cls, recording: Recording, diagnosis: Diagnosis, unnamed: str = "recording") -> Self:
        """Keep what the report shows of a recording and its diagnosis."""
        from faultwise.signals.velocity import velocity_rms

        spectrum = velocity = None
        if not any(problem.fatal for problem in diagnosis.problems):
            with suppress(InputError):  # It is too short.
                spectrum = Spectrum.of(recording, None, SPECTRUM_SLICES)
            with suppress(InputError):  # It has no unit, or too low a rate.
                velocity = float(np.max(velocity_rms(recording)))
        return cls(
            recording.path or unnamed,
            diagnosis,
            diagnosis.explain(),
            _facts(recording),
            Waveform.of(recording, spectrum.channel if spectrum else 0, WAVEFORM_SLICES),
            Waveform.close_up(recording, spectrum.channel, WAVEFORM_SLICES) if spectrum else None,
            spectrum,
            velocity,
        )

    @property
    def strength(self) -> float | None:
        """The strongest bearing fault pattern's decibels, if patterns could be measured."""
        return self.spectrum.strength if self.spectrum else None

    def status(self, healthy: Collection[Hashable]) -> Status:
        """Return how much attention the recording needs."""
        if self.diagnosis is None or any(problem.fatal for problem in self.diagnosis.problems):
            return Status.UNUSABLE
        if self.diagnosis.verdict is None:
            return Status.UNKNOWN
        return Status.HEALTHY if self.diagnosis.verdict in healthy else Status.FAULT


def worst_first(entries: Iterable[Entry], healthy: Collection[Hashable]) -> list[Entry]:
    """Rank by status, then the strength of the fault pattern, then the belief in any fault."""

    def rank(entry: Entry) -> tuple[Status, float, float]:
        beliefs = entry.diagnosis.beliefs if entry.diagnosis else {}
        in_faults = sum(belief for label, belief in beliefs.items() if label not in healthy)
        return entry.status(healthy), -(entry.strength or 0.0), -in_faults

    return sorted(entries, key=rank)


def healthy_labels(
    labels: Sequence[Hashable], chosen: Iterable[Hashable] | None = None
) -> list[Hashable] | None:
    """Return the labels that mean health: those chosen, else those named so. None if none is."""
    if chosen is None:
        named = [label for label in labels if _HEALTHY.fullmatch(_words(label))]
        return named or None
    by_words = {_words(label): label for label in labels}
    try:
        return [label if label in labels else by_words[_words(label)] for label in chosen]
    except KeyError as error:
        listed = ", ".join(map(str, labels))
        raise InputError(
            f"there is no class {error} to count as healthy; choose from {listed}"
        ) from None


def _words(label: Hashable) -> str:
    return " ".join(re.findall(r"[^\W_]+", str(label).casefold()))


def _facts(recording: Recording) -> dict[str, str]:
    facts = {
        "Speed": recording.rpm and f"{recording.rpm:,.0f} rpm",
        "Bearing": recording.bearing,
        "Length": f"{recording.duration:,.3g} s at {recording.fs:,.0f} Hz",
        "Channels": recording.channels and ", ".join(recording.channels),
        "Group": recording.group,
        "Labelled": recording.label,
    }
    return {heading: str(fact) for heading, fact in facts.items() if fact is not None}
