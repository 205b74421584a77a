from dataclasses import replace

import numpy as np
import pytest

import faultwise as fw
from faultwise import plugins
from faultwise.plugins.conformance import check_plugin
from faultwise_example import ClassMargin, WeightedGeometric


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("filter", "class-margin"),
        ("fuser", "weighted-geometric"),
        ("evidence", "mains-hum"),
        ("model", "nearest-mean"),
    ],
)
def test_conforms(kind, name):
    check_plugin(kind, name)


def test_a_hard_class_keeps_its_clearest_row():
    labels = np.array([0, 0, 1, 1])
    beliefs = np.array([[0.99, 0.01, 0], [0.9, 0.1, 0], [0.4, 0.6, 0], [0.45, 0.55, 0]])
    candidates = plugins.PseudoLabels(labels, beliefs, labels, beliefs)
    assert ClassMargin(share=0.5).select(candidates).tolist() == [True, False, True, False]


def test_caution_lets_a_reliable_class_overtake():
    supports, reliabilities = np.array([[0.9, 0.64]]), np.array([[0.1, 1.0]])
    assert WeightedGeometric(caution=0).fuse(supports, reliabilities).argmax() == 0
    np.testing.assert_allclose(
        WeightedGeometric(caution=0.5).fuse(supports, reliabilities), [[0.3, 0.8]]
    )


def humming(label, seed, **machine):
    sound = fw.simulate("healthy", seconds=2, random_state=seed, **machine)
    hum = sound.signal.std() * np.sin(2 * np.pi * 100 * np.arange(len(sound.signal)) / sound.fs)
    return replace(sound, signal=sound.signal + hum, label=label)


def test_the_hum_carries_a_verdict_to_another_machine_and_is_saved(tmp_path):
    training = [fw.simulate("healthy", seconds=2, random_state=0), humming("bad stator", 1)]
    elsewhere = humming(None, 2, rpm=1100, specimen=4)
    elsewhere.signal *= 3
    assert fw.Diagnoser().fit(training).diagnose_one(elsewhere).verdict is None

    fw.Diagnoser(evidence=["default", "mains-hum"]).fit(training).save(tmp_path / "motors.fw")
    found = fw.load(tmp_path / "motors.fw").diagnose_one(elsewhere)
    assert (found.verdict, found.findings[0].fault) == ("bad stator", "electrical")
    assert "the tone at 100 Hz" in str(found.explain())
    assert fw.screen(elsewhere, evidence=["default", "mains-hum"]).verdict == "electrical"


def test_the_model_is_heard_and_saved(tmp_path):
    training = [fw.simulate(fault, seconds=8, random_state=0) for fault in ("healthy", "inner")]
    fw.Diagnoser("nearest-mean").fit(training).save(tmp_path / "model.fw")
    found = fw.load(tmp_path / "model.fw").diagnose_one(fw.simulate("inner", random_state=1))
    beliefs = found.opinions["model"].beliefs
    assert beliefs["healthy"] < 0.01 < 0.2 < beliefs["inner"]
