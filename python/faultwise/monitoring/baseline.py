"""What is usual for a point, at one speed and load."""

import math
import statistics
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from faultwise.arrays import Floats
from faultwise.monitoring.packing import pack, unpack
from faultwise.monitoring.thresholds import Thresholds
from faultwise.monitoring.visit import Visit

Array = Annotated[Floats, PlainValidator(unpack), PlainSerializer(pack)]

FEWEST = 5
"""The fewest recordings that give a usual range at all."""

# A fault only adds vibration. So when bands drop this far for good, the machine has been restarted
# or adjusted, and the other bands' rise is no fault. Tuned on the FEMTO runs.
_DROP_DB, _DROPPED_BANDS, _DROPPED_RECORDINGS = 6.0, 2, 2
# The recent level follows each recording by at most this, so that a spike barely moves it.
_FOLLOWING_DB = 0.5
# A restart may lift the whole spectrum by 1.1 to 1.7 times. All restarts together excuse 3 dB.
_RESTART_STEPS_DB, _MOST_EXCUSED_DB = (1.0, 4.5), 3.0
# A band that lost a third of its power to its neighbour has lost a tone.
_CROSSING_DB, _DB = 1.5, 10 / math.log(10)
# No running machine falls to a tenth of its usual level.
_STANDSTILL_SHARE = 0.1


def raised(values: Floats, unit: str | None, by: float) -> Floats:
    """Return values that are so many decibels higher."""
    return values + by if unit == "dB" else values + np.abs(values) * (10 ** (by / 20) - 1)


def moved_back(levels: Floats, usual: Floats) -> Floats:
    """Return (channels, bands) decibels as if no tone had crossed into the next band.

    A slight change of speed carries a gear's mesh over a band's edge. One band then falls and its
    neighbour rises, while the two together stay as they were.
    """
    rises = levels - usual
    together = [np.logaddexp(x[:, :-1] / _DB, x[:, 1:] / _DB) * _DB for x in (levels, usual)]
    change = together[0] - together[1]
    lesser, greater = (
        np.minimum(rises[:, :-1], rises[:, 1:]),
        np.maximum(rises[:, :-1], rises[:, 1:]),
    )
    crossed = (lesser < change - _CROSSING_DB) & (greater > change + 2 * _CROSSING_DB)
    crossed &= np.abs(change) < 2 * _CROSSING_DB
    for channel, band in np.argwhere(crossed):
        rises[channel, band : band + 2] = change[channel, band]
    return usual + rises


@dataclass(slots=True)
class Usual:
    """The usual range of one measurement. Quartiles keep a few spikes from widening it.

    Attributes
    ----------
    median, top
        The middle of the range, and its upper end: twice as far up as the upper quartile.
    samples, count
        The values learnt from, until no more are taken, and how many there were.
    ceiling
        What `top` may never pass, so that a slow fault is not learnt as normal.
    """

    median: Array
    top: Array
    samples: Array | None
    count: int = 1
    ceiling: Array | None = None

    def learn(self, values: Floats, unit: str | None, drift: float, limits: Thresholds) -> None:
        """Take one more recording's values, unless the range has settled."""
        if self.samples is None:
            return
        self.samples = np.concatenate([self.samples, values[None]])
        self.count += 1
        self.median, upper = _quantiles(np.sort(self.samples, axis=0), 0.5, 0.75)
        self.top = 2 * upper - self.median
        if self.count == limits.learning:
            self.ceiling = raised(self.top, unit, drift)
        if self.ceiling is not None:
            self.top = np.minimum(self.top, self.ceiling)
            self.median = np.minimum(self.median, self.top)
        if self.count >= limits.settling:
            self.samples = self.ceiling = None


@dataclass(slots=True, eq=False)
class Baseline:
    """The usual range of each measurement, by its definition, in one way of running.

    Attributes
    ----------
    broad_rises
        The decibels by which half the spectrum stood above its median, in the last recordings.
    excused
        The decibels by which restarts have raised every limit.
    recent_bands, dropped
        The bands' recent levels, and for how many recordings some have lain far below them.
    """

    started: datetime
    setup: str
    rpm: float | None
    load: float | str | None
    count: int = 0
    usual: dict[str, Usual] = field(default_factory=dict)
    broad_rises: list[float] = field(default_factory=list)
    excused: float = 0.0
    recent_bands: Array | None = None
    dropped: int = 0

    @property
    def broad_rise(self) -> float:
        """The recent rise of the whole spectrum: the mark of a restart, or of a bearing's end."""
        return statistics.median(self.broad_rises or [0.0])

    def covers(self, visit: Visit, limits: Thresholds) -> bool:
        """Tell whether a recording was made in the same way, at about this speed and load."""
        return (
            visit.setup == self.setup
            and _near(visit.rpm, self.rpm, limits.speed_tolerance)
            and _near(visit.load, self.load, limits.load_tolerance)
        )

    def of(self, visit: Visit, name: str) -> Usual | None:
        """Return the usual range of one of a recording's measurements, if it has one yet."""
        usual = self.usual.get(visit.definition(name)) if name in visit.measurements else None
        return usual if usual and usual.count >= FEWEST else None

    def learn(self, visit: Visit, limits: Thresholds) -> None:
        """Learn from a recording's single values, and from the curves that have a rule."""
        self.count += 1
        for name, (values, unit, *_) in visit.measurements.items():
            rule, key = limits.rises.get(name), visit.definition(name)
            if (values.ndim > 1 and not rule) or not np.isfinite(values).all():
                continue
            if key in self.usual:
                self.usual[key].learn(values, unit, rule.drift if rule else 0.0, limits)
            else:
                self.usual[key] = Usual(values, values, values[None])

    def is_standstill(self, visit: Visit) -> bool:
        """Tell whether a recording is too quiet for a running machine, whatever its unit."""
        if (usual := self.of(visit, "rms")) is None:
            return False
        return bool((visit.measurements["rms"].values < _STANDSTILL_SHARE * usual.median).all())

    def follow_level(self, visit: Visit, restarted: bool) -> None:
        """Note the whole spectrum's rise, and excuse a small step at a restart while it lasts."""
        rise = 0.0
        if usual := self.of(visit, "band_levels"):
            rises = visit.measurements["band_levels"].values - usual.median
            rise = float(np.median(rises, axis=1).max())
        step = rise - self.broad_rise
        if restarted and _RESTART_STEPS_DB[0] <= step <= _RESTART_STEPS_DB[1]:
            self.excused, self.broad_rises = min(self.excused + step, _MOST_EXCUSED_DB), []
        self.broad_rises = [*self.broad_rises[-2:], rise]
        self.excused = max(min(self.excused, max(self.broad_rises)), 0.0)

    def follow_shape(self, visit: Visit, allowed: bool) -> None:
        """Learn the spectrum's shape anew after a restart. Overall levels keep their baseline."""
        if "band_levels" not in visit.measurements:
            return
        levels = visit.measurements["band_levels"].values
        recent = levels if self.recent_bands is None else self.recent_bands
        drops = (moved_back(levels, recent) < recent - _DROP_DB).sum(axis=1).max()
        self.dropped = self.dropped + 1 if allowed and drops >= _DROPPED_BANDS else 0
        self.recent_bands = recent + np.clip(levels - recent, -_FOLLOWING_DB, _FOLLOWING_DB)
        if self.dropped >= _DROPPED_RECORDINGS:
            self.usual.pop(visit.definition("band_levels"), None)
            self.recent_bands, self.dropped = levels, 0


def _quantiles(ranked: Floats, *shares: float) -> list[Floats]:
    """Interpolate as `np.quantile` does, which costs ten times as much on so few values."""
    places = [share * (len(ranked) - 1) for share in shares]
    return [ranked[int(at)] + at % 1 * (ranked[math.ceil(at)] - ranked[int(at)]) for at in places]


def _near(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=tolerance)
    return bool(one == other)
