"""A measurement's course over time, with its baseline and limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from faultwise.monitoring.state import IDLE, Standing
from faultwise.monitoring.store import Judged

_OF_A_TREND = ("machine", "point", "measurement", "channel", "unit", "version")
_OF_A_VALUE = ("time", "value", "baseline", "limit", "level")
COLUMNS = _OF_A_TREND + _OF_A_VALUE


@dataclass(slots=True)
class Trend:
    """One measurement in one channel of a point, for as long as its definition held.

    Attributes
    ----------
    measurement
        Its name. A curve with a rule, such as "band_levels", gives its rise in decibels.
    times, levels
        The time of each recording of the running machine, and the point's level then.
    values, baselines, limits
        The value, the baseline's median and the limit of an alert; NaN where there is none.
    """

    machine: str
    point: str
    measurement: str
    channel: str | int | None
    unit: str | None
    version: int
    times: list[datetime] = field(default_factory=list, repr=False)
    values: list[float] = field(default_factory=list, repr=False)
    baselines: list[float] = field(default_factory=list, repr=False)
    limits: list[float] = field(default_factory=list, repr=False)
    levels: list[Standing] = field(default_factory=list, repr=False)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield a row of a table for each value, with None for NaN."""
        names = {column: getattr(self, column) for column in _OF_A_TREND}
        series = self.times, self.values, self.baselines, self.limits, self.levels
        for row in zip(*series, strict=True):
            cells = (cell if cell == cell else None for cell in row)
            yield names | dict(zip(_OF_A_VALUE, cells, strict=True))


def trends_of(history: Sequence[Judged]) -> list[Trend]:
    """Return the trends in one point's history. A changed definition starts another."""
    trends: dict[tuple[object, ...], Trend] = {}
    for visit, state, held_to in history:
        if state.level in IDLE:
            continue
        series = {
            name: (each.values.tolist(), each.unit, each.version)
            for name, each in visit.measurements.items()
            if each.values.ndim == 1
        }
        series |= {n: (h["rise"], "dB", h["version"]) for n, h in held_to.items() if "rise" in h}
        setup, blank = visit.setup, [None] * len(visit.channels)
        for name, (values, unit, version) in series.items():
            marks = held_to.get(name, {})
            columns = values, marks.get("baseline", blank), marks.get("limit", blank)
            for channel, value, baseline, limit in zip(visit.channels, *columns, strict=False):
                if value is None or math.isnan(value):
                    continue
                key = name, channel, unit, version
                if (trend := trends.get((*key, setup))) is None:
                    trend = trends[*key, setup] = Trend(state.machine, state.point, *key)
                trend.times.append(visit.time)
                trend.values.append(value)
                trend.baselines.append(math.nan if baseline is None else baseline)
                trend.limits.append(math.nan if limit is None else limit)
                trend.levels.append(state.level)
    return list(trends.values())
