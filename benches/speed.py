"""Runs the asv suite, and prints every race as a ratio to its peers in that same run."""

import argparse
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from faultwise import _core

HERE = Path(__file__).parent
RESULTS = HERE / ".asv" / "results"


def asv(*arguments):
    command = [sys.executable, "-m", "asv", *arguments]
    subprocess.run(command, cwd=HERE, stdout=sys.stderr, check=True)


def best_times():
    """Yield each race's class, and the best sample of each contestant, from the last run."""
    (path,) = RESULTS.glob("*/*-existing*.json")
    run = json.loads(path.read_text())
    for name, values in sorted(run["results"].items()):
        module, *cls, method = name.split(".")
        if method == "time_work":
            race = getattr(importlib.import_module(f"benches.suite.{module}"), *cls)
            samples = dict(zip(run["result_columns"], values, strict=False))["samples"]
            yield race, dict(zip(race.params, map(min, samples), strict=True))


def duration(seconds):
    scale, unit = next(
        pair for pair in [(1, "s"), (1e3, "ms"), (1e6, "µs"), (1e9, "ns")] if seconds * pair[0] >= 1
    )
    return f"{seconds * scale:.3g} {unit}"


def print_table():
    print(f"{_core.instruction_set()}, {_core.thread_count()} threads\n")
    print("| Work | faultwise | Peer | Its time | Times faster | Target |")
    print("| --- | --- | --- | --- | --- | --- |")
    for race, times in best_times():
        ours = times.pop("faultwise")
        lead = f"{race.__doc__.splitlines()[0].rstrip('.')} | {duration(ours)}"
        if not times:
            print(f"| {lead} | | | | |")
        for peer, theirs in times.items():
            ratio, target = theirs / ours, race.targets.get(peer)
            goal = "" if target is None else f"{target:g}, {'met' if ratio >= target else 'missed'}"
            shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.1f}"
            print(f"| {lead} | {peer} | {duration(theirs)} | {shown} | {goal} |")
            lead = " | "


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a regular expression for benchmarks")
    parser.add_argument("--smoke", action="store_true", help="run small sizes once, with no table")
    options = parser.parse_args()
    importlib.import_module("benches.suite")  # It refuses a debug build.
    shutil.rmtree(RESULTS, ignore_errors=True)
    asv("machine", "--yes")
    run = ["run", "--python=same", "--show-stderr", "--bench", options.only or "."]
    if options.smoke:
        os.environ["FAULTWISE_BENCH_SMOKE"] = "1"
        asv(*run, "--quick")
    else:
        asv(*run, "--set-commit-hash", "HEAD", "--record-samples")
        print_table()


if __name__ == "__main__":
    main()
