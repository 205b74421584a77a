"""Times, speeds, tachometers and what else a file, a manifest or a user says of a recording."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
from scipy.io import savemat

import faultwise as fw
from faultwise.io import dates, reading
from faultwise.signals import units
from tests.cli.running import run

FS = 5000
T = np.arange(2000) / FS
X = np.random.default_rng(0).normal(size=len(T)).round(4)
PULSES = np.where(T * 25 % 1 < 0.1, 5.0, 0.0) + X[::-1] / 50
WHEN = datetime(2024, 3, 14, 15, 30)


@pytest.fixture
def save(tmp_path):
    def save(header, *columns, name="a.csv"):
        np.savetxt(tmp_path / name, np.transpose(columns), "%.6f", ",", header=header, comments="")
        return tmp_path / name

    return save


@pytest.fixture
def rows(tmp_path, save):
    def rows(text, **options):
        save("t,x,y", T, X, -X)
        (tmp_path / "m.csv").write_text(text)
        return fw.read_manifest(tmp_path / "m.csv", **options)

    return rows


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-14T15:30:00",
        "2024/3/14 15:30",
        "14.03.2024 15:30 Uhr",
        "14.3.24 15:30:00",
        "14/03/2024 15:30",
        "3/14/2024 3:30 PM",
        "14-Mar-2024 15:30",
        "Thursday, March 14, 2024 3:30 pm",
        "20240314153000",
        "2024.03.14.15.30.00",
        "2024年3月14日 15:30",
        "45365.6458333333",
    ],
)
def test_a_time_as_people_spell_it(text):
    assert dates.parse(text) == WHEN


@pytest.mark.parametrize(
    "text", ["14.03.2024 16:30 CET", "14 Mar 2024 16:30 UTC+1", "1710430200", "1710430200000"]
)
def test_a_zone_is_kept(text):
    assert dates.parse(text) == WHEN.replace(tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["15:30", "March 2024", "14 Mar 2024 15:30 IST", "31.02.2024", "7"]
)
def test_part_of_a_time_is_never_completed(text):
    with pytest.raises(fw.InputError, match="not a date and time"):
        dates.parse(text)


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2024.03.14.15.30.00", WHEN),
        ("pump3_20240314_153000.csv", WHEN),
        ("p-2024-03-14T15-30-00Z.csv", WHEN.replace(tzinfo=UTC)),
        ("14.03.2024 15-30.csv", WHEN),
        ("node7-1710430200.csv", WHEN.replace(tzinfo=UTC)),
        ("01-02-2024.csv", None),
        ("run_12345678.csv", None),
    ],
)
def test_the_time_comes_from_the_name_and_never_the_file_system(save, name, time):
    assert fw.read(save("t,x", T, X, name=name)).time == time


def test_the_file_s_time_comes_before_its_name_and_the_user_s_before_both(save):
    path = save("Date,14.03.2024\nTime,15:30:00\nt,x", T, X, name="2020-01-01.csv")
    assert fw.read(path).time == WHEN
    assert fw.read(path, time="2021-05-06 07:08").time == datetime(2021, 5, 6, 7, 8)
    zoned = WHEN.replace(tzinfo=timezone(timedelta(hours=1)))
    assert fw.read(path, timezone="Europe/Berlin").time == zoned


def test_a_column_shows_its_order_of_day_and_month(rows):
    text = "path,date,time\na.csv,01/02/2024,8:00\n"
    with pytest.raises(fw.InputError, match=r"row 2: .*--date-order"):
        rows(text)
    assert rows(text, date_order="mdy")[0].time == datetime(2024, 1, 2, 8)
    assert rows(text + "a.csv,13/02/2024,8:00\n")[0].time == datetime(2024, 2, 1, 8)


def test_zones_are_not_mixed(rows):
    text = "path,time\na.csv,2024-03-14 15:30\na.csv,2024-03-14T15:30Z\n"
    with pytest.raises(fw.InputError, match=r"row 2: its time has no zone.*--timezone"):
        rows(text)
    assert len({row.load().time for row in rows(text, timezone="UTC")}) == 1


def test_a_column_called_time_may_mean_something_else(rows):
    (row,) = rows("path,time\na.csv,morning\n")
    assert (row.time, row.columns["time"]) == (None, "morning")


def test_a_manifest_carries_every_fact(rows):
    first, second = rows(
        "path,Asset,Point,Time,Gears,Machine class,Direction,Sensitivity (mV/g),Bearing\n"
        "a.csv,Pump 3,DE,2024-03-14 15:30,23x57,medium rigid,H A,100,XQ-77\n"
        "a.csv,pump 3,NDE,,,,,,\n",
        bearing="6205",
    )
    found = first.load()
    assert (found.point, found.time, found.gears.teeth) == ("DE", WHEN, (23, 57))
    assert (str(found.machine_class), found.directions) == ("medium rigid", ("horizontal", "axial"))
    assert (found.bearing, found.bearing_name, found.unit) == (None, "XQ-77", "g")
    np.testing.assert_allclose(found.signal[:, 0], 10 * X)
    assert (second.machine, second.group, second.bearing) == ("pump 3", "pump 3", fw.Bearing(6205))
    assert first.machine == second.machine


def test_rows_that_name_one_file_parse_it_once_and_share_no_memory(rows, monkeypatch):
    calls, original = [], reading.read_contents
    monkeypatch.setattr(reading, "read_contents", lambda *a: calls.append(a) or original(*a))
    listed = rows("path\na.csv\na.csv\n", channel="x")
    listed[0].load().signal[:] = 0
    np.testing.assert_array_equal(listed[1].load().signal, X)
    assert len(calls) == 1


@pytest.mark.parametrize(
    ("heading", "options", "factor"),
    [
        ("x [mV]", {"sensitivity": 100}, 0.01),
        ("x", {"sensitivity": "0,5 V/g"}, 2),
        ("x [V]", {"sensitivity": "10 mV/(m/s²)", "unit": "g"}, 100 / 9.80665),
        ("x [g]", {"sensitivity": 100}, 1),
    ],
)
def test_a_sensitivity_turns_volts_into_g_once(save, heading, options, factor):
    recording = fw.read(save(f"t,{heading}", T, X), **options)
    np.testing.assert_allclose(recording.signal, factor * X)
    assert recording.unit == "g"


@pytest.mark.parametrize(
    ("heading", "scale", "options"),
    [
        ("RPM", 1, {}),
        ("Speed [Hz]", 60, {}),
        ("转速", 1, {}),
        ("aux", 500, {"speed_column": "aux", "speed_scale": 500}),
    ],
)
def test_a_speed_column_gives_the_speed_at_each_sample(save, heading, scale, options):
    speeds = 1200 + 1500 * T
    path = save(f"t,x,{heading}", T, X, speeds / scale)
    recording = fw.read(path, **options)
    np.testing.assert_allclose(recording.speeds, speeds, rtol=1e-6)
    assert recording.channels == ("x",)


@pytest.mark.parametrize("header", ["", "t,x,ch2", "t,x [g],Tacho [g]"])
def test_a_tachometer_is_kept_apart_whether_named_or_not(save, header):
    path = save(header, T, X, PULSES)
    recording = fw.read(path, rpm=1480)
    np.testing.assert_array_equal(recording.signal, X)
    np.testing.assert_allclose(recording.tachometer, PULSES)
    assert fw.read(path, rpm=750).tachometer is None
    assert fw.read(path, rpm=750, pulses_per_turn=2).pulses_per_turn == 2
    np.testing.assert_allclose(fw.read(path, channel=2, tachometer="none").signal, PULSES)


def test_neither_impacts_nor_clipping_are_a_tachometer(save):
    impacts = np.exp(-(T * 100 % 1) * 30) * np.cos(2 * np.pi * 900 * T) + X / 100
    clipped = np.clip(9 * np.sin(2 * np.pi * 25 * T), -1, 1)
    assert fw.read(save("", T, X, impacts, clipped)).signal.shape == (len(T), 3)


@pytest.mark.parametrize("shaft", [1, 25])
def test_a_file_may_state_its_orders_and_a_speed_in_hz(tmp_path, shaft):
    orders = {"inner": 10.72, "outer": 8.2, "ball": 3.84, "cage": 0.436}
    stated = {name: shaft * order for name, order in orders.items()}
    savemat(tmp_path / "a.mat", {"bearing": {"gs": X, "sr": FS, "rate": 25, **stated}})
    recording = fw.read(tmp_path / "a.mat")
    assert (recording.rpm, recording.bearing.bpfo) == (1500, pytest.approx(8.2))


@pytest.mark.parametrize(
    ("usual", "spellings"),
    [
        ("m/s2", "m/s² m/s^2 m·s⁻² ms-2 mps2 m_s2 m/sec2 m/s/s м/с2 meters/second^2"),  # noqa: RUF001
        ("mm/s", "mmps mm_s mm/sec mm/s(rms)"),
        ("V", "Volts volt v"),
        ("µm", "um microns μm"),
        ("mil", "mils"),
        ("g", "G g's gn"),
    ],
)
def test_every_spelling_of_a_unit_converts(usual, spellings):
    assert {units.factor(spelling, usual) for spelling in spellings.split()} == {1}


def test_the_command_line_names_the_option_at_fault(save):
    path = save("t,x", T, X)
    run("features", path, "--sensitivity", "lots").assert_refused("--sensitivity: must be such as")
    assert run("features", path, "--fs", "5 kHz", "--time", "14.3.2024").status == 0
