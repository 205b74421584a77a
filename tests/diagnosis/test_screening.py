import pickle
from dataclasses import replace

import numpy as np
import pytest

import faultwise as fw
from faultwise.diagnosis.screening import EXPERT_RULES


def rig(fault, **options):
    return fw.simulate(fault, **{"seconds": 2, "random_state": 0} | options)


@pytest.mark.parametrize("fault", ["inner", "outer", "ball", "cage"])
@pytest.mark.parametrize(("fs", "rpm"), [(12000, 1797), (25600, 1100)])
def test_each_fault_is_named_although_the_stated_speed_is_off(fault, fs, rpm):
    found = fw.screen(replace(rig(fault, fs=fs, rpm=rpm), rpm=1.03 * rpm))
    assert (found.verdict, found.best, found.reason) == (fault, fault, None)
    assert sum(found.beliefs.values()) + found.ignorance == pytest.approx(1)


def test_no_pattern_is_not_called_health():
    found = fw.screen(rig("healthy"))
    assert (found.verdict, found.ignorance) == (None, pytest.approx(1))
    assert "not proof of health" in found.reason
    assert found.best in found.beliefs


def test_two_faults_at_once_give_no_verdict_and_name_both():
    inner, outer = rig("inner"), rig("outer", random_state=1)
    found = fw.screen(replace(inner, signal=np.column_stack([inner.signal, outer.signal])))
    assert found.verdict is None
    assert all(word in found.reason for word in ("split", "inner", "outer"))


def test_the_explanation_gives_the_rule_and_the_frequency():
    explanation = pickle.loads(pickle.dumps(fw.screen(rig("outer", rpm=1500)))).explain()
    assert explanation.rules[0].rule.beliefs["outer"] > 0.9
    assert explanation.summary.startswith("alert: outer (harmonics of 3.5")
    assert "IF inner race pattern" in str(explanation)


def test_edited_rules_change_the_verdict():
    wary = EXPERT_RULES.replace(references=[values + 40 for values in EXPERT_RULES.references])
    assert fw.screen(rig("outer"), wary).verdict is None
    with pytest.raises(fw.InputError, match="4 attributes"):
        fw.screen(rig("outer"), fw.RuleBase([[0, 1]], np.eye(2)))


@pytest.mark.parametrize("value", [0.0, 2.5, np.nan])
def test_a_dead_sensor_gets_no_verdict(value):
    found = fw.screen(fw.Recording(np.full(24000, value), 12000, 1797, "6205"))
    assert (found.verdict, found.ignorance) == (None, 1)
    assert "dead sensor" in str(found.explain())


def test_too_few_turns_give_no_verdict_and_too_few_samples_an_error():
    assert "shaft turns" in str(fw.screen(rig("outer").cut(0, 1500)).unchecked)
    with pytest.raises(fw.InputError, match="shorter than one window"):
        fw.screen(rig("outer").cut(0, 500))


@pytest.mark.parametrize("missing", ["rpm", "bearing"])
def test_what_is_missing_is_named(missing):
    assert fw.screen(replace(rig("outer"), **{missing: None})).unchecked
