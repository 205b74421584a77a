"""The learned rule base: one rule for each known condition, and one for each fault pattern.

A window whose spectrum matches a known condition fires that condition's rule. One that matches
none, as on another bearing or machine, is left to the rules on its fault pattern alone.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultwise.arrays import Floats, Indices
from faultwise.brb.rule_base import RuleBase
from faultwise.diagnosis.observations import (
    SAME_SPEED,
    SPEED_BOUND,
    Observations,
    squared_distances,
)
from faultwise.signals.envelope import SHAPE

OTHER_SPEED_TOLERANCE = 3.3
"""How far, in decibels, a condition's spectrum may move with speed and load."""

_TURNS_TO_RULE_OUT = 10
_LEAST_AGREEMENT = 0.2
"""A window whose fault pattern agrees less with a condition's is not of that condition."""

# Chance moves each band on its own, while a real mismatch moves many together and so counts as
# fewer independent readings.
_CHANCE_READINGS = 60
_MISMATCH_READINGS = 24


@dataclass(frozen=True)
class Match:
    """How some windows compare with the known conditions.

    Attributes
    ----------
    activations : (windows, rules)
        Each rule's share; the conditions' rules come first, then the patterns'.
    distances, tolerances : (windows, conditions)
        The distance to each condition's spectrum, and how far it may be, in decibels.
    """

    activations: Floats
    distances: Floats
    tolerances: Floats


@dataclass(frozen=True, eq=False)
class KnownConditions:
    """The conditions seen in training, as the references of a rule base.

    Parameters
    ----------
    rules
        A rule for each condition, then one for each fault pattern and for no pattern.
    levels, patterns, noise, log_speeds
        Each condition, as `Observations` describes it.
    tolerances : (conditions,)
        How far, in decibels, a spectrum may be from each condition's at the same speed.
    weights, spreads : (channels, attributes)
        How much each attribute counts in a distance, and its deviation within a class.
    softness
        How many times less sure to be than the distances alone would make one.
    usual_rpm
        The speed that overall levels are brought to; None if training had no speeds.
    """

    rules: RuleBase
    levels: Floats
    patterns: Floats
    noise: Floats
    log_speeds: Floats
    tolerances: Floats
    weights: Floats
    spreads: Floats
    softness: float
    usual_rpm: float | None

    @cached_property
    def references(self) -> Observations:
        """The conditions."""
        return Observations(self.levels, self.patterns, self.noise, self.log_speeds)

    @cached_property
    def class_of(self) -> Indices:
        """The class in which each condition's rule believes most."""
        leaders: Indices = self.rules.beliefs[: len(self.levels)].argmax(axis=1)
        return leaders

    def weights_for(self, speed_is_known: bool) -> Floats:
        """Return the weights, without the attributes that such a recording cannot be judged on."""
        if speed_is_known == (self.usual_rpm is not None):
            return self.weights
        weights = self.weights.copy()
        weights[:, SPEED_BOUND] = 0.0
        return weights

    def match(self, windows: Observations, turns: Floats) -> Match:
        """Compare windows of so many shaft turns with each condition. All have a speed, or none."""
        weights = self.weights_for(not math.isnan(windows.log_speeds[0]))
        squares = squared_distances(windows, self.references, weights)
        # Where a pattern was not measured, it speaks neither for a condition nor against it.
        agreement = np.fmin(np.einsum("ij,kj->ik", windows.patterns, self.patterns) + 1e-4, 1.0)
        # Nor does its absence say much in a window too short for it to build up.
        doubt = windows.patterns[:, -1] * (1 - turns / _TURNS_TO_RULE_OUT)
        agreement = np.fmax(agreement, doubt[:, None])
        # Evidential reasoning squares the odds between two rules, so they go in as their roots.
        shares = likelihoods(squares, windows.noise, 2 * self.softness) * agreement
        shares /= shares.sum(axis=1, keepdims=True)

        tolerances = self._tolerances(windows.log_speeds.tolist())
        distances = np.sqrt(np.maximum(squares, 0.0))
        nearest = shares.argmax(axis=1)
        lead = np.arange(len(windows)), nearest
        outlier = self._departures(windows.levels, self.levels[nearest], windows.noise, weights)
        tolerance = tolerances[lead]
        misfit = np.maximum(distances[lead] / tolerance, outlier / single_tolerance(tolerance))
        # Past the tolerance the nearest condition earns no verdict, but is still the best guess.
        familiarity = np.maximum(1 / (1 + misfit**16), 0.5 / (1 + misfit**2))
        familiarity *= np.minimum(agreement[lead] / _LEAST_AGREEMENT, 1.0) ** 2

        patterns = np.fmax(windows.patterns, 0.0)
        patterns[:, -1] = np.fmin(windows.patterns[:, -1], 1.0)
        share = familiarity[:, None]
        activations = np.concatenate([share * shares, (1 - share) * patterns], axis=1)
        return Match(activations, distances, tolerances)

    def _tolerances(self, log_speeds: list[float]) -> Floats:
        """Return the tolerances at each speed: wider for the classes that were never seen at it."""
        if math.isnan(log_speeds[0]):
            return np.tile(self.tolerances, (len(log_speeds), 1))
        at_speed = {}
        for log_speed in set(log_speeds):
            moved = np.abs(self.log_speeds - log_speed) > SAME_SPEED
            excused = np.bincount(self.class_of, ~moved)[self.class_of] == 0
            at_speed[log_speed] = np.maximum(self.tolerances, excused * OTHER_SPEED_TOLERANCE)
        return np.array([at_speed[log_speed] for log_speed in log_speeds])

    def _departures(self, levels: Floats, known: Floats, noise: Floats, weights: Floats) -> Floats:
        """Return the most that any one level or tone lies from `known`, beyond its usual spread."""
        singles = np.s_[..., : SHAPE.start]
        beyond = np.abs(levels[singles] - known[singles]) - 2 * self.spreads[singles]
        most: Floats = (beyond * (weights[singles] > 0)).max(axis=(1, 2)) - np.sqrt(noise)
        return most


def single_tolerance(tolerance: Floats | float) -> Floats:
    """Return how far one level or tone alone may differ, in decibels, given the whole spectrum's.

    A distance averages over all bands, and would hide one tone that has grown tenfold.
    """
    return np.maximum(4.0 * tolerance, 6.0)


def likelihoods(squares: Floats, noise: Floats, softness: float) -> Floats:
    """Return how likely each row is under each condition, relative to the likeliest."""
    least = squares.min(axis=1, keepdims=True)
    variance = noise[:, None] / _CHANCE_READINGS + np.maximum(least, 0.0) / _MISMATCH_READINGS
    relative: Floats = np.exp((least - squares) / (2 * softness * variance))
    return relative
