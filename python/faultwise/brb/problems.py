"""Training as optimizers see it: a loss over a vector."""

from functools import cached_property

import numpy as np

from faultwise.arrays import Floats
from faultwise.brb.coordinates import TINY, Coordinates, onto_simplex, through_shares, to_shares
from faultwise.brb.losses import Loss

# The slope vanishes at a belief of 0 or a weight at its bound, so those start this far in.
_NUDGE = 0.01
_LARGEST_LOG = 200.0


class RuleProblem:
    """A loss plus the pull towards the starting rules, as the `Problem` that optimizers see."""

    def __init__(
        self, coordinates: Coordinates, table: Floats, loss: Loss, hold: Floats, weight_floor: float
    ) -> None:
        self.coordinates, self.table, self.loss = coordinates, table, loss
        self.kernel = coordinates.rules.kernel
        weights = coordinates.weight_part
        self.rule_weight_part = slice(
            weights.start, weights.start + len(coordinates.weighted_rules)
        )
        self.lower = np.zeros_like(coordinates.start)
        self.lower[self.rule_weight_part.stop : weights.stop] = weight_floor
        self.upper = np.maximum(coordinates.start, 1)
        self.start = np.maximum(coordinates.start, self.lower)
        self.hold = hold
        self.held_cells = hold[:, None] * coordinates.cells(self.start)
        self.weight_hold = hold[coordinates.weighted_rules]
        self.start_log_weights = np.log(self.start[self.rule_weight_part] + TINY)

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        at = self.coordinates
        shares, totals = to_shares(at.cells(point) + TINY)
        rules = self.kernel.with_parameters(at.parameters(shares, point))
        value, in_parameters = self.loss.evaluate(rules, self.table)
        penalty, drift = self._penalty(shares, point)

        in_shares = -self.held_cells / shares
        in_shares[:, : at.belief_places.shape[1]] += in_parameters[at.belief_places]
        gradient = np.empty_like(point)
        at.cells(gradient)[...] = through_shares(in_shares, shares, totals)
        gradient[at.weight_part] = in_parameters[at.weight_places]
        weights = self.rule_weight_part
        gradient[weights] += self.weight_hold * drift / (point[weights] + TINY)
        if at.reference_places:
            gradient[at.gap_part] = at.gap_slopes(point, in_parameters)
        return value + float(penalty), gradient

    def losses(self, population: Floats) -> Floats:
        shares, _ = to_shares(self.coordinates.cells(population) + TINY)
        parameters = self.coordinates.parameters(shares, population)
        penalties, _ = self._penalty(shares, population)
        return self.loss.score(self.kernel, self.table, parameters) + penalties

    def project(self, population: Floats) -> Floats:
        projected = np.clip(population, self.lower, self.upper)
        self.coordinates.cells(projected)[...] = onto_simplex(self.coordinates.cells(population))
        return projected

    def smooth(self) -> "SmoothProblem":
        return self._smooth

    def from_smooth(self, point: Floats) -> Floats:
        at, natural = self.coordinates, self._smooth.natural(point)
        at.cells(natural)[...] = to_shares(at.cells(natural) + TINY)[0]
        natural[at.gap_part] /= natural[at.gap_part].max(initial=1)
        return natural

    @cached_property
    def _smooth(self) -> "SmoothProblem":
        return SmoothProblem(self)

    def _penalty(self, shares: Floats, points: Floats) -> tuple[Floats, Floats]:
        """Charge the cross-entropy from the starting beliefs, and the log weights' drift."""
        drift = np.log(points[..., self.rule_weight_part] + TINY) - self.start_log_weights
        logs = np.log(shares).reshape(*points.shape[:-1], -1)
        return drift**2 @ self.weight_hold / 2 - logs @ self.held_cells.ravel(), drift


class SmoothProblem:
    """A problem without bounds: logarithms stand for beliefs and gaps, logits for weights.

    Each rule's coordinates are scaled by how much it fires, so that rules which see few rows move
    as readily as the others.
    """

    def __init__(self, problem: RuleProblem) -> None:
        self.problem, at = problem, problem.coordinates
        self.weights = at.weight_part
        self.floor = problem.lower[self.weights]
        self.room = problem.upper[self.weights] - self.floor
        self.origin = np.log(np.where(problem.start > 1e-9, problem.start, _NUDGE))
        used = (problem.start[self.weights] - self.floor) / self.room
        used = np.clip(used, _NUDGE, 1 - _NUDGE)
        self.origin[self.weights] = np.log(used / (1 - used))

        mass = at.rules.firing_totals(problem.table)[at.free_rules] / len(problem.table)
        per_rule = (mass + problem.hold + 1 / len(problem.table)) ** -0.5
        self.scale = np.ones_like(self.origin)
        at.cells(self.scale)[...] = per_rule[:, None]
        self.scale[problem.rule_weight_part] = per_rule[at.weighted_rules]

        self.start = np.zeros_like(self.origin)
        self.lower, self.upper = self.start - np.inf, self.start + np.inf

    def natural(self, points: Floats) -> Floats:
        """Return the natural coordinates, with cells and gaps not yet divided by their sums."""
        natural: Floats = np.exp(np.minimum(self.origin + self.scale * points, _LARGEST_LOG))
        odds = natural[..., self.weights]
        natural[..., self.weights] = self.floor + self.room * odds / (1 + odds)
        return natural

    def loss_and_gradient(self, point: Floats) -> tuple[float, Floats]:
        natural = self.natural(point)
        value, gradient = self.problem.loss_and_gradient(natural)
        used = natural[self.weights] - self.floor
        natural[self.weights] = used * (1 - used / self.room)
        return value, gradient * natural * self.scale

    def losses(self, population: Floats) -> Floats:
        return self.problem.losses(self.natural(population))

    def project(self, population: Floats) -> Floats:
        return population

    def smooth(self) -> "SmoothProblem":
        return self

    def from_smooth(self, point: Floats) -> Floats:
        return point
