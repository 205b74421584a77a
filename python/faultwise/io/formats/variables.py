"""Files of named arrays: MATLAB's and NumPy's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from faultwise.errors import InputError, import_extra
from faultwise.io import cells, metadata
from faultwise.io.contents import Channel, Contents

_CWRU_VARIABLE = re.compile(r"X(\d+)_(DE|FE|BA)_time")
_SHORTEST_SIGNAL = 32  # beside a longer array, a shorter one is a list of settings
_VALUE_FIELDS = ("data", "values")

Leaf = tuple[tuple[str, ...], NDArray[Any]]


def read_mat(path: Path) -> Contents:
    """Read a MAT file of any version, with its structs and cell arrays."""
    with path.open("rb") as file:
        is_hdf5 = file.read(10).startswith((b"MATLAB 7.3", b"\x89HDF"))
    if is_hdf5:
        with import_extra("h5py", "hdf5").File(path, "r") as file:
            variables = _from_hdf5(file)
    else:
        from scipy.io import loadmat

        variables = loadmat(path, simplify_cells=True, appendmat=False)
    leaves = list(_leaves({k: v for k, v in variables.items() if not k.startswith("__")}))
    if not leaves:
        raise InputError("it holds no plain arrays; save a MATLAB table or timetable as arrays")
    return _with_cwru_names(_contents(leaves), leaves, path)


def read_numpy(path: Path) -> Contents:
    """Read an NPY or NPZ file. Pickled objects are refused."""
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        return _contents(list(_leaves(loaded)))


def _from_hdf5(node: Any) -> Any:
    if hasattr(node, "keys"):
        members = {name: _from_hdf5(node[name]) for name in node if not name.startswith("#")}
        return members | dict(node.attrs)
    values = np.asarray(node[()])
    kind = node.attrs.get("MATLAB_class", b"")
    if node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs:
        return None
    if kind in (b"char", "char"):
        return "".join(map(chr, values.ravel()))
    if values.dtype.names == ("real", "imag"):
        return values["real"] + 1j * values["imag"]
    if values.dtype == object and kind in (b"cell", b"", "cell"):
        return [v if isinstance(v, bytes) else _from_hdf5(node.file[v]) for v in values.ravel()]
    return values


def _leaves(value: Any, place: tuple[str, ...] = ()) -> Iterator[Leaf]:
    """Yield every plain array and scalar inside structs, cells and records, with its place."""
    if isinstance(value, Mapping):
        # Simulink and dSPACE keep a channel's name in a field beside its values.
        title = value.get("Name", value.get("name", value.get("label")))
        for field, inner in value.items():
            titled = isinstance(title, str) and title and field.lower() in _VALUE_FIELDS
            yield from _leaves(inner, (*place, title if titled else field))
    elif isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object):
        for index, inner in enumerate(value if isinstance(value, list) else value.ravel(), 1):
            yield from _leaves(inner, (*place[:-1], f"{''.join(place[-1:])}({index})"))
    elif hasattr(value, "_fieldnames"):
        yield from _leaves({field: getattr(value, field) for field in value._fieldnames}, place)
    elif (array := np.asarray(value)).dtype.names:
        if type(value).__name__ != "MatlabOpaque":
            yield from _leaves({field: array[field] for field in array.dtype.names}, place)
    elif array.dtype != object and array.size:
        yield place or ("",), array.squeeze()


def _contents(leaves: list[Leaf]) -> Contents:
    scalars = _scalars(leaves)
    arrays = [(place, a) for place, a in leaves if a.ndim and a.dtype.kind in "iufcmM"]
    arrays = [(place, a) for place, a in arrays if max(a.shape) >= _SHORTEST_SIGNAL] or arrays
    last_names = [place[-1] for place, _ in arrays]
    channels = []
    for place, array in arrays:
        whole = ".".join(place)
        if array.ndim > 2 or array.dtype.kind == "c":
            if len(arrays) > 1:
                continue
            raise InputError(
                f"its array is {array.dtype} of shape {array.shape}; "
                "a time signal is real, and (samples,) or (samples, channels)"
            )
        stated = _nearest_facts(scalars, place)
        name, unit = cells.name_and_unit(place[-1] if last_names.count(place[-1]) == 1 else whole)
        if array.dtype.kind in "mM":
            array, name, unit = (array - array[0]) / np.timedelta64(1, "s"), "time", "s"
        # The name of a file's only array is arbitrary, and says nothing about the sensor.
        name = name if len(arrays) > 1 else ""
        channel = Channel(array, name or None, unit, stated.fs, alias=whole or None)
        if array.ndim == 1:
            channels.append(channel)
        else:
            rows = array if array.shape[0] < array.shape[1] else array.T
            channels += [
                replace(channel, values=row, name=f"{name}[{at}]" if name else None)
                for at, row in enumerate(rows)
            ]
    units = {metadata.stated([(place[-1], value)]).unit for place, value in scalars.items()} - {
        None
    }
    bearing = metadata.stated((at[-1], v) for at, v in scalars.items() if len(at) > 1).bearing
    return Contents(
        channels, _speed(scalars), units.pop() if len(units) == 1 else None, bearing=bearing
    )


def _scalars(leaves: list[Leaf]) -> dict[tuple[str, ...], str]:
    scalars = {}
    for place, array in leaves:
        if not array.ndim:
            value = array.item()
            value = value.decode(errors="replace") if isinstance(value, bytes) else value
            scalars[place] = f"{value:.15e}" if isinstance(value, float) else str(value)
    return scalars


def _nearest_facts(
    scalars: dict[tuple[str, ...], str], place: tuple[str, ...]
) -> metadata.Metadata:
    """Return what the innermost struct around an array that states a rate says."""
    for depth in range(len(place) - 1, -1, -1):
        stated = metadata.stated(
            (at[-1], value) for at, value in scalars.items() if at[:depth] == place[:depth]
        )
        if stated.fs:
            break
    return stated


def _speed(scalars: dict[tuple[str, ...], str]) -> float | None:
    for place, value in scalars.items():
        # Beside a sampling rate `sr`, as in the MFPT set, `rate` is the shaft's, in Hz.
        if place[-1] == "rate" and (*place[:-1], "sr") in scalars:
            return metadata.as_speed(value, "Hz")
    speeds = {metadata.stated([(place[-1], value)]).rpm for place, value in scalars.items()} - {
        None
    }
    return speeds.pop() if len(speeds) == 1 else None


def _with_cwru_names(contents: Contents, leaves: list[Leaf], path: Path) -> Contents:
    """Name X105_DE_time "DE", as in every other CWRU file, and tell recordings apart by number."""
    matches = {c: _CWRU_VARIABLE.fullmatch(c.alias or "") for c in contents.channels}
    channels = [
        replace(channel, name=match[2], section=f"X{match[1]}", alias=match[0], unit=None)
        for channel, match in matches.items()
        if match
    ]
    if not channels:
        return contents
    numbers = [f"X{int(number):03}" for number in re.findall(r"\d+", path.stem)]
    main = next((c.section for c in channels if c.section in numbers), None)
    channels.sort(key=lambda channel: channel.section != main)
    speed = _scalars(leaves).get((f"{channels[0].section}RPM",))
    return Contents(channels, metadata.as_speed(speed) if speed else None, main_section=main)
