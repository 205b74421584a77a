"""From a file of any format to a `Recording`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from faultwise import plugins
from faultwise.arrays import Floats
from faultwise.errors import FaultwiseError, InputError
from faultwise.io import cells, facts
from faultwise.io.contents import Channel, Contents
from faultwise.io.roles import Role, assign
from faultwise.io.selection import ChannelChoice, Selector
from faultwise.io.timing import rate_and_gaps
from faultwise.machine.bearing import Bearing
from faultwise.plugins.results import of_type
from faultwise.scalars import positive
from faultwise.signals import units
from faultwise.signals.recording import Recording

_HEAD_BYTES = 512
_SUM_ROWS = 8


def read(
    path: str | os.PathLike[str],
    fs: float | None = None,
    channel: ChannelChoice = None,
    *,
    rpm: float | None = None,
    bearing: Bearing | str | None = None,
    unit: str | None = None,
    reader: object = None,
) -> Recording:
    """Read a recording from delimited text, Excel, MAT, NumPy, WAV, Parquet, TDMS or UFF 58.

    Parameters
    ----------
    path
        The file. Its format is told from its content.
    fs
        Samples per second. Needed if the file has no rate, and checked against it if it has one.
    channel
        A name, a position among all the file's columns counting from 0, or a list of them.
        None takes every signal. Time, clock and tachometer columns are never signals.
    rpm
        Shaft speed. It takes the place of a speed that the file states.
    bearing
        A `Bearing`, or its catalogue name.
    unit
        The unit of the values, if the file states none.
    reader
        A reader plugin to use whatever the content: a name, an instance, or a mapping such as
        ``{"name": "text", "decimal": ","}``.

    Raises
    ------
    InputError
        If the file is damaged or ambiguous, or contradicts the arguments.
    """
    with naming(path):
        contents = read_contents(Path(path), reader)
        recording = recording_from(contents, fs, channel, rpm=rpm, bearing=bearing, unit=unit)
    recording.path = os.fspath(path)
    return recording


def recording_from(
    contents: Contents,
    fs: float | None = None,
    channel: ChannelChoice = None,
    *,
    rpm: float | None = None,
    bearing: Bearing | str | None = None,
    unit: str | None = None,
) -> Recording:
    """Pick the signals among a file's columns, and settle their rate, gaps, speed and unit."""
    roles = assign(contents.channels)
    signals = [contents.channels[at] for at in Selector(contents, roles).choose(channel)]
    beside = _columns_beside(signals[0], contents.channels, roles)
    if beside[Role.FREQUENCY] and not beside[Role.TIME]:
        raise InputError("it holds a spectrum, not a time signal: one column is frequency")
    constants = _constants(beside[Role.TACHOMETER] + beside[Role.OTHER])
    clock = _finest(beside[Role.TIME] or beside[Role.COUNTER])
    fs, gaps = rate_and_gaps(
        given=None if fs is None else positive(fs, "the sampling rate"),
        stated=signals[0].fs or constants.fs,
        clock=clock,
        is_time=bool(beside[Role.TIME]),
    )
    stated_unit = next((signal.unit for signal in signals if signal.unit), contents.unit)
    if unit and stated_unit and units.describe(unit) != units.describe(stated_unit):
        raise InputError(f"the file's unit is {stated_unit!r}, but the unit was given as {unit!r}")
    return Recording(
        _stacked(signals, stated_unit)[: _timed_rows(clock)],
        fs,
        rpm=(contents.rpm or constants.rpm) if rpm is None else rpm,
        bearing=bearing,
        channels=_names(signals),
        unit=unit or stated_unit,
        gaps=signals[0].gaps if gaps is None else gaps,
    )


def read_contents(path: Path, reader: object = None) -> Contents:
    """Return every column of a file, through the given reader or the one that claims the file."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        raise InputError("the file is empty")
    chosen = _claimant(path, head) if reader is None else plugins.resolve("reader", reader)
    try:
        return of_type(chosen, chosen.read(path), Contents)
    except FaultwiseError:
        raise
    except MemoryError as error:
        raise InputError("it is damaged, or too large for this machine's memory") from error
    except Exception as error:
        # The formats' libraries raise anything at all on a damaged file.
        raise InputError(f"it is damaged, cut short or of an unusual kind: {error!r}") from error


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file or row in front of the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def _claimant(path: Path, head: bytes) -> Any:
    # Other packages' readers go first, since their formats may be special kinds of text.
    entries = sorted(plugins.entries("reader"), key=lambda entry: entry.origin == "faultwise")
    for entry in entries:
        reader = _default_reader(entry.cls)
        if reader.claims(path, head):
            return reader
    raise InputError(f"it is in none of the known formats ({', '.join(e.name for e in entries)})")


@cache
def _default_reader(cls: Callable[[], object]) -> Any:
    return cls()


def _columns_beside(
    signal: Channel, channels: Sequence[Channel], roles: Sequence[Role]
) -> dict[Role, list[Channel]]:
    """Return the columns that run alongside a signal, by role, the nearest on its left first."""
    at = channels.index(signal)
    beside: dict[Role, list[Channel]] = {role: [] for role in Role}
    for other in [*range(at, -1, -1), *range(at + 1, len(channels))]:
        channel = channels[other]
        if channel.section == signal.section and len(channel.values) == len(signal.values):
            beside[roles[other]].append(channel)
    return beside


def _finest(clocks: list[Channel]) -> Channel | None:
    """Return the clock that changes most often."""
    if len(clocks) < 2:
        return next(iter(clocks), None)
    return max(clocks, key=lambda clock: np.count_nonzero(np.diff(clock.values[:4096])))


def _timed_rows(clock: Channel | None) -> int | None:
    """Return where the samples end, if rows without a time follow them, such as a sheet's sums."""
    if clock is None or np.isfinite(clock.values[-1]):
        return None
    timed = np.count_nonzero(np.isfinite(clock.values))
    is_footer = len(clock.values) - timed <= _SUM_ROWS and np.isfinite(clock.values[:timed]).all()
    return int(timed) if is_footer else None


def _constants(columns: list[Channel]) -> facts.Facts:
    """Read the rate and the speed from columns that repeat them on every row, or give them once."""
    pairs = []
    for column in columns:
        values = column.values[np.isfinite(column.values)]
        if len(values):
            low, middle, high = np.percentile(values[:: 1 + len(values) // 1024], [5, 50, 95])
            if high - low <= 0.1 * middle:
                name = "rpm" if cells.folded(column.unit or "") in facts.RPM else column.name
                pairs.append((name or "", f"{middle:.10e} {column.unit or ''}"))
    return facts.stated(pairs)


def _stacked(signals: list[Channel], unit: str | None) -> Floats:
    """Return the signals side by side in one unit. An overload written as infinity is lost."""
    columns = [
        signal.values * units.factor(signal.unit, unit)
        if unit and signal.unit and signal.unit != unit
        else signal.values
        for signal in signals
    ]
    first = columns[0]
    spacings = {b - a for a, b in pairwise(column.ctypes.data for column in columns)} or {0}
    layouts = {(id(column.base), column.dtype, column.strides) for column in columns}
    if len(columns) == 1 or (first.base is not None and len(spacings) == len(layouts) == 1):
        # Evenly spaced columns of one table need one pass to copy, or none.
        table = as_strided(first, (len(first), len(columns)), (*first.strides, spacings.pop()))
        stacked = np.require(table, np.float64, ["C", "A", "W"])
    else:
        stacked = np.stack(columns, axis=1, dtype=np.float64)
    stacked[np.isinf(stacked)] = np.nan
    return stacked


def _names(signals: list[Channel]) -> list[str] | None:
    names = [signal.name for signal in signals if signal.name]
    return names if len(set(names)) == len(signals) else None
