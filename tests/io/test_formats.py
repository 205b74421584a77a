"""Every binary format, written here by its usual library."""

import subprocess
import sys
import wave
from pathlib import Path

import h5py
import nptdms
import numpy as np
import openpyxl
import pandas as pd
import pytest
import pyuff
from scipy.io import savemat, wavfile

import faultwise as fw
from faultwise import plugins
from faultwise.io.contents import Channel, Contents

FS = 25_600
T = np.arange(300) / FS
X, Y = np.sin(2 * np.pi * 900 * T), 0.5 * np.cos(2 * np.pi * 2100 * T)
XY = np.c_[X, Y]


def save_mat73(path, variables):
    """Write HDF5 as MATLAB does: a 512-byte preamble, transposed arrays and groups for structs."""

    def fill(group, members):
        for name, value in members.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
            elif isinstance(value, str):
                group[name] = np.array([[ord(letter)] for letter in value], np.uint16)
                group[name].attrs["MATLAB_class"] = np.bytes_("char")
            else:
                group[name] = np.atleast_2d(value).T

    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file, variables)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


VARIABLES = {
    "column": ({"v": X[:, None], "Fs": FS}, X),
    "row": ({"v": X[None], "sample_rate": float(FS)}, X),
    "channels by rows": ({"v": XY.T, "fs": FS}, XY),
    "channels by columns": ({"v": XY, "dt": 1 / FS}, XY),
    "time vector": ({"t": T, "x": X, "y": Y}, XY),
    "time in the matrix": ({"data": np.c_[T, XY]}, XY),
    "short lists beside": ({"v": X, "fs": FS, "orders": [5.4, 3.6, 2.4], "note": "pump"}, X),
    "nested structs": ({"run": {"setup": {"SamplingRate": FS}, "acc": {"data": X}}}, X),
    "simulink": ({"out": {"time": T, "signals": {"values": XY, "dimensions": 2}}}, XY),
    "spectrum beside": ({"v": X, "fs": FS, "spectrum": np.fft.fft(X)}, X),
}


@pytest.mark.parametrize("save", [savemat, save_mat73])
@pytest.mark.parametrize("layout", VARIABLES)
def test_mat(tmp_path, save, layout):
    variables, expected = VARIABLES[layout]
    save(tmp_path / "a.mat", variables)
    recording = fw.read(tmp_path / "a.mat")
    np.testing.assert_array_equal(recording.signal, expected)
    assert recording.fs == FS


def test_mat_version_4(tmp_path):
    savemat(tmp_path / "a.mat", {"v": X, "fs": FS}, format="4")
    np.testing.assert_array_equal(fw.read(tmp_path / "a.mat").signal, X)


def test_struct_arrays_name_their_channels(tmp_path):
    channels = np.array([("motor", Y[:100]), ("vibration", X)], [("Name", "O"), ("Data", "O")])
    savemat(tmp_path / "a.mat", {"run": {"Y": channels}, "unit": "g"})
    with pytest.raises(fw.InputError, match=r"differ in length.*'motor'.*'vibration'"):
        fw.read(tmp_path / "a.mat", FS)
    recording = fw.read(tmp_path / "a.mat", FS, "vibration")
    np.testing.assert_array_equal(recording.signal, X)
    assert recording.unit == "g"


def test_each_struct_keeps_its_own_rate(tmp_path):
    savemat(tmp_path / "a.mat", {"a": {"x": X, "fs": 1000}, "b": {"y": Y, "fs": 2000}})
    assert fw.read(tmp_path / "a.mat", channel="y").fs == 2000
    with pytest.raises(fw.InputError, match="differ in sampling rate"):
        fw.read(tmp_path / "a.mat")


def test_a_shaft_frequency_called_fs_is_not_the_rate(tmp_path):
    savemat(tmp_path / "a.mat", {"data": X, "fs": 24.93})
    assert fw.read(tmp_path / "a.mat", 51200).fs == 51200


def test_two_cwru_recordings_in_one_file(tmp_path):
    variables = {"X098_DE_time": X, "X099_DE_time": Y, "X098RPM": 1772, "X099RPM": 1750}
    for name in ("99.mat", "normal.mat"):
        savemat(tmp_path / name, variables)
    recording = fw.read(tmp_path / "99.mat", FS, "de")
    np.testing.assert_array_equal(recording.signal, Y)
    assert recording.rpm == 1750
    np.testing.assert_array_equal(fw.read(tmp_path / "99.mat", FS, "X098_DE_time").signal, X)
    with pytest.raises(fw.InputError, match="different recordings"):
        fw.read(tmp_path / "normal.mat", FS)


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (X, X),
        (X.astype(">f4"), X.astype("f4")),
        ((1000 * X).astype(np.int16), np.trunc(1000 * X)),
        (np.asfortranarray(XY.T), XY),
        (X[None, :, None], X),
        (np.rec.fromarrays([T, X, Y], names="time,x,y"), XY),
    ],
)
def test_npy(tmp_path, array, expected):
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_array_equal(fw.read(tmp_path / "a.npy", FS).signal, expected)


def test_npz(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=X, y=Y, fs=FS, rpm=1500.0, unit="g")
    recording = fw.read(tmp_path / "a.npz")
    np.testing.assert_array_equal(recording.signal, XY)
    assert (recording.fs, recording.rpm, recording.unit) == (FS, 1500, "g")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.fft.fft(X), "complex"),
        (np.ones((4, 5, 60)), "shape"),
        (np.random.default_rng(0).normal(size=(200, 300)), "over the limit"),
        (np.array([{"x": 1}]), "allow_pickle"),
        (np.empty(0), "no signal"),
    ],
)
def test_arrays_that_are_no_signal(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(fw.InputError, match=message):
        fw.read(tmp_path / "a.npy", FS)


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_wav_of_any_depth_has_a_full_scale_of_one(tmp_path, depth):
    codes = np.round(0.9 * XY * 2 ** (8 * depth - 1)).astype("<i8") + (128 if depth == 1 else 0)
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, depth, FS, 0, "NONE", ""))
        file.writeframes(codes.view(np.uint8).reshape(-1, 8)[:, :depth].tobytes())
    recording = fw.read(tmp_path / "a.wav")
    np.testing.assert_allclose(recording.signal, 0.9 * XY, rtol=0, atol=2.0 ** (-8 * depth))
    assert recording.fs == FS


def save_wav(path):
    wavfile.write(path, FS, XY)


def save_tdms(path, groups=("Rig",)):
    properties = {"wf_increment": 1 / FS, "unit_string": "g"}
    with nptdms.TdmsWriter(path) as file:
        for group in groups:
            named = {"x": X, "y": Y}.items()
            file.write_segment([nptdms.ChannelObject(group, *each, properties) for each in named])


def save_uff(path):
    def record(values, direction):
        return pyuff.prepare_58(
            binary=0,
            func_type=1,
            rsp_node=1,
            rsp_dir=direction,
            ref_dir=0,
            ref_node=0,
            data=values,
            x=T,
            abscissa_spacing=1,
            abscissa_spec_data_type=17,
            ordinate_spec_data_type=12,
            orddenom_spec_data_type=0,
        )

    pyuff.UFF(str(path)).write_sets([record(X, 1), record(Y, 2)], "overwrite")


def save_parquet(path):
    times = pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(T, "s")
    pd.DataFrame({"x": X, "y": Y, "site": "north"}, index=times).to_parquet(path)


def save_xlsx(path, sheets=("Run",)):
    book = openpyxl.Workbook()
    book.active.append(["Sample rate", 25.6, "kHz"])
    for name in sheets:
        sheet = book.create_sheet(name)
        for row in [["Pump 3"], [], [None, "x [g]", "y [g]"], *([None, *xy] for xy in XY)]:
            sheet.append(row)
    book.save(path)


def save_npz(path):
    with path.open("wb") as file:
        np.savez(file, xy=XY, fs=FS)


def save_mat(path):
    savemat(path, {"fs": FS, "xy": XY}, appendmat=False)


SAVERS = [save_wav, save_tdms, save_uff, save_parquet, save_xlsx, save_npz, save_mat]


@pytest.mark.parametrize("save", SAVERS)
def test_a_format_is_known_by_content_whatever_the_name(tmp_path, save):
    save(tmp_path / "a.dat")
    recording = fw.read(tmp_path / "a.dat")
    np.testing.assert_allclose(recording.signal, XY, atol=1e-10)
    assert (recording.fs, recording.gaps) == (FS, ())
    with pytest.raises(fw.InputError, match="25600 Hz, but the rate was given as 12000 Hz"):
        fw.read(tmp_path / "a.dat", 12000)


@pytest.mark.parametrize("kept", [0.01, 0.3, 0.7, 0.95])
@pytest.mark.parametrize("save", SAVERS)
def test_a_file_cut_short_is_refused(tmp_path, save, kept):
    path = tmp_path / "a.dat"
    save(path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(fw.InputError, match=r"a\.dat: .*(cut short|damaged)"):
        fw.read(path)


@pytest.mark.parametrize("save", [save_tdms, save_xlsx])
def test_groups_and_sheets_are_not_mixed(tmp_path, save):
    save(tmp_path / "a.dat", ("Before", "After"))
    with pytest.raises(fw.InputError, match=r"different recordings.*'Before/x'.*'After/y'"):
        fw.read(tmp_path / "a.dat")
    assert fw.read(tmp_path / "a.dat", channel="after").channels == ("x", "y")
    np.testing.assert_allclose(fw.read(tmp_path / "a.dat", channel="After/y").signal, Y)


def test_an_excel_97_workbook():
    recording = fw.read(Path(__file__).parent / "files/sine.xls")
    np.testing.assert_allclose(recording.signal, np.sin(np.arange(40)), atol=1e-4)
    assert (recording.fs, recording.unit) == (10_000, "g")


def test_labview_s_default_step_is_no_rate(tmp_path):
    with nptdms.TdmsWriter(tmp_path / "a.tdms") as file:
        file.write_segment([nptdms.ChannelObject("Rig", "x", X, {"wf_increment": 1.0})])
    with pytest.raises(fw.InputError, match="does not state its sampling rate"):
        fw.read(tmp_path / "a.tdms")


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    save_tdms(tmp_path / "a.tdms")
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(ImportError, match="'tdms' extra"):
        fw.read(tmp_path / "a.tdms")


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    (tmp_path / "a.bin").write_bytes(X.astype("f4").tobytes())
    with pytest.raises(fw.InputError, match=r"none of the known formats \(mat, numpy"):
        fw.read(tmp_path / "a.bin", FS)


class SineReader(plugins.Plugin):
    name = "sine"

    def claims(self, path, head):
        return head.startswith(b"SINE")

    def read(self, path):
        return Contents([Channel(T, "time"), Channel(X, "x")])


class SineHooks:
    @plugins.hookimpl
    def register_readers(self, register):
        register(SineReader)


def test_another_package_s_reader_comes_before_text(tmp_path):
    (tmp_path / "a.txt").write_text("SINE\n1\n2\n3\n")
    hooks = SineHooks()
    plugins.register(hooks)
    try:
        assert fw.read(tmp_path / "a.txt").fs == FS
    finally:
        plugins.unregister(hooks)


@pytest.mark.parametrize(
    ("save", "unwanted"),
    [(save_mat, "pyarrow"), (lambda path: np.savetxt(path, np.c_[T, X]), "scipy")],
)
def test_reading_loads_only_the_format_s_library(tmp_path, save, unwanted):
    save(tmp_path / "a.dat")
    script = "import sys, faultwise; faultwise.read(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.dat"], text=True)
    assert not {unwanted, "pandas", "openpyxl", "sklearn"} & set(loaded.split())
