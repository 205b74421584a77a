"""The history of a plant, in one SQLite file."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from faultwise.errors import StoreError
from faultwise.monitoring.packing import as_text, pack_visit, unpack_visit
from faultwise.monitoring.state import State
from faultwise.monitoring.tracker import Tracker
from faultwise.monitoring.visit import Feedback, Point, Visit

APPLICATION_ID = int.from_bytes(b"FWms")

# A store of version n has had the first n of these. Append to them; never change one.
MIGRATIONS = (
    (
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        """CREATE TABLE points (
            id INTEGER PRIMARY KEY, machine TEXT NOT NULL, name TEXT NOT NULL, facts TEXT NOT NULL,
            UNIQUE (machine, name))""",
        """CREATE TABLE visits (
            point INTEGER NOT NULL, time INTEGER NOT NULL, file TEXT, summary TEXT NOT NULL,
            details BLOB NOT NULL, UNIQUE (point, time))""",
        "CREATE INDEX files ON visits (point, file, time)",
        """CREATE TABLE feedback (
            point INTEGER NOT NULL, time INTEGER NOT NULL, said TEXT NOT NULL)""",
        "CREATE INDEX feedback_in_time ON feedback (point, time)",
        # The rest follows from the above, and is written again when the method changes.
        """CREATE TABLE states (
            point INTEGER NOT NULL, time INTEGER NOT NULL, changed INTEGER NOT NULL,
            state TEXT NOT NULL, baselines TEXT NOT NULL, UNIQUE (point, time))""",
        "CREATE INDEX changes ON states (point, time) WHERE changed",
        "CREATE TABLE standing (point INTEGER PRIMARY KEY, state TEXT NOT NULL, interval REAL)",
        """CREATE TABLE trackers (
            point INTEGER PRIMARY KEY, time INTEGER NOT NULL, tracker TEXT NOT NULL)""",
    ),
)

BEGINNING = -(2**63)

_PATIENCE_SECONDS = 120
_STATE, _TRACKER = TypeAdapter(State), TypeAdapter(Tracker)
_POINT = "(SELECT id FROM points WHERE machine = ? AND name = ?)"


class Judged(NamedTuple):
    """A recording, its state, and the baselines that it was held to."""

    visit: Visit
    state: State
    baselines: Mapping[str, Mapping[str, Any]]


def instant(time: datetime) -> int:
    """Return the microseconds since 1970: in UTC for a time with a zone, else as it is written."""
    epoch = datetime(1970, 1, 1, tzinfo=None if time.utcoffset() is None else UTC)
    return (time - epoch) // timedelta(microseconds=1)


class Store:
    """The tables of a store. Writing happens inside `transaction`, which keeps all or nothing."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path).absolute()
        self._name = "the store" if path is None else str(path)
        with self._reporting():
            self._db = sqlite3.connect(
                self.path or ":memory:", _PATIENCE_SECONDS, isolation_level=None
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Let go of the file."""
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Wait for any other writer, and put the block's changes on the disk together."""
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("COMMIT")
        finally:
            self._db.rollback()

    def setting(self, name: str) -> Any:
        """Return a setting of the whole store, or None."""
        rows = self._run("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else None

    def put_setting(self, name: str, value: object) -> None:
        """Keep a setting of the whole store."""
        self._run("REPLACE INTO settings VALUES (?, ?)", name, as_text(value))

    def points(self) -> list[Point]:
        """Return every point, by machine and name."""
        return [Point(*row) for row in self._run("SELECT machine, name FROM points ORDER BY 1, 2")]

    def facts(self, point: Point) -> dict[str, Any]:
        """Return what has been said about a point."""
        rows = self._run("SELECT facts FROM points WHERE machine = ? AND name = ?", *point)
        return dict(json.loads(rows[0][0])) if rows else {}

    def put_visit(self, point: Point, visit: Visit, facts: Mapping[str, Any]) -> None:
        """Keep a recording, in place of any other at its time, and the point's facts."""
        self._run(
            "INSERT INTO points (machine, name, facts) VALUES (?, ?, ?) "
            "ON CONFLICT (machine, name) DO UPDATE SET facts = excluded.facts",
            *point,
            as_text(facts),
        )
        row = *point, instant(visit.time), as_text(visit.path), *pack_visit(visit)
        self._run(f"REPLACE INTO visits VALUES ({_POINT}, ?, ?, ?, ?)", *row)

    def visit(self, point: Point, time: datetime, details: bool = False) -> Visit | None:
        """Return the recording at this time, if there is one."""
        columns = "summary, details" if details else "summary"
        query = f"SELECT {columns} FROM visits WHERE point = {_POINT} AND time = ?"
        rows = self._run(query, *point, instant(time))
        return unpack_visit(*rows[0]) if rows else None

    def visit_from(self, point: Point, path: str | None) -> Visit | None:
        """Return the newest recording that was read from this file, if there is one."""
        query = f"""SELECT summary FROM visits WHERE point = {_POINT} AND file = ?
            ORDER BY time DESC LIMIT 1"""
        rows = self._run(query, *point, as_text(path))
        return unpack_visit(*rows[0]) if rows else None

    def has_visit_after(self, point: Point, time: datetime) -> bool:
        """Tell whether a point has a later recording."""
        query = f"SELECT 1 FROM visits WHERE point = {_POINT} AND time > ? LIMIT 1"
        return bool(self._run(query, *point, instant(time)))

    def visits(self, point: Point, after: int) -> Iterator[Visit]:
        """Yield the recordings after an instant, in order, reading a few at a time."""
        query = f"""SELECT time, summary, details FROM visits WHERE point = {_POINT} AND time > ?
            ORDER BY time LIMIT 256"""
        while rows := self._run(query, *point, after):
            yield from (unpack_visit(*row[1:]) for row in rows)
            after = rows[-1][0]

    def history(self, point: Point, most: int | None = None, details: bool = False) -> list[Judged]:
        """Return a point's recordings in order: all, or about `most` up to the newest."""
        query = f"SELECT time FROM states WHERE point = {_POINT} ORDER BY time DESC"
        times = [time for (time,) in self._run(query, *point)]
        chosen = times[:: -(-len(times) // most) if most and times else 1]
        query = f"""SELECT summary, {"details" if details else "NULL"}, state, baselines
            FROM visits JOIN states USING (point, time)
            WHERE point = {_POINT} AND time IN (SELECT value FROM json_each(?)) ORDER BY time"""
        return [
            Judged(unpack_visit(summary, more), _STATE.validate_json(state), json.loads(baselines))
            for summary, more, state, baselines in self._run(query, *point, as_text(chosen))
        ]

    def extent(self, point: Point) -> tuple[int, datetime]:
        """Return how many recordings a point has, and the time of its first."""
        where = f"FROM visits WHERE point = {_POINT}"
        [(count,)] = self._run(f"SELECT count(*) {where}", *point)
        [(first,)] = self._run(f"SELECT summary {where} ORDER BY time LIMIT 1", *point)
        return count, unpack_visit(first).time

    def put_feedback(self, point: Point, said: Feedback) -> None:
        """Keep what a user said."""
        kept = {"time": said.time, "kind": said.kind, "since": said.since, "label": said.label}
        row = *point, instant(said.time), as_text(kept)
        self._run(f"INSERT INTO feedback VALUES ({_POINT}, ?, ?)", *row)

    def feedback(self, point: Point, after: int = BEGINNING) -> list[Feedback]:
        """Return what users said after an instant, in order."""
        query = (
            f"SELECT said FROM feedback WHERE point = {_POINT} AND time > ? ORDER BY time, rowid"
        )
        kept = [json.loads(said) for (said,) in self._run(query, *point, after)]
        read = datetime.fromisoformat
        return [
            Feedback(read(e["time"]), e["kind"], e["since"] and read(e["since"]), e["label"])
            for e in kept
        ]

    def put_state(self, state: State, baselines: Mapping[str, Any]) -> None:
        """Keep a recording's state."""
        row = state.machine, state.point, instant(state.time), state.changed, _dump(state)
        self._run(f"REPLACE INTO states VALUES ({_POINT}, ?, ?, ?, ?)", *row, as_text(baselines))

    def states_at(self, machine: str, time: datetime, point: str | None = None) -> list[State]:
        """Return the last state up to this time of one point of a machine, or of each."""
        query = """SELECT (SELECT state FROM states WHERE point = points.id AND time <= ?1
            ORDER BY time DESC LIMIT 1) FROM points
            WHERE machine = ?2 AND name = ifnull(?3, name)"""
        rows = self._run(query, instant(time), machine, point)
        return [_STATE.validate_json(state) for (state,) in rows if state]

    def changes(self, point: Point, most: int) -> list[State]:
        """Return the last states that differed from the one before, in order."""
        query = f"""SELECT state FROM states WHERE point = {_POINT} AND changed
            ORDER BY time DESC LIMIT ?"""
        return [_STATE.validate_json(state) for (state,) in self._run(query, *point, most)][::-1]

    def put_tracker(self, tracker: Tracker, reached: int) -> None:
        """Keep a point's tracker, which has taken everything up to an instant, and its standing."""
        point, usual = tracker.point, tracker.interval
        self._run(
            f"REPLACE INTO trackers VALUES ({_POINT}, ?, ?)",
            *(*point, reached, _TRACKER.dump_json(tracker).decode()),
        )
        self._run(
            f"REPLACE INTO standing VALUES ({_POINT}, ?, ?)",
            *(*point, _dump(tracker.standing), usual and usual.total_seconds()),
        )

    def tracker(self, point: Point, before: int) -> tuple[Tracker, int]:
        """Return a tracker that has taken nothing from `before` on, and the instant it reached."""
        query = f"SELECT tracker, time FROM trackers WHERE point = {_POINT} AND time < ?"
        rows = self._run(query, *point, before)
        return (
            (_TRACKER.validate_json(rows[0][0]), rows[0][1])
            if rows
            else (Tracker(point), BEGINNING)
        )

    def standing(self) -> list[tuple[State, timedelta | None]]:
        """Return each point's standing state and usual interval."""
        return [
            (_STATE.validate_json(state), usual and timedelta(seconds=usual))
            for state, usual in self._run("SELECT state, interval FROM standing")
        ]

    def _prepare(self) -> None:
        """Refuse a file that is not a store before anything is written, and update a store."""
        # Asked twice, since another process may be creating the store at this moment.
        if not self._is_ours() and self.path and self.path.stat().st_size and not self._is_ours():
            raise self._foreign()
        self._run("PRAGMA synchronous = EXTRA")
        if self._version() < len(MIGRATIONS):
            with self.transaction():
                for statements in MIGRATIONS[self._version() :]:
                    for statement in statements:
                        self._run(statement)
                self._run(f"PRAGMA application_id = {APPLICATION_ID}")
                self._run(f"PRAGMA user_version = {len(MIGRATIONS)}")
        if self._version() > len(MIGRATIONS):
            raise StoreError(f"{self._name} was written by a newer faultwise: upgrade to open it")

    def _is_ours(self) -> bool:
        return bool(self._run("PRAGMA application_id")[0][0] == APPLICATION_ID)

    def _version(self) -> int:
        return int(self._run("PRAGMA user_version")[0][0])

    def _foreign(self) -> StoreError:
        return StoreError(f"{self._name} is not a faultwise store, and was left untouched")

    def _run(self, query: str, *values: object) -> list[Any]:
        with self._reporting():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            raise StoreError(f"cannot use {self._name}: {error}") from error


def _dump(state: State) -> str:
    return _STATE.dump_json(state, exclude_defaults=True).decode()
