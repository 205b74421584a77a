"""Recordings, as users build them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import faultwise as fw

SIGNAL = np.arange(30.0).reshape(10, 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fw.Recording([], 1), r"not \(0,\)"),
        (lambda: fw.Recording(["a"], 1), "real numbers"),
        (lambda: fw.Recording([0, -np.inf], 1), "-inf in row 1"),
        (lambda: fw.Recording(SIGNAL.T, 1), r"pass signal\.T"),
        (lambda: fw.Recording(SIGNAL, None), "sampling rate must be a positive"),
        (lambda: fw.Recording(SIGNAL, 1, rpm=0), "shaft speed must be a positive"),
        (lambda: fw.Recording(SIGNAL, 1, label=["a"]), "label must be one value"),
        (lambda: fw.Recording(SIGNAL, 1, channels="xyz"), "a different name each"),
        (lambda: fw.Recording(SIGNAL, 1, channels=["x", "x", "y"]), "a different name each"),
        (lambda: fw.Recording(SIGNAL, 1, gaps=[10]), "past the end"),
        (lambda: fw.Recording(SIGNAL, 1).select("x"), "choose from 0, 1, 2"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(fw.InputError, match=message):
        make()


@pytest.mark.parametrize("empty", [None, np.nan, np.float32("nan"), pd.NA, "", "  "], ids=repr)
def test_an_empty_cell_is_not_given(empty):
    recording = fw.Recording(SIGNAL, 1, empty, empty, empty, empty, unit=empty)
    facts = (recording.rpm, recording.bearing, recording.label, recording.group, recording.unit)
    assert facts == (None,) * 5


def test_zero_is_a_label():
    assert repr(fw.Recording(SIGNAL, 1, label=np.int64(0)).label) == "0"


@pytest.mark.parametrize("shape", [(30,), (30, 1), (1, 30)])
def test_one_channel_is_a_vector(shape):
    assert_array_equal(fw.Recording(SIGNAL.reshape(shape), 1).signal, np.arange(30))


def test_channels_are_chosen_by_name_or_position():
    recording = fw.Recording(pd.DataFrame(SIGNAL, columns=["DE", "FE", "BA"]), 1, label="a")
    chosen = recording.select("ba", 0)
    assert (chosen.channels, chosen.label) == (("BA", "DE"), "a")
    assert_array_equal(chosen.signal, SIGNAL[:, [2, 0]])


def test_a_cut_keeps_the_gaps_inside_it():
    cut = fw.Recording(SIGNAL, 1, gaps=[2, 5, 8]).cut(2, 8)
    assert cut.gaps == (3,)
    assert_array_equal(cut.signal, SIGNAL[2:8])


@pytest.mark.parametrize("decimals", [9, 2])
def test_a_time_column_is_never_taken_for_a_channel(decimals):
    time = np.arange(6000) / 12000
    table = pd.DataFrame({"x": np.sin(900 * time), "time": time.round(decimals)})
    for given in (table, table.to_numpy()):
        for take in (fw.Recording, fw.window_features):
            with pytest.raises(fw.InputError, match="column 1 of the signal only ever rises"):
                take(given, fs=12000)


def test_masked_samples_are_lost_samples():
    signal = np.ma.masked_equal([1, 2, -9999, 4], -9999)
    assert_array_equal(fw.Recording(signal, fs=100).signal, [1, 2, np.nan, 4])
