"""Windows as the learned rules see them, and how two spectra are compared.

Every attribute is a level in decibels. The distance between two signatures is the root mean square
of their differences per band, less what the randomness of a finite window accounts for.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from faultwise import _core
from faultwise.arrays import Floats, Indices, Mask, group_means
from faultwise.evidence.bearing import EXPERT_RULES
from faultwise.signals.envelope import (
    ASSUMED_RPM,
    FLOOR,
    MODULATION,
    SHAPE,
    STRENGTH,
    TONES,
    Evidence,
    measure,
)
from faultwise.signals.recording import Recording

BANDS = _core.envelope.SHAPE_BANDS

SPEED_BOUND = slice(MODULATION, TONES.stop)
"""The attributes that are measured in shaft orders, and mean something else with no speed."""

SAME_SPEED = 0.005
"""Speeds within this share of each other count as the same operating point."""

_CLUSTER_REACH = 3.3
"""In units of noise, squared. Two windows of one condition lie about 2 apart."""
_BAND_WIDTH = float(np.ptp(_core.envelope.SHAPE_SPAN)) / BANDS
_MOST_SMOOTHING = 4.0
_SMOOTHED_ORDERS = 1.5
"""The deviation, in shaft orders, of the bell with which the shape is smoothed."""
_LINE_VARIANCE = 40.0
"""The variance of one spectral line's level in dB²: 31 for noise, and more for impacts."""
_DRIFT_VARIANCE = 0.1
"""What no length of window averages away, in dB²."""


@dataclass(frozen=True)
class Observations:
    """Some windows, or the means of some groups of windows.

    Attributes
    ----------
    levels : (rows, channels, attributes)
        The signatures, with the overall levels divided by the speed, if it is known.
    patterns : (rows, 5)
        The expert rules' belief in each fault pattern, and in none; NaN if not measured.
    noise : (rows,)
        The squared distance expected from chance alone.
    log_speeds : (rows,)
        The natural logarithm of the speed in rpm, or NaN.
    """

    levels: Floats
    patterns: Floats
    noise: Floats
    log_speeds: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put rows together."""
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def __len__(self) -> int:
        return len(self.noise)

    def __getitem__(self, rows: Mask | Indices) -> Self:
        arrays = self.levels, self.patterns, self.noise, self.log_speeds
        return type(self)(*(array[rows] for array in arrays))

    def pooled(self, groups: Indices) -> Self:
        """Return the mean of each group, the groups being numbered from 0."""
        arrays = self.levels, self.patterns, self.noise, self.log_speeds
        levels, patterns, noise, log_speeds = (group_means(array, groups) for array in arrays)
        return type(self)(levels, patterns, noise / np.bincount(groups), log_speeds)


def observe(
    recordings: Sequence[Recording], window: int | None, usual_rpm: float | None
) -> tuple[Observations, Evidence]:
    """Measure recordings of one rate, bringing their overall levels to what `usual_rpm` gives."""
    # Harmonics of the shaft and of a fault ripple the shape, and the ripple moves with the speed.
    shaft = (usual_rpm or ASSUMED_RPM) / 60 / recordings[0].fs
    smoothing = min(_SMOOTHED_ORDERS * shaft / _BAND_WIDTH, _MOST_SMOOTHING)
    evidence = measure(recordings, window, smoothing)
    lines_averaged = _BAND_WIDTH * max(2 * math.sqrt(math.pi) * smoothing, 1.0)
    noise = _LINE_VARIANCE / lines_averaged / evidence.lengths + _DRIFT_VARIANCE

    levels = evidence.signatures
    if usual_rpm is not None:
        gains = [20 * math.log10((each.rpm or usual_rpm) / usual_rpm) for each in recordings]
        levels[:, :, : FLOOR + 1] -= np.array(gains)[evidence.owners, None, None]
    strengths = evidence.patterns[..., STRENGTH].copy()
    inferred = EXPERT_RULES.infer(strengths)
    patterns = np.concatenate([inferred.beliefs, inferred.ignorance[:, None]], axis=1)
    patterns[np.isnan(strengths[:, 0])] = np.nan
    return Observations(levels, patterns, noise, np.log(evidence.speeds)), evidence


def squared_distances(first: Observations, second: Observations, weights: Floats) -> Floats:
    """Return (first, second) squared distances beyond chance, which chance can make negative."""
    rows, references = first.levels.reshape(len(first), -1), second.levels.reshape(len(second), -1)
    squares = _core.envelope.squared_distances(rows, references, weights)
    squares -= weights[:, SHAPE].sum() * (first.noise[:, None] + second.noise)
    return squares


def agreement(first: Floats, second: Floats) -> Floats:
    """Return how alike each pair of pattern beliefs is, from 0 to 1; 1 if either is unmeasured."""
    overlap: Floats = np.fmin(np.sqrt(first) @ np.sqrt(second).T, 1.0)
    return overlap


def gather(windows: Observations, weights: Floats, most: int) -> Indices:
    """Number the windows by cluster: each holds windows that differ by little more than chance.

    The window farthest from every cluster so far starts the next, so a rare condition gets a
    cluster of its own however common the others are.
    """
    points = (windows.levels * np.sqrt(weights)).reshape(len(windows), -1)
    reach = _CLUSTER_REACH * np.median(windows.noise) * weights[:, SHAPE].sum()
    speeds = np.nan_to_num(windows.log_speeds) * np.sqrt(reach) / (2 * SAME_SPEED)
    points = np.column_stack([points, speeds, np.nan_to_num(windows.patterns) * np.sqrt(reach)])
    points -= points.mean(axis=0)
    norms = np.einsum("ij,ij->i", points, points)
    clusters, nearest = np.zeros(len(points), np.intp), np.full(len(points), np.inf)
    seed = norms.argmin()
    for cluster in range(most):
        squares = norms + norms[seed] - 2 * (points @ points[seed])
        clusters[squares < nearest] = cluster
        nearest = np.minimum(nearest, squares)
        seed = nearest.argmax()
        if nearest[seed] <= reach:
            break
    return clusters
