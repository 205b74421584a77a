"""What the report says of each recording, and how recordings are ranked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple, Self

import numpy as np

from faultwise.diagnosis.result import Diagnosis, Explanation
from faultwise.machine.classes import USUAL_CLASS
from faultwise.report import wording
from faultwise.report.curves import ENVELOPE, VELOCITY, Curve, channel_position
from faultwise.report.traces import Waveform
from faultwise.signals.measurements import Measurements
from faultwise.signals.recording import Recording

WAVEFORM_SLICES, CURVE_SLICES, MINOR_CURVE_SLICES = 250, 400, 100


class Place(NamedTuple):
    """Which recording it is."""

    name: str
    machine: str | None = None
    point: str | None = None
    time: datetime | None = None


@dataclass(frozen=True)
class Evidence:
    """What a row opens on.

    Attributes
    ----------
    diagnosis
        Without its measurements and opinions, which are too large to keep for every recording.
    facts, figures
        What is known of the recording, and each single value that was measured, as text by heading.
    curves, minor_curves
        The spectra and the curves that a finding names; and all the others.
    """

    diagnosis: Diagnosis
    explanation: Explanation
    facts: dict[str, str]
    figures: dict[str, str]
    waveform: Waveform
    close_up: Waveform | None
    curves: list[Curve]
    minor_curves: list[Curve]


@dataclass(frozen=True)
class Entry:
    """One row of a report.

    Attributes
    ----------
    velocity
        The highest channel's velocity RMS in mm/s and its zone, if it was measured.
    rank
        The entry that needs attention first has the greatest.
    """

    place: Place
    standing: wording.Standing
    headline: str
    action: str
    rank: tuple[float, ...]
    velocity: tuple[float, str] | None = None
    evidence: Evidence | None = field(default=None, repr=False)

    @classmethod
    def of(cls, recording: Recording, diagnosis: Diagnosis, name: str) -> Self:
        """Keep what the report shows of a recording and its diagnosis. Nothing is measured."""
        measured = diagnosis.measurements
        if measured is None:
            measured = Measurements(recording.info, recording.rpm)
        return cls(
            Place(name, recording.machine, recording.point, recording.time),
            wording.standing(diagnosis),
            wording.headline(diagnosis),
            diagnosis.action,
            wording.rank(diagnosis),
            _velocity(measured),
            _evidence(recording, diagnosis, measured),
        )

    @classmethod
    def failed(cls, place: Place, message: str) -> Self:
        """Return the entry of a recording that could not be diagnosed."""
        rank = (-wording.STANDINGS.index("failed"),)
        return cls(place, "failed", "not diagnosed", message, rank)


def _evidence(recording: Recording, diagnosis: Diagnosis, measured: Measurements) -> Evidence:
    findings = diagnosis.findings
    leading = dict.fromkeys([VELOCITY, ENVELOPE, *(each.measurement or "" for each in findings)])
    curves = (Curve.of(measured, name, findings, CURVE_SLICES) for name in leading)
    others = (name for name in measured if name not in leading)
    minor_curves = (Curve.of(measured, name, (), MINOR_CURVE_SLICES) for name in others)
    channel = shown_channel(recording, diagnosis)
    close_up = None
    if diagnosis.level != "unusable" and np.isfinite(recording.columns[:, channel]).any():
        close_up = Waveform.close_up(recording, channel, WAVEFORM_SLICES, measured.rpm)
    return Evidence(
        replace(diagnosis, measurements=None, opinions={}),
        diagnosis.explain(),
        _facts(recording, measured),
        dict(_values(measured)),
        Waveform.of(recording, channel, WAVEFORM_SLICES),
        close_up,
        [*filter(None, curves)],
        [*filter(None, minor_curves)],
    )


def shown_channel(recording: Recording, diagnosis: Diagnosis) -> int:
    """Return the position of the channel with the worst finding, else a problem, else most RMS."""
    measured = diagnosis.measurements
    if measured is None:
        return 0
    named = [each.channel for each in diagnosis.findings]
    named += [each.channel for each in sorted(diagnosis.problems, key=lambda p: not p.fatal)]
    positions = (channel_position(measured.info, channel) for channel in named)
    loudest = int(np.nan_to_num(measured["rms"].values).argmax()) if "rms" in measured else 0
    position = next((each for each in positions if each is not None), loudest)
    # A model measures only its own channels, in its own order.
    if recording.channels and measured.info.channels:
        names = [name.casefold() for name in recording.channels]
        if (name := measured.info.channels[position].casefold()) in names:
            return names.index(name)
    return position


def _velocity(measured: Measurements) -> tuple[float, str] | None:
    if "velocity_rms" not in measured:
        return None
    highest = float(np.fmax.reduce(measured["velocity_rms"].values))
    limits = measured.info.machine_class or USUAL_CLASS
    return (highest, limits.zone(highest)) if math.isfinite(highest) else None


def _values(measured: Measurements) -> Iterator[tuple[str, str]]:
    for name, each in measured.single_values().items():
        if np.isfinite(each.values).any():
            figures = (wording.figure(v) if math.isfinite(v) else "none" for v in each.values)
            yield wording.title(name), f"{' / '.join(figures)} {each.unit or ''}".strip()


def _facts(recording: Recording, measured: Measurements) -> dict[str, str]:
    info, speed = measured.info, None
    if measured.rpm:
        source = "confirmed" if measured.speed_confirmed else "as stated"
        speed = f"{measured.rpm:,.0f} rpm, {source}"
    facts = {
        "Speed": speed,
        "Bearing": info.bearing or (info.bearing_name and f"{info.bearing_name}, geometry unknown"),
        "Gears": info.gears,
        "Machine class": info.machine_class,
        "Length": f"{wording.figure(recording.duration)} s at {recording.fs:,.0f} Hz",
        "Channels": info.channels and ", ".join(info.channels),
        "Group": None if recording.group == recording.machine else recording.group,
        "Labelled": recording.label,
    }
    return {heading: str(fact) for heading, fact in facts.items() if fact is not None}
