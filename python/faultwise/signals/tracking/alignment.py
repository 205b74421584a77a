"""Finds how far all lines have moved from one frame to another.

On a logarithmic axis of frequency, a change of speed shifts every line that follows the shaft by
the same distance, whatever its order. So frames are compared whole, by cross-correlation, and no
line needs to be known. A profile is the speed at each of the carriers' samples, over its mean.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from faultwise.arrays import Floats
from faultwise.signals.tracking.carriers import Carriers, Singles, read_at

# Frames of noise match at up to 2.5 standard deviations along their best path.
CLEAR = 3.0
# The largest change that is followed in half a frame. Any more smears the lines within it.
_FASTEST = 0.1
# Over shifts this wide, most matches are chance, and so give the scale of the others.
_WIDE = 0.2
# The change, from frame to frame, that costs a path one standard deviation of its matches.
# Set on replays of the CWRU and HIT rigs, where half or twice as much does about as well.
_RATE_COST, _OFFSET_COST = 0.005, 0.01


@dataclass(frozen=True)
class Frames:
    """The lines of short frames, as (frames, carriers, points), `step` apart in log frequency.

    That axis widens low lines. With `weights`, each Hz counts alike again in a correlation.
    """

    lines: Singles
    middles: Floats
    step: float
    weights: Singles

    @classmethod
    def of(cls, carriers: Carriers, turns: int) -> Self:
        prominence, middles = carriers.prominence(turns, floor_bins=16)
        step = 1 / (turns * carriers.top_order)
        lowest = max(0.7, 2.5 / turns)  # Below that, a frame's window hides everything.
        orders = np.exp(np.arange(np.log(lowest), np.log(0.99 * carriers.top_order), step))
        lines = read_at(np.log1p(prominence / 2), 2 * turns * orders)
        return cls(lines, middles, step, np.sqrt(orders, dtype=np.float32))

    def moving(self) -> Self:
        """Return them without what stays put, such as resonances and other machines."""
        still = np.quantile(self.lines, 0.25, axis=0).astype(np.float32)
        return replace(self, lines=np.maximum(self.lines - still, 0))

    def transforms(self, reach: int) -> NDArray[Any]:
        """Return each frame's transform, padded so that shifts up to `reach` do not wrap."""
        lines = self.weights * (self.lines - self.lines.mean(axis=-1, keepdims=True))
        return np.fft.rfft(lines, 1 << (len(self.weights) + reach).bit_length())


def rough_profile(carriers: Carriers, turns: int) -> tuple[Floats, float]:
    """Follow the lines from each frame to the next. Also return how clearly neighbours match."""
    frames = Frames.of(carriers, turns).moving()
    reach = max(int(_FASTEST / frames.step), 1)
    transforms = frames.transforms(2 * reach)
    matches = _matches(transforms[:-1], transforms[1:], reach)
    # The frame after next has moved twice as far, and bears on two steps.
    further = _matches(transforms[:-2], transforms[2:], 2 * reach + 1)
    further = np.max([further[:, :-2:2], further[:, 1:-1:2], further[:, 2::2]], axis=0)
    matches[:-1] += further / 2
    matches[1:] += further / 2
    shifts, clarity = _best_path(matches, frames.step / _RATE_COST)
    logs = np.cumsum([0, *shifts]) * frames.step
    profile = np.exp(_curve(frames.middles, logs, np.arange(carriers.length, dtype=float)))
    return profile / profile.mean(), float(clarity.mean())


def refined(carriers: Carriers, profile: Floats, turns: int, most: float) -> tuple[Floats, Floats]:
    """Correct a profile by up to the share `most`, by matching each frame to all the others.

    Also return how clearly each frame matches.
    """
    frames = Frames.of(carriers.steadied(profile), turns)
    reach = max(int(most / frames.step), 4)
    wide = max(reach, int(_WIDE / frames.step))
    transforms = frames.transforms(wide)
    matches = _matches(transforms.sum(axis=0) - transforms, transforms, wide)
    shifts, clarity = _best_path(
        matches[:, wide - reach : wide + reach + 1], frames.step / _OFFSET_COST
    )
    profile = profile * np.exp(_curve(frames.middles, shifts * frames.step, np.cumsum(profile)))
    return profile / profile.mean(), clarity


def lines_jump(carriers: Carriers, turns: int) -> bool:
    """Tell whether the lines of some fifth of the carriers lie beside those two fifths later."""
    frames = Frames.of(carriers, turns)
    reach = int(np.log(2) / frames.step)
    parts = np.array_split(frames.transforms(reach), min(5, len(frames.middles)))
    sums = np.array([part.sum(axis=0) for part in parts])
    matches = _matches(sums[:-2], sums[2:], reach)
    near = int(0.01 / frames.step) + 1
    in_place = matches[:, reach - near : reach + near + 1].max(axis=1)
    return bool((matches.max(axis=1) > np.maximum(2 * CLEAR, 2 * in_place)).any())


def _matches(before: NDArray[Any], after: NDArray[Any], reach: int) -> Singles:
    """Return each pair's correlation at shifts up to `reach`, in robust standard deviations."""
    circular = np.fft.irfft((before.conj() * after).sum(axis=1))
    matches = np.concatenate([circular[:, -reach:], circular[:, : reach + 1]], axis=1)
    matches -= np.median(matches, axis=1, keepdims=True)
    return matches / (1.48 * np.median(np.abs(matches), axis=1, keepdims=True) + np.float32(1e-12))


def _best_path(matches: Singles, cost: float) -> tuple[Floats, Floats]:
    """Return the best path's shift and match in each row, where a step sideways costs `cost`."""
    rows, width = matches.shape
    slope = cost * np.arange(width)
    totals = matches.astype(float)
    for row in range(1, rows):
        from_left = np.maximum.accumulate(totals[row - 1] + slope) - slope
        from_right = np.maximum.accumulate((totals[row - 1] - slope)[::-1])[::-1] + slope
        totals[row] += np.maximum(from_left, from_right)
    path = np.full(rows, totals[-1].argmax())
    for row in range(rows - 2, -1, -1):
        path[row] = (totals[row] - np.abs(slope - slope[path[row + 1]])).argmax()

    # The top of a parabola through the match and its neighbours lies between the points.
    left, top, right = (matches[range(rows), path.clip(1, width - 2) + side] for side in (-1, 0, 1))
    bend = np.minimum(left - 2 * top + right, -1e-9)
    return path - width // 2 + ((left - right) / (2 * bend)).clip(-0.5, 0.5), top.astype(float)


def _curve(knots: Floats, values: Floats, at: Floats) -> Floats:
    """Return the Catmull-Rom curve through evenly spaced values, going straight on at its ends."""
    places = (at - knots[0]) / (knots[-1] - knots[0]) * (len(knots) - 1)
    inside = places.clip(0, len(knots) - 1)
    before = np.minimum(inside.astype(int), len(knots) - 2)
    t, slopes, rises = inside - before, np.gradient(values), np.diff(values)
    start, end, rise = slopes[before], slopes[before + 1], rises[before]
    bend = 3 * rise - 2 * start - end + t * (start + end - 2 * rise)
    return values[before] + t * (start + t * bend) + (places - inside) * rise
