"""Time records in universal files, data sets 58 and 58b."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from faultwise.errors import InputError, import_extra
from faultwise.io import cells, metadata
from faultwise.io.contents import Channel, Contents, Role, check_count
from faultwise.signals import units

_TIME_FUNCTIONS = (0, 1)  # general, and time response
_TIME_AXES = (0, 1, 17)  # unknown, general, and time
_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")
# By the ordinate's data type. 0 and 1 are unknown and general, and those not listed no vibration.
_PER_SECOND = {8: "", 11: "/s", 12: "/s2"}
_RPM = 19
_ROLES = {0: None, 1: None, _RPM: Role.SPEED} | dict.fromkeys((9, 13, 15, 21), Role.SENSOR)
_LENGTHS = ("m", "cm", "mm", "in", "ft")


def read_uff(path: Path) -> Contents:
    """Read the time records, in the units of data set 164 where they name none."""
    file = import_extra("pyuff", "uff").UFF(str(path))
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - 1024))
        if not re.search(rb"    -1[\s\0\x1a]*+$", raw.read()):
            raise InputError("it is cut short: its last data set has no end")
    channels, records, length = [], [], None
    for at, kind in enumerate(file.get_set_types()):
        if kind == 164:
            size = 1 / file.read_sets(at)["length"]
            near = (
                unit
                for unit in _LENGTHS
                if math.isclose(units.describe(unit)[1], size, rel_tol=1e-4)
            )
            length = next(near, None)
        elif kind == 58:
            record = file.read_sets(at)
            records.append((record["id1"], record["id3"]))
            channels += _columns(record, length) if _is_time(record) else []
            check_count(sum(len(channel.values) for channel in channels))
    if not records:
        raise InputError("it holds no data set 58")
    if not channels:
        raise InputError(f"it holds a spectrum ({records[0][0]!r}), not a time signal")
    return Contents(channels, time=records[0][1] if ":" in records[0][1] else None)


def _is_time(record: dict[str, Any]) -> bool:
    return (
        record["func_type"] in _TIME_FUNCTIONS
        and record["abscissa_spec_data_type"] in _TIME_AXES
        and cells.folded(record["abscissa_axis_units_lab"]) != "hz"
        and not np.iscomplexobj(record["data"])
    )


def _columns(record: dict[str, Any], length: str | None) -> list[Channel]:
    values, declared = record["data"], record["num_pts"]
    if len(values) < declared:
        raise InputError(
            f"it is cut short: it declares {declared:,} points and holds {len(values):,}"
        )
    entity, unit, time_unit = (
        "" if record[field].upper() == "NONE" else record[field]
        for field in ("rsp_ent_name", "ordinate_axis_units_lab", "abscissa_axis_units_lab")
    )
    # pyuff reads Latin-1 as UTF-8, which loses the two signs that a unit may hold.
    unit = unit.replace("s\ufffd", "s²").replace("\ufffdm", "µm")
    ordinate = record["ordinate_spec_data_type"]
    if not unit and length and ordinate in _PER_SECOND:
        unit = length + _PER_SECOND[ordinate]
    role = None if ordinate in _PER_SECOND else _ROLES.get(ordinate, Role.OTHER)
    if abs(record["rsp_dir"]) > _DIRECTIONS.index("Z") and ordinate != _RPM:
        role = Role.OTHER  # it turns
    point = f"{entity} {record['rsp_node'] or ''}".strip()
    name = f"{point} {_DIRECTIONS[abs(record['rsp_dir'])]}".strip()
    time_unit = time_unit if units.size_of(time_unit, "time") else "s"
    step = record["abscissa_inc"] * units.describe(time_unit)[1]
    even = record["abscissa_spacing"] == 1 and step > 0
    fs = metadata.rate_of_step(step, metadata.FORMAT) if even else None
    signal = Channel(
        values[:declared], name or None, unit or None, fs, alias=record["id1"], role=role
    )
    return [signal] if even else [Channel(record["x"][:declared], "time", time_unit), signal]
