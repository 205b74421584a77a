"""Whatever a recording holds, the machine's sources give an answer, with no error or warning."""

import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import faultwise as fw
from faultwise.plugins.opinion import LEVELS

SHAPES = {
    "noise": lambda x: x,
    "tone": lambda x: np.sin(np.arange(x.size)).reshape(x.shape),
    "walk": lambda x: x.cumsum(axis=0),
    "spikes": lambda x: x**9,
    "dropout": lambda x: x * (np.arange(len(x)) > len(x) * 0.4)[:, None],
    "holes": lambda x: np.where(x > 3, np.nan, x),
    "riddled": lambda x: np.where(x > 0.5, np.nan, x),
}


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    shape=st.sampled_from(sorted(SHAPES)),
    size=st.tuples(st.sampled_from([5, 17, 300, 1001, 6000]), st.integers(1, 3)),
    scale=st.sampled_from([1e-30, 1e-3, 1, 1e30]),
    fs=st.sampled_from([1, 101, 150, 1000, 5000, 1e6]),
    rpm=st.sampled_from([None, 0.01, 50, 1500, 1e5, "from rest"]),
    unit=st.sampled_from([None, "g", "mm/s", "µm", "V"]),
    gears=st.sampled_from([None, 5, "23:57", "2000:5", "5:2000 5:2000"]),
    direction=st.sampled_from([None, "axial", "radial"]),
)
def test_any_recording_is_judged(shape, size, scale, fs, rpm, unit, gears, direction):
    signal = scale * SHAPES[shape](np.random.default_rng(0).standard_normal(size))
    rpm = np.linspace(-1000, 2000, size[0]).clip(0) if rpm == "from rest" else rpm
    recording = fw.Recording(signal, fs, rpm, unit=unit, gears=gears, directions=direction)
    assume((recording.rpm or 0) / 60 < fs / 2)
    diagnosis = fw.screen(recording, evidence=["level", "rotor", "gear"])
    assert diagnosis.level in LEVELS
    assert "nan" not in f"{diagnosis.explain()} {diagnosis.action}".split()
