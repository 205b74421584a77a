"""Checks on what plugins return, so that a fault is blamed where it lies."""

from collections.abc import Iterable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from faultwise.errors import PluginError

Result = TypeVar("Result")


def name_of(plugin: object) -> str:
    """Return the name that users know a plugin by."""
    return str(getattr(plugin, "name", type(plugin).__name__))


def checked(
    plugin: object, result: Any, shape: tuple[int, ...], dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    """Return a plugin's result as an array, refusing a wrong shape or type, NaN and infinity."""
    array = np.asarray(result)
    if array.shape != shape:
        fault = f"an array of shape {array.shape} instead of {shape}"
    elif not np.can_cast(array.dtype, dtype, "same_kind"):
        fault = f"{array.dtype} values instead of {np.dtype(dtype)}"
    elif not np.isfinite(array).all():
        fault = "NaN or infinity"
    else:
        return array.astype(dtype, copy=False)
    raise PluginError(f"the plugin {name_of(plugin)!r} returned {fault}")


def of_type(plugin: object, result: object, wanted: type[Result]) -> Result:
    """Return a plugin's result, refusing one of another class."""
    if not isinstance(result, wanted):
        fault = f"{type(result).__name__} instead of {wanted.__name__}"
        raise PluginError(f"the plugin {name_of(plugin)!r} returned {fault}")
    return result


def one_each(plugin: object, results: Any, count: int, wanted: Any) -> list[Any]:
    """Return a plugin's results for a batch, refusing too few, too many or another class."""
    listed = list(of_type(plugin, results, cast(Any, Iterable)))
    if len(listed) != count:
        fault = f"{len(listed)} results for {count} recordings"
        raise PluginError(f"the plugin {name_of(plugin)!r} returned {fault}")
    for result in {type(result): result for result in listed}.values():
        of_type(plugin, result, wanted)
    return listed
