"""The targets over time, on the shorter real runs. benches/monitoring.py scores them all."""

import pytest

from benches import monitoring


def test_the_ims_week(data):
    scores = list(monitoring.ims_scores(*monitoring.ims_week(data)).values())
    assert 520 <= scores[0] == scores[1] <= 550
    for share in scores[2:]:
        count, total = share.split(" of ")
        assert count == total != "0"


@pytest.mark.parametrize("name", ["2_4", "2_7", "3_1"])
def test_a_femto_run_ends_in_alert_with_no_false_one(data, name):
    run = monitoring.femto_run(data / "femto" / f"Bearing{name}.npz")
    assert (run.states[-1].alerting, run.false_alert) == (True, False)
    assert run.ratio > 1
