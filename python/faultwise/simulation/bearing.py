"""The impacts of a rolling bearing's defect."""

import numpy as np

from faultwise.arrays import Floats
from faultwise.machine.bearing import Bearing
from faultwise.simulation.shaft import impact_count

FAULTS = ("inner", "outer", "ball", "cage")

# How far a ball wanders from its place in one interval between impacts, as a share of it.
_JITTER = 0.005
# The share of the bearing's circumference that the load zone would span with no preload.
_LOAD_ZONE = 0.6


def impacts(
    fault: str, bearing: Bearing, slip: float, turns: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return when the defect is struck, in turns of the shaft, and how hard."""
    # A slipping cage lags: balls pass the outer race less often, and the inner race more often.
    cage = bearing.ftf * (1 - slip)
    # The order of the impacts, and the order at which the defect goes round the load zone.
    order, travel = {
        "inner": (bearing.bpfi + bearing.bpfo * slip, 1.0),
        "outer": (bearing.bpfo * (1 - slip), 0.0),
        "ball": (2 * bearing.bsf * (1 - slip), cage),
        "cage": (cage, 0.0),
    }[fault]
    count = impact_count(order * turns)
    at = (np.cumsum(rng.normal(1, _JITTER, count)) - rng.random()) / order
    strengths = rng.lognormal(0, 0.15, count)
    if travel:
        # Stribeck's load distribution, over a light preload.
        angle = 2 * np.pi * (travel * at + rng.random())
        strengths *= 0.2 + 1.3 * np.clip(1 - (1 - np.cos(angle)) / (2 * _LOAD_ZONE), 0, 1) ** 1.5
    if fault == "ball":
        # Every other impact is on the inner race, farther from the sensor.
        strengths[::2] *= 0.7
    return at, strengths
