"""`faultwise inspect`"""

import numpy as np
import pytest

from tests.cli.running import run


@pytest.fixture
def file(tmp_path):
    noise = np.random.default_rng(0).normal(size=300).round(3)
    rows = (f"{i / 5},{'OVER' if i == 7 else x},{-x},1480\n" for i, x in enumerate(noise))
    text = f"Prüfstand \x1b[2J\nt [ms],acc [g],gyro,RPM\n{''.join(rows)}Total,1,2,3\n"
    (tmp_path / "2024-03-14.csv").write_text(text, "cp1252")
    return tmp_path / "2024-03-14.csv"


def test_it_shows_what_was_understood(file):
    (found,) = run("inspect", file, "--json").objects
    assert [(each["name"], each["role"], each["use"]) for each in found["columns"]] == [
        ("t", "a time column", "for the time"),
        ("acc", "a signal", "as vibration"),
        ("gyro", "not vibration", None),
        ("RPM", "a speed column", "for the speed"),
    ]
    result = run("inspect", file)
    for words in ("5000 Hz, from its time column", "from its name", "cp1252", "Total", "lost 1"):
        assert words in result.out
    assert (result.status, "\x1b" in result.out) == (0, False)


def test_a_refused_file_still_shows_its_columns(file):
    result = run("inspect", file, "--fs", 12000)
    assert (result.status, "gyro" in result.out) == (2, True)
    assert "--time-column none" in result.err
    assert run("inspect", file, "--fs", 12000, "--time-column", "none").status == 0
