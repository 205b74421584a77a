"""How closely `track_speed` follows real machines from their vibration alone.

python -m benches.speed_tracking DATA_FOLDER
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from nptdms import TdmsFile

import faultwise as fw

RUN_UP_FULL_SCALE_RPM = 4821.43


def fan(folder):
    """A fan with its tachometer, and the speed in each turn by a plain count of the pulses."""
    channels = TdmsFile.read(folder / "fan.tdms")["Data"]
    tachometer, fs = channels["Tacho"][:], 5000
    level = tachometer - (tachometer.max() + tachometer.min()) / 2
    before = np.flatnonzero((level[:-1] > 0) & (level[1:] <= 0))
    edges = before + level[before] / (level[before] - level[before + 1])
    true = np.interp(range(len(level)), (edges[1:] + edges[:-1]) / 2, 60 * fs / np.diff(edges))
    signal = np.column_stack([channels[axis][:] for axis in "XYZ"])
    return fw.Recording(signal, fs, tachometer=tachometer), true


def run_up(folder):
    """An engine's sound in the cabin, and its recorded speed."""
    samples, fs = soundfile.read(folder / "run-up.wav")
    return fw.Recording(samples[:, 0], fs), samples[:, 1] * RUN_UP_FULL_SCALE_RPM


def main(data):
    with_pulses, fan_speeds = fan(Path(data, "changing-speed"))
    unaided = replace(with_pulses, tachometer=None, rpm=2700)
    engine, engine_speeds = run_up(Path(data, "changing-speed"))
    cases = {
        "fan, from its tachometer": (with_pulses, fan_speeds),
        "fan, given 2,700 rpm (target 0.5%)": (unaided, fan_speeds),
        **{f"fan, axis {axis} alone": (unaided.select(axis), fan_speeds) for axis in range(3)},
        "run-up, given its start (target 2%)": (
            replace(engine, rpm=engine_speeds[0]),
            engine_speeds,
        ),
        "run-up, given its mean": (replace(engine, rpm=engine_speeds.mean()), engine_speeds),
    }
    for name, (recording, true) in cases.items():
        error = np.sqrt(np.mean((fw.track_speed(recording) / true - 1) ** 2))
        print(f"{name}: {error:.2%} RMS error")


if __name__ == "__main__":
    main(*sys.argv[1:])
