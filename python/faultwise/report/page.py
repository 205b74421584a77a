"""The report: one HTML file that needs nothing else."""

import datetime
import os
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence

from faultwise.diagnosis.result import VERDICT_BELIEF, Diagnosis
from faultwise.errors import InputError
from faultwise.report import drawing
from faultwise.report.entries import Entry, Status, healthy_labels, worst_first
from faultwise.report.rendering import render
from faultwise.report.traces import FAULT_COLOURS
from faultwise.signals.recording import Source

TITLE = "Machine condition report"


def write_report(
    path: str | os.PathLike[str],
    recordings: Iterable[Source],
    diagnoses: Iterable[Diagnosis],
    *,
    healthy: Iterable[Hashable] | None = None,
    title: str = TITLE,
    method: str = "",
    notice: str = "",
) -> None:
    """Write one self-contained HTML file on these recordings, the worst first.

    Parameters
    ----------
    recordings
        Recordings or manifest rows. Each is read in turn, and only its plots are kept.
    diagnoses
        A diagnosis for each, from a `Diagnoser` or from `screen`.
    healthy
        The labels that mean health, which are ranked last. By default they are told by their
        names, such as "healthy", "normal" or "OK".
    title, method, notice
        The heading, a line below it on how the diagnoses were made, and a warning to show.
    """
    recordings, diagnoses = list(recordings), list(diagnoses)
    if len(recordings) != len(diagnoses):
        raise InputError(
            f"{len(recordings)} recordings need as many diagnoses, not {len(diagnoses)}"
        )
    labels = list(dict.fromkeys(label for each in diagnoses for label in each.beliefs))
    sound = healthy_labels(labels, [healthy] if isinstance(healthy, str) else healthy)
    if sound is None and set(labels) <= FAULT_COLOURS.keys():
        sound = []
    entries = [
        Entry.of(source.load(), diagnosis, f"recording {number}")
        for number, (source, diagnosis) in enumerate(zip(recordings, diagnoses, strict=True), 1)
    ]
    write_page(path, entries, sound, title, method, notice)


def write_page(
    path: str | os.PathLike[str],
    entries: Sequence[Entry],
    healthy: Collection[Hashable] | None,
    title: str = TITLE,
    method: str = "",
    notice: str = "",
) -> None:
    """Write the report on these entries. `healthy` is None if nothing tells which labels are."""
    ranked = [(entry, entry.status(healthy or ())) for entry in worst_first(entries, healthy or ())]
    verdicts = Counter(
        entry.diagnosis.verdict
        for entry, status in ranked
        if entry.diagnosis and status is Status.FAULT
    )
    render(
        path,
        "report.html",
        {"drawing": drawing, "Status": Status, "colours": FAULT_COLOURS},
        title=title,
        method=method,
        notice=notice,
        ranked=ranked,
        counts=Counter(status for _, status in ranked),
        verdicts=verdicts.most_common(),
        healthy=healthy,
        folder=_shared_folder([entry.name for entry in entries]),
        threshold=VERDICT_BELIEF,
        today=datetime.date.today(),
    )


def _shared_folder(names: Sequence[str]) -> str:
    """Return the folder that every name starts with, to be said once."""
    folder = os.path.commonprefix(list(names))  # noqa: RUF071
    return folder[: folder.rfind(os.sep) + 1]
