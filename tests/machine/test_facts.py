"""Tooth counts, classes of machine and directions, as people write them."""

from dataclasses import replace

import numpy as np
import pytest

import faultwise as fw


@pytest.mark.parametrize(
    "stated",
    ["23:57", "23/57", "23 x 57", "23T-57T", "z1=23, Z2=57", "23 to 57", (23.0, 57), [(23, 57)]],
)
def test_tooth_counts_are_read_in_any_spelling(stated):
    assert fw.Gears(stated).teeth == (23, 57)


def test_each_stage_slows_the_next_shaft():
    gears = fw.Gears("20:40; 15:60")
    assert gears.shaft_orders == (1, 0.5, 0.125)
    assert [(wheel.shaft, wheel.mesh) for wheel in gears.wheels] == [
        (1, 20),
        (2, 20),
        (2, 7.5),
        (3, 7.5),
    ]
    assert fw.Gears(str(gears)) == gears
    assert str(fw.Gears(23).wheels[0]) == "the 23-tooth wheel on shaft 1"


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ("2.48", "whole tooth counts"),
        ("3:1", "not a ratio"),
        ("23:57:00", "spreadsheet"),
        ("23 40 57", "idler"),
        ("23 " * 100, "whole tooth counts"),
    ],
)
def test_what_is_no_train_of_gears_is_refused(stated, message):
    with pytest.raises(fw.InputError, match=message):
        fw.Gears(stated)


@pytest.mark.parametrize(
    ("stated", "limits"),
    [
        ("Medium, rigid", (1.4, 2.8, 4.5)),
        ("flexible-medium", (2.3, 4.5, 7.1)),
        ("ISO 20816-3 group 1 rigid", (2.3, 4.5, 7.1)),
        ("large_flexible", (3.5, 7.1, 11)),
        ((2, 4, 6.3), (2, 4, 6.3)),
        ("2,4,6.3", (2, 4, 6.3)),
        ("2, 4, 6.3 mm/s", (2, 4, 6.3)),
        ("2,0; 4,0; 6,3", (2, 4, 6.3)),
    ],
)
def test_a_class_is_named_or_given_by_its_limits(stated, limits):
    machine_class = fw.MachineClass(stated)
    assert machine_class.limits == limits
    assert fw.MachineClass(str(machine_class)) == machine_class


@pytest.mark.parametrize("stated", ["medium", "large medium rigid", "4 2 6", "1 2", "1 2 inf"])
def test_half_a_class_is_refused(stated):
    with pytest.raises(fw.InputError, match="medium rigid"):
        fw.MachineClass(stated)


def test_a_limit_belongs_to_the_zone_below_it():
    zone = fw.MachineClass("medium rigid").zone
    assert "".join(map(zone, [0, 1.4, 1.41, 2.8, 2.81, 4.5, 4.51])) == "AABBCCD"


def test_a_recording_keeps_its_facts_and_takes_blanks_for_none():
    signal = np.random.default_rng(0).standard_normal((100, 3))
    recording = fw.Recording(
        signal, 1000, gears="23:57", machine_class="large rigid", directions="Hor, ?, A"
    )
    assert replace(recording).info == recording.info
    assert recording.select(2, 1).directions == ("axial", None)
    assert replace(recording, directions="radial").directions == ("radial",) * 3
    blank = replace(recording, gears=np.nan, machine_class=" ", directions=())
    assert (blank.gears, blank.machine_class, blank.directions) == (None, None, None)
    for directions in ("H V", "X Y Z"):
        with pytest.raises(fw.InputError, match="direction"):
            replace(recording, directions=directions)
