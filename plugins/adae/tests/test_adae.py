import os
import subprocess
import sys

import numpy as np
import pytest
import torch

import faultwise as fw
from faultwise.plugins.conformance import check_plugin
from faultwise.signals.denoising import add_noise, denoise, fit_denoiser, prd, snr_gain
from faultwise_adae import ADAE, PaperADAE


def windows(fault, count, seed, length=512):
    signal = fw.simulate(fault, seconds=count * length / 11000, random_state=seed).signal
    return signal[: count * length].reshape(count, length)


def gain(denoiser, clean, snr):
    noisy = add_noise(clean, snr, 1)
    return snr_gain(clean, noisy, denoiser.transform(noisy)).mean()


@pytest.fixture(scope="module")
def training():
    return windows("outer", 200, seed=0)


@pytest.fixture(scope="module")
def fresh():
    return windows("outer", 30, seed=1)


@pytest.fixture(scope="module")
def trained(training):
    return {"adae": ADAE(steps=200).fit(training), "paper": ADAE.paper(steps=200).fit(training)}


@pytest.mark.parametrize("name", ["adae", "adae-paper"])
def test_conforms(name):
    check_plugin("denoiser", {"name": name, "steps": 2})


def test_listing_plugins_does_not_import_torch():
    code = "import sys, faultwise as fw; fw.plugins.create('denoiser', 'adae'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ)
    assert "faultwise_adae" in loaded.split()
    assert "torch" not in loaded.split()


@pytest.mark.parametrize("snr", [-6, 0])
def test_the_default_beats_wiener_and_the_paper(trained, training, fresh, snr):
    wiener = fw.plugins.create("denoiser", "wiener").fit(training)
    rivals = [gain(rival, fresh, snr) for rival in (wiener, trained["paper"])]
    assert gain(trained["adae"], fresh, snr) > max(rivals) + 0.3
    assert min(rivals) > 2.5 - snr / 2


@pytest.mark.parametrize("preset", ["adae", "paper"])
def test_a_signal_with_no_noise_is_left_alone(trained, preset):
    tone = np.sin(0.3 * np.arange(512))
    assert prd(tone, trained[preset].transform(tone)) < 3


@pytest.mark.parametrize("kind", [ADAE, PaperADAE])
def test_a_floor_that_is_said_to_be_clean_is_kept(training, fresh, kind):
    assert prd(fresh, kind(clean=True, steps=20).fit(training).transform(fresh)).max() < 3


def test_pytorchs_global_settings_change_nothing(training, fresh):
    def denoised():
        return ADAE(steps=2).fit(training).transform(fresh)

    usual, precision = denoised(), torch.backends.fp32_precision
    torch.set_default_dtype(torch.float64)
    torch.backends.fp32_precision = "ieee"
    try:
        with torch.device("meta"), torch.inference_mode():
            np.testing.assert_array_equal(denoised(), usual)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
        torch.backends.fp32_precision = precision


@pytest.mark.parametrize("preset", ["adae", "paper"])
@pytest.mark.parametrize("length", [333, 10_007])
def test_any_length_and_unit(trained, fresh, preset, length):
    assert gain(trained[preset], 9810 * fresh.ravel()[:length] + 5000, 0) > 2


def test_faint_noise_and_an_unseen_fault_are_not_made_worse(trained, fresh):
    assert gain(trained["adae"], fresh, 15) > 0
    assert gain(trained["adae"], windows("healthy", 20, seed=2), 0) > 2


def test_training_depends_on_its_seed_alone(training):
    def weights(seed, threads):
        torch.set_num_threads(threads)
        before = torch.get_rng_state()
        state = ADAE(steps=3, random_state=seed).fit(training).state
        assert torch.equal(torch.get_rng_state(), before)
        assert torch.get_num_threads() == threads
        return state["encode.weight"]

    usual = torch.get_num_threads()
    np.testing.assert_array_equal(weights(0, 2), weights(0, 1))
    assert not np.array_equal(weights(0, usual), weights(1, usual))


@pytest.mark.parametrize(
    "ablation",
    [
        {"dropout": 0.5},
        {"first_kernel": 2},
        {"first_kernel": 1024},
        {"shortcuts": []},
        {"shortcuts": ["encoder", "decoder"]},
        {"shortcuts": ["across", "decoder"]},
        {"leakiness": 0},
        {"snr": -3},
    ],
    ids=str,
)
def test_each_ablation_changes_the_result(training, ablation):
    noisy = add_noise(training[:2], 0, 0)
    usual, changed = (
        PaperADAE(steps=2, **options).fit(training[:8]).transform(noisy)
        for options in ({}, ablation)
    )
    assert np.isfinite(changed).all()
    assert not np.array_equal(usual, changed)


def test_windows_that_are_mostly_silent_train_to_finite_weights():
    clicks = np.zeros((3, 256))
    clicks[:, 0] = 1
    assert all(np.isfinite(value).all() for value in ADAE(steps=9).fit(clicks).state.values())


def test_misuse_is_explained(training):
    with pytest.raises(fw.PluginError, match="fitted first"):
        ADAE().transform(training)
    with pytest.raises(fw.InputError, match="varying windows"):
        ADAE().fit(np.ones((4, 512)))
    with pytest.raises(fw.PluginError, match="fit it again"):
        PaperADAE(steps=1).fit(training).set_params(first_kernel=64).transform(training)


def test_it_learns_from_the_noisy_recording_itself_and_survives_a_model_file(tmp_path):
    clean = fw.simulate("outer", seconds=3, random_state=0)
    noisy = fw.Recording(add_noise(clean.signal, -3, 0), clean.fs)
    fitted = fit_denoiser({"name": "adae", "steps": 20}, [noisy])
    fw.save(fitted, tmp_path / "model")
    cleaned = denoise(fw.load(tmp_path / "model"), noisy).signal
    np.testing.assert_array_equal(cleaned, denoise(fitted, noisy).signal)
    assert snr_gain(clean.signal, noisy.signal, cleaned) > 6
