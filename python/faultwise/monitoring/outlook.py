"""How fast an alert is growing, and how long a bearing may have left."""

import math
from dataclasses import dataclass
from datetime import timedelta

from faultwise.monitoring.rises import title

# Fitted to ten runs to failure of FEMTO and IMS. docs/accuracy.md gives the errors.
TIME_FACTOR, HALVING_DB = 1.3, 2.0
SPREAD = 4.0

_LEAST_GROWTH_DB = 2.0


@dataclass(frozen=True, slots=True)
class Growth:
    """How the measurement behind an alert has grown. `str()` gives it in words.

    Attributes
    ----------
    measurement
        Its name.
    times
        How many times its baseline it now is.
    doubling
        The time in which it has doubled, on average since the onset. None if it has not grown.
    """

    measurement: str
    times: float
    doubling: timedelta | None

    def __str__(self) -> str:
        pace = f"doubling every {span(self.doubling)}" if self.doubling else "not growing"
        times = f"{self.times:.1f}" if self.times < 10 else f"{self.times:,.0f}"
        return f"{title(self.measurement)} {times} times its baseline, {pace}"


def growth(name: str, first: float, now: float, elapsed: timedelta) -> Growth:
    """Return the growth of a measurement whose rise went from `first` to `now` decibels."""
    doublings = (now - first) / (20 * math.log10(2))
    grown = now - first >= _LEAST_GROWTH_DB
    return Growth(name, 10 ** (min(now, 600) / 20), elapsed / doublings if grown else None)


def time_left(
    age: timedelta, in_alert: timedelta, broad_rise: float, interval: timedelta
) -> tuple[timedelta, timedelta]:
    """Return the range of time that a worn bearing is likely to last.

    A bearing that has run long, or whose wear has been slow, tends to last longer still. The end
    is near once the whole spectrum rises, by `broad_rise` decibels, and not just a resonance.
    Recordings that are `interval` apart cannot tell a shorter time than that.
    """
    seconds = TIME_FACTOR * math.sqrt(age.total_seconds() * (in_alert + interval).total_seconds())
    middle = timedelta(seconds=seconds * 2 ** (-max(broad_rise, 0) / HALVING_DB))
    middle = max(middle, interval)
    return middle / SPREAD, middle * SPREAD


def span(duration: timedelta) -> str:
    """Return a length of time in round words, such as "3 days"."""
    units = ("month", 2_629_800), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1)
    seconds = duration.total_seconds()
    unit, size = next((each for each in units if seconds >= 2 * each[1]), units[-1])
    count = max(round(seconds / size), 1)
    return f"{count:,} {unit}{'s' * (count != 1)}"
