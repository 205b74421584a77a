"""Simulated recordings for the tests of diagnosis."""

from dataclasses import replace

import numpy as np

import faultwise as fw

CLASSES = ["healthy", "inner", "outer"]


def rig(faults=CLASSES, seed=0, seconds=3, **options):
    return [fw.simulate(f, seconds=seconds, random_state=seed, **options) for f in faults]


def changed(recordings, **changes):
    return [replace(recording, **changes) for recording in recordings]


def verdicts(diagnoser, recordings):
    return [found.verdict for found in diagnoser.diagnose(recordings)]


def with_tone(recording, order, amplitude):
    turns = np.arange(len(recording.signal)) / recording.fs * recording.rpm / 60
    tone = amplitude * np.sin(2 * np.pi * order * turns)
    return replace(recording, signal=recording.signal + tone)
