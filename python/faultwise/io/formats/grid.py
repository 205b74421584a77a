"""Rows of text cells, from a text file or a sheet, as columns of samples."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from string import digits
from typing import Self

import numpy as np

from faultwise import _core
from faultwise.arrays import Floats
from faultwise.errors import InputError
from faultwise.io import cells
from faultwise.io.contents import Channel, Contents
from faultwise.io.formats.header import Row, parse_header
from faultwise.io.roles import IDENTITY, is_ramp
from faultwise.io.tables import trimmed

MAX_HEADER_ROWS = 2000
_FOOTER_ROWS = 100
_STRAY_ROWS = 4
_HOUR = 3600.0
_WIDEST = 128
_FAR_FROM_ZERO = 5
# A sample gone wrong. Taken for a heading or a remark, it would drop its row or column unseen.
_SPOILT = re.compile(
    r"[-(]?\d+[.,\uff0e]\d+\D{0,5}$|^(\(\d+\)|\d+-|err(or)?|over(load|flow|range)?|ovld)$", re.I
)


@dataclass(frozen=True)
class Shape:
    """What a row of samples looks like: which columns hold numbers, and which timestamps."""

    width: int
    numbers: tuple[int, ...]
    timestamps: tuple[int, ...]
    decimal: str
    tags: tuple[int, ...]
    """The columns that take turns among a few words or digits."""

    @classmethod
    def of(cls, probe: list[Row], separator: str, decimal: str | None = None) -> Self:
        """Learn the shape from rows spread over the file."""
        rows = [row for row in probe if any(map(cells.is_number, row))]
        if not rows:
            raise InputError("it holds no columns of numbers")
        lengths = Counter(map(len, rows))
        width = max(
            length
            for length, count in lengths.items()
            if 3 * count >= lengths.total() or count == max(lengths.values())
        )
        rows = [row for row in rows if len(row) <= width]
        columns = [[row[at] for row in rows if at < len(row) and row[at]] for at in range(width)]
        numbers = [at for at, c in enumerate(columns) if not c or _mostly(_looks_numeric, c)]
        others = sorted(set(range(width)) - set(numbers))
        timestamps = [at for at in others if _mostly(cells.is_timestamp, columns[at])]
        written = [cell for at in numbers for cell in columns[at]]
        decimal = decimal or cells.decimal_mark(written, separator)
        tags = [
            at
            for at, column in enumerate(columns)
            if 1 < len(set(column)) < len(column)
            and (at not in numbers or set(column) <= set(digits))
        ]
        return cls(width, tuple(numbers), tuple(timestamps), decimal, tuple(tags))

    @property
    def letters(self) -> str:
        """The columns as the core's parser takes them."""
        kinds = dict.fromkeys(self.numbers, "n") | dict.fromkeys(self.timestamps, "t")
        return "".join(kinds.get(at, "-") for at in range(self.width))

    def holds_samples(self, row: Row) -> bool:
        """Tell a row of samples, even a faulty one, from a row of a header or a footer."""
        if row and 0 in self.numbers and cells.is_number(row[0]):
            return True
        columns = sorted(self.numbers + self.timestamps)
        filled = [(at, row[at]) for at in columns if at < len(row) and row[at].strip("-")]
        for at, cell in filled:
            if at in self.timestamps:
                return cells.is_timestamp(cell)
            if cells.is_number(cell):
                return True
            if not cells.is_lost(cell):
                spoilt = _SPOILT.search(cell) if len(columns) > 1 else _SPOILT.fullmatch(cell)
                others = sum(cells.is_number(other) for _, other in filled)
                return bool(spoilt) and others == len(columns) - 1
        return bool(filled)

    def first_row(self, rows: Iterable[Row]) -> int:
        """Return the index of the first row of samples."""
        start, run = None, list[Row]()
        for index, row in enumerate(rows):
            if self.holds_samples(row):
                start = index if start is None else start
                run.append(row)
                if len(run) > _STRAY_ROWS:
                    break
            elif run and self._ends_a_header(row, run):
                start, run = None, []
            elif index > MAX_HEADER_ROWS:
                break
        if start is None:
            raise InputError(f"its first {MAX_HEADER_ROWS} rows hold no samples")
        return start + _is_numbered_header(run)

    def rows_in_footer(self, last_rows: Iterable[Row]) -> int:
        """Return how many rows follow the last row of samples, given the rows from the end."""
        return next((at for at, row in enumerate(last_rows) if self.holds_samples(row)), 0)

    def _ends_a_header(self, row: Row, run: list[Row]) -> bool:
        """Tell whether the numbers above this row of words were settings and not samples."""
        words = list(filter(None, row))
        if not words or row[0].startswith("#") or any(map(cells.is_number, words)):
            return False
        like_samples = any(
            len(trimmed(above)) >= min(self.width, len(words))
            and all(map(_is_sample, above))
            and not "".join(above).isdigit()
            for above in run
        )
        return not like_samples and len(set(words)) >= min(2, len(self.numbers))


def parse_rows(
    rows: Iterable[tuple[int, Row]], shape: Shape, header: list[Row]
) -> tuple[dict[int, Floats], tuple[int, ...]]:
    """Return the columns of numbered rows, and the samples before which the header came again."""
    numbers: dict[int, list[float]] = {at: [] for at in shape.numbers}
    timestamps: dict[int, list[str]] = {at: [] for at in shape.timestamps}
    written, gaps, count = set(), [], 0
    repeated = {row[0] for row in header if row[0]}
    for line, row in rows:
        if not any(row) or row[0].startswith(("# ", "//", "%")):
            continue
        if (row[0] in repeated or row in header) and not shape.holds_samples(row):
            gaps.append(count)
            continue
        if any(map(cells.is_number, row[shape.width :])):
            raise InputError(f"line {line} has {len(row)} cells, and the others {shape.width}")
        row = row + [""] * (shape.width - len(row))
        for at, column in numbers.items():
            value = cells.sample(row[at], shape.decimal)
            if value is None:
                raise InputError(f"line {line}, column {at + 1}: {row[at][:40]!r} is not a number")
            column.append(value)
            if row[at]:
                written.add(at)
        for at, times in timestamps.items():
            times.append(row[at])
        count += 1
    columns = {at: np.array(numbers[at]) for at in written}
    columns |= {at: seconds(times) for at, times in timestamps.items()}
    return columns, tuple(sorted(set(gaps) - {0, count}))


def contents_of(
    columns: dict[int, Floats], shape: Shape, header: list[Row], gaps: tuple[int, ...] = ()
) -> Contents:
    """Give parsed columns the names, units and rate that the rows above them state."""
    width = max(columns, default=0) + 1
    clocks = sum(
        1 for _ in takewhile(lambda at: at in columns and is_ramp(columns[at]), range(width))
    )
    parsed = parse_header(header, width, clocks)
    channels = []
    for at, (heading, unit) in enumerate(zip(parsed.headings, parsed.units, strict=True)):
        name, own_unit = cells.name_and_unit(heading)
        if at in shape.tags and IDENTITY.fullmatch(cells.key(name)):
            raise InputError(
                f"its column {name!r} shows that its rows mix several signals; "
                "give each signal a column or a file of its own"
            )
        unit, values = own_unit or unit.strip("-"), columns.get(at, np.empty(0))
        if at in shape.timestamps:
            name, unit, values = "time", "s", unwrapped(values)
        channels.append(
            Channel(
                values, name or None, unit or None, parsed.stated.fs, gaps, alias=heading or None
            )
        )
    return parsed.stated.contents(channels)


def read_grid(rows: list[Row], separator: str = "", decimal: str | None = None) -> Contents:
    """Read rows that are all at hand, whether channels run down the columns or along the rows."""
    rows = list(map(trimmed, rows))
    long = [row for row in rows if len(row) > max(_WIDEST, len(rows))]
    settings: list[Row] = []
    if long:
        settings = list(filter(None, rows[: rows.index(long[0])]))
        rows = [trimmed(row) for row in zip_longest(*long, fillvalue="")]
    shape = Shape.of(spread_over(rows), separator, decimal)
    start = shape.first_row(rows)
    stop = len(rows) - shape.rows_in_footer(rows[: -_FOOTER_ROWS - 1 : -1])
    header = settings + [row for row in rows[:start] if row]
    columns, gaps = parse_rows(enumerate(rows[start:stop], start + 1), shape, header)
    return contents_of(columns, shape, header, gaps)


def spread_over(rows: Sequence[Row]) -> list[Row]:
    """Return a few rows from the part of a table that is most surely samples."""
    later = [row for row in rows if row]
    later = later[len(later) // 3 :]
    return later[:: 1 + len(later) // 64]


def seconds(timestamps: list[str]) -> Floats:
    """Return text timestamps as seconds, with NaN for any that is not one."""
    # A time without seconds comes back as NaN.
    text = "\n".join(cell if cells.is_timestamp(cell) else "0:00" for cell in timestamps)
    parsed = _core.text.parse(text, "t", "\t", ".")
    return parsed[0][:, 0] if parsed else np.full(len(timestamps), np.nan)


def unwrapped(times: Floats) -> Floats:
    """Carry times of day on past midnight, past 12:59, or past the hour if they have no hours."""
    known = np.isfinite(times)
    if known.any() and np.ptp(times[known]) > _HOUR / 2:
        times[known] = np.unwrap(
            times[known], period=_HOUR if times[known].max() < _HOUR else 12 * _HOUR
        )
    return times


def _is_sample(cell: str) -> bool:
    return cells.is_number(cell) or cells.is_lost(cell)


def _looks_numeric(cell: str) -> bool:
    return cells.is_number(cell) or cells.is_lost(cell) or bool(_SPOILT.fullmatch(cell))


def _mostly(test: Callable[[str], bool], column: list[str]) -> bool:
    return 2 * sum(map(test, column)) > len(column)


def _is_numbered_header(run: list[Row]) -> bool:
    """Tell whether the first row is 0, 1, 2, ..., as pandas names columns, and not samples."""
    first = trimmed(run[0])
    leading = np.array([min(cells.readings(row[0]), default=0) for row in run])
    if first == ["0"] and len(run) > _STRAY_ROWS:
        # A lone 0 may be either. It matters above an offset signal, where it would be a spike.
        return bool(0 < _FAR_FROM_ZERO * np.ptp(leading[1:]) < abs(leading[1]))
    numbered = first[1:] if not first[0] else first
    counts = ([str(at + base) for at in range(len(numbered))] for base in (0, 1))
    if len(first) < 2 or numbered not in counts or len(run) < 3:
        return False
    if not first[0]:
        return bool(run[1][0])
    is_time = len(first) == 2 and is_ramp(leading)
    return not is_time and not all(cell.lstrip("-").isdigit() for cell in trimmed(run[1]))
