"""From the paths on a command line to recordings that have not been read yet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from faultwise.cli.options import TABLE_SUFFIXES
from faultwise.errors import InputError
from faultwise.io.layouts import files_in
from faultwise.io.manifest import ManifestRow, is_manifest, read_manifest
from faultwise.io.reading import read
from faultwise.machine.bearing import Bearing
from faultwise.scalars import positive
from faultwise.signals.recording import Recording


@dataclass(frozen=True, slots=True)
class Input:
    """A recording to read.

    Attributes
    ----------
    name
        Its path from where the command was run.
    row
        What is known of it. The path in it is absolute, since workers start in other folders.
    manifest
        The manifest that lists it, if one does.
    """

    name: str
    row: ManifestRow
    manifest: Path | None = None

    def load(self) -> Recording:
        """Read the recording."""
        row = self.row
        if self.manifest is None:
            found = read(
                row.path, row.fs, row.channel, rpm=row.rpm, bearing=row.bearing, unit=row.unit
            )
        else:
            found = row.load()
        found.path = self.name
        return found


def gather(
    paths: Iterable[Path],
    fs: float | None = None,
    rpm: float | None = None,
    bearing: str | None = None,
    channel: str | None = None,
    unit: str | None = None,
    label: str = "label",
) -> list[Input]:
    """List the recordings in files, folders and manifests.

    The other arguments hold for every file, and for a manifest's row where its cell is empty.
    """
    given = given_facts(fs, rpm, bearing, channel, unit)
    inputs = []
    for path in (file for each in paths for file in _files(each)):
        if not is_manifest(path):
            inputs.append(Input(str(path), ManifestRow(path.absolute(), **given), None))
            continue
        folder = path.absolute().parent
        for row in read_manifest(path, label):
            lacking = {name: value for name, value in given.items() if getattr(row, name) is None}
            inside = row.path.is_relative_to(folder)
            name = path.parent / row.path.relative_to(folder) if inside else row.path
            inputs.append(Input(str(name), replace(row, **lacking) if lacking else row, path))
    return inputs


def given_facts(
    fs: float | None, rpm: float | None, bearing: str | None, channel: str | None, unit: str | None
) -> dict[str, Any]:
    """Check the options that describe recordings, and return those that were given."""
    given: dict[str, Any] = {
        "fs": None if fs is None else positive(fs, "--fs"),
        "rpm": None if rpm is None else positive(rpm, "--rpm"),
        "bearing": None if bearing is None else Bearing(bearing),
        "channel": channel,
        "unit": unit,
    }
    return {name: value for name, value in given.items() if value is not None}


def is_table(path: Path) -> bool:
    """Tell a table of features from a manifest, or a folder that has one."""
    if path.is_dir() and _files(path) != [path / "manifest.csv"]:
        raise InputError(f"{path} has no manifest.csv: write one with 'faultwise manifest {path}'")
    if path.is_file() and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError(f"{path} is neither a manifest nor a table of features, in CSV or Excel")
    return not path.is_dir() and not is_manifest(path)


def files_read(inputs: Iterable[Input]) -> Iterator[Path | None]:
    """Yield every file behind these inputs, for the guard of outputs."""
    for each in inputs:
        yield from (each.row.path, each.manifest)


def _files(path: Path) -> list[Path]:
    """Return a file itself; of a folder, its manifest or else all files in and below it."""
    if not path.is_dir():
        return [path]
    if (manifest := path / "manifest.csv").is_file():
        return [manifest]
    found = sorted(files_in(path))
    if not found:
        raise InputError(f"the folder {path} holds no files")
    return found
