"""Entering recordings in the store, each once and in its place in time."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from faultwise.errors import InputError
from faultwise.io.options import ReadingOptions
from faultwise.monitoring.measuring import file_of
from faultwise.monitoring.state import moment
from faultwise.monitoring.store import Store, instant
from faultwise.monitoring.thresholds import Thresholds
from faultwise.monitoring.visit import Point, Visit


def check_zone(store: Store, time: datetime, what: str) -> None:
    """Refuse a time that cannot be placed among the store's. The first one decides."""
    zoned, kept = time.utcoffset() is not None, store.setting("zoned")
    if kept is None:
        store.put_setting("zoned", zoned)
    elif kept != zoned:
        raise InputError(
            f"{what} has {'a' if zoned else 'no'} time zone, but the store's times have "
            f"{'one' if kept else 'none'}, so they cannot be put in order: give times of one kind"
            + " (--timezone names the zone of those that state none)"
            * kept
        )


def known_time(
    store: Store, point: Point, source: object, said: Mapping[str, Any]
) -> datetime | None:
    """Return the time of a manifest's row whose file the store has, and need not read again."""
    if not isinstance(source, ReadingOptions):
        return None
    path, stamp = file_of(source)
    old = store.visit(point, source.time) if source.time else store.visit_from(point, path)
    if not old or (old.path, old.stamp) != (path, stamp) or source.time not in (None, old.time):
        return None
    return old.time if _says_nothing_new(old, said) else None


def enter(store: Store, point: Point, visit: Visit, said: Mapping[str, Any]) -> bool:
    """Keep a recording, which came with the facts `said`. Return False if it was there already.

    It replaces the one at its time if it is the same with other facts, or its file has grown.
    """
    name = visit.path or f"the recording of {moment(visit.time)}"
    check_zone(store, visit.time, name)
    if old := store.visit(point, visit.time):
        same_samples, same_facts = old.digest == visit.digest, _says_nothing_new(old, said)
        if same_samples and same_facts:
            return False
        same_channel = old.facts.get("channel") == visit.facts.get("channel")
        same_file = visit.path is not None and visit.path == old.path and same_channel
        if not (same_samples or (same_file and (visit.duration > old.duration or not same_facts))):
            raise InputError(
                f"{name}: {point} already has a different recording at {moment(visit.time)}"
                f"{f' ({old.path})' if old.path else ''}; give each its own point or time"
            )
    known = store.facts(point)
    # What an older recording says does not overrule what a newer one said.
    late = store.has_visit_after(point, visit.time)
    store.put_visit(point, visit, {**said, **known} if late else {**known, **said})
    return True


def judge(store: Store, point: Point, changed: int, limits: Thresholds) -> None:
    """Bring a point's states up to date, after a change to its history at this instant.

    The tracker goes on from where it was, or starts over if it has passed that instant.
    """
    tracker, reached = store.tracker(point, before=changed)
    feedback = deque(store.feedback(point, reached))
    for visit in store.visits(point, reached):
        while feedback and feedback[0].time < visit.time:
            tracker.apply(feedback.popleft())
        store.put_state(*tracker.step(visit, limits))
        reached = instant(visit.time)
    for said in feedback:
        tracker.apply(said)
        reached = instant(said.time)
    store.put_tracker(tracker, reached)


def _says_nothing_new(old: Visit, said: Mapping[str, Any]) -> bool:
    """Tell whether a stored recording was already judged with these facts."""
    return all(old.facts.get(name) == value for name, value in said.items())
