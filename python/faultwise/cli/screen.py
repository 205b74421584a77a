"""`faultwise screen`"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from faultwise.cli import options, outputs
from faultwise.errors import InputError


def screen(
    files: options.Files,
    rules: Annotated[
        Path | None, Option(metavar="FILE", help="An edited export of the built-in rules.")
    ] = None,
    json: options.Json = False,
    report: options.Report = None,
    force: options.Force = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    *,
    reading: options.Reading,
) -> None:
    """Name bearing faults with no training.

    It needs the speed and the bearing. Finding no fault pattern is not proof of health, so the
    verdict is then unknown.
    """
    from faultwise.cli.findings import Layout, reporter, run_batch
    from faultwise.cli.inputs import files_read, gather
    from faultwise.cli.rules import read_belief_rules
    from faultwise.diagnosis import screening

    inputs = gather(files, reading)
    outputs.Guard([rules, *files_read(inputs)], force).check(report, outputs.REPORT)
    if not any(each.row.bearing for each in inputs):
        raise InputError("screening needs the bearing: give --bearing, such as --bearing 6205")
    judge = partial(screening.screen, rules=read_belief_rules(rules) if rules else None)
    source = f"the rules in {rules.name}" if rules else "the built-in expert rules"
    write = reporter(report, healthy=(), method=f"Screened with no training, by {source}")
    with options.workers(jobs, scheduler) as n_jobs:
        run_batch(judge, inputs, Layout(json, readings=True), n_jobs, write)
