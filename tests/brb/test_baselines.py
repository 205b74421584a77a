import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import StratifiedKFold, cross_val_score

import faultwise as fw
from faultwise.brb.ebrb import ExtendedRules
from faultwise.brb.interval_rules import IntervalRules
from tests.oracles import one_versus_rest as oracle

both = pytest.mark.parametrize("kind", [fw.EBRBClassifier, fw.IBRBClassifier])


@pytest.mark.parametrize(
    ("rules", "width", "grades", "spread"),
    [(11, 18, 3, 1), (300, 2, 9, 1), (70, 9, 2, 9), (5, 300, 3, 1)],
    ids=["usual", "all rules faint", "beyond the references", "too wide for single precision"],
)
def test_extended_rules_fire_by_similarity(rules, width, grades, spread):
    rng = np.random.default_rng(0)
    references = [np.linspace(-3, 3, [3, 6, 1, 2][at % 4]) for at in range(width)]
    rows, table = spread * rng.normal(size=(rules, width)), spread * rng.normal(size=(4, width))
    rows[::3, 0], table[1, 1], table[2] = np.nan, np.nan, rows[1]
    beliefs = rng.dirichlet(np.ones(grades + 1), rules)[:, :grades]
    out = ExtendedRules(references, rows, beliefs).infer(table)
    for at, row in enumerate(table):
        expected, ignorance = oracle.extended(references, rows, beliefs, row)
        assert_allclose([*out.beliefs[at], out.ignorance[at]], [*expected, ignorance], atol=1e-7)


def test_a_rows_extended_beliefs_do_not_depend_on_its_batch():
    X, y = load_iris(return_X_y=True)
    model = fw.EBRBClassifier().fit(X, y)
    table = np.random.default_rng(0).normal(np.tile(X, (5, 1)), 0.2)
    alone = [model.predict_proba(row[None])[0] for row in table]
    assert_allclose(model.predict_proba(table), alone, atol=1e-15)


def test_extended_rules_take_edited_beliefs():
    rules = ExtendedRules([[0, 1]], [[0.0], [1.0]], np.eye(2), grades=["ok", "worn"])
    (table,) = rules.bases
    edited = rules.with_bases([table.replace(beliefs=[[0, 0.5], [0, 1]])])
    assert_allclose(edited.infer([0.0]).beliefs, [[0, 0.5]], atol=1e-8)
    assert str(edited.rules()[0]) == "IF x0 is 0 THEN worn (50%), unassigned (50%)"


def test_a_row_unlike_every_extended_rule_fires_the_least_unlike():
    X, y = load_digits(return_X_y=True)
    assert fw.EBRBClassifier().fit(X[:600], y[:600]).score(X[600:800], y[600:800]) > 0.75


def test_the_er_rules_worked_example():
    rules = IntervalRules([[], []], [[0.8, 0.2], [0.3, 0.7]], [1, 0.5], [0.9, 0.6])
    assert_allclose(rules.infer([0, 0]).beliefs, [[0.710938, 0.289063]], atol=1e-6)


def test_one_interval_rule_per_attribute_fires():
    rng = np.random.default_rng(1)
    beliefs, (w, r) = rng.dirichlet(np.ones(4), 7)[:, :3], rng.random((2, 7))
    rules = IntervalRules([[0, 1], [5], [-1]], beliefs, w, r)
    for row, fired in [([-9, 5, 0], [0, 4, 6]), ([0.5, np.nan, -2], [1, 5])]:
        out = rules.infer(row)
        expected, ignorance = oracle.er_rule(beliefs[fired], w[fired], r[fired])
        assert_allclose([*out.beliefs[0], out.ignorance[0]], [*expected, ignorance])
        assert sorted(each.rule.number - 1 for each in rules.fired(row)) == fired
    assert str(rules.rules()[1]).startswith("IF x0 is 0 to 1 (reliability 0.")


def test_total_conflict_is_total_ignorance():
    out = IntervalRules([[], []], np.eye(2)).infer([0, 0])
    assert_allclose([*out.beliefs[0], out.ignorance[0]], [0, 0, 1])


@both
def test_iris(kind):
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert cross_val_score(kind(), *load_iris(return_X_y=True), cv=folds).mean() > 0.92


@both
def test_a_very_wide_table_does_not_underflow(kind):
    y = np.arange(40) % 2
    X = np.random.default_rng(0).normal(size=(40, 600)) + y[:, None]
    assert kind().fit(X[:30], y[:30]).score(X[30:], y[30:]) == 1


@both
def test_missing_and_constant_values(kind):
    X, y = load_iris(return_X_y=True)
    X = np.column_stack([X, np.ones(150), np.full(150, np.nan)])
    X[::7, 2] = np.nan
    model = kind().fit(X, y)
    assert model.score(X, y) > 0.9
    assert model.infer(np.full((1, 6), np.nan)).ignorance == 1
    explanation = model.explain(X[1:2])[0]
    assert explanation.rules[0].rule.beliefs[explanation.prediction] > 0.5
    with pytest.raises(fw.InputError, match="inf"):
        model.predict(np.full((1, 6), np.inf))
