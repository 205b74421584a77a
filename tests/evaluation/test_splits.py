import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics

import faultwise as fw
from faultwise.evaluation.folds import rows_by_time
from faultwise.evaluation.scores import Outcome, Scores
from faultwise.evaluation.splits import Identity, plan_split

identities = st.builds(
    Identity,
    label=st.sampled_from(["a", "b", None]),
    group=st.sampled_from([None, 0, 1, 2, 3]),
    recording=st.integers(0, 8),
    content=st.integers(0, 30),
    value=st.sampled_from([None, 0, 1, 2]),
)


@given(st.lists(identities, min_size=8, max_size=30), st.sampled_from([None, "value"]))
def test_nothing_tested_shares_its_key_or_signal_with_training(items, by):
    assume({"a", "b"} <= {item.label for item in items})
    assume(len({item.value for item in items if item.label} - {None}) > 1)
    split = plan_split(items, by)
    assume(split.kind != "time")
    key = {"column": "value"}.get(split.kind, split.kind)
    for fold in split.folds:
        for shared in (key, "content"):
            trained, tested = (
                {getattr(items[at], shared) for at in side}
                for side in (fold.training, fold.testing)
            )
            assert not trained & tested
            assert None not in trained
    scorable = [at for at, i in enumerate(items) if i.label and getattr(i, key) is not None]
    assert sorted(at for fold in split.folds for at in fold.testing) == scorable


@given(st.lists(st.integers(2, 9), min_size=2, max_size=6), st.integers(2, 7))
def test_every_fold_trains_on_every_class(group_counts, folds):
    items = [
        Identity(label, (label, group), (label, group))
        for label, count in enumerate(group_counts)
        for group in range(count)
    ]
    for fold in plan_split(items, folds=folds).folds:
        assert len({items[at].label for at in fold.training}) == len(group_counts)
        assert fold.testing


@pytest.mark.parametrize(
    ("groups", "recordings", "contents", "kind", "why"),
    [
        ("1234", "1234", "1234", "group", "no group is on both sides"),
        ("1233", "1234", "1234", "recording", "the class b has fewer than two groups"),
        ([None] * 4, "1234", "1234", "recording", "no groups are given"),
        ("1133", "1233", "1234", "time", "the class b has only one recording"),
        ("1133", "1234", "1134", "time", "the class a has only one recording"),
    ],
)
def test_the_largest_unit_that_every_class_has_two_of_is_held_out(
    groups, recordings, contents, kind, why
):
    split = plan_split(list(map(Identity, "aabb", groups, recordings, contents)))
    assert split.kind == kind
    assert why in str(split)
    assert "It cannot show" in str(split)


def test_what_cannot_be_split_is_refused():
    items = [Identity(label, None, at, value=1) for at, label in enumerate("aabb")]
    with pytest.raises(fw.InputError, match="two classes"):
        plan_split(items[:2])
    with pytest.raises(fw.InputError, match="two labelled values"):
        plan_split(items, "load")
    with pytest.raises(fw.InputError, match="folds"):
        plan_split(items, folds=1)


def test_rows_split_by_time_leave_a_gap_that_unlabelled_rows_do_not_bridge():
    labels = ["a", None] * 10 + ["b", None] * 10
    fold = rows_by_time([Identity(label, None, None) for label in labels])
    assert fold.testing == [14, 16, 18, 34, 36, 38]
    assert fold.training == [*range(11), *range(20, 31)]


def test_measures_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=300)
    best = np.where(rng.random(300) < 0.6, truth, rng.integers(4, size=300))
    belief = rng.random(300)
    verdicts = np.where(belief >= 0.7, best, 4)
    said = [None if verdict == 4 else verdict for verdict in verdicts]
    scores = Scores([0, 1, 2, 3], list(map(Outcome, truth, best, belief, said)))

    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, best))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(truth, best))
    assert scores.macro_f1 == pytest.approx(metrics.f1_score(truth, best, average="macro"))
    ours = [(s.precision, s.recall, s.f1, s.cases) for s in scores.per_class.values()]
    np.testing.assert_allclose(
        np.transpose(ours), metrics.precision_recall_fscore_support(truth, best)
    )
    assert scores.confusion == metrics.confusion_matrix(truth, verdicts)[:4].tolist()
    [(_, coverage, error)] = scores.coverage([0.7])
    assert coverage == pytest.approx(1 - scores.unknown) == np.mean(belief >= 0.7)
    assert (scores.wrong, scores.right) == pytest.approx((coverage * error, coverage * (1 - error)))
    assert scores.coverage([2.0]) == [(2.0, 0.0, None)]
