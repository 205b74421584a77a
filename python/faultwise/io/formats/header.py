"""The rows above a table of samples: the columns' names and units, and stated facts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from faultwise.io import cells, metadata
from faultwise.io.roles import names_a_clock

Row = list[str]

_NAMES_KEY = re.compile(r"legend|(channel|signal|column)?names?|channels?")
_UNITS_KEY = re.compile(r"(y|engineering)?units?(label)?|einheit")
_COMMENT = "#%/* "
_KEY_AND_VALUE = re.compile(r"([^\W\d][^\d:=\t,;]*?)[\s:=,;]+([-+.]?\d(?:[^\t,;=:]|,\d)*)")


@dataclass(frozen=True)
class Header:
    """A heading and a unit per column, empty where there is none, and what else the rows state."""

    headings: Row
    units: Row
    stated: metadata.Metadata


def parse_header(rows: list[Row], width: int, clocks: int) -> Header:
    """Make sense of the non-empty rows above `width` columns, the first `clocks` of which rise."""
    stated = metadata.stated(pair for row in rows for pair in _pairs(row))
    headings: Row = []
    units: Row = []
    for height, row in enumerate(reversed(rows)):
        row = [row[0].lstrip(_COMMENT), *row[1:]]
        key = cells.key(row[0])
        is_list = len(row) - 1 in (width, width - 1) and len(row) > 1
        if is_list and _UNITS_KEY.fullmatch(key):
            units = units or _aligned(row[1:], width)
        elif is_list and _NAMES_KEY.fullmatch(key) and not cells.is_number(row[-1]):
            if not headings or key == "legend":
                headings = _aligned(row[1:], width)
        elif height < 4 and not headings and (row := _one_per_column(row, width, clocks)):
            if _is_units_row(row) and not units:
                units = [cell.strip("[]()") for cell in row]
            elif len(set(filter(None, row))) > 1 or len(set(row)) == width:
                headings = row
    if not headings and len(set(units)) == width and not all(map(cells.is_unit, units)):
        headings, units = units, []  # names that look like units, such as t, a and rpm
    return Header(headings or [""] * width, units or [""] * width, stated)


def _aligned(row: Row, width: int) -> Row:
    """Pad a row that has no entry for the time or index column."""
    return [""] * (width - len(row)) + row


def _one_per_column(row: Row, width: int, clocks: int) -> Row:
    """Return the row as a word per column, or nothing if it is a title or a setting."""
    if any(cells.is_number(cell) or cells.is_timestamp(cell) for cell in row[:2]):
        return []
    is_setting = (len(row) == 1 and "=" in row[0]) or metadata.stated(
        _pairs(row)
    ) != metadata.Metadata()
    if is_setting or not any(map(str.isalnum, "".join(row))):
        return []
    if len(row) == 1 and width > 1:
        # A header may be written with another separator than its data.
        splits = (re.split(mark, row[0]) for mark in (r"\s*[,;\t]\s*", r"\s{2,}", r"\s+(?![\[(])"))
        return next((split for split in splits if len(split) == width), [])
    if len(row) == width - 1 and not _is_units_row(row):
        # R and others write no heading above the index.
        named = sum(names_a_clock(cells.name_and_unit(cell)[0]) for cell in row[:clocks])
        return _aligned(row, width) if named < clocks else [*row, ""]
    return (row + [""] * width)[:width] if len(row) >= width or _is_units_row(row) else []


def _is_units_row(row: Row) -> bool:
    written = [cell.strip("[]()") for cell in row if cell.strip("-")]
    units = list(filter(cells.is_unit, written))
    bracketed = all(cell[:1] in "[(-" for cell in row)
    return bool(units) and (bracketed or 2 * len(units) > len(written) - (len(units) > 1))


def _pairs(row: Row) -> Iterator[tuple[str, str]]:
    """Yield the settings in a row, whether key, value and unit share a cell or not."""
    line = "\t".join(filter(None, row)).lstrip(_COMMENT)[:1000]
    if match := re.fullmatch(r"([^\t:=]+)[\s:=]+([^\t]+)", line):
        yield match[1], match[2]
    for match in _KEY_AND_VALUE.finditer(line):
        unit = line[match.end() :].lstrip("\t").split("\t")[0]
        yield match[1], f"{match[2]} {unit}" if cells.is_unit(unit) else match[2]
