"""The recordings that `monitor` is given: finding them, naming their points, awaiting more."""

import re
import signal
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from faultwise.cli import terminal
from faultwise.cli.inputs import checked, gather
from faultwise.errors import InputError, describe
from faultwise.io import dates
from faultwise.io.drafting import files_in
from faultwise.io.manifest import ManifestRow
from faultwise.monitoring.arrivals import Arrivals
from faultwise.monitoring.store import instant

# What programs call a file until they have written it, and what the monitor itself writes.
_UNFINISHED = re.compile(r"(?i).*\.(part|partial|filepart|tmp|temp|crdownload|html)|[.~].*")
_COUNTER = re.compile(r"(?:[-_ .]\d+|\d{3,})$|^\d{3,}(?=[-_ .])")
_MANIFEST = "manifest.csv"
_UNDATED = instant(datetime.min)
_WAKE_MILLISECONDS = 250
# A network share sends no events, so the folder is also listed now and then.
_LISTING_SECONDS = 30
_WRITING_SECONDS = 60


class Finder:
    """Lists the recordings at some paths, leaving out the command's `own` files."""

    def __init__(
        self, paths: Sequence[Path], reading: Mapping[str, str], own: Sequence[Path]
    ) -> None:
        checked(reading)
        self.paths, self._reading = [path.absolute() for path in paths], reading
        self._own = {path.resolve() for path in own}
        self._own_names = {path.name for path in self._own}
        self._later: dict[Path, list[ManifestRow]] = {}

    def files(self) -> dict[Path, Path]:
        """Return each recording or manifest that is there now, with the folder that it lies in."""
        found: dict[Path, Path] = {}
        self._later = {}
        for path in self.paths:
            if not path.is_dir():
                found[path] = path.parent
                continue
            files = [
                file
                for file in sorted(files_in(path))
                if not (self._is_own(file) or _UNFINISHED.fullmatch(file.name))
            ]
            if (manifest := path / _MANIFEST) in files:
                later = {}
                with suppress(InputError, OSError):  # it is reported when its rows are asked for
                    later = self._after(manifest, files)
                self._later |= later
                files = [manifest, *later]
            found |= dict.fromkeys(files, path)
        return found

    def rows(self, may_be_empty: bool) -> list[ManifestRow]:
        """Return the recordings that are there now."""
        if missing := [path for path in self.paths if not path.exists()]:
            raise InputError(f"{missing[0]}: No such file or directory")
        files = self.files()
        if self.paths and not files and not may_be_empty:
            raise InputError(f"the folder {self.paths[0]} holds no recordings")
        return [row for file, folder in files.items() for row in self.rows_in(file, folder)]

    def rows_in(self, file: Path, folder: Path) -> list[ManifestRow]:
        """Return a recording, or a manifest's, each with the name of a machine."""
        rows = self._later.get(file) or [each.row for each in gather([file], self._reading)]
        return [_with_names(row, folder) for row in rows]

    def read(self, rows: Sequence[ManifestRow]) -> Iterator[Path]:
        """Yield every file behind these recordings, for the guard of outputs."""
        yield from (*self.paths, *(path / _MANIFEST for path in self.paths))
        yield from (row.path for row in rows)

    def _after(self, manifest: Path, files: Sequence[Path]) -> dict[Path, list[ManifestRow]]:
        """Return the files that are dated after a manifest's, so that no round goes unwatched.

        Each gets the rows of the last listed file that is named like it, if there is one.
        """
        folder, order = manifest.parent, checked(self._reading).get("date_order")
        listed: dict[Path, list[ManifestRow]] = {}
        for each in gather([manifest], self._reading):
            listed.setdefault(each.path, []).append(each.row)
        times = {file: _dated(file, order) for file in (*listed, *files)}
        series: dict[object, list[Path]] = {}
        for file in sorted(listed, key=times.__getitem__):
            series.setdefault(_series(file, folder), []).append(file)
        known = {file.resolve() for file in listed}
        newest = max(map(times.__getitem__, listed))
        later: dict[Path, list[ManifestRow]] = {}
        for file in files:
            if file in listed or times[file] == _UNDATED or file.resolve() in known:
                continue
            if not (like := series.get(_series(file, folder))):
                later |= {file: []} if times[file] > newest > _UNDATED else {}
            elif times[file] > times[like[-1]]:
                points = {frozenset((r.machine, r.point) for r in listed[f]) for f in like}
                # Where the names do not tell the points apart, the file is a point of its own.
                rows = listed[like[-1]] if len(points) == 1 else []
                later[file] = [
                    replace(row, path=file, time=None, label=None, columns={}) for row in rows
                ]
        return later

    def _is_own(self, file: Path) -> bool:
        name = file.name.removesuffix("-journal")
        return name in self._own_names and file.with_name(name).resolve() in self._own


def watch(
    finder: Finder,
    settle: float,
    add: Callable[[list[ManifestRow]], bool],
    write: Callable[[], None],
) -> None:
    """Give `add` each recording once it is whole, until the command is interrupted or ended.

    `write` is called after something was added, though not more than once a minute.
    """
    import watchfiles

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folders = {path if path.is_dir() else path.parent for path in finder.paths}
    wakes = watchfiles.watch(
        *folders, watch_filter=None, rust_timeout=_WAKE_MILLISECONDS, yield_on_timeout=True
    )
    inbox, listed, written, unwritten = _Inbox(finder, settle), -1e9, -1e9, False
    terminal.note(f"Watching {', '.join(map(str, finder.paths))}. Ctrl-C ends it.")
    with suppress(KeyboardInterrupt):
        for changes in wakes:
            now = time.monotonic()
            changed = {Path(path) for _, path in changes}
            if now - listed > _LISTING_SECONDS:
                inbox.list_again(now, everything=True)
                listed = now
            elif not changed <= inbox.known or any(path.name == _MANIFEST for path in changed):
                inbox.list_again(now, everything=False)
            unwritten |= add(inbox.take(changed, now))
            if unwritten and now - written > _WRITING_SECONDS:
                write()
                written, unwritten = time.monotonic(), False


class _Inbox:
    """The files being watched, and the rows of manifests that wait for their files."""

    def __init__(self, finder: Finder, settle: float) -> None:
        self._finder, self._arrivals = finder, Arrivals(settle)
        self._files: dict[Path, Path] = {}
        self._listed: dict[Path, dict[str, ManifestRow]] = {}

    @property
    def known(self) -> set[Path]:
        return self._files.keys() | self._listed.keys()

    def list_again(self, now: float, everything: bool) -> None:
        before, self._files = self._files, self._finder.files()
        self._arrivals.notice(self.known if everything else self._files.keys() - before.keys(), now)

    def take(self, changed: Collection[Path], now: float) -> list[ManifestRow]:
        self._arrivals.notice((f for f in changed if f in self._files or f in self._listed), now)
        ready: list[ManifestRow] = []
        for file in self._arrivals.settled(now):
            ready += self._listed.get(file, {}).values()
            if file in self._files:
                try:
                    ready += self._open(file, now)
                except (InputError, OSError) as error:
                    terminal.note(f"error: {describe(error)}")
        return ready

    def _open(self, file: Path, now: float) -> Iterator[ManifestRow]:
        """Yield a recording, or those of a manifest's new rows whose own files are whole."""
        for row in self._finder.rows_in(file, self._files[file]):
            if row.path == file:
                yield row
            elif (key := repr(row.columns)) not in self._listed.setdefault(row.path, {}):
                self._listed[row.path][key] = row
                self._arrivals.notice([row.path], now)
                if self._arrivals.is_whole(row.path):
                    yield row


def _dated(file: Path, order: str | None) -> int:
    time = dates.in_name(file.name, order)
    return instant(time) if time else _UNDATED


def _series(file: Path, folder: Path) -> tuple[str | None, str | None]:
    """Return what a file's path has in common with those of its point's other recordings."""
    named = _with_names(ManifestRow(file), folder)
    return named.machine, named.point


def _with_names(row: ManifestRow, folder: Path) -> ManifestRow:
    """Name the machine and point that were not given, after the file's folders and its name.

    Files whose names differ in more than a time or a counter are never taken for one point.
    """
    machine = row.machine or row.group
    if machine and (row.point or row.origin):
        return replace(row, machine=machine)
    inside = row.path.relative_to(folder) if row.path.is_relative_to(folder) else row.path
    *folders, name = inside.parts
    stem = name if Path(name).suffix[1:].isdecimal() else Path(name).stem
    bare = dates.without_time(stem)
    rest = _tidy(_COUNTER.sub("", stem) if bare == stem else bare)
    parts = [each for each in folders if _tidy(dates.without_time(each))]
    if not machine and parts:
        machine = parts.pop(0)
    elif not machine:
        machine, rest = f"{folder.resolve().name} {rest}".strip(), ""
    channel = "" if row.channel is None else f"channel {row.channel}"
    point = " ".join(filter(None, [*parts, rest, channel]))
    return replace(row, machine=machine, point=row.point or point or None)


def _tidy(name: str) -> str:
    """Return a name without the marks at its ends; nothing if it has no letter."""
    return name.strip("-_. ") if any(map(str.isalpha, name)) else ""
