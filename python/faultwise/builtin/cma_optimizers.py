"""The stock evolution strategies, on the `cma` package. They need no gradient."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from faultwise.arrays import Floats
from faultwise.plugins import Plugin, Problem
from faultwise.progress import track

# A full covariance costs the square of the number of parameters, and takes as long to learn.
_FULL_COVARIANCE_LIMIT = 500
# A search whose steps have shrunk below this share of each range is over.
_SMALLEST_STEP = 1e-9


class CMAES(Plugin):
    """The covariance matrix adaptation evolution strategy, within the parameters' bounds."""

    name = "cma-es"

    generations: Annotated[int, Field(ge=1)] = 400
    """The most generations to run."""
    population: Annotated[int, Field(ge=4, le=10_000)] | None = None
    """Candidates per generation; by default 4 + 3 ln(parameters)."""
    step: Annotated[float, Field(gt=0, le=1)] = 0.1
    """The first step size, as a share of each parameter's range."""

    def minimize(self, problem: Problem, rng: np.random.Generator) -> Floats:
        """Return the best point found, which is never worse than the start."""
        best = problem.start
        # cma refuses equal bounds, so it sees only the free parameters, each scaled to its range.
        free = np.flatnonzero(problem.lower < problem.upper)
        if len(free) == 0:
            return best
        span = np.nan_to_num((problem.upper - problem.lower)[free], posinf=1.0)
        best_loss = problem.losses(best[None])[0]
        strategy = self._strategy(best[free] / span, rng)
        points = np.tile(problem.start, (strategy.popsize, 1))
        for _ in track(range(self.generations), self.name):
            # `ask` and checked points would cost more than the losses, in bookkeeping for bounds.
            samples = strategy.ask_geno()
            points[:, free] = samples * span
            feasible = self._repair(problem, points)
            losses = problem.losses(feasible)
            if losses.min() < best_loss:
                best, best_loss = feasible[losses.argmin()], losses.min()
            told = self._points_to_tell(samples, feasible[:, free] / span)
            strategy.tell(list(told), losses.tolist(), check_points=False)
            if strategy.stds.max() < _SMALLEST_STEP or np.ptp(losses) == 0:
                break
        return best

    def _strategy(self, start: Floats, rng: np.random.Generator) -> Any:
        import cma  # Here, because it takes a second and brings matplotlib with it.

        options = {
            # Without these three, cma seeds and draws from NumPy's global generator.
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,
            "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaCSA,
            "CMA_active": False,
            "CMA_diagonal": len(start) > _FULL_COVARIANCE_LIMIT,
            "CMA_mirrors": 0,
            # The covariance moves by about 10 / n^2 a generation: decomposing it can wait.
            "updatecovwait": len(start) / 5,
            "verbose": -10,  # Prints nothing, and reads and writes no files.
        }
        if self.population is not None:
            options["popsize"] = self.population
        strategy = cma.CMAEvolutionStrategy(start, self.step, options)
        strategy.ask()  # Starts a timer without which `tell` warns.
        return strategy

    def _repair(self, problem: Problem, points: Floats) -> Floats:
        # Mirrored, because clipping makes the loss flat outside the bounds and the search drifts.
        mirrored = 2 * np.clip(points, problem.lower, problem.upper) - points
        return np.clip(mirrored, problem.lower, problem.upper)

    def _points_to_tell(self, samples: Floats, repaired: Floats) -> Floats:
        return samples


class ProjectedCMAES(CMAES):
    """CMA-ES that projects each rule's beliefs onto the simplex, and learns from the result."""

    name = "p-cma-es"

    def _repair(self, problem: Problem, points: Floats) -> Floats:
        return problem.project(points)

    def _points_to_tell(self, samples: Floats, repaired: Floats) -> Floats:
        return repaired


STOCK = (ProjectedCMAES, CMAES)
