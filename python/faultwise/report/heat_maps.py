"""Rule bases as heat maps."""

import math
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.figure import Figure

from faultwise.brb.reasoner import Reasoner
from faultwise.brb.rule_base import RuleBase
from faultwise.brb.rule_set import RuleSet
from faultwise.brb.rules import Rule
from faultwise.errors import InputError
from faultwise.report.plots import AS_TEXT, draw_heat, shortened

_MOST_PANELS, _PANELS_ACROSS = 16, 4
_MOST_NAMED_RULES = 120
_LONGEST_NAME = 70


def plot_rules(rules: Any, base: int | None = None) -> Figure:
    """Plot the beliefs of a rule base, or of a trained model's rules.

    A full grid over two attributes gets a map of that grid for each grade. Any other base gets a
    row for each rule and a column for each grade.

    Parameters
    ----------
    rules
        A `RuleBase`, a `RuleSet`, or a model with `rules_`.
    base
        The position of the one base of a set to draw; by default all their rules are listed.
    """
    found = getattr(rules, "rules_", rules)
    if not isinstance(found, Reasoner):
        raise InputError(f"this {type(rules).__name__} has no belief rules to plot")
    if base is not None or (isinstance(found, RuleSet) and len(found.bases) == 1):
        found = found.bases[base or 0]
    grid = isinstance(found, RuleBase) and found.antecedents is None and len(found.attributes) == 2
    return _grids(found) if grid and len(found.grades) < _MOST_PANELS else _listing(found)


def _grids(base: RuleBase) -> Figure:
    names = base.reference_names or (None, None)
    down, across = (
        words or [f"{value:.3g}" for value in values]
        for words, values in zip(names, base.references, strict=True)
    )
    titles, beliefs = _with_ignorance(base)
    columns = min(len(titles), _PANELS_ACROSS)
    rows = math.ceil(len(titles) / columns)
    figure = pyplot.figure(figsize=(1 + 2.8 * columns, 0.4 + 2.7 * rows), layout="constrained")
    for at, title in enumerate(titles):
        ax = figure.add_subplot(rows, columns, at + 1)
        image = draw_heat(ax, beliefs[:, at].reshape(len(down), -1), down, across)
        ax.invert_yaxis()
        ax.set_title(shortened(title), fontsize="medium", **AS_TEXT)
    figure.supylabel(base.attributes[0], **AS_TEXT)
    figure.supxlabel(base.attributes[1], **AS_TEXT)
    figure.colorbar(image, ax=figure.axes, label="Belief", shrink=0.8)
    return figure


def _listing(rules: Reasoner) -> Figure:
    titles, beliefs = _with_ignorance(rules)
    named = len(rules) <= _MOST_NAMED_RULES
    shared = isinstance(rules, RuleBase)
    names = [_name(rule, shared) for rule in rules.rules()] if named else []
    width = 3 + 0.075 * max(map(len, names), default=0) + min(0.4 * len(titles), 16)
    height = 2.5 + 0.19 * len(rules) if named else 12
    figure, ax = pyplot.subplots(figsize=(width, height), layout="constrained")
    image = draw_heat(ax, beliefs, names, titles)
    ax.tick_params(axis="y", labelsize="small")
    if shared:
        ax.set_ylabel(f"IF  {'  |  '.join(rules.attributes)}"[: 2 * _LONGEST_NAME], **AS_TEXT)
    if not named:
        numbers = np.linspace(1, len(rules), 11).astype(int)
        ax.set_yticks(numbers - 1, [f"rule {number}" for number in numbers])
    ax.set_xlabel("THEN")
    figure.colorbar(image, label="Belief", aspect=40, shrink=min(1, 5 / height))
    return figure


def _with_ignorance(rules: Reasoner) -> tuple[list[str], Any]:
    """Return the grades and each rule's beliefs, with a last column for any ignorance."""
    # One-versus-rest submodels each have grades of their own.
    listed = [rule.beliefs for rule in rules.rules()]
    grades = list(dict.fromkeys(grade for own in listed for grade in own))
    beliefs = np.array([[own.get(grade, 0.0) for grade in grades] for own in listed])
    ignorance, titles = 1 - beliefs.sum(axis=1), [str(grade) for grade in grades]
    if ignorance.max() < 0.005:
        return titles, beliefs
    return [*titles, "(unassigned)"], np.column_stack([beliefs, ignorance])


def _name(rule: Rule, attributes_are_shared: bool) -> str:
    parts = [
        (each.name or f"{each.reference:.3g}") if attributes_are_shared else str(each)
        for each in rule.conditions
    ]
    return f"{shortened(' | '.join(parts), _LONGEST_NAME)}  ({rule.number})"
