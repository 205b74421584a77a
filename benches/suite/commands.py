"""The command line, from the start of its process to its end. The data is simulated."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import ClassVar

import numpy as np

import faultwise as fw

from .race import Race

FAULTS = ("healthy", "inner", "outer", "ball")


def python(*arguments, folder=None):
    """Run Python in a process of its own."""
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def write_recordings(folder, count, seconds=1, fs=12000):
    """Write a manifest of `count` rows, over at most 40 files, and a model trained on those."""
    rows = []
    for specimen in range(min(count, 40)):
        fault = FAULTS[specimen % len(FAULTS)]
        made = fw.simulate(fault, seconds=seconds, fs=fs, specimen=specimen, random_state=specimen)
        np.save(folder / f"{specimen}.npy", made.signal.astype(np.float32))
        rows.append(f"{specimen}.npy,{fault},{fs},1797,6205,{made.group}")
    lines = ["path,label,fs,rpm,bearing,group", *(rows[at % len(rows)] for at in range(count))]
    (folder / "manifest.csv").write_text("\n".join(lines))
    fw.Diagnoser().fit(fw.read_manifest(folder / "manifest.csv")[:40]).save(folder / "model.fw")


class HelpRace(Race):
    """Print `faultwise --help`."""

    params: ClassVar = ["faultwise", "import sklearn.ensemble"]
    targets: ClassVar = {"import sklearn.ensemble": 2}
    ours = ("-m", "faultwise", "--help")

    def prepare(self, contestant):
        arguments = self.ours if contestant == "faultwise" else ("-c", contestant)
        return lambda: python(*arguments)


class ImportRace(HelpRace):
    """Start Python and `import faultwise`."""

    ours = ("-c", "import faultwise")


class ScreenFilesRace(Race):
    """`faultwise screen --json`, start-up included, on 1,000 text files with a row per channel."""

    params: ClassVar = ["faultwise", "pandas, only reading"]
    targets: ClassVar = {"pandas, only reading": 2}
    files, fs = 8 if os.environ.get("FAULTWISE_BENCH_SMOKE") else 1000, 20_480

    def prepare(self, contestant):
        self.folder = tempfile.TemporaryDirectory()
        paths = [Path(self.folder.name, f"{number}.txt") for number in range(self.files)]
        # Laid out as the IMS set's files are: a second of four bearings, to three decimals.
        for number, path in enumerate(paths[:20]):
            made = [
                fw.simulate(fault, seconds=1, fs=self.fs, rpm=2000, random_state=4 * number + at)
                for at, fault in enumerate(["outer", "healthy", "healthy", "healthy"])
            ]
            np.savetxt(path, np.transpose([each.signal for each in made]), "%.3f", "\t", "\r\n")
        for number, path in enumerate(paths[20:]):
            shutil.copy(paths[number % 20], path)
        rows = (f"{path.name},{at},{self.fs},2000,6205,g" for path in paths for at in range(4))
        manifest = Path(self.folder.name, "manifest.csv")
        manifest.write_text("\n".join(["path,channel,fs,rpm,bearing,unit", *rows]))
        if contestant == "faultwise":
            return lambda: python("-m", "faultwise", "screen", manifest, "--json")
        import pandas as pd

        return lambda: sum(len(pd.read_csv(path, sep="\t", header=None)) for path in paths)


class Commands:
    """Each command that reads recordings, on a manifest of one-second clips."""

    commands: ClassVar = {
        "train": "train manifest.csv -o new.fw",
        "diagnose": "diagnose model.fw manifest.csv",
        "diagnose --json": "diagnose model.fw manifest.csv --json",
        "diagnose --report": "diagnose model.fw manifest.csv --report report.html",
        "screen": "screen manifest.csv",
        "evaluate": "evaluate manifest.csv",
        "features": "features manifest.csv -o features.csv",
    }
    params: ClassVar = [list(commands), [8, 40, 400]]
    param_names: ClassVar = ["command", "recordings"]
    number, repeat, timeout = 1, 3, 300

    def setup(self, command, recordings):
        self.folder = tempfile.TemporaryDirectory()
        write_recordings(Path(self.folder.name), recordings)

    def teardown(self, command, recordings):
        self.folder.cleanup()

    def time_command(self, command, recordings):
        python("-m", "faultwise", *self.commands[command].split(), folder=self.folder.name)


class SmallCommands(Commands):
    """The commands whose work does not depend on a number of recordings."""

    commands: ClassVar = {
        "demo": "demo",
        "diagnose one": "diagnose model.fw 1.npy --fs 12000 --rpm 1797 --bearing 6205",
        "denoise one": "denoise 1.npy --fs 12000 -o clean.npy",
        "rules": "rules model.fw",
        "plugins": "plugins",
    }
    params: ClassVar = [list(commands), [8]]
