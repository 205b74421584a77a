"""Simulated machines over time: one that wears out, and a plant in which a few do."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from faultwise.errors import InputError
from faultwise.signals.recording import Recording
from faultwise.simulation.gear import USUAL_GEARS
from faultwise.simulation.rig import fault_sizes, simulate

START = datetime(2025, 1, 6, 6)
# A fault starts at this share of its final size, and grows by the same factor at each visit.
_FIRST_SIZE = 0.05
# From visit to visit, the load moves the speed and the noise by these shares (one deviation).
_SPEED_SPREAD, _NOISE_SPREAD = 0.003, 0.04

# Each machine's name and speed, what it ends with, when that starts, and what else it has.
_PLANT: tuple[tuple[str, float, dict[str, float], float, dict[str, Any]], ...] = (
    ("Feed pump 1", 1780, {}, 1, {}),
    ("Feed pump 2", 1765, {"outer": 2.5}, 0.45, {}),
    ("Cooling fan 1", 1480, {"unbalance": 12}, 0.4, {}),
    ("Cooling fan 2", 1490, {}, 1, {}),
    ("Conveyor gearbox", 1470, {"gear": 1.2}, 0.65, {"gears": "23:57", "wheel": 1}),
    ("Mixer gearbox", 980, {}, 1, {"gears": "19:61"}),
    ("Booster pump", 1795, {"inner": 0.5}, 0.75, {}),
    ("Compressor", 1750, {}, 1, {}),
)


def simulate_wear(
    fault: str | Mapping[str, float] = "outer",
    *,
    visits: int = 60,
    onset: float = 0.5,
    start: datetime = START,
    every: timedelta = timedelta(days=1),
    machine: str = "machine",
    point: str = "drive end",
    rpm: float = 1797,
    noise: float = 1.0,
    random_state: int | np.random.Generator | None = None,
    **rig: Any,
) -> list[Recording]:
    """Record one machine again and again while a fault grows in it.

    Parameters
    ----------
    fault
        As for `simulate`: what the machine has at the last visit. It grows exponentially, from a
        twentieth of that. Earlier recordings are labelled "healthy".
    visits, start, every
        How many recordings, the time of the first, and the time between them.
    onset
        The share of the visits that pass before the fault starts.
    machine, point
        The names that the recordings bear.
    rpm, noise, random_state, **rig
        As for `simulate`. The speed and the noise vary a little from visit to visit.
    """
    if visits < 1 or not 0 <= onset <= 1:
        raise InputError("wear needs at least one visit, and an onset from 0 to 1")
    sizes, first = fault_sizes(fault), round(onset * visits)
    if "gear" in sizes:
        rig.setdefault("gears", USUAL_GEARS)
    rng = np.random.default_rng(random_state)
    recordings = []
    for visit in range(visits):
        share = _FIRST_SIZE ** ((visits - 1 - visit) / max(visits - 1 - first, 1))
        recording = simulate(
            {name: share * size for name, size in sizes.items() if visit >= first},
            rpm=rpm * rng.lognormal(0, _SPEED_SPREAD),
            noise=noise * rng.lognormal(0, _NOISE_SPREAD),
            random_state=rng,
            **rig,
        )
        recording.time, recording.machine, recording.point = start + visit * every, machine, point
        recording.group = machine
        recordings.append(recording)
    return recordings


def simulate_plant(
    visits: int = 60, *, random_state: int | np.random.Generator | None = None, **rig: Any
) -> list[Recording]:
    """Record eight machines daily, in time order. Four wear out, each in its own way.

    `rig` is passed to `simulate_wear`, as in ``seconds=2``.
    """
    rng = np.random.default_rng(random_state)
    histories = [
        simulate_wear(
            fault,
            visits=visits,
            onset=onset,
            machine=name,
            rpm=rpm,
            specimen=specimen,
            random_state=rng,
            **parts,
            **rig,
        )
        for specimen, (name, rpm, fault, onset, parts) in enumerate(_PLANT, start=200)
    ]
    return [recording for visit in zip(*histories, strict=True) for recording in visit]
