import re

import numpy as np
import pytest

import faultwise as fw
from tests.cli.running import FAULTS, run, write_plant


def test_the_model_is_the_one_that_python_trains(manifest, model):
    rows = fw.read_manifest(manifest)
    assert fw.load(model).diagnose(rows) == fw.Diagnoser(random_state=0).fit(rows).diagnose(rows)


def test_label_picks_what_is_predicted(manifest, tmp_path):
    result = run("train", manifest, "-o", tmp_path / "m.fw", "--label", "Load")
    assert "6 recordings, 6 of them labelled" in result.out
    assert fw.load(tmp_path / "m.fw").classes_ == ["0", "1"]


def test_options_fill_only_a_manifests_empty_cells(tmp_path):
    manifest = write_plant(tmp_path)
    manifest.write_text(manifest.read_text().replace(",12000,", ",,", 3))
    run("train", manifest, "-o", tmp_path / "m.fw").assert_refused("row 2", "rate")
    assert run("train", manifest, "-o", tmp_path / "m.fw", "--fs", 24000).status == 0
    assert fw.load(tmp_path / "m.fw").fs_ == 12000


def test_a_config_file_sets_the_parts_and_options_override_it(manifest, tmp_path):
    config, path = tmp_path / "c.toml", tmp_path / "m.fw"
    config.write_text(
        'window = 2048\ndenoiser = "wavelet"\nfeatures = ["rms", "kurtosis"]\n'
        '[model]\nname = "brb"\nn_references = 3\n'
    )
    arguments = "--config", config, "--denoiser", "wiener", "--model", "brb"
    assert run("train", manifest, "-o", path, *arguments).status == 0
    trained = fw.load(path)
    assert (trained.window, trained.denoiser_.name) == (2048, "wiener")
    assert len(trained.rules_.bases[0].references[0]) == 3
    assert trained.rules_.attributes == ("rms", "kurtosis")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("window = ", ["not valid TOML"]),
        ("windows = 5", ["'windows'", "window"]),
        ("window = 'long'", ["window"]),
        ("model = 'forest'", ["'forest'", "ps-brb"]),
        ("[model]\nname = 'brb'\ndepth = 3", ["depth"]),
        ("[denoiser]\nname = 'wiener'\ncolour = 3", ["colour"]),
    ],
)
def test_bad_settings_are_named(manifest, tmp_path, config, words):
    (tmp_path / "c.toml").write_text(config)
    result = run("train", manifest, "-o", tmp_path / "m.fw", "--config", tmp_path / "c.toml")
    result.assert_refused(*words)
    assert not (tmp_path / "m.fw").exists()


@pytest.mark.parametrize(
    ("content", "word"),
    [
        ("", "manifest"),
        ("a,b\nx,y\n", "manifest"),
        ("path,label\n", "no recordings"),
        ("path,label,fs\nlost.npy,a,1000\n", "lost.npy"),
    ],
)
def test_a_bad_manifest_is_named(tmp_path, content, word):
    (tmp_path / "in.csv").write_text(content)
    run("train", tmp_path / "in.csv", "-o", tmp_path / "m.fw").assert_refused("in.csv", word)


def test_missing_places_are_named(manifest, tmp_path):
    run("train", tmp_path / "no.csv", "-o", tmp_path / "m").assert_refused("no.csv", "No such file")
    run("train", manifest, "-o", tmp_path / "no" / "m.fw").assert_refused("does not exist")
    run("train", manifest, "-o", tmp_path).assert_refused("is a folder")
    recording = manifest.with_name("inner-1.npy")
    run("train", recording, "-o", tmp_path / "m").assert_refused("neither a manifest nor a table")


@pytest.mark.parametrize("target", ["manifest.csv", "inner-1.npy", "link", "c.toml"])
def test_no_input_is_overwritten(tmp_path, target):
    manifest = write_plant(tmp_path)
    (tmp_path / "link").symlink_to(manifest)
    (tmp_path / "c.toml").write_text("window = 4096")
    before = (tmp_path / target).read_bytes()
    result = run("train", manifest, "-o", tmp_path / target, "--config", tmp_path / "c.toml")
    result.assert_refused("will not be overwritten")
    assert (tmp_path / target).read_bytes() == before


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["id,level,pitch,label"]
    for row in range(90):
        level, pitch = rng.normal([row % 3, -(row % 3)], 0.1)
        lines.append(f"{row},{level},{pitch},{FAULTS[row % 3] if row < 60 else ''}")
    (tmp_path / "table.csv").write_text("\n".join(lines))
    return tmp_path / "table.csv"


@pytest.mark.parametrize("name", ["ps-brb", "re-ovr-brb", "tsk-bls", "brb", "ebrb", "ibrb"])
def test_every_model_learns_a_table_and_reads_its_columns_by_name(table, tmp_path, name):
    assert "90 rows, 60 of them" in run("train", table, "-o", tmp_path / "m", "--model", name).out
    (tmp_path / "new.csv").write_text("Pitch,level\n-2.01,2.01\n0.02,0.01\n-1.01,0.98\n-2,50\n")
    found = run("diagnose", tmp_path / "m", tmp_path / "new.csv", "--json").objects
    assert [(each["row"], each["verdict"]) for each in found] == [
        (1, "outer"),
        (2, "healthy"),
        (3, "inner"),
        (4, None),
    ]
    assert found[3]["reason"].startswith("level lies far outside")
    for each in found[:3]:
        assert re.search("(level|pitch) is", str([each["rules"], each["readings"]]))
    assert re.search("(level|pitch) is", run("rules", tmp_path / "m").out)


def test_a_tables_model_knows_its_limits(table, manifest, tmp_path):
    model = tmp_path / "m.fw"
    run("train", table, "-o", model, "--model", "brb")
    (tmp_path / "new.csv").write_text("level,pitch\n50.5,-2.0\n")
    [found] = run("diagnose", model, tmp_path / "new.csv", "--json").objects
    assert (found["verdict"], found["best"]) == (None, "outer")
    assert found["reason"].startswith("level lies far outside")
    run("diagnose", model, manifest).assert_refused("takes tables of features", "'level'")
    run("train", table, "-o", model, "--denoiser", "wiener").assert_refused("needs recordings")
