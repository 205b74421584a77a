"""Inference and training of rule bases, beside desdeo-brb."""

from typing import ClassVar

import numpy as np

import faultwise as fw

from .race import Race

GRID = np.linspace(0, 1, 5)


def random_base(attributes, references=5, grades=5):
    rng, rules = np.random.default_rng(0), references**attributes
    weights = rng.dirichlet(np.ones(rules)), np.linspace(1, 0.5, attributes)
    beliefs = rng.dirichlet(np.ones(grades), rules)
    grid = [np.linspace(0, 1, references)] * attributes
    return fw.RuleBase(grid, beliefs, *weights, np.linspace(0, 1, grades))


def desdeo_model(base):
    from desdeo_brb import BRBModel, RuleBase

    rules = RuleBase(
        precedent_referential_values=list(base.references),
        consequent_referential_values=base.utilities,
        belief_degrees=base.beliefs,
        rule_weights=base.rule_weights,
        attribute_weights=np.tile(base.attribute_weights, (len(base), 1)),
        rule_antecedent_indices=np.array(list(np.ndindex(*map(len, base.references)))),
    )
    return BRBModel(list(base.references), base.utilities, rule_base=rules)


def jitted_inference(base, X):
    """desdeo-brb's JAX path, compiled ahead and with its input already on the device."""
    import jax
    from desdeo_brb.jax_backend import full_inference_jax

    model = desdeo_model(base)
    fixed = base.utilities, model.rule_base.rule_antecedent_indices
    sizes = len(base), len(base.grades), X.shape[1], tuple(map(len, base.references))
    infer = jax.jit(lambda flat, rows: full_inference_jax(flat, rows, *fixed, *sizes))
    arguments = jax.device_put((model._flatten_params(), X))
    np.testing.assert_allclose(infer(*arguments), base.infer(X).utility, atol=1e-4)
    return lambda: infer(*arguments).block_until_ready()


class InferRace(Race):
    """Infer 100,000 rows: 2 attributes, 5 references, 5 grades."""

    params: ClassVar = ["faultwise", "desdeo-brb", "its jitted JAX path"]
    targets: ClassVar = {"desdeo-brb": 300, "its jitted JAX path": 30}
    rows, attributes = 100_000, 2

    def prepare(self, contestant):
        base = random_base(self.attributes)
        X = np.random.default_rng(1).random((self.rows, self.attributes))
        if contestant == "its jitted JAX path":
            return jitted_inference(base, X)
        infer = base.infer if contestant == "faultwise" else desdeo_model(base).predict
        return lambda: infer(X)


class InferFourAttributesRace(InferRace):
    """Infer 100,000 rows: 4 attributes, 5 references, 5 grades."""

    targets: ClassVar = {"desdeo-brb": 1000}
    attributes = 4

    def peakmem_work(self, contestant):
        self.work()


class InferOneRowRace(InferRace):
    """Infer one row: 2 attributes."""

    params: ClassVar = ["faultwise", "desdeo-brb"]
    targets: ClassVar = {"desdeo-brb": 20}
    rows = 1


def surface(rows, seed):
    X = np.random.default_rng(seed).random((rows, 2))
    a, b = X.T
    return X, 0.5 + 0.25 * np.sin(2 * np.pi * a) * np.cos(np.pi * b) + 0.25 * (2 * a * b - 1)


def fit_regression(contestant, X, y, references, grades):
    """Return the predictor that a contestant fits, starting from evenly spaced references."""
    if contestant == "faultwise":
        return (
            fw.BRBRegressor([len(values) for values in references], len(grades)).fit(X, y).predict
        )
    from desdeo_brb import BRBModel

    model = BRBModel(references, grades, backend="jax")
    model.fit(X, y)
    return model.predict_values


class FitRace(Race):
    """Fit 500 rows of a smooth surface: 2 attributes, 5 references, 5 grades."""

    params: ClassVar = ["faultwise", "desdeo-brb, JAX L-BFGS-B"]
    targets: ClassVar = {"desdeo-brb, JAX L-BFGS-B": 50}

    def prepare(self, contestant):
        X, y = surface(500, seed=0)
        return lambda: fit_regression(contestant, X, y, [GRID, GRID], GRID)

    def track_test_mse(self, contestant):
        X, y = surface(5000, seed=1)
        return float(np.mean((self.work()(X) - y) ** 2))


class Shapes:
    """Inference on shapes that nothing was tuned for."""

    params: ClassVar = [[1, 3, 6, 10], [2, 50]]
    param_names: ClassVar = ["attributes", "grades"]

    def setup(self, attributes, grades):
        self.base = random_base(attributes, references=3, grades=grades)
        self.X = np.random.default_rng(1).random((20_000, attributes))

    def time_infer(self, attributes, grades):
        self.base.infer(self.X)
