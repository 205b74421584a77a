"""HDF5 files, MATLAB 7.3's among them."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from faultwise.errors import InputError, import_extra
from faultwise.io.contents import Stored, check_count
from faultwise.io.formats.arrays import LARGE, Described, Large, check_held, is_table

_MOST_MEMBERS = 100_000  # groups that link to one another would have no end


def variables(path: Path) -> dict[str, Any]:
    """Return the file as a tree. A large data set keeps the file open, and is read when needed."""
    file, size = import_extra("h5py", "hdf5").File(path, "r"), path.stat().st_size
    members = loaded = 0

    def tree(node: Any) -> Any:
        nonlocal members, loaded
        if (members := members + 1) > _MOST_MEMBERS:
            raise InputError(f"it has more than {_MOST_MEMBERS:,} groups and data sets")
        attributes = {k: v for k, v in node.attrs.items() if not k.startswith("MATLAB_")}
        if hasattr(node, "keys"):
            named = (name for name in node if not name.startswith("#") and node.get(name))
            return attributes | {name: tree(node[name]) for name in named}
        kind = node.attrs.get("MATLAB_class", b"")
        kind = kind.decode() if isinstance(kind, bytes) else kind
        if not node.size or node.attrs.get("MATLAB_empty") or "MATLAB_object_decode" in node.attrs:
            return None
        is_plain = node.dtype.kind in "iuf" and kind != "char"
        if is_plain and (node.size > LARGE or (loaded > 16 * LARGE and node.size > 1024)):
            return Described(_large(node, size), attributes)
        loaded += node.size * max(1, node.dtype.itemsize // 8)
        check_held(loaded, size)
        check_count(loaded)
        values: Any = np.asarray(node[()])
        if kind == "char":
            return "".join(map(chr, values.ravel()))
        if values.dtype.names == ("real", "imag"):
            values = values["real"] + 1j * values["imag"]
        elif values.dtype == object and kind in ("cell", ""):
            values = [v if isinstance(v, bytes) else tree(file[v]) for v in values.ravel()]
        return Described(values, attributes)

    return dict(tree(file))


def _large(data: Any, file_size: int) -> Large:
    axes = sorted((at for at, n in enumerate(data.shape) if n > 1), key=lambda at: -data.shape[at])
    shape = tuple(data.shape[at] for at in axes)

    def read(column: int | slice, start: int, stop: int) -> Any:
        shared = data.size // shape[0] if isinstance(column, slice) else 1
        check_held(data.size, file_size, stop * shared + math.prod(data.chunks or ()))
        index: list[int | slice] = [0] * data.ndim
        index[axes[0]] = slice(start, stop)
        for axis in axes[1:]:
            index[axis] = column
        return data[tuple(index)]

    if not is_table(shape):
        return Large(shape, data.dtype)
    width = data.size // shape[0]
    if axes == sorted(axes):
        return Large(
            shape, data.dtype, Stored.interleaved(shape[0], width, partial(read, slice(None)))
        )
    return Large(shape, data.dtype, [Stored(shape[0], partial(read, at)) for at in range(width)])
