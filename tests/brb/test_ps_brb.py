import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import faultwise as fw
from faultwise.reproduce import ps_brb as experiments

CENTRES = [[0, 0], [4, 0], [0, 4]]


def hide(y, per_class):
    """Keep the first few labels of each class."""
    rank = np.array([np.count_nonzero(y[:row] == y[row]) for row in range(len(y))])
    return np.where(rank < per_class, y, -1)


def fit(X, y, groups=None, **settings):
    return fw.PSBRBClassifier(random_state=0, **settings).fit(X, y, groups)


@pytest.fixture(scope="module")
def blobs():
    X, y = make_blobs(150, centers=CENTRES, cluster_std=0.5, random_state=0)
    return X, y, hide(y, 3)


@parametrize_with_checks(
    [fw.PSBRBClassifier(), fw.PSBRBClassifier.paper(optimizer="lbfgs")],
    expected_failed_checks=lambda _: {"check_classifiers_classes": "-1 means unlabelled"},
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_without_unlabelled_rows_it_is_a_plain_rule_base(blobs):
    X, y, _ = blobs
    model = fit(X, y)
    np.testing.assert_allclose(
        model.predict_proba(X), fw.BRBClassifier().fit(X, y).predict_proba(X), atol=1e-6
    )
    assert model.rounds_ == []


def test_follows_classes_that_are_not_blobs():
    X, y = make_moons(600, noise=0.08, random_state=0)
    given = hide(y, 8)
    assert fit(X, given).score(X, y) > 0.97 > fit(X[given >= 0], y[given >= 0]).score(X, y)


def test_does_no_harm_on_a_wide_table_of_mostly_noise():
    X, y = make_classification(900, 60, n_informative=4, n_classes=3, class_sep=1.5, random_state=0)
    given = hide(y, 20)
    assert fit(X, given).score(X, y) > fit(X[given >= 0], y[given >= 0]).score(X, y)


def test_a_pool_that_is_nearly_all_healthy_does_not_drown_the_faults():
    X, y = make_blobs([8000, 25, 25], centers=CENTRES, cluster_std=0.7, random_state=0)
    test = make_blobs(900, centers=CENTRES, cluster_std=0.7, random_state=1)
    assert fit(X, hide(y, 3)).score(*test) > 0.96


def test_a_fault_with_no_label_is_not_taught_as_a_known_class():
    X, y = make_blobs(800, centers=[*CENTRES, [6, 6]], cluster_std=0.5, random_state=0)
    model = fit(X, np.where(y == 3, -1, hide(y, 3)))
    assert np.mean(model.pseudo_labels_[y == 3] == -1) > 0.95
    assert np.mean(model.pseudo_labels_[y < 3] == y[y < 3]) > 0.9
    assert model.rounds_[0].unfamiliar >= 190


@pytest.mark.parametrize("labeller", ["structure", "rules"])
def test_a_recordings_windows_share_a_pseudo_label(labeller):
    groups = np.repeat(np.arange(60), 20)
    y = groups % 2
    X = np.random.default_rng(0).normal(size=(1200, 2)) + y[:, None]
    given = np.where(groups < 6, y, -1)
    found = fit(X, given, groups, labeller=labeller).pseudo_labels_
    assert not np.ptp(found.reshape(60, 20), axis=1).any()
    assert np.mean(found[120:] == y[120:]) > 0.9


def test_the_paper_learns_grows_and_rounds_the_utility(blobs):
    X, y, given = blobs
    optimizer = {"name": "p-cma-es", "generations": 40}
    model = fw.PSBRBClassifier.paper(optimizer=optimizer, n_references=3, random_state=0)
    model.fit(X, given)
    assert len(model.rounds_) == 3
    assert model.rounds_[-1].n_rules == len(model.rules_) > len(model.initial_rules_) == 9
    assert model.score(X, y) > 0.9
    np.testing.assert_array_equal(model.predict(X), np.rint(model.infer(X).utility))


def test_the_papers_loss_is_the_sum_of_two_means(blobs):
    X, _, given = blobs
    model = fw.PSBRBClassifier.paper(optimizer="lbfgs", random_state=0).fit(X, given)
    utility = model.infer(X).utility
    means = [np.mean((utility - y)[y >= 0] ** 2) for y in (given, model.pseudo_labels_)]
    assert 2 * model.rounds_[-1].loss == pytest.approx(sum(means))


def test_each_round_is_recorded(blobs):
    X, _, given = blobs
    model = fit(X, given, n_rounds=2, filter="consistency-js")
    kept = model.pseudo_labels_[model.pseudo_labels_ >= 0]
    assert len(model.rounds_) == 2
    assert model.rounds_[1].kept == dict(enumerate(np.bincount(kept)))
    assert 0 < model.rounds_[1].threshold < np.log(2)
    assert f"{len(model.rules_)} rules" in str(model.rounds_[1])


def test_a_filter_that_keeps_nothing_leaves_the_rules_alone(blobs):
    X, _, given = blobs
    model = fit(X, given, filter={"name": "confidence", "threshold": 1}, labeller="rules")
    np.testing.assert_array_equal(model.rules_.parameters, model.initial_rules_.parameters)
    assert model.rounds_[0].threshold is None
    assert not any(change.divergence for change in model.compare_rules())


def test_a_filter_that_returns_indices_is_blamed(blobs):
    class Indexes:
        def select(self, candidates):
            return np.arange(len(candidates.labels))

    with pytest.raises(fw.PluginError, match="Indexes"):
        fit(blobs[0], blobs[2], filter=Indexes())


def test_an_experts_rules_keep_their_layout_frozen_rules_and_other_classes(blobs):
    X, _, given = blobs
    beliefs = np.eye(4)[[0, 2, 1, 3]]
    expert = fw.RuleBase([[0, 4], [0, 4]], beliefs, grades=["a", "b", "c", "aa"])
    model = fit(X, np.array(["a", "b", "c", None])[given], rules=expert, frozen=[3])
    assert len(model.rules_) == 4
    assert model.predict([*CENTRES, [4, 4]]).tolist() == ["a", "b", "c", "aa"]
    assert model.rounds_[0].kept["aa"] == 0 < model.rounds_[0].kept["c"]


@pytest.mark.parametrize("change", ["gaps", "constant", "empty", "units", "duplicates"])
def test_awkward_columns_do_not_spoil_the_fit(blobs, change):
    X, y, given = blobs
    gaps = np.where(np.random.default_rng(0).random((150, 4)) < 0.1, np.nan, np.tile(X, 2))
    X = {
        "gaps": gaps,
        "constant": np.column_stack([X, np.full(150, 0.1)]),
        "empty": np.column_stack([X, np.full(150, np.nan)]),
        "units": X * [1e-12, 1e6] + [0, 1e12],
        "duplicates": np.rint(X / 4),
    }[change]
    assert fit(X, given).score(X, y) > 0.95


@pytest.mark.parametrize("width", [1, 9])
@pytest.mark.parametrize("y", [[0, 1, -1], [0, -1, -1], [0, 0, 1, 1, -1, -1]])
def test_the_smallest_tables_fit(y, width):
    for X in np.random.default_rng(0).random((len(y), width)), np.ones((len(y), width)):
        assert np.isfinite(fit(X, y).predict_proba(X)).all()


def test_works_in_a_search_over_a_pipeline_of_named_columns(blobs):
    X, y, _ = blobs
    frame = pd.DataFrame(X, columns=["rms", "kurtosis"])
    pipeline = make_pipeline(StandardScaler(), fw.PSBRBClassifier(random_state=0))
    grid = {"psbrbclassifier__filter": ["none", "js"]}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, cv=2)
    assert search.fit(frame, hide(y, 6)).best_score_ > 0.9
    assert "kurtosis is" in str(search.best_estimator_[-1].rules_)


def test_repeats_pickles_and_saves(blobs, tmp_path):
    X, _, given = blobs
    labels = np.array(["ok", "inner", "outer", None])[given]
    model = fit(X, labels)
    fw.save(model, tmp_path / "model.fw")
    for other in fit(X, labels), pickle.loads(pickle.dumps(model)), fw.load(tmp_path / "model.fw"):
        np.testing.assert_array_equal(other.predict_proba(X), model.predict_proba(X))
        assert other.rounds_ == model.rounds_
        assert other.compare_rules() == model.compare_rules()


@pytest.mark.parametrize(
    "settings",
    [
        {"labeller": "oracle"},
        {"decision": "vote"},
        {"n_rounds": 0},
        {"noise": [1, 2, 3]},
        {"noise": -1},
        {"label_share": 1},
        {"frozen": [0], "grow": True},
    ],
)
def test_a_bad_setting_is_named(blobs, settings):
    with pytest.raises(fw.InputError, match=next(iter(settings))):
        fit(blobs[0], blobs[2], **settings)


def test_unlabelled_windows_remove_a_third_of_the_errors_on_cwru(data):
    task = experiments.load_task(data, "cwru")
    errors = []
    for seed in range(3):
        draw, model = task.with_labels(lambda _: 2, seed), fw.PSBRBClassifier(random_state=seed)
        errors.append([100 - draw.labels_only().accuracy(model), 100 - draw.accuracy(model)])
    alone, helped = np.mean(errors, axis=0)
    assert helped < min(2 / 3 * alone, 5)


@pytest.mark.parametrize("y", [[0, -1], [0, -1, -1], [0, 1, -1], [0, 0, -1]])
@pytest.mark.parametrize("windows", [1, 5])
def test_the_fewest_recordings_can_be_learnt_from(y, windows):
    groups = np.repeat(np.arange(len(y)), windows)
    table = groups[:, None] + np.random.default_rng(0).normal(0, 0.01, (len(groups), 8))
    model = fw.PSBRBClassifier(random_state=0).fit(table, np.array(y)[groups], groups)
    assert model.score(table, np.array(y)[groups]) == 1
