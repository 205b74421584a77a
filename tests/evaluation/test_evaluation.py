from dataclasses import replace

import numpy as np
import pytest

import faultwise as fw
from faultwise.evaluation.evaluate import evaluate_rows
from faultwise.io.feature_table import LabelledTable


def bearings(faults=("healthy", "outer"), each=2, **settings):
    return [
        fw.simulate(fault, specimen=specimen, random_state=specimen, **settings)
        for specimen, fault in enumerate(faults * each)
    ]


class Spy(fw.Diagnoser):
    """Fails if it is asked about a sample that it was trained on, and notes what it was given."""

    def __init__(self):
        super().__init__()
        self.trained, self.asked = [], []

    def fit(self, recordings):
        self.own = [source.load() for source in recordings]
        self.trained.append(self.own)
        return super().fit(self.own)

    def diagnose_one(self, recording):
        assert not any(np.intersect1d(recording.signal, each.signal).size for each in self.own)
        self.asked.append(recording)
        return super().diagnose_one(recording)


def test_unlabelled_recordings_and_copies_of_a_tested_bearing_do_not_train():
    recordings, spy = bearings(), Spy()
    sibling = replace(recordings[0], signal=recordings[0].signal[::-1], label=None)
    copy = replace(recordings[1], label=None, group="elsewhere")
    found = fw.evaluate([*recordings, sibling, copy], spy, folds=2)
    assert (found.split.kind, len(spy.asked)) == ("group", 4)
    assert sum(each.label is None for fold in spy.trained for each in fold) == 2
    assert not hasattr(spy, "classes_")


def test_clips_of_one_file_are_one_recording():
    wholes = [
        replace(each, group=None, path=f"{at}.wav") for at, each in enumerate(bearings(seconds=2))
    ]
    clips, spy = [whole.cut(at, at + 12000) for whole in wholes for at in (0, 6000, 12000)], Spy()
    assert fw.evaluate(clips, spy, folds=2).split.kind == "recording"
    assert len(spy.asked) == 12


def test_a_split_by_time_leaves_a_gap():
    recordings, spy = bearings(each=1, seconds=10), Spy()
    found = fw.evaluate(recordings, spy)
    assert (found.split.kind, len(spy.asked), found.scores.accuracy) == ("time", 4, 1)
    np.testing.assert_array_equal(spy.trained[0][0].signal, recordings[0].signal[:72000])
    np.testing.assert_array_equal(spy.asked[0].signal, recordings[0].signal[84000:102000])


def test_labels_that_only_name_bearings_score_at_chance_once_groups_are_known():
    recordings = [
        replace(fw.simulate(specimen=at // 2, random_state=at), label="ab"[at // 2 % 2])
        for at in range(24)
    ]
    honest = fw.evaluate(recordings, folds=2)
    flattering = fw.evaluate([replace(each, group=None) for each in recordings], folds=2)
    assert flattering.scores.accuracy > 0.9 > 0.75 > honest.scores.accuracy
    assert "another bearing" in flattering.split.cannot_show


def test_by_holds_out_a_value_however_it_is_spelt_and_sets_unseen_classes_apart():
    recordings = [*bearings(), fw.simulate("inner", specimen=9, random_state=9)]
    for recording, load in zip(recordings, ["1", "1.0", "High", "high ", "1,0"], strict=True):
        recording.metadata.update(Load=load, kind=recording.label)
    found = fw.evaluate(recordings, by="load")
    assert [fold.testing for fold in found.split.folds] == [[0, 1, 4], [2, 3]]
    assert [each.truth for each in found.unseen] == ["inner"]
    assert len(found.scores.outcomes) == len(found.forest.outcomes) == 4
    assert "Not scored: 1 " in str(found)
    with pytest.raises(fw.InputError, match="no class is on both sides"):
        fw.evaluate(recordings, by="kind")


def test_a_case_that_its_folds_model_refuses_counts_against_the_model():
    recordings = [*bearings(each=1), *bearings(each=1, fs=24000)]
    found = fw.evaluate(recordings, by="fs")
    assert [each.best is None for each in found.scores.outcomes] == [True, True, False, False]
    assert found.scores.accuracy <= 0.5
    assert "Scored as misses: 2 " in str(found)


@pytest.mark.parametrize(("paths", "kind", "cases"), [(10, "recording", 80), (40, "time", 24)])
def test_a_tables_rows_are_held_out_by_their_file(paths, kind, cases):
    values = np.random.default_rng(0).normal(np.arange(80)[:, None] // 40, 0.1, (80, 2))
    columns = {"path": [f"{row // paths}.wav" for row in range(80)]}
    table = LabelledTable(values, ("x", "y"), ["a"] * 40 + ["b"] * 40, [None] * 80, columns)
    found = evaluate_rows(table, fw.BRBClassifier(), folds=2)
    assert (found.split.kind, len(found.scores.outcomes)) == (kind, cases)
    assert found.scores.accuracy == found.forest.accuracy == 1
