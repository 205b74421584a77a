import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import train_test_split

import faultwise as fw
from faultwise.ranges import far_outside, tamed, usual_range, wild_targets

EVEN = np.linspace(0, 1, 200)
CLASSIFIERS = [name for name in fw.__all__ if name.endswith("Classifier")]
REGRESSORS = [name for name in fw.__all__ if name.endswith("Regressor")]


def range_of(*parts, classes=None):
    return usual_range(np.concatenate(parts)[:, None], classes)[:, 0].tolist()


@pytest.mark.parametrize("wild", [[1e9], [-9999], [-9999] * 20, [-1e308, 1e6, 1e308], [np.nan, 9]])
def test_wild_values_are_passed_over(wild):
    assert range_of(EVEN, wild) == [0, 1]


@pytest.mark.parametrize(
    "values",
    [
        np.exp(8 * EVEN),
        np.append(EVEN, 100 + EVEN[:10]),
        np.append(np.zeros(199), 1),
        np.append(np.zeros(50), 1000 + EVEN),
        np.array([0, 1, 1.1, 1.2, 3]),
    ],
    ids=["a long tail", "a second cluster", "a rare flag", "often zero", "few rows"],
)
def test_what_is_merely_uneven_stays_whole(values):
    assert range_of(values) == [values.min(), values.max()]


def test_a_rare_class_is_not_wild_but_a_stray_row_of_it_is():
    classes = np.repeat([0, 1], [200, 3])
    assert range_of(EVEN, [50, 51, 1e9], classes=classes) == [0, 51]
    assert range_of(EVEN, [50, 51, 1e9]) == [0, 1]


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(2)), elements=st.floats(-1e308, 1e308)))
def test_a_range_is_made_of_the_values_and_holds_most_of_them(table):
    low, high = usual_range(table)
    assert (table == low).any(axis=0).all()
    assert (table == high).any(axis=0).all()
    assert ((tamed(table) == table).mean(axis=0) >= 0.5).all()
    assert_array_equal(usual_range(-table), [-high, -low])


def test_far_outside_needs_a_whole_span():
    ranges = np.array([[0.0, 5], [1, 5]])
    far = far_outside(np.array([[1.9, 9], [2.1, 5], [-1.1, np.nan]]), ranges)
    assert far.tolist() == [[False, False], [True, False], [True, False]]


def test_rare_large_targets_are_believed():
    assert not wild_targets(np.append(EVEN, [100] * 5)[:, None]).any()


def score(name, X, y, X_test, y_test):
    model = getattr(fw, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    if name == "PSBRBClassifier":
        y = np.where(np.arange(len(y)) % 3, -1, y)
    return model.fit(X, y).score(X_test, y_test)


@pytest.mark.parametrize("name", CLASSIFIERS + REGRESSORS)
def test_one_wild_training_row_costs_little(name):
    data = load_wine(return_X_y=True)
    if name in REGRESSORS:
        data = make_friedman1(1000, noise=0.5, random_state=0)
    X, X_test, y, y_test = train_test_split(*data, test_size=0.5, random_state=0)
    clean = score(name, X, y, X_test, y_test)
    for wild in (1e9, -9999):
        X[0] = wild
        assert score(name, X, y, X_test, y_test) > clean - 0.025


@pytest.mark.parametrize("name", REGRESSORS)
def test_a_wild_target_is_left_out_with_a_warning(name):
    X, y = make_friedman1(600, 5, noise=0.5, random_state=0)
    y[7] = -9999
    with pytest.warns(UserWarning, match="row 7 has"):
        assert score(name, X[:400], y[:400], X[400:], y[400:]) > 0.9
