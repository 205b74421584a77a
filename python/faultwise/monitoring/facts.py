"""Facts about a point, which are given once and remembered."""

from collections.abc import Mapping, Sized
from dataclasses import replace
from typing import Any

from faultwise.errors import InputError
from faultwise.io.options import NAMES, ReadingOptions, parse_options
from faultwise.monitoring.visit import Point, storable
from faultwise.signals.recording import Recording, Source, loaded

UNNAMED = Point("machine", "main")

_OF_THE_MACHINE = ("rpm", "bearing", "gears", "machine_class", "directions", "unit")
_NOT_REMEMBERED = ("time", "machine", "point", "bearing_name", "reader")
_OF_THE_FILES = tuple(n for n in NAMES if n not in (*_OF_THE_MACHINE, *_NOT_REMEMBERED))


def point_of(source: object) -> Point:
    """Return the point that a recording, or a manifest's row, belongs to."""
    machine, point, channel = (getattr(source, n, None) for n in ("machine", "point", "channel"))
    unnamed = UNNAMED.name if channel is None else f"channel {channel}"
    return Point(storable(machine or UNNAMED.machine), storable(point or unnamed))


def stated(source: object) -> dict[str, Any]:
    """Return the facts that come with a recording or a manifest's row, as plain data."""
    names = _OF_THE_MACHINE + _OF_THE_FILES * isinstance(source, ReadingOptions)
    facts = {name: getattr(source, name, None) for name in names}
    facts["bearing"] = facts["bearing"] or getattr(source, "bearing_name", None)
    if isinstance(facts["rpm"], Sized):  # a speed for each sample
        del facts["rpm"]
    return {name: _plain(value) for name, value in facts.items() if value is not None}


def load(source: Source, remembered: Mapping[str, Any]) -> Recording:
    """Read a recording, with remembered facts for those that neither it nor its file states."""
    filled: Source = source
    if isinstance(source, ReadingOptions):
        reading = {n: remembered.get(n) for n in _OF_THE_FILES if getattr(source, n) is None}
        filled = replace(source, **parse_options(reading))
    try:
        recording = loaded(filled)
    except InputError as error:
        # The logger may have changed, to one whose files say otherwise.
        try:
            recording = loaded(source)
        except InputError:
            raise error from None
    own = stated(recording)
    lacking = {n: remembered[n] for n in _OF_THE_MACHINE if n in remembered and n not in own}
    if len(lacking.get("directions", ())) != recording.columns.shape[1]:
        lacking.pop("directions", None)
    return replace(recording, **lacking) if lacking else recording


def _plain(value: object) -> Any:
    if isinstance(value, list | tuple):
        return [each if each is None else _plain(each) for each in value]
    return value if isinstance(value, int | float | str) else str(value)
