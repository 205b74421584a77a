"""What shows only among several points: the source of a fault, silence, and what is worst."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

from faultwise.monitoring.state import State
from faultwise.plugins.opinion import LEVELS, Finding

_ORDER_TOLERANCE = 0.03
"""Slip moves a bearing's orders by a percent or two."""


def with_source(state: State, others: Iterable[State]) -> State:
    """Name the point of the same machine that shows this point's trouble more strongly."""
    if not state.summary:
        return state
    louder = [(_lead(other, state), other.point) for other in others if other.point != state.point]
    lead, source = max(louder, default=(0.0, None))
    return replace(state, source=source, time_left=None) if lead > 1 else state


def status(standing: Sequence[tuple[State, timedelta | None]], missed: float) -> list[State]:
    """Return the points' states, given with their usual intervals, the worst first."""
    newest = max((state.time for state, _ in standing), default=datetime.min)
    states = [
        replace(state, silent=True) if usual and newest - state.time > missed * usual else state
        for state, usual in standing
    ]
    ranked = []
    for _, group in groupby(sorted(states, key=_machine), _machine):
        points = {state.point: state for state in group}
        troubled = [state for state in points.values() if state.summary]
        for state in (with_source(each, troubled) for each in points.values()):
            # An echo never comes before its source.
            rank = min(attention(state), attention(points[state.source or state.point]))
            rise = state.growth.times if state.growth else 0.0
            ranked.append(((-rank, bool(state.source), -rise, state.machine, state.point), state))
    return [state for _, state in sorted(ranked, key=lambda pair: pair[0])]


def attention(state: State) -> int:
    """Return how much attention a state needs. Silence, like a dead sensor, may hide anything."""
    rank = LEVELS.index("normal" if state.level == "learning" else state.level)
    return max(rank, LEVELS.index("unusable")) if state.silent else rank


def _machine(state: State) -> str:
    return state.machine


def _lead(other: State, state: State) -> float:
    """Return how many times as strongly `other` shows the trouble of `state`; 0 if it does not."""
    if not state.findings:
        # A rise with no name is an echo only of an alert that began earlier, and rose further.
        if not (other.alerting and other.growth and state.growth and other.since and state.since):
            return 0.0
        return other.growth.times / state.growth.times if other.since < state.since else 0.0
    leading = state.findings[0]
    own = next(((size, unit) for fault, size, unit in state.sizes if fault == leading.fault), None)
    alike = {finding.fault for finding in other.findings if _alike(finding, leading)}
    if own is None:
        return 0.0
    sizes = [size for fault, size, unit in other.sizes if fault in alike and unit == own[1]]
    return max(sizes) / own[0] if sizes and own[0] > 0 else 0.0


def _alike(one: Finding, other: Finding) -> bool:
    """Tell whether two findings can be one fault. Two bearings' outer races beat differently."""
    if one.order and other.order:
        named_alike = one.fault == other.fault or "bearing" in (one.fault, other.fault)
        return named_alike and math.isclose(one.order, other.order, rel_tol=_ORDER_TOLERANCE)
    return one.fault == other.fault
