"""Whether a Diagnoser that learnt IMS's first hours ever calls the failing bearing healthy.

    python -m benches.wear_accuracy DATA_FOLDER

Bearing 1's outer-race fault is absent at snapshot 520 and clear at 560.
"""

import argparse
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import faultwise as fw

TRAININGS = {"first 9": (9, False), "first 48": (48, False), "first 130": (130, False)}
TRAININGS["first 24, the rest unlabelled"] = (24, True)


@cache
def snapshots(data: Path) -> dict[int, fw.Recording]:
    """Bearing 1's recordings by the number of their snapshot."""
    rows = fw.read_manifest(data / "ims" / "manifest.csv")
    return {int(r.columns["snapshot"]): r.load() for r in rows if r.point == "bearing 1"}


def scores(data: Path, labelled: int, with_the_rest: bool) -> tuple[float, float, float]:
    """The percentages healthy and named outer from 560 on, and healthy in 400 to 499."""
    series = snapshots(data)
    recordings = list(series.values())
    training = [replace(each, label="healthy") for each in recordings[:labelled]]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is left out of training")  # The rig's standstill.
        diagnoser = fw.Diagnoser().fit(training + recordings[labelled:] * with_the_rest)
    worn = diagnoser.diagnose(each for number, each in series.items() if number >= 560)
    sound = diagnoser.diagnose(each for number, each in series.items() if 400 <= number < 500)
    return (
        100 * np.mean([found.verdict == "healthy" for found in worn]),
        100 * np.mean([any(f.fault == "outer" for f in found.findings) for found in worn]),
        100 * np.mean([found.verdict == "healthy" for found in sound]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds ims/")
    data = parser.parse_args().data
    print("| Labelled healthy | Worn, called healthy | Worn, outer named | Sound, called healthy |")
    print("| --- " * 4 + "|")
    for name, training in TRAININGS.items():
        print(f"| {name} | {' | '.join(f'{x:.1f}' for x in scores(data, *training))} |")


if __name__ == "__main__":
    main()
