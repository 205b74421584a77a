"""The history as a manifest for `train`, labelled by what users said of alerts."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from faultwise.errors import InputError
from faultwise.io.tables import write_table
from faultwise.monitoring.state import IDLE, State
from faultwise.monitoring.store import Store
from faultwise.monitoring.visit import Feedback, Point


def write_manifest(store: Store, path: str | os.PathLike[str]) -> None:
    """List each recording of a running machine that came from a file, with its facts."""
    folder = Path(path).absolute().parent
    rows = [row for point in store.points() for row in _rows(store, point, folder)]
    if not rows:
        raise InputError("the store holds no recording that came from a file")
    columns = list(dict.fromkeys(name for row in rows for name in row))
    write_table(path, columns, ([_cell(row.get(name)) for name in columns] for row in rows))


def _rows(store: Store, point: Point, folder: Path) -> Iterator[dict[str, Any]]:
    feedback = store.feedback(point)
    for visit, state, _ in store.history(point):
        if visit.path is None or visit.stamp is None or state.level in IDLE:
            continue
        file = Path(visit.path)
        label, labelled_by = _label(state, feedback)
        yield {
            "path": file.relative_to(folder).as_posix() if file.is_relative_to(folder) else file,
            "label": label,
            "labelled by": labelled_by,
            "machine": point.machine,
            "point": point.name,
            "time": visit.time.isoformat(),
            **visit.facts,
            "fs": visit.fs,
            **({} if visit.load is None else {"load": visit.load}),
        }


def _label(state: State, feedback: Sequence[Feedback]) -> tuple[str | None, str | None]:
    """Return a recording's label and its ground. "normal" is no proof of health, and gets none."""
    for said in reversed(feedback):
        if said.since and said.since <= state.time <= said.time:
            return said.label, said.kind
    if state.confirmed:
        return state.confirmed, "confirmed"
    return ("healthy", "baseline") if state.level == "learning" else (None, None)


def _cell(value: object) -> object:
    if isinstance(value, list):
        return ",".join("" if each is None else str(each) for each in value)
    return "" if value is None else str(value) if isinstance(value, Path) else value
