"""The cells of a spreadsheet, as text."""

import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

from faultwise.errors import FaultwiseError, InputError

XLSX_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"
MAX_CELLS = 2**25
MAX_INFLATED_BYTES = 2**30

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384
# A cell that holds something, and is not merely coloured.
_FILLED = re.compile(rb'<c r="([A-Z]++)(\d++)"[^>]*+(?<!/)>(?!</c>)')
# A formula's cell and its stored result. One whose result is empty text is marked t="str".
_FORMULA = re.compile(
    rb'<c r="(\w++)"(?![^>]*t="str")[^>]*+><f[^>]*+>(?:[^<]*+</f>)?(?:<v>([^<]*+)|<v ?/>|</c>)'
)


def is_workbook(head: bytes) -> bool:
    """Tell from its first bytes whether a file is a workbook."""
    return head.startswith((XLSX_MAGIC, XLS_MAGIC)) and b".npy" not in head


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """Return the cells of each sheet. One that is merged downwards holds for each of its rows."""
    from python_calamine import CalamineWorkbook

    data = path.read_bytes()
    try:
        if data.startswith(XLSX_MAGIC):
            _check_archive(data)
        is_excel = b"opendocument" not in data[:100]
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {}
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=is_excel)
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = sheets[name] = [list(map(_as_text, row)) for row in values]
            for (top, left), (bottom, _) in sheet.merged_cell_ranges if is_excel else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
        return sheets
    except (FaultwiseError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"it is damaged, or not an Excel workbook: {error!r}") from error


def write_sheet(file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a workbook of one sheet, in which numbers keep every digit and text is never run."""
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
                text = ILLEGAL_CHARACTERS_RE.sub("\ufffd", str(value))
                sheet.cell(line, at, text).data_type = "s"
    sheet.freeze_panes = "A2"
    book.save(file)


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if (size := sum(each.file_size for each in archive.infolist())) > MAX_INFLATED_BYTES:
            raise InputError(
                f"it inflates to {size:,} bytes, past the limit of {MAX_INFLATED_BYTES:,}; "
                "save it as CSV"
            )
        names = archive.namelist()
        is_stale = "xl/workbook.xml" in names and b"fullCalcOnLoad" in archive.read(
            "xl/workbook.xml"
        )
        for name in names:
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                sheet = archive.read(name)
                _check_extent(sheet)
                _check_calculated(sheet, is_stale)


def _check_extent(sheet: bytes) -> None:
    """A sheet is held as one rectangle, so a stray value far away could fill the memory."""
    letters, rows = b"A", b"1"
    for match in _FILLED.finditer(sheet):
        column, rows = match.groups()
        if (len(column), column) > (len(letters), letters):
            letters = column
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
    if width * int(rows) > MAX_CELLS:
        raise InputError(
            f"a sheet reaches to column {letters.decode()} and row {rows.decode()}, past the limit "
            f"of {MAX_CELLS:,} cells; delete any stray cells, or save it as CSV"
        )


def _check_calculated(sheet: bytes, is_stale: bool) -> None:
    """Scripts write formulas with no result, or with 0 and a request to calculate on opening."""
    formulas = _FORMULA.findall(sheet) if b"<f" in sheet else []
    all_zero = is_stale and all(result == b"0" for _, result in formulas)
    if cell := next((cell for cell, result in formulas if all_zero or not result), None):
        raise InputError(
            f"the formula in cell {cell.decode()} was never calculated; "
            "open the workbook in a spreadsheet program and save it"
        )


def _as_text(value: object) -> str:
    match value:
        case float():
            return repr(value).removesuffix(".0")
        case str():
            return value.strip()
        case datetime.date() | datetime.time():
            return value.isoformat()
    return str(getattr(value, "value", value))  # an error cell's value is such as "#N/A"
