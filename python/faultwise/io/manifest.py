"""Manifests: a table with a row per recording."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from faultwise.errors import InputError
from faultwise.io import cells, facts
from faultwise.io.reading import naming, read
from faultwise.io.tables import XLS_MAGIC, XLSX_MAGIC, Table, read_table
from faultwise.machine.bearing import Bearing
from faultwise.signals.recording import Recording

COLUMNS = ("path", "label", "fs", "rpm", "bearing", "channel", "unit", "group")
_SYNONYMS = {
    "path": ("filepath", "file", "filename"),
    "label": ("labels", "class"),
    "rpm": ("speed", "shaftspeed"),
    "bearing": ("bearingtype", "bearingmodel"),
    "channel": ("channels",),
    "unit": ("units",),
}
_GLANCE_BYTES = 2**14
# Not "none": as a fault, that means healthy.
_UNLABELLED = re.compile(r"[-\u2013\u2014?]*|-1|#?n/?a|nan|null|tbd|unknown|unlabell?ed")
_NO_DIFFERENCE = re.compile(r"(?<=[^\W\d_])[-_](?=[^\W\d_])|(?<=\d)[.,]0$")


@dataclass(frozen=True)
class ManifestRow:
    """A recording that has not been read yet, and what its manifest says about it.

    `columns` holds the text of every column by its lower-case name, and `origin` names the
    manifest and the row.
    """

    path: Path
    label: str | None = None
    group: str | None = None
    fs: float | None = None
    rpm: float | None = None
    bearing: Bearing | None = None
    channel: str | None = None
    unit: str | None = None
    columns: dict[str, str] = field(default_factory=dict, hash=False)
    origin: str = "the manifest"

    def load(self) -> Recording:
        """Read the recording, with this row's label and group, and its columns as metadata."""
        with naming(self.origin):
            try:
                recording = read(
                    self.path,
                    self.fs,
                    self.channel,
                    rpm=self.rpm,
                    bearing=self.bearing,
                    unit=self.unit,
                )
            except OSError as error:
                raise InputError(f"{self.path}: {error.strerror}") from error
        recording.label, recording.group = self.label, self.group
        recording.metadata.update(self.columns)
        return recording


def read_manifest(path: str | os.PathLike[str], label: str = "label") -> list[ManifestRow]:
    """Read a manifest, in CSV or Excel, without reading its recordings.

    Parameters
    ----------
    path
        A table with a `path` column, relative to the table, and optionally `label` (empty:
        unlabelled), `fs`, `rpm`, `bearing`, `channel`, `unit` and `group`. Other columns ride
        along.
    label
        The column that holds the labels. Labels that differ only in case or spacing are one class.

    Returns
    -------
    list of ManifestRow
        Pass them to `Diagnoser.fit` or `Diagnoser.diagnose`, or call `load` on one.
    """
    with naming(path):
        table = read_table(Path(path), _is_header)
        if table is None:
            raise InputError("a manifest needs a header row with a 'path' column")
        names, units = _column_names(table)
        wanted = cells.key(label)
        label_column = next((name for name in names if cells.key(name) == wanted), None)
        if label_column is None and wanted not in ("label", *_SYNONYMS["label"]):
            raise InputError(f"it has no column {label!r}, only {', '.join(map(repr, names))}")
        records = {
            line: {name: cell for name, cell in zip(names, row, strict=True) if name}
            for line, row in table.rows.items()
        }
        if not records:
            raise InputError("it lists no recordings")
    labels = one_spelling(record.get(label_column or "label", "") for record in records.values())
    groups = one_spelling(record.get("group", "") for record in records.values())
    folder = Path(path).absolute().parent
    rows = [
        _row(record, units, folder, label, group, f"{path}, row {line}")
        for (line, record), label, group in zip(records.items(), labels, groups, strict=True)
    ]
    _refuse_contradictions(rows)
    return rows


def is_manifest(path: str | os.PathLike[str]) -> bool:
    """Tell a manifest from a recording or a table of features."""
    file = Path(path)
    if file.suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx", ".xls") or not file.is_file():
        return False
    with file.open("rb") as raw:
        head = raw.read(_GLANCE_BYTES)
    # This spares reading a long recording twice.
    if not head.startswith((XLSX_MAGIC, XLS_MAGIC)) and not re.search(
        rb"(?i)path|file", head.replace(b"\0", b"")
    ):
        return False
    try:
        table = read_table(file, _is_header, preview=True)
    except InputError:
        return False
    if table is None:
        return False
    keys, rows = [cells.key(name) for name in table.header], list(table.rows.values())
    paths = [row[next(at for at, key in enumerate(keys) if _is_path(key))] for row in rows]
    # A recording's header may have a line "File", above its samples.
    if 2 * sum(cells.is_number(p) or cells.is_timestamp(p) for p in paths) > len(paths):
        return False
    if {"window", "starts"} <= set(keys):
        return False
    # Someone else's table of features may name the file that each row came from.
    measured = sum(
        key not in COLUMNS and any(value % 1 for row in rows for value in cells.readings(row[at]))
        for at, key in enumerate(keys)
    )
    repeats = len(set(paths)) < len(paths) and "channel" not in keys
    return measured < 2 or (not repeats and _locate(paths[0], file.parent).exists())


def one_spelling(labels: Iterable[str]) -> list[str | None]:
    """Give labels that differ in case or spacing their commonest spelling; None if unlabelled."""
    tidy = [
        " ".join(unicodedata.normalize("NFC", label).replace("\0", "").split()) for label in labels
    ]
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for label, count in Counter(tidy).items():
        spellings[_NO_DIFFERENCE.sub("", cells.folded(label))][label] = count
    unlabelled = set(filter(_UNLABELLED.fullmatch, spellings))
    chosen = {
        label: None if key in unlabelled else max(counts, key=lambda s: (counts[s], s.islower()))
        for key, counts in spellings.items()
        for label in counts
    }
    return [chosen[label] for label in tidy]


def _is_path(key: str) -> bool:
    return key in ("path", *_SYNONYMS["path"])


def _is_header(row: list[str], below: list[str]) -> bool:
    return any(_is_path(cells.key(cell)) for cell in row)


def _column_names(table: Table) -> tuple[list[str], dict[str, str | None]]:
    """Return each column's lower-case name, the standard one where it has one, and its unit."""
    names = [" ".join(heading.lower().split()) for heading in table.header]
    split = [cells.name_and_unit(heading) for heading in table.header]
    keys = [cells.key(name) for name, _ in split]
    units = {}
    for column in COLUMNS:
        others = [key for key in keys if facts.is_rate_key(key)] if column == "fs" else []
        for spelling in (column, *_SYNONYMS.get(column, others)):
            if keys.count(spelling) > 1:
                raise InputError(f"it has more than one {spelling!r} column")
            # A bare "speed" may be in Hz, or just "high" and "low".
            if spelling in keys and ("speed" not in spelling or split[keys.index(spelling)][1]):
                at = keys.index(spelling)
                names[at], units[column] = column, split[at][1]
                break
    return names, units


def _row(
    record: dict[str, str],
    units: dict[str, str | None],
    folder: Path,
    label: str | None,
    group: str | None,
    origin: str,
) -> ManifestRow:
    def given(column: str) -> str | None:
        return None if cells.is_lost(record.get(column, "")) else record[column]

    def quantity(column: str, parse: Callable[[str, str | None], float | None]) -> float | None:
        if not (text := given(column)):
            return None
        plain = cells.readings(text) if not units[column] else set()
        value = parse(text, units[column]) or (plain.pop() if len(plain) == 1 else 0)
        if not 0 < value < float("inf"):
            raise InputError(f"{column} must be a plain positive number, not {text!r}")
        return value

    with naming(origin):
        if not record["path"]:
            raise InputError("the path is empty")
        bearing, channel = given("bearing"), given("channel")
        return ManifestRow(
            _locate(record["path"], folder),
            label,
            group,
            quantity("fs", facts.as_rate),
            quantity("rpm", facts.as_speed),
            Bearing(bearing) if bearing else None,
            channel and channel.removesuffix(".0"),
            given("unit"),
            record,
            origin,
        )


def _locate(written: str, folder: Path) -> Path:
    """Find a file whose path may have been typed on Windows, where case does not matter."""
    path = folder / written.strip('"').replace("\\", "/")
    if os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it takes any text
        return path
    windows = PureWindowsPath(written.strip('"'))
    parts = windows.parts
    if windows.drive:
        # On another machine, what follows the manifest's own folder still leads to the file.
        inside = [at for at, part in enumerate(parts) if part.lower() == folder.name.lower()]
        parts = parts[inside[-1] + 1 :] if inside else ()
    found = folder
    for part in parts:
        siblings = found.iterdir() if os.path.isdir(found) else ()  # noqa: PTH112
        matches = [each for each in siblings if cells.folded(each.name) == cells.folded(part)]
        found = matches[0] if len(matches) == 1 else found / part
    return found if os.path.isfile(found) else path  # noqa: PTH113


def _refuse_contradictions(rows: list[ManifestRow]) -> None:
    seen: dict[tuple[Path, str | None], ManifestRow] = {}
    for row in rows:
        if row.label is not None:
            first = seen.setdefault((row.path, row.channel), row)
            if first.label != row.label:
                raise InputError(
                    f"{row.origin}: {row.path.name} is labelled {row.label!r} here, "
                    f"but {first.label!r} in {first.origin}"
                )
