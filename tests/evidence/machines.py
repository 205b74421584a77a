"""Signals built from their definitions, so that the sources are not tested on the rig alone."""

import numpy as np

import faultwise as fw

FS, RPM = 10000, 1480
TIME = np.arange(2 * FS) / FS


def noise(level=0.03, seed=0):
    return np.random.default_rng(seed).normal(0, level, len(TIME))


def tones(velocities, rpm=RPM):
    """The acceleration in g of the given mm/s RMS at each order."""
    total = np.zeros(len(TIME))
    for order, velocity in velocities.items():
        omega = 2 * np.pi * order * rpm / 60
        total += np.sqrt(2) * velocity * omega / 9806.65 * np.cos(omega * TIME + order**2)
    return total


def machine(*channels, **facts):
    """A recording with a channel for each signal, or for each mapping of orders to mm/s."""
    signals = [
        tones(each, facts.get("rpm") or RPM) + noise(seed=seed) if isinstance(each, dict) else each
        for seed, each in enumerate(channels)
    ]
    return fw.Recording(np.column_stack(signals), FS, **{"rpm": RPM, "unit": "g"} | facts)


def faults(diagnosis):
    return {finding.fault for finding in diagnosis.findings}
