"""Learning the known conditions, and their rules, from windows."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from faultwise.arrays import Floats, Indices, Mask, group_means
from faultwise.brb.rule_base import RuleBase
from faultwise.diagnosis.conditions import OTHER_SPEED_TOLERANCE, KnownConditions, likelihoods
from faultwise.diagnosis.observations import (
    BANDS,
    SPEED_BOUND,
    Observations,
    agreement,
    gather,
    squared_distances,
)
from faultwise.evidence.bearing import PATTERNS

_MOST_CONDITIONS = 512
_FEWEST_CONDITIONS_PER_CLASS = 4
_LEAST_TOLERANCE = 0.8
_LONE_TOLERANCE = 1.5
"""In decibels, with no other class to go by: an allowance for everyday drift."""
_BELIEF_IN_NO_PATTERN = 0.25
"""Finding no pattern in an unfamiliar spectrum is weak evidence for any class."""


def even_weights(windows: Observations) -> Floats:
    """Return weights under which a distance is the root mean square difference per band."""
    shape = windows.levels.shape[1:]
    weights = np.full(shape, 1 / (BANDS * shape[0]))
    if len(set(np.isnan(windows.log_speeds))) > 1:
        # Whether a recording came with its speed must not become a clue to its class.
        weights[:, SPEED_BOUND] = 0.0
    return weights


def learn_conditions(
    windows: Observations,
    beliefs: Floats,
    groups: Indices,
    classes: Sequence[Hashable],
    usual_rpm: float | None,
) -> KnownConditions:
    """Summarise windows as rules.

    Parameters
    ----------
    beliefs : (windows, classes)
        Each window's belief in each class. Every class leads in at least one window.
    groups
        The physical bearing or machine of each window, numbered from 0.
    """
    labels = beliefs.argmax(axis=1)
    variances = np.mean((windows.levels - group_means(windows.levels, labels)[labels]) ** 2, axis=0)
    # An attribute that varies within classes, from one bearing or speed to another, counts less.
    usual = np.median(variances) + 1e-6
    weights = even_weights(windows) * np.minimum(2 * usual / (variances + usual), 1.0)

    condition_of = np.empty(len(windows), np.intp)
    most, count = max(_MOST_CONDITIONS // len(classes), _FEWEST_CONDITIONS_PER_CLASS), 0
    for label in range(len(classes)):
        members = labels == label
        condition_of[members] = count + gather(windows[members], weights, min(most, 64))
        count = condition_of[members].max() + 1
    known = windows.pooled(condition_of)
    own_beliefs = group_means(beliefs, condition_of)
    class_of = own_beliefs.argmax(axis=1)
    squares = squared_distances(known, known, weights)
    alike = agreement(known.patterns, known.patterns) > 0.5

    profiles, clear_shares = _class_patterns(windows.patterns, labels, groups)
    consequents = np.vstack(
        [
            _shared_beliefs(own_beliefs, squares, alike, known.noise),
            _pattern_beliefs(profiles, clear_shares),
        ]
    )
    return KnownConditions(
        _rule_base(consequents, known, class_of, classes),
        known.levels,
        # A few windows may all miss a pattern that their class shows now and then.
        0.7 * known.patterns + 0.3 * profiles[class_of],
        known.noise,
        known.log_speeds,
        _tolerances(np.sqrt(np.maximum(squares, 0.0)), class_of, alike),
        weights,
        np.sqrt(variances),
        _softness(squares, alike, class_of, float(np.median(windows.noise))),
        usual_rpm,
    )


def _class_patterns(patterns: Floats, labels: Indices, groups: Indices) -> tuple[Floats, Floats]:
    """Return each class's mean belief in each pattern, and the share in which it is beyond doubt.

    Each group counts once, so one bearing recorded many times cannot speak for its class.
    """
    cells, cell_of = np.unique(np.column_stack([labels, groups]), axis=0, return_inverse=True)
    clear = np.where(np.isnan(patterns), np.nan, patterns > 0.9)
    profiles, shares = (
        group_means(group_means(v, cell_of), cells[:, 0]) for v in (patterns, clear)
    )
    return profiles, shares


def _pattern_beliefs(profiles: Floats, clear_shares: Floats) -> Floats:
    """Return the beliefs of the rule on each pattern: the classes that show it share them."""
    shown = np.nan_to_num(np.minimum(profiles / 0.85, 1.0)).T
    trust = np.minimum(np.nan_to_num(clear_shares).max(axis=0) / 0.25, 1.0)
    trust[-1] *= _BELIEF_IN_NO_PATTERN
    # A pattern tells classes apart. With one class, it could only excuse a departure from it.
    trust *= len(profiles) > 1
    beliefs: Floats = 0.98 * trust[:, None] * shown / (shown.sum(axis=1, keepdims=True) + 1e-12)
    return beliefs


def _shared_beliefs(beliefs: Floats, squares: Floats, alike: Mask, noise: Floats) -> Floats:
    """Let conditions that differ by no more than chance share their beliefs, class by class."""
    chance = 0.25 * (noise[:, None] + noise)
    overlap = np.exp(-((np.maximum(squares, 0.0) / chance) ** 4)) * alike
    shared = np.column_stack([(overlap * column).max(axis=1) for column in beliefs.T])
    scaled: Floats = shared * (beliefs.sum(axis=1) / shared.sum(axis=1))[:, None]
    return scaled


def _tolerances(distances: Floats, class_of: Indices, alike: Mask) -> Floats:
    """Return how far a spectrum may be from each condition's and still be of its class.

    That is most of the way to the nearest other class, up to what a change of load would do. A
    class that has been seen to vary more, as across bearings, may vary that much again.
    """
    from scipy.sparse.csgraph import minimum_spanning_tree

    kin = class_of[:, None] == class_of
    rival = np.where(kin, np.inf, distances).min(axis=1)
    tolerances = np.clip(0.7 * rival, _LEAST_TOLERANCE, OTHER_SPEED_TOLERANCE)
    tolerances[np.isinf(rival)] = _LONE_TOLERANCE
    widest_gaps: dict[bytes, float] = {}
    for condition, family in enumerate(kin & alike):
        key = family.tobytes()
        if key not in widest_gaps:
            # SciPy reads a distance near zero as no edge.
            tree = minimum_spanning_tree(distances[np.ix_(family, family)] + 1e-3)
            widest_gaps[key] = tree.max()
        lookalike = distances[condition, alike[condition] & ~kin[condition]].min(initial=np.inf)
        varied = min(1.25 * widest_gaps[key], 0.85 * lookalike, rival[condition])
        tolerances[condition] = max(tolerances[condition], varied)
    return np.asarray(tolerances)


def _softness(squares: Floats, alike: Mask, class_of: Indices, noise: float) -> float:
    """Return the softness at which the other conditions best foretell each condition's class."""
    others = ~np.eye(len(squares), dtype=bool)
    kin = (class_of[:, None] == class_of) & others
    rows = (kin & alike).any(axis=1)
    if not rows.any():
        return 1.0
    held_out = np.where(others & alike, squares, np.inf)[rows]

    def log_loss(softness: float) -> float:
        shares = likelihoods(held_out, np.full(len(held_out), noise), softness)
        right = (shares * kin[rows]).sum(axis=1) / shares.sum(axis=1)
        return float(-np.log(right + 0.01).mean())

    return min([1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 16.0], key=log_loss)


def _rule_base(
    beliefs: Floats, known: Observations, class_of: Indices, classes: Sequence[Hashable]
) -> RuleBase:
    """Name the rules' references, so that the rules read as sentences."""
    spectra, seen = [], Counter[str]()
    for label, log_speed in zip(class_of, known.log_speeds, strict=True):
        speed = "" if np.isnan(log_speed) else f" at {np.exp(log_speed):.0f} rpm"
        name = f"like {classes[label]}{speed}"
        seen[name] += 1
        spectra.append(name if seen[name] == 1 else f"{name} (variant {seen[name]})")
    patterns = [*PATTERNS, "none", "not measured"]
    shown = np.where(np.isnan(known.patterns[:, 0]), -1, known.patterns.argmax(axis=1))
    antecedents = [
        *enumerate(shown % len(patterns)),
        *((len(spectra), pattern) for pattern in range(len(PATTERNS) + 1)),
    ]
    return RuleBase(
        [np.arange(len(spectra) + 1.0), np.arange(len(patterns), dtype=float)],
        beliefs,
        antecedents=antecedents,
        attributes=["spectrum", "fault pattern"],
        reference_names=[[*spectra, "unfamiliar"], patterns],
        grades=[str(label) for label in classes],
    )
