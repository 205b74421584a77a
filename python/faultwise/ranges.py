"""Where a column's values usually lie, unmoved by a stray 1e9 or a logger's -9999.

A value is *wild* if few rows are as far out, and an empty gap parts it from all the others. A long
tail has no such gap, and a second cluster has too many rows, so both stay whole. Every estimator
takes its scales and references from values that went through here.
"""

import numpy as np

from faultwise.arrays import Floats, Indices, Mask

# The gap, in spans of the values inside it. A narrower one would leave those a third of the range,
# which references and z-scores can bear. Ignoring a target is graver than moving an input.
_GAP, _TARGET_GAP = 2.0, 10.0
# A few rows leave wide gaps by chance, so under this many the gap must be wider in proportion.
_ENOUGH_ROWS = 50
# At each end, the most that can be wild: a share of the rows, and of the distinct values. A
# logger's mark for "no reading" is one value, but may fill many rows.
_MOST_ROWS, _MOST_TARGETS, _MOST_DISTINCT = 0.1, 0.01, 0.01
_FEW_DISTINCT = 3


def usual_range(table: Floats, classes: Indices | None = None) -> Floats:
    """Return each column's least and greatest value that is not wild, as (2, columns).

    `classes` numbers each row's class from 0, or is -1 for a row with none. What is typical of a
    class is never wild, however rare the class. NaN is passed over; a column of it gives NaN.
    """
    return _ranges(table, classes, _MOST_ROWS, _GAP)


def tamed(table: Floats, classes: Indices | None = None) -> Floats:
    """Return the table with each wild value moved to the nearest end of its `usual_range`."""
    clipped: Floats = table.clip(*usual_range(table, classes))
    return clipped


def wild_as_missing(table: Floats, classes: Indices | None = None) -> Floats:
    """Return the table with NaN, "not measured", in place of each wild value."""
    low, high = usual_range(table, classes)
    wild = (table < low) | (table > high)
    return np.where(wild, np.nan, table) if wild.any() else table


def far_outside(rows: Floats, ranges: Floats) -> Mask:
    """Tell which values lie beyond their column's range by more than its span, if it has one."""
    low, high = ranges
    far: Mask = (low < high) & ((rows < 2 * low - high) | (rows > 2 * high - low))
    return far


def wild_targets(targets: Floats) -> Mask:
    """Tell which rows of (rows, targets) hold a value too wild to be a measurement."""
    low, high = _ranges(targets, None, _MOST_TARGETS, _TARGET_GAP)
    return np.asarray(((targets < low) | (targets > high)).any(axis=1))


@np.errstate(over="ignore")
def _ranges(table: Floats, classes: Indices | None, share: float, gap: float) -> Floats:
    ordered = np.sort(table.T, axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    suspects = np.minimum(np.ceil(share * counts).astype(np.intp), counts // 2 - 1).clip(0)
    last = (counts - 1).clip(0)
    places = np.column_stack([np.zeros_like(last), suspects, last - suspects, last])
    least, low, high, greatest = np.take_along_axis(ordered, places, axis=1).T
    ranges = np.array([least, greatest])
    gaps = gap * np.maximum(1, _ENOUGH_ROWS / np.maximum(counts, 1))
    for at in np.flatnonzero(np.maximum(low - least, greatest - high) > gaps * (high - low)):
        distinct = np.unique(ordered[at, : counts[at]])
        few = min(max(_FEW_DISTINCT, int(_MOST_DISTINCT * len(distinct))), len(distinct) - 2)
        lows, highs = [low[at], distinct[few]], [high[at], distinct[-1 - few]]
        if classes is not None:
            lower, upper = _class_medians(table[:, at], classes)
            lows, highs = [*lows, *upper], [*highs, *lower]
        ranges[0, at] = -_before_gap(-distinct[::-1], -max(highs), -min(lows), gaps[at])
        ranges[1, at] = _before_gap(distinct, min(lows), max(highs), gaps[at])
    return ranges


def _class_medians(values: Floats, classes: Indices) -> tuple[Floats, Floats]:
    """Return each class's two middle values, which are one and the same in an odd number."""
    known = (classes >= 0) & ~np.isnan(values)
    ordered = values[known][np.lexsort((values[known], classes[known]))]
    counts = np.unique(classes[known], return_counts=True)[1]
    starts = counts.cumsum() - counts
    return ordered[starts + (counts - 1) // 2], ordered[starts + counts // 2]


def _before_gap(distinct: Floats, low: float, high: float, gap: float) -> float:
    """Walk up the sorted values from `high`, and return the last before a gap."""
    tail = distinct[distinct >= high]
    spans = tail[:-1] - low
    parted = (np.diff(tail) > gap * spans) & (spans > 0)
    return float(tail[parted.argmax() if parted.any() else -1])
