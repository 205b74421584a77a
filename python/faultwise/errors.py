"""The errors that faultwise raises on purpose. Each message is written for the user."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import PurePath
from types import ModuleType


class FaultwiseError(Exception):
    """The base of every error below."""


class InputError(FaultwiseError, ValueError):
    """A file, array or setting cannot be used as given."""


class ModelFileError(InputError):
    """A model file is damaged, too new or not a model file."""


class StoreError(InputError):
    """A monitor's store is damaged, too new, not a store, or cannot be written."""


class PluginError(FaultwiseError, ValueError):
    """A plugin is unknown, broken, wrongly configured or returned something unusable."""


class FleetError(FaultwiseError):
    """A cluster cannot be reached, or cannot do the work."""


class MissingExtraError(FaultwiseError, ImportError):
    """An optional library is not installed."""


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Put a file or row in front of the message of any `InputError` raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def with_file(path: str | PathLike[str] | None, message: str) -> str:
    """Put a file in front of a message that does not name it already."""
    return message if path is None or PurePath(path).name in message else f"{path}: {message}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say which of faultwise's extras installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs {module}, which comes with the '{extra}' extra: "
            f"run pip install '.[{extra}]' in faultwise's source folder"
        ) from error


def describe(error: Exception) -> str:
    """Put any error into one line for the user."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, FaultwiseError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return " ".join(f"{type(error).__name__}: {error}".split())
