"""What was understood of a file, also of one that is refused."""

from dataclasses import dataclass, field

from faultwise.errors import InputError, describe
from faultwise.io.contents import Role
from faultwise.io.interpretation import Interpretation
from faultwise.io.manifest import ManifestRow
from faultwise.io.reading import PIECE_VALUES, columns_of, refusing
from faultwise.io.selection import Selector
from faultwise.signals.quality import find_problems
from faultwise.signals.recording import Recording


@dataclass
class Column:
    """One column of a file. `use` says what it is read as, if it is read."""

    position: int
    name: str | None
    unit: str | None
    samples: int
    role: str
    use: str | None = None


@dataclass
class Inspection:
    """Facts about a recording, notes on how its file is written, and what is wrong with it."""

    facts: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    columns: list[Column] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    refusal: str | None = None


def inspected(row: ManifestRow) -> Inspection:
    """Read a recording as far as that goes, and return what was understood."""
    found = Inspection()
    try:
        selector = columns_of(row.path, row, row.uses)
        for topic, text in selector.contents.notes:
            found.notes.setdefault(topic, []).append(text)
        found.columns = _columns(selector)
        with refusing(selector.contents.advice):
            meaning = Interpretation(selector, row, row.path.name)
            found.columns = _columns(meaning.selector)
            for signal in meaning.signals:
                found.columns[selector.channels.index(signal)].use = "as vibration"
            for rows in meaning.pieces(PIECE_VALUES):
                piece = meaning.recording(rows)
                found.facts = found.facts or _facts(meaning, piece)
                later = f"from {rows.start / piece.fs:.0f} s on: " * bool(rows.start)
                found.problems += [f"{later}{problem}" for problem in find_problems(piece)]
        for role, column in meaning.used.items():
            found.columns[selector.channels.index(column)].use = f"for the {role}"
    except (InputError, OSError) as error:
        found.refusal = describe(error)
    return found


def _columns(selector: Selector) -> list[Column]:
    return [
        Column(
            at,
            "/".join(filter(None, (channel.section, channel.name or channel.alias))) or None,
            channel.unit or (selector.contents.unit if role is Role.SIGNAL else None),
            len(channel.values),
            role.value,
        )
        for at, (channel, role) in enumerate(zip(selector.channels, selector.roles, strict=True))
    ]


def _facts(meaning: Interpretation, first: Recording) -> dict[str, str]:
    assert meaning.rate is not None
    time, timed_by = meaning.time()
    speed = first.rpm and f"{first.rpm:.6g} rpm"
    if first.speeds is not None:
        speed = f"{speed}, from {first.speeds.min():.5g} to {first.speeds.max():.5g}"
    facts = {
        "Rate": f"{first.fs:g} Hz, from {meaning.rate.source}",
        "Length": f"{meaning.length:,} samples, {meaning.length / first.fs:.4g} s",
        "Unit": first.unit or "not known; give --unit, or --sensitivity for volts",
        "Speed": speed or ("from the tachometer" if first.tachometer is not None else "not stated"),
        "Time": f"{time.isoformat(' ')}, from {timed_by}" if time else "not stated",
        "Bearing": first.bearing or (first.bearing_name and f"{first.bearing_name}, not known"),
        "Machine": first.machine,
        "Point": first.point,
    }
    return {name: str(text) for name, text in facts.items() if text}
