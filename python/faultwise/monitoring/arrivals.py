"""Telling when a file that lands in a folder has been written in full."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

SETTLE_SECONDS = 5.0

# A logger's files are much of a size. One under this share of the last has probably stalled.
_SHORT_SHARE, _SHORT_PATIENCE = 0.9, 12


class _Look(NamedTuple):
    size: int
    modified: int


class Arrivals:
    """Holds files back until they have lain unchanged for `settle` seconds.

    A file that is smaller than the last one of its kind in its folder waits twelve times as long.
    """

    def __init__(self, settle: float = SETTLE_SECONDS) -> None:
        self._settle = settle
        self._waiting: dict[Path, tuple[_Look, float]] = {}
        self._taken: dict[Path, _Look] = {}
        self._usual_size: dict[tuple[Path, str], int] = {}

    def notice(self, files: Iterable[Path], now: float) -> None:
        """Look at files that may be new or changed. `now` is a steady clock's seconds."""
        for file in files:
            look = _look(file)
            if look is None or look == self._taken.get(file):
                self._waiting.pop(file, None)
            elif file not in self._waiting or self._waiting[file][0] != look:
                self._waiting[file] = look, now

    def settled(self, now: float) -> list[Path]:
        """Return the files that can now be read. One that changes later is returned again."""
        due = [file for file, (_, since) in self._waiting.items() if now - since >= self._settle]
        self.notice(due, now)
        ready = []
        for file in sorted(self._waiting.keys() & due):
            (look, since), kind = self._waiting[file], (file.parent, _suffix(file))
            short = look.size < _SHORT_SHARE * self._usual_size.get(kind, 0)
            if look.size and now - since >= self._settle * (_SHORT_PATIENCE if short else 1):
                ready.append(file)
                self._taken[file], self._usual_size[kind] = look, look.size
                del self._waiting[file]
        return ready

    def is_whole(self, file: Path) -> bool:
        """Tell whether a file has settled, and not been seen to change since."""
        return file in self._taken and file not in self._waiting


def _suffix(file: Path) -> str:
    """Return a name's ending, which the seconds in a name such as 2004.02.12.10.32.39 are not."""
    return "" if file.suffix[1:].isdecimal() else file.suffix


def _look(file: Path) -> _Look | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _Look(status.st_size, status.st_mtime_ns)
