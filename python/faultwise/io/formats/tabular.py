"""Workbooks and Parquet files."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from faultwise.arrays import Floats
from faultwise.errors import import_extra, naming
from faultwise.io import cells, metadata
from faultwise.io.contents import Channel, Contents
from faultwise.io.formats import grid
from faultwise.io.tables import read_sheets

_SHORTEST_SHEET = 32  # beside a longer sheet, a shorter one holds notes or settings


def read_workbook(path: Path) -> Contents:
    """Read each sheet of samples as a section. Short sheets may state the rate and the speed."""
    sheets = read_sheets(path)
    long = {
        name: rows
        for name, rows in sheets.items()
        if max([len(rows), *map(len, rows)]) >= _SHORTEST_SHEET
        and any(cells.is_number(cell) for row in grid.spread_over(rows) for cell in row)
    } or dict([max(sheets.items(), key=lambda sheet: len(sheet[1]))])
    notes = [row for name in sheets.keys() - long for row in sheets[name] if len(row) > 1]
    stated = metadata.stated((row[0], " ".join(row[1:3])) for row in notes)
    channels, rpm, unit = [], stated.rpm, stated.unit
    for name, rows in long.items():
        with naming(f"sheet {name!r}"):
            sheet = grid.read_grid(rows)
        section = name if len(long) > 1 else None
        channels += [replace(c, section=section, fs=c.fs or stated.fs) for c in sheet.channels]
        rpm, unit = rpm or sheet.rpm, unit or sheet.unit
    return Contents(channels, rpm, unit=unit)


def read_parquet(path: Path) -> Contents:
    """Read a Parquet file's columns, and the rate from its metadata if it is there."""
    pa = import_extra("pyarrow", "parquet")
    with import_extra("pyarrow.parquet", "parquet").ParquetFile(path) as file:
        table = file.read()
    meta = {
        k.decode(): v.decode(errors="replace") for k, v in (table.schema.metadata or {}).items()
    }
    stated = metadata.stated((meta | json.loads(meta.get("PANDAS_ATTRS", "{}"))).items())
    channels = []
    for heading, column in zip(table.column_names, table.columns, strict=True):
        name, unit = cells.name_and_unit(heading)
        kind, values = column.type, np.empty(0)
        if not len(column):
            continue
        if pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_time64(kind):
            name, unit, column = "time", kind.unit, column.cast(pa.int64())
            kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            values = _floats(column)
        elif cells.is_timestamp(str(column[0])):
            times = grid.seconds([cell or "" for cell in column.to_pylist()])
            name, unit, values = "time", "s", grid.unwrapped(times)
        channels.append(Channel(values, name, unit, stated.fs, alias=heading))
    return Contents(channels, stated.rpm, unit=stated.unit)


def _floats(column: Any) -> Floats:
    """Return an Arrow column as an array, with NaN for nulls."""
    if column.type != "float64":
        column = column.cast("float64", safe=False)
    if column.null_count:
        column = column.fill_null(np.nan)
    # Arrow's own conversion imports pandas wherever that is installed, which takes a second.
    return np.concatenate([np.from_dlpack(chunk) for chunk in column.chunks])
