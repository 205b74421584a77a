"""RE-OvR-BRB, EBRB and IBRB, one row at a time, straight from their formulas."""

from itertools import product

import numpy as np


def degrees(references, value):
    if np.isnan(value):
        return np.full(len(references), 1 / len(references))
    return np.array([np.interp(value, references, unit) for unit in np.eye(len(references))])


def normalised(p, q, r):
    """Beliefs and ignorance from the three products of evidential reasoning."""
    d = p.sum() - (len(p) - 1) * q - r
    return (p - q) / d, (q - r) / d


def fused(weights, beliefs):
    w, s = weights / weights.sum(), beliefs.sum(axis=1)
    p = (w[:, None] * beliefs + (1 - w * s)[:, None]).prod(axis=0)
    return normalised(p, (1 - w * s).prod(), (1 - w).prod())


def paper_submodel(submodel, row, beta):
    """Eqs. 10 to 19: the support, the reliability and the activation weights."""
    base, x = submodel.rules, row[list(submodel.columns)]
    r = np.exp(-submodel.psi * ((x - submodel.means) / submodel.spreads) ** 2)
    d = base.attribute_weights * r / (base.attribute_weights @ r)
    corrected = [r[m] * degrees(own, x[m]) for m, own in enumerate(base.references)]
    weights = base.rule_weights * [np.prod(np.power(each, d)) for each in product(*corrected)]
    support = fused(weights, base.beliefs)[0] @ base.utilities
    return support, -np.log(d @ np.exp(-beta * r)) / beta, weights / weights.sum()


def extended(references, rules, beliefs, row):
    def similarity(own, a, b):
        distance = np.sqrt(((degrees(own, a) - degrees(own, b)) ** 2).sum() / 2)
        return 1 if np.isnan(b) else max(1 - distance, 1e-9)

    logs = np.log([list(map(similarity, references, rule, row)) for rule in rules]).sum(axis=1)
    return fused(np.exp(logs - logs.max()), beliefs)


def er_rule(beliefs, w, r):
    c = 1 - r + w * (1 - beliefs.sum(axis=1))
    return normalised((c[:, None] + w[:, None] * beliefs).prod(axis=0), c.prod(), (1 - r).prod())
