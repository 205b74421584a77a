"""What the history keeps of one recording, and of what a user said."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, NamedTuple

from faultwise.plugins.opinion import Finding, Level
from faultwise.signals.measurements import Measurement


def storable(text: str) -> str:
    """Return text that UTF-8 can hold. A file's name may have bytes that are no characters."""
    return text.encode("utf-8", "backslashreplace").decode()


class Point(NamedTuple):
    """A place on a machine where vibration is recorded."""

    machine: str
    name: str

    def __str__(self) -> str:
        return f"{self.machine}/{self.name}"


@dataclass(slots=True)
class Visit:
    """One recording of a point without its signal, as it was judged on its own.

    Attributes
    ----------
    path, stamp, digest
        Its file, that file's size and date of change, and a hash of its samples.
    facts
        What the user said about the point, with this recording or earlier.
    fs, unit, channels, duration
        How it was recorded. Each channel has a name or a position, or None if it is the only one.
    rpm, load
        How the machine ran, where that was stated.
    measurements
        Single values and thinned curves, by name.
    notes
        The sentences of its diagnosis: "reason", "rules", "readings", "unchecked" and "problems",
        and as "sensor" those problems that cast doubt on a sensor.
    """

    time: datetime
    level: Level
    findings: tuple[Finding, ...]
    fs: float
    unit: str | None
    channels: tuple[str | int | None, ...]
    duration: float
    rpm: float | None = None
    load: float | str | None = None
    path: str | None = None
    stamp: str | None = None
    digest: str = ""
    facts: Mapping[str, Any] = field(default_factory=dict)
    measurements: dict[str, Measurement] = field(default_factory=dict)
    notes: Mapping[str, list[str]] = field(default_factory=dict)

    @property
    def setup(self) -> str:
        """How it was recorded. Values from different setups cannot be compared."""
        return f"{self.fs:.3g} {self.unit} {self.channels}"

    @property
    def shown_path(self) -> str | None:
        """Its path, as text that can be stored and printed."""
        return self.path and storable(self.path)

    def definition(self, name: str) -> str:
        """Return a text that changes whenever the meaning of a measurement's values does."""
        each = self.measurements[name]
        return f"{name} {each.version} {each.unit} {each.values.shape} {self.setup}"


@dataclass(frozen=True, slots=True)
class Feedback:
    """What a user said about a point. It applies after the recordings up to `time`.

    Attributes
    ----------
    since, label
        The onset of the alert that was confirmed or dismissed, and the label of its recordings.
    """

    time: datetime
    kind: Literal["confirmed", "dismissed", "repaired"]
    since: datetime | None = None
    label: str | None = None
