"""Writing a file so that a kill or a full disk leaves the old one whole."""

import errno
import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

CREATOR = "Drawn by faultwise"
"""Stands in a plot's metadata, so that a command knows that it may replace the file."""

_STANDARD_OUTPUTS = (1, 2)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` once the block has ended without an error.

    A pipe or device is written through, and a read-only file is refused. An error names `path`.
    """
    target = Path(path)
    try:
        check_writable(target)
        with _through(target) if is_stream(target) else _in_place_of(target.resolve()) as file:
            yield file
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error


def is_stream(path: Path) -> bool:
    """Tell whether a path is a pipe, a device or this process's own output, and so not replaced."""
    return path.exists() and (not path.is_file() or _descriptor(path) is not None)


def check_writable(path: Path) -> None:
    """Raise the `OSError` that stands in the way of writing a file."""
    if path.is_dir():
        raise IsADirectoryError(errno.EISDIR, "it is a folder")
    if is_stream(path):
        return
    if not path.resolve().parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, f"the folder {path.parent} does not exist")
    # A rename would get past the file's permissions, and so would an administrator.
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")
    if not os.access(path.resolve().parent, os.W_OK):
        raise PermissionError(errno.EACCES, f"the folder {path.parent} is read-only")


@contextmanager
def _in_place_of(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".faultwise-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _through(stream: Path) -> Iterator[BinaryIO]:
    # Some formats' writers seek, which a pipe cannot.
    with tempfile.TemporaryFile() as draft:
        yield draft
        draft.seek(0)
        own = _descriptor(stream)
        with stream.open("wb") if own is None else os.fdopen(os.dup(own), "wb") as file:
            shutil.copyfileobj(draft, file)


def _descriptor(path: Path) -> int | None:
    """Return the standard output that a path such as /dev/stdout leads to, if any."""
    for descriptor in _STANDARD_OUTPUTS:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None
