"""Meshing gears, sound or with a broken tooth."""

import numpy as np

from faultwise.arrays import Floats
from faultwise.errors import InputError
from faultwise.machine.gears import Gears, Wheel
from faultwise.simulation.shaft import Shaft, impact_count

#: The pair that a broken tooth is put into when no gears are given.
USUAL_GEARS = "23:57"

# The amplitudes in g of a mesh's first harmonics at the reference speed.
_HARMONICS = np.array([0.15, 0.06, 0.03])
# The most by which a sound wheel's run-out modulates the mesh.
_RUN_OUT = 0.1
# A broken tooth's impact, relative to a bearing defect's, and how much louder the mesh is at it.
_IMPACT, _SWELL = 2.0, 1.0


def mesh(gears: Gears, shaft: Shaft, specimen: int, rng: np.random.Generator) -> Floats:
    """Return the tones of every sound mesh, in g."""
    build = np.random.default_rng([specimen, 2])
    signal = np.zeros(shaft.length)
    for first in range(0, len(gears.wheels), 2):
        pair = gears.wheels[first : first + 2]
        run_out = sum(
            build.uniform(0, _RUN_OUT) * shaft.tone(wheel.order, rng.random()) for wheel in pair
        )
        signal += (1 + run_out) * _tones(pair[0], shaft, build.lognormal(0, 0.3, 3), rng)
    return signal


def broken_tooth(
    gears: Gears, position: int, shaft: Shaft, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Return the turns at which the tooth engages, how hard, and what it adds to the mesh, in g."""
    if position not in range(len(gears.wheels)):
        raise InputError(
            f"the gears {gears} have wheels 0 to {len(gears.wheels) - 1}, not {position}"
        )
    wheel, place = gears.wheels[position], rng.random()
    count = impact_count(wheel.order * shaft.turns[-1])
    # Teeth cannot slip, so the impacts keep their place on the wheel.
    at = (np.arange(count) + place) / wheel.order
    teeth_away = ((wheel.order * shaft.turns - place + 0.5) % 1 - 0.5) * wheel.teeth
    swell = _SWELL * np.exp(-(teeth_away**2)) * _tones(wheel, shaft, np.ones(3), rng)
    return at, _IMPACT * rng.lognormal(0, 0.1, count), swell


def _tones(wheel: Wheel, shaft: Shaft, gains: Floats, rng: np.random.Generator) -> Floats:
    signal = np.zeros(shaft.length)
    for harmonic, amplitude in enumerate(_HARMONICS * gains, start=1):
        signal += amplitude * shaft.tone(harmonic * wheel.mesh, rng.random())
    return signal * shaft.speed
