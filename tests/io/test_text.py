"""Delimited text, as loggers, analysers and spreadsheets write it."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultwise as fw

FS = 10_000
N = 600
T = np.arange(N) / FS
X = np.round(np.sin(2 * np.pi * 470 * T) + 0.1, 5)
Y = np.round(0.5 * np.cos(2 * np.pi * 910 * T), 5)
XY = np.c_[X, Y]
COUNTS = np.round(2000 + 1500 * X)


def table(row, header="", footer="", n=N):
    """Fill a row's template with i, t, ms, x, y and c for each sample."""
    rows = (
        row.format(i=i, t=T[i], ms=1000 * T[i], x=X[i], y=Y[i], c=int(COUNTS[i])) for i in range(n)
    )
    return header + "".join(f"{line}\n" for line in rows) + footer


def with_commas(text):
    return text.replace(".", ",")


def with_line(text, line, extra):
    lines = text.splitlines(keepends=True)
    return "".join([*lines[:line], extra, *lines[line:]])


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return fw.read(tmp_path / "a.csv", **options)

    return read


CLEAN = table("{t:.4f},{x},{y}", "time,x,y\n")
LVM = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\nDate\t2024/03/01\n"
    "Time\t10:15:00.125\n***End_of_Header***\t\n\t\nChannels\t2\t\t\nSamples\t600\t600\t\n"
    "Y_Unit_Label\tg\tg\t\nX_Dimension\tTime\tTime\t\nX0\t0.0E+0\t0.0E+0\t\n"
    "Delta_X\t0.000100\t0.000100\t\n***End_of_Header***\t\t\t\nX_Value\tx\ty\tComment\n"
)
NAMED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", " "),
    "padded": CLEAN.replace(",", ", "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "aligned": table("{t:10.4f}{x:12.5f}{y:12.5f}  ", "  Time [s]    x [g]    y [g]\n"),
    "aligned with tabs": table("{t:.4f}\t{x:+.5f}\t\t{y}", "time\tx\t\ty\n"),
    "decimal commas": with_commas(CLEAN.replace(",", ";")),
    "decimal commas and spaces": with_commas(CLEAN.replace(",", " ")),
    "quoted decimal commas": with_commas(table('"{t:.4f}";"{x}";"{y}"', "time;x;y\n")).replace(
        ";", ","
    ),
    "quoted": table('"{t:.4f}","{x}","{y}"', '"time","x","y"\n'),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "crcrlf": CLEAN.replace("\n", "\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "dos end of file": CLEAN + "\x1a",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "leading separators": table(",{t:.4f},{x},{y}", ",,,\n,time,x,y\n"),
    "empty rows": with_line(with_line(CLEAN, 300, ",,\n\n"), 1, "\n") + ",,\n,,\n",
    "title": "Pump 3, drive end\n\n" + CLEAN,
    "numbers in the title": "2024,,\n600,3,1\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# rig 2\n# " + with_line(CLEAN, 200, "# paused by nobody\n"),
    "footer": CLEAN + "\nMean,0.1,0.0\nEnd of file\n",
    "sums below": CLEAN + ",60.2,0.3\n",
    "exponents": table("{t:.6E},{x:+.5E},{y:.5e}", "time,x,y\n"),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "milliseconds": table("{ms:.1f},{x},{y}", "Time (ms),x,y\n"),
    "microseconds by suffix": table("{i}00,{x},{y}", "t_us,x,y\n"),
    "units row": table("{ms:.1f},{x},{y}", "t,x,y\nms,g,g\n"),
    "bracketed units row": table("{ms:.1f},{x},{y}", "t,x,y\n[ms],[g],[g]\n"),
    "slashed units": table("{ms:.1f};{x};{y}", "t / ms;x / m/s2;y / m/s2\n"),
    "time last": table("{x},{y},{t:.4f}", "x,y,time\n"),
    "a time column each": table("{t:.4f},{x},{t:.4f},{y}", "time,x,time,y\n"),
    "pandas index": table("{i},{t:.4f},{x},{y}", ",time,x,y\n"),
    "r row names": table('"{i}" {t:.4f} {x} {y}', '"time" "x" "y"\n'),
    "unix time": table("1700000000{t:.4f},{x},{y}", "timestamp,x,y\n"),
    "unix milliseconds": table("17000000000{ms:04.1f},{x},{y}", "timestamp,x,y\n"),
    "other columns": table("{t:.4f},{x},{y},1797,41.5,2,ok", "time,x,y,RPM,Temp,label,note\n"),
    "rate in the header": table("{x},{y}", "Sample rate,10000,Hz\nx,y\n"),
    "rate in kHz": table("{x};{y}", "Abtastrate [kHz]:;10,0\nx;y\n"),
    "rate in a sentence": table("{x},{y}", "# rig 2, fs = 10 kHz, 1797 rpm\nx,y\n"),
    "rate with thousands": table("{x}\t{y}", "Sampling frequency: 10,000 Hz\nx\ty\n"),
    "step in the header": table("{i},{x},{y}", "dt,0.0001\nsample,x,y\n"),
    "ruler": table("{t:.4f}  {x}  {y}", "time  x  y\n----  -  -\n"),
    "logger with three header rows": table(
        "{t:.4f},{i},{x},{y}", "time,RECORD,x,y\ns,RN,g,g\n,,Smp,Smp\n"
    ),
    "sensor number": table("7,{t:.4f},{x},{y}", "sensor,time,x,y\n"),
    "spreadsheet dates": "Time,x,y\n"
    + "".join(f"{45000.5 + t / 86400},{x},{y}\n" for t, x, y in zip(T, X, Y, strict=True)),
    "rate column": table("{x},{y},10000", "x,y,sample_rate\n"),
    "labview": table("{t:.6f}\t{x}\t{y}", LVM),
    "labview without times": table("\t{x}\t{y}", LVM),
    "analyser": table(
        "{t:.4f}\t0.0\t{x}\t{y}\t", "Legend\tTacho\tx\ty\nOn/Off\tON\tON\tON\nData\n"
    ),
    "channels by rows": "".join(
        f"{name},{','.join(map(str, row))}\n" for name, row in (("time", T), ("x", X), ("y", Y))
    ),
}


@pytest.mark.parametrize("layout", NAMED)
def test_a_layout_reads_like_the_clean_file(read, layout):
    recording = read(NAMED[layout])
    np.testing.assert_array_equal(recording.signal, XY)
    assert (recording.fs, recording.channels, recording.gaps) == (FS, ("x", "y"), ())


UNNAMED = {
    "one column": (table("{x}"), X),
    "one column with a name": (table("{x}", "Pump 3\n\naccel\n"), X),
    "one column below a count": (table("{x}", "600\naccel\n"), X),
    "one column with decimal commas": (with_commas(table("{x}")), X),
    "one row": (",".join(map(str, X)), X),
    "one row with spaces": (" ".join(map(str, X)), X),
    "index and counts": (table("{i},{c}"), COUNTS),
    "named counts": (table("{c},{c}", "a,b\n"), np.c_[COUNTS, COUNTS]),
    "time without a name": (table("{t:.4f} {x} {y}"), XY),
    "clock columns": (table("9,39,0,{i}00,{x},{y}"), XY),
    "numbered columns": (table("{x},{y}", "0,1\n"), XY),
    "a first row of 0 and 1": ("0,1\n" + table("{t:g},{x}").partition("\n")[2], np.r_[1, X[1:]]),
    "numbered columns and index": (table("{i},{x},{y}", ",0,1\n"), XY),
    "dead first channel": (table("0,{x}"), np.c_[np.zeros(N), X]),
    "thousands": (
        "".join(f'"{c:,.1f}",{y}\n' for c, y in zip(COUNTS, Y, strict=True)),
        np.c_[COUNTS, Y],
    ),
    "spaced thousands": (
        "".join(f"{c:,.0f}".replace(",", "\N{NO-BREAK SPACE}") + ",0;0,5\n" for c in COUNTS),
        np.c_[COUNTS, np.full(N, 0.5)],
    ),
}


@pytest.mark.parametrize("layout", UNNAMED)
def test_only_the_signals_are_read(read, layout):
    text, expected = UNNAMED[layout]
    np.testing.assert_array_equal(read(text, fs=FS).signal, expected)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("title", ["", "Lagerprüfung\n", "Essai n° 3, côté moteur\n"])
def test_encodings(read, encoding, title):
    recording = read(table("{t:.4f};{x}", f"{title}Zeit [s];Beschleunigung [m/s²]\n"), encoding)
    np.testing.assert_array_equal(recording.signal, X)
    assert (recording.fs, recording.unit) == (FS, "m/s²")


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("t,a", "a", None),
        ("t,acc_m_s2", "acc", "m/s2"),
        ("t,vel_mmps", "vel", "mm/s"),
        ("t,Sensor V", "Sensor V", None),
        ("t,acc (DE)", "acc (DE)", None),
        ("Unit: mm/s\nt,v", "v", "mm/s"),
        ("Time,Channel A\n(s),(V)", "Channel A", "V"),
    ],
)
def test_names_and_units(read, header, name, unit):
    recording = read(table("{t:.4f},{x}", f"{header}\n"))
    assert (recording.channels, recording.unit) == ((name,), unit)


@pytest.mark.parametrize("line", [1, N + 1])
def test_a_spoilt_first_cell_is_neither_header_nor_footer(read, line):
    with pytest.raises(fw.InputError, match=f"line {line + 1}, column 1"):
        read(with_line(CLEAN, line, "about 0.5,0.1,0.1\n"))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %H:%M:%S.%f+01:00",
        "%d.%m.%Y %H:%M:%S,%f",
        "%m/%d/%Y %I:%M:%S.%f %p",
        "%d-%b-%Y %H:%M:%S.%f",
        "%d/%m/%Y;%H:%M:%S.%f",
        "%H:%M:%S:%f",
        "%M:%S.%f",
    ],
)
def test_timestamps_across_midnight(read, spelling):
    start = datetime(2024, 1, 31, 23, 59, 59, 980_000)
    rows = (f"{start + timedelta(seconds=t):{spelling}};{x}\n" for t, x in zip(T, X, strict=True))
    recording = read("".join(rows))
    np.testing.assert_array_equal(recording.signal, X)
    assert (recording.fs, recording.gaps) == (FS, ())


@pytest.mark.parametrize(
    "lost",
    [
        "",
        "NaN",
        "NA",
        "#N/A",
        "null",
        "inf",
        "-",
        "OVER",
        "Err:502",
        "#WERT!",
        "9.9E+37",
        "-9999",
        "1.#QNAN",
    ],
)
def test_a_lost_value_keeps_its_place(read, lost):
    expected = XY.copy()
    expected[[0, 250], 1] = np.nan
    rows = (f"{x},{lost if np.isnan(y) else y}\n" for x, y in expected)
    np.testing.assert_array_equal(read("x,y\n" + "".join(rows), fs=FS).signal, expected)


def test_a_last_row_cut_short_is_kept(read):
    np.testing.assert_array_equal(read(CLEAN + "0.0600,0.5").signal[-1], [0.5, np.nan])


def test_a_repeated_header_is_a_gap(read):
    part = table("{x},{y}", "x,y\n")
    recording = read(part + part, fs=FS)
    assert (len(recording.signal), recording.gaps) == (2 * N, (N,))


@pytest.mark.parametrize("line", [1, 3, 300, N + 1])
def test_a_bad_cell_is_named(read, line):
    with pytest.raises(fw.InputError, match=f"line {line + 1}, column 2: 'lots' is not a number"):
        read(with_line(CLEAN, line, "0.5,lots,0.1\n"))


@pytest.mark.parametrize("line", [3, 300])
@pytest.mark.parametrize(("row", "header"), [("{x}", "x\n"), ("{x},{y}", "x,y\n"), ("{x},{y}", "")])
def test_words_among_the_samples_drop_nothing(read, row, header, line):
    words = row.format(x="pause", y="pause") + "\n"
    with pytest.raises(fw.InputError, match=f"line {line + 1}, column 1: 'pause'"):
        read(with_line(table(row, header), line, words), fs=FS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("time,x\n", "no columns of numbers"),
        (CLEAN.replace(",-", ",x-"), "is not a number"),
        (
            table("{t:.4f},x,{x}\n{t:.4f},y,{y}", "time,axis,value\n"),
            "different recordings or sensors",
        ),
        (table("{t:.4f}", "time\n"), "no signal"),
        (with_line(CLEAN, 50, "0.1,0.2,0.3,0.4\n"), "line 51 has 4 cells"),
        (table("{c},{c}"), "decimal comma, or two numbers"),
        (with_commas(CLEAN), "both between cells and as the decimal mark"),
        ("".join(f"{i};{int(c):,}\n" for i, c in enumerate(COUNTS)), "decimals or for thousands"),
        (table("{i},{x}", "Frequency [Hz],Amplitude\n"), "spectrum"),
        (table("{x},{y}", "acc [g],mic [mm/s]\n"), r"different quantities.*'acc'.*'mic'"),
        (table("{x}", "fs = 10000\nSample rate = 20000\n"), "more than one sampling rate"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(fw.InputError, match=message):
        read(text, fs=FS)


def test_options_settle_an_ambiguous_file(read):
    text = table("{c},{c}")
    assert read(text, fs=FS, reader={"name": "text", "decimal": "."}).signal.shape == (N, 2)
    assert read(text, fs=FS, reader={"name": "text", "decimal": ","}).signal.shape == (N,)


@given(
    rows=st.integers(3, 400),
    width=st.integers(1, 5),
    separator=st.sampled_from([",", ";", "\t", " ", "  ", ", "]),
    form=st.sampled_from(["%.6f", "%g", "%.18e", "%12.4f"]),
    end=st.sampled_from(["\n", "\r\n"]),
    named=st.booleans(),
)
def test_numpy_and_faultwise_read_the_same(
    tmp_path_factory, rows, width, separator, form, end, named
):
    path = tmp_path_factory.mktemp("text") / "a.txt"
    values = np.random.default_rng(rows).normal(size=(rows, width))
    header = separator.join(f"ch{at}" for at in range(width)) if named else ""
    np.savetxt(path, values, form, separator, end, header)
    expected = np.loadtxt(path, delimiter=separator.strip() or None, ndmin=2)
    np.testing.assert_array_equal(fw.read(path, fs=FS).columns, expected)


@given(st.text('0123456789.,;:-e \t\n\r"ab#[]', max_size=60), st.sampled_from([1, 150]))
def test_any_text_is_read_or_refused_for_a_reason(tmp_path_factory, text, repeats):
    path = tmp_path_factory.mktemp("text") / "a.txt"
    path.write_text(text * repeats)
    try:
        outcome = repr(fw.read(path, fs=FS))
    except fw.InputError as error:
        outcome = str(error)
    assert "damaged" not in outcome


@pytest.mark.parametrize("axis", ["Frequency (CPM)", "Orders", "FFT frequency", "f", "x [kHz]"])
def test_a_spectrum_is_refused_whatever_its_axis_is_called(tmp_path, axis):
    (tmp_path / "a.csv").write_text(table("{ms:.1f},{x}", f"{axis},Amplitude\n"))
    with pytest.raises(fw.InputError, match="spectrum"):
        fw.read(tmp_path / "a.csv", fs=FS)


@pytest.mark.parametrize(
    "name",
    [
        "KeyPhasor1",
        "1PPR",
        "TTL",
        "Temperature_housing_A",
        "latitude",
        "fault_type",
        "packet_counter",
    ],
)
def test_what_a_logger_writes_beside_the_vibration_is_no_signal(tmp_path, name):
    (tmp_path / "a.csv").write_text(table("{t:.4f},{c},{x}", f"time_10kHz,{name},shock pulse\n"))
    recording = fw.read(tmp_path / "a.csv")
    assert (recording.channels, recording.fs) == (("shock pulse",), FS)


@pytest.mark.parametrize("heading", ["n [1/min]", "Speed (CPM)"])
def test_a_speed_column_gives_the_speed_in_any_spelling_of_its_unit(tmp_path, heading):
    (tmp_path / "a.csv").write_text(table("{x},1480.5", f"acc,{heading}\n"))
    assert fw.read(tmp_path / "a.csv", fs=FS).rpm == 1480.5


@pytest.mark.parametrize("n", [100, N])
def test_the_0_that_pandas_heads_a_column_with_is_no_spike(tmp_path, n):
    offset, from_zero = 9.81 + X[:n] / 10, X[:n] - X[0]
    np.savetxt(tmp_path / "headed.csv", offset, "%.6f", header="0", comments="")
    np.savetxt(tmp_path / "bare.csv", from_zero, "%g")
    np.testing.assert_allclose(fw.read(tmp_path / "headed.csv", fs=FS).signal, offset)
    np.testing.assert_allclose(fw.read(tmp_path / "bare.csv", fs=FS).signal, from_zero)
