"""The options that several commands share, and the checks that go with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from faultwise.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls")

Files = Annotated[
    list[Path], Argument(metavar="FILES_OR_MANIFEST", help="Recordings, folders or manifests.")
]
Labelled = Annotated[
    Path, Argument(metavar="MANIFEST", help="A manifest of recordings, or a table of features.")
]

Rate = Annotated[
    float | None, Option("--fs", metavar="HZ", help="Samples per second, if the files lack it.")
]
Speed = Annotated[float | None, Option("--rpm", metavar="RPM", help="The shaft speed.")]
BearingName = Annotated[
    str | None,
    Option("--bearing", metavar="NAME", help="Such as 6205, or the orders 'BPFI BPFO BSF FTF'."),
]
Channel = Annotated[
    str | None,
    Option("--channel", metavar="NAME", help="A name, a position from 0, or several, as X,Y."),
]
Unit = Annotated[
    str | None, Option("--unit", metavar="UNIT", help="Such as g or m/s2, if the files lack it.")
]

Label = Annotated[str, Option("--label", metavar="COLUMN", help="The column to predict.")]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="ps-brb, re-ovr-brb, tsk-bls, brb, ebrb or ibrb."),
]
Denoiser = Annotated[
    str | None, Option("--denoiser", metavar="NAME", help="A denoiser plugin, such as wiener.")
]
Config = Annotated[
    Path | None, Option("--config", metavar="FILE.toml", help="Settings; options override them.")
]

Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]
Report = Annotated[
    Path | None, Option("--report", metavar="FILE.html", help="Also write a report to hand on.")
]
Force = Annotated[
    bool, Option("--force", help="Replace an output file that this command did not write.")
]

Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", help="Processes to use; -1 is one a core.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
]


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Any]:
    """Yield what the library takes as `n_jobs`."""
    if scheduler is None:
        yield jobs
        return
    if jobs is not None:
        raise InputError("give --jobs for this machine or --scheduler for a cluster, not both")
    import logging

    from faultwise.fleet import connect

    # Dask would log a traceback for each lost connection, which we report in one line.
    for name in ("distributed.client", "distributed.batched", "asyncio"):
        logging.getLogger(name).disabled = True
    with connect(scheduler) as client:
        yield client
