"""How often `screen` names rotor and gear faults, and how it ranks a route. Needs FAULTWISE_DATA.

Run as `python -m benches.machine_faults [draws]`.
"""

import os
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import faultwise as fw
from faultwise.diagnosis.advice import urgency
from faultwise.machine.catalogue import entries

ROTOR = ("unbalance", "misalignment", "looseness")
NAMES = ("inner", "outer", "ball", "cage", "bearing", *ROTOR, "gear")
GEARS = ("17:43", "19:61", "23:57", "24:48", "29:71", "31:40", "21:64 18:47")
SECONDS = 2


def draw(faults, rng):
    """A machine with these faults, at a random speed, with a random bearing and specimen."""
    sizes = {each: rng.uniform(5, 15) if each in ROTOR else 1.0 for each in faults}
    geared = "gear" in faults or rng.random() < 0.3
    return fw.simulate(
        sizes,
        seconds=SECONDS,
        rpm=rng.uniform(600, 3600),
        bearing=str(rng.choice([entry.names[0] for entry in entries()])),
        specimen=int(rng.integers(1 << 30)),
        gears=rng.choice(GEARS) if geared else None,
        wheel=int(rng.integers(2)),
        random_state=rng,
    )


def named(recording):
    return {finding.fault for finding in fw.screen(recording).findings}


def real_unbalance(data):
    counts = Counter()
    for row in fw.read_manifest(data / "adi" / "manifest.csv"):
        if (recording := row.load()).rpm >= 1200:
            unbalanced = recording.label.startswith("unbalance")
            counts[unbalanced] += 1
            counts[unbalanced, "named"] += "unbalance" in named(recording)
    print(f"adi, unbalance named: {counts[True, 'named']} of {counts[True]} (target 15)")
    print(f"  on the others: {counts[False, 'named']} of {counts[False]} (target at most 2)")


def simulated(draws):
    print("simulated: every fault present named (target 90%), any absent one (at most 5%)")
    for seed, fault in enumerate(("misalignment", "looseness", "gear", "unbalance", None)):
        for beside in (False, True):
            rng = np.random.default_rng([seed, beside])
            missed, extra, whole, wrong = Counter(), Counter(), 0, 0
            for _ in range(draws):
                present = {fault, str(rng.choice(["inner", "outer"])) if beside else None} - {None}
                found = named(draw(sorted(present), rng))
                whole, wrong = whole + (present <= found), wrong + bool(found - present)
                missed.update(present - found)
                extra.update(found - present)
            case = (fault or "sound rotor") + (" and a race" if beside else "")
            print(
                f"  {case:24} {whole / draws:6.1%} {wrong / draws:6.1%}"
                f"   missed {dict(missed)}, added {dict(extra)}"
            )


def route(rng):
    """Thirty machines, 12 of them faulty and a third with no bearing given."""
    faults = [[each] for each in ("inner", "outer", *ROTOR, "gear")] * 2 + [[]] * 18
    machines = [draw(each, rng) for each in faults]
    return [replace(each, bearing=None) if rng.random() < 1 / 3 else each for each in machines]


def routes(count):
    in_order, pairs = 0, 0
    for seed in range(count):
        machines = route(np.random.default_rng([9, seed]))
        ranks = [urgency(fw.screen(each)) for each in machines]
        above = [faulty > sound for faulty in ranks[:12] for sound in ranks[12:]]
        in_order, pairs = in_order + all(above), pairs + np.mean(above)
    print(f"routes of 30 with every faulty machine above every sound one: {in_order} of {count}")
    print(f"  pairs of a faulty and a sound machine in the right order: {pairs / count:.1%}")


if __name__ == "__main__":
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    real_unbalance(Path(os.environ["FAULTWISE_DATA"]))
    simulated(draws)
    routes(draws // 10)
