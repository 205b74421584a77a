"""Files that state a rate for each channel: WAV, TDMS and UFF 58."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from faultwise.errors import InputError, import_extra
from faultwise.io import cells, metadata
from faultwise.io.contents import Channel, Contents, Rate
from faultwise.signals import units

_UFF_TIME_FUNCTIONS = (0, 1)  # general, and time response
_UFF_TIME_AXES = (0, 1, 17)  # unknown, general, and time
_UFF_DIRECTIONS = ("", "X", "Y", "Z", "RX", "RY", "RZ")


def read_wav(path: Path) -> Contents:
    """Read PCM of any depth, scaled so that full scale is 1, or floating-point samples."""
    from scipy.io import wavfile

    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        rate, samples = wavfile.read(path)
    for complaint in complaints:
        if "EOF" in str(complaint.message):
            raise InputError(f"it is cut short: {complaint.message}")
    if samples.dtype.kind in "iu":
        # SciPy shifts 24-bit samples to fill 32 bits. Only 8-bit samples are unsigned.
        full_scale = 2.0 ** (8 * samples.dtype.itemsize - 1)
        samples = samples / full_scale - 1 if samples.dtype.kind == "u" else samples / full_scale
    return Contents(
        [Channel(values, fs=Rate(rate, metadata.FORMAT)) for values in np.atleast_2d(samples.T)]
    )


def read_tdms(path: Path) -> Contents:
    """Read every channel of a TDMS file, with its scaling applied."""
    file = import_extra("nptdms", "tdms").TdmsFile.read(path)
    if file.file_status.incomplete_final_segment or not file.groups():
        raise InputError("it is cut short: its last segment is incomplete")
    channels, rpm = [], None
    for group in file.groups():
        for channel in group.channels():
            properties = {**file.properties, **group.properties, **channel.properties}
            stated = metadata.stated(properties.items())
            rpm = rpm or stated.rpm
            name, unit = cells.name_and_unit(channel.name)
            values, unit = channel[:], properties.get("unit_string") or unit or stated.unit
            if values.dtype.kind == "M" and len(values):
                values, unit = (values - values[0]) / np.timedelta64(1, "s"), "s"
            axis = cells.folded(properties.get("wf_xunit_string") or "s")
            if values.dtype.kind not in "iuf" or not units.size_of(axis, "time"):
                values = np.empty(0)  # text, or a spectrum
            step = properties.get("wf_increment", 1.0)
            # LabVIEW writes a step of 1 when it was given none.
            fs = (
                stated.fs
                if step in (0, 1)
                else metadata.rate_of_step(step * (units.size_of(axis, "time") or 1), "its format")
            )
            channels.append(Channel(values, name, unit, fs, section=group.name, alias=channel.name))
    return Contents(channels, rpm)


def read_uff(path: Path) -> Contents:
    """Read the time records among a universal file's data sets 58 and 58b."""
    file = import_extra("pyuff", "uff").UFF(str(path))
    records = [file.read_sets(at) for at, kind in enumerate(file.get_set_types()) if kind == 58]
    with path.open("rb") as raw:
        raw.seek(max(0, path.stat().st_size - 1024))
        if not re.search(rb"    -1[\s\0\x1a]*$", raw.read()):
            raise InputError("it is cut short: its last data set has no end")
    if not records:
        raise InputError("it holds no data set 58")
    channels = [channel for record in filter(_is_time, records) for channel in _uff_columns(record)]
    if not channels:
        raise InputError(f"it holds a spectrum ({records[0]['id1']!r}), not a time signal")
    return Contents(channels)


def _is_time(record: dict[str, Any]) -> bool:
    return (
        record["func_type"] in _UFF_TIME_FUNCTIONS
        and record["abscissa_spec_data_type"] in _UFF_TIME_AXES
        and cells.folded(record["abscissa_axis_units_lab"]) != "hz"
        and not np.iscomplexobj(record["data"])
    )


def _uff_columns(record: dict[str, Any]) -> list[Channel]:
    values, declared = record["data"], record["num_pts"]
    if len(values) < declared:
        raise InputError(
            f"it is cut short: it declares {declared:,} points and holds {len(values):,}"
        )
    entity, unit, time_unit = (
        "" if record[field].upper() == "NONE" else record[field]
        for field in ("rsp_ent_name", "ordinate_axis_units_lab", "abscissa_axis_units_lab")
    )
    point = f"{entity} {record['rsp_node'] or ''}".strip()
    name = f"{point} {_UFF_DIRECTIONS[abs(record['rsp_dir'])]}".strip()
    time_unit = time_unit if units.size_of(time_unit, "time") else "s"
    step = record["abscissa_inc"] * (units.size_of(time_unit, "time") or 1)
    even = record["abscissa_spacing"] == 1 and step > 0
    fs = metadata.rate_of_step(step, "its format") if even else None
    signal = Channel(values[:declared], name or None, unit or None, fs, alias=record["id1"])
    return [signal] if even else [Channel(record["x"][:declared], "time", time_unit), signal]
