"""Small tables that people edit in a spreadsheet, as CSV or Excel."""

import csv
import datetime
import io
import math
import os
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from faultwise.arrays import Floats
from faultwise.errors import FaultwiseError, InputError, import_extra
from faultwise.io import cells
from faultwise.io.atomic import replacing

XLSX_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_LINE = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# A formula with no stored result. One whose result is empty text is marked t="str".
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)
_TITLE_ROWS = 50
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


#: Given a row and the next non-empty one, tells whether the first is a header.
HeaderTest = Callable[[list[str], list[str]], bool]


@dataclass(frozen=True)
class Table:
    """A header, and the non-empty rows below it by row number, each as wide as the header."""

    header: list[str]
    rows: dict[int, list[str]]
    separator: str

    def numbers(self, columns: Sequence[int]) -> Floats:
        """Return these columns as (rows, columns) of finite numbers, or name the cell at fault."""
        written = [row[at] for row in self.rows.values() for at in columns]
        mark = cells.decimal_mark(written[:: 1 + 2 * (len(written) // 4000)], self.separator)
        values = np.array([cells.number(cell, mark) for cell in written], np.float64)
        values = values.reshape(len(self.rows), len(columns))
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            line, at = list(self.rows)[row], columns[column]
            cell = self.rows[line][at]
            fault = f"{cell!r} is not a number" if cell else "the cell is empty"
            raise InputError(f"row {line}, column {self.header[at]!r}: {fault}")
        return values


def read_text(path: Path, code_page: str | None = None) -> str:
    """Return a file's text."""
    from charset_normalizer import from_bytes

    # Sampling a single character keeps odd-looking names from outvoting valid UTF-8.
    match = from_bytes(
        path.read_bytes(),
        steps=1,
        chunk_size=1,
        cp_isolation=[*_ENCODINGS[:3], code_page or "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError("it is neither Unicode nor Windows-1252 text; save it as UTF-8")
    return str(match)


def lines(text: str, start: int = 0) -> Iterator[str]:
    """Yield lines with their ends, whichever system wrote them, without copying the rest."""
    return (match[0] for match in _LINE.finditer(text, start))


def rows_from_header(
    path: Path, is_header: HeaderTest, widest: bool = True, code_page: str | None = None
) -> tuple[str, Iterator[tuple[int, list[str]]]]:
    """Return the separator, and the numbered non-empty rows from the header on, if there is one.

    Under each separator, or on each sheet, the header is a row near the top that passes
    `is_header`: the widest, or else the first. The widest of those wins.
    """
    best: tuple[int, str, Iterator[tuple[int, list[str]]]] = (0, "", iter(()))
    for separator, rows in _readings(path, code_page):
        filled = ((line, row) for line, row in enumerate(rows, 1) if any(row))
        top = list(islice(filled, _TITLE_ROWS))
        for at, (_, row) in enumerate(top):
            if is_header(row, top[at + 1][1] if at + 1 < len(top) else []):
                if (width := len(row) - row[1:].count("")) > best[0]:
                    best = (width, separator, chain(top[at:], filled))
                if not widest:
                    break
    return best[1:]


def read_table(
    path: Path, is_header: HeaderTest, preview: bool = False, code_page: str | None = None
) -> Table | None:
    """Read the table below its header, if it has one. A preview is the first rows, unchecked."""
    separator, rows = rows_from_header(path, is_header, code_page=code_page)
    header = trimmed(next(rows, (0, []))[1])
    if not header:
        return None
    width, body = len(header), {}
    for line, row in islice(rows, _TITLE_ROWS if preview else None):
        if any(row[width:]) and not preview:
            advice = f"put quotes round a cell that holds {separator!r}" if separator else "name it"
            raise InputError(f"row {line} has a cell beyond the header's last column; {advice}")
        if (
            separator
            and not preview
            and any(
                cell.partition("\n")[2].count(separator) >= width - 1
                for cell in row
                if "\n" in cell
            )
        ):
            raise InputError(f"row {line} opens a quote that swallows the rows after it")
        is_comment = row[0].startswith(("# ", "```")) and not any(row[1:])
        if row[:width] != header and not is_comment:
            body[line] = (row + [""] * width)[:width]
    return Table(header, body, separator)


def trimmed(row: Iterable[str]) -> list[str]:
    """Strip each cell, and drop the empty cells at the end."""
    stripped = [cell.strip() for cell in row]
    while stripped and not stripped[-1]:
        stripped.pop()
    return stripped


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the cells of each sheet of an Excel workbook, old or new, as text."""
    data = path.read_bytes()
    try:
        if data.startswith(XLS_MAGIC):
            book = import_extra("xlrd", "xls").open_workbook(
                file_contents=data, logfile=io.StringIO()
            )
            sheets = {s.name: map(s.row_values, range(s.nrows)) for s in book.sheets()}
            return {
                name: [list(map(_as_text, row)) for row in rows] for name, rows in sheets.items()
            }
        return dict(_xlsx_sheets(data))
    except (FaultwiseError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is damaged, or not an Excel workbook: {error!r}") from error


def write_table(
    path: str | os.PathLike[str], columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write a table as Excel if the name ends in .xlsx, and otherwise as CSV.

    Numbers keep every digit. Text that a spreadsheet would run as a formula stays text.
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".ods", ".parquet"):
        raise InputError(f"cannot write {path}: end the name in .csv or .xlsx")
    with replacing(path) as file:
        if suffix == ".xlsx":
            _write_xlsx(file, columns, rows)
        else:
            # Excel needs a byte-order mark to show accents. Scripts are happier without one.
            rest = iter(rows)
            first = list(islice(rest, 1000))
            encoding = "utf-8" if str([columns, first]).isascii() else "utf-8-sig"
            text = io.TextIOWrapper(file, encoding, newline="")
            write_csv(text, columns, chain(first, rest), "\t" if suffix == ".tsv" else ",")
            text.detach()


def write_csv(
    file: TextIO,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    separator: str = ",",
) -> None:
    """Write a table to an open text file, with an apostrophe before text such as "=1+1"."""
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_escaped, columns))
    writer.writerows(map(_escaped, row) for row in rows)


def _escaped(cell: object) -> object:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not cells.is_number(cell)
    return f"'{cell}" if risky else cell


def _unescaped(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _readings(path: Path, code_page: str | None) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Yield the rows of each sheet, or of the text as each separator would split it."""
    with path.open("rb") as file:
        magic = file.read(4)
    if magic in (XLSX_MAGIC, XLS_MAGIC):
        yield from (("", iter(rows)) for rows in read_sheets(path).values())
    else:
        text = read_text(path, code_page)
        yield from ((separator, _split(text, separator)) for separator in ",;\t|")


def _split(text: str, separator: str) -> Iterator[list[str]]:
    rows = csv.reader(lines(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from (list(map(_unescaped, row)) for row in rows)
    except csv.Error as error:
        raise InputError(f"line {rows.line_num}: {error}") from error


def _xlsx_sheets(data: bytes) -> Iterator[tuple[str, list[list[str]]]]:
    import openpyxl

    _refuse_uncalculated(data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        for sheet in openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True
        ).worksheets:
            sheet.reset_dimensions()  # some programs state a wrong size, which would drop rows
            yield sheet.title, [list(map(_as_text, row)) for row in sheet.values]


def _refuse_uncalculated(data: bytes) -> None:
    """Scripts write formulas without their results, and openpyxl reads those as empty cells."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and (
                found := _UNCALCULATED.search(archive.read(name))
            ):
                raise InputError(
                    f"the formula in cell {found[1].decode()} was never calculated; "
                    "open the workbook in a spreadsheet program and save it"
                )


def _as_text(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat()
    return "" if value is None else str(value).strip()


def _write_xlsx(file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.active
    for line, row in enumerate([columns, *rows], 1):
        if line > _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
            raise InputError("the table is too large for an Excel sheet; write it as CSV")
        for at, value in enumerate(row, 1):
            if isinstance(value, float) and math.isfinite(value):
                # openpyxl would round a float to 16 digits.
                sheet.cell(line, at, repr(float(value))).data_type = "n"
            elif isinstance(value, int):
                sheet.cell(line, at, value)
            elif value is not None:
                sheet.cell(
                    line, at, ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))
                ).data_type = "s"
    sheet.freeze_panes = "A2"
    book.save(file)
