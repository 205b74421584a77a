"""A damaged tooth is found on its wheel, and nothing else is taken for one."""

from dataclasses import replace

import numpy as np
import pytest

import faultwise as fw
from tests.evidence.machines import RPM, TIME, machine, noise


def teeth(recording):
    return fw.screen(recording, evidence="gear").findings


@pytest.mark.parametrize("beside", ["", "+inner", "+outer"])
@pytest.mark.parametrize("wheel", range(4))
def test_the_wheel_is_named(wheel, beside):
    gears = fw.Gears("21:64 18:47")
    recording = fw.simulate("gear" + beside, seconds=3, gears=gears, wheel=wheel, random_state=0)
    (finding,) = teeth(recording)
    assert finding.order == gears.wheels[wheel].order
    assert finding.measurement == f"shaft_{gears.wheels[wheel].shaft}_impact"
    assert finding.detail.startswith(str(gears.wheels[wheel]))


@pytest.mark.parametrize("fault", ["healthy", "inner", "outer", "cage", "looseness", "buzz"])
@pytest.mark.parametrize("gears", ["23:57", "24:48"])
def test_sound_gears_are_not_blamed(fault, gears):
    for seed in range(3):
        assert not teeth(fw.simulate(fault, gears=gears, specimen=seed, random_state=seed))


def test_a_tooth_that_only_modulates_the_mesh_is_found():
    turns = TIME * RPM / 60
    tooth = np.exp(-(((turns * 23 / 57 % 1 - 0.4) * 57) ** 2))
    mesh = (1 + 0.8 * tooth) * np.sin(2 * np.pi * 23 * turns + 0.8 * tooth)
    (finding,) = teeth(machine(noise(), mesh + noise(), gears="23:57"))
    assert (finding.order, finding.channel) == (23 / 57, 1)
    sound = fw.screen(machine(np.sin(2 * np.pi * 23 * turns) + noise(), gears="23:57"))
    assert sound.measurements["mesh_1"].values == pytest.approx(0.5**0.5, rel=0.01)


@pytest.mark.parametrize(
    ("rpm", "stated"),
    [(1500, 1470), ((1497, 1503, 1498, 1502), 1500), ((1000, 2000), None)],
    ids=["stated 2% off", "wandering", "run-up"],
)
def test_the_shafts_angle_is_read_from_the_mesh(rpm, stated):
    recording = fw.simulate("gear", seconds=4, rpm=rpm, random_state=0)
    (finding,) = teeth(replace(recording, rpm=stated) if stated else recording)
    assert finding.order == 1


@pytest.mark.parametrize(
    ("changes", "seconds", "words"),
    [({"gears": "31:41"}, 1, "no mesh of 31:41 shows"), ({}, 0.2, "shaft 2: they need 3")],
)
def test_what_cannot_be_checked_is_said(changes, seconds, words):
    recording = replace(fw.simulate(gears="23:57", seconds=seconds, random_state=0), **changes)
    assert words in "".join(fw.screen(recording, evidence="gear").unchecked)
