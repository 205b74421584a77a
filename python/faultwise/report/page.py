"""The report: one HTML file that needs nothing else."""

import datetime
import os
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace

from faultwise.diagnosis.labels import healthy_classes
from faultwise.diagnosis.result import Diagnosis
from faultwise.diagnosis.verdict import mark_health
from faultwise.errors import InputError
from faultwise.report import drawing, wording
from faultwise.report.entries import Entry
from faultwise.report.rendering import render
from faultwise.signals.recording import Source, loaded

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
        The labels that mean health, in place of those that the model holds to.
    title, method, notice
        The heading, a line below it on how the diagnoses were made, and a warning to show.
    """
    recordings, diagnoses = list(recordings), list(diagnoses)
    if len(recordings) != len(diagnoses):
        raise InputError(
            f"{len(recordings)} recordings need as many diagnoses, not {len(diagnoses)}"
        )
    if healthy is not None:
        labels = list(dict.fromkeys(label for each in diagnoses for label in each.beliefs))
        sound = healthy_classes(labels, [healthy] if isinstance(healthy, str) else list(healthy))
        diagnoses = [_with_health(diagnosis, sound) for diagnosis in diagnoses]
    entries = [
        Entry.of(recording, diagnosis, recording.path or f"recording {number + 1}")
        for number, (recording, diagnosis) in enumerate(
            zip(map(loaded, recordings), diagnoses, strict=True)
        )
    ]
    write_page(path, entries, title, method, notice)


def write_page(
    path: str | os.PathLike[str],
    entries: Sequence[Entry],
    title: str = TITLE,
    method: str = "",
    notice: str = "",
) -> None:
    """Write the report on these entries."""
    render(
        path,
        "report.html",
        {"drawing": drawing, "wording": wording},
        title=title,
        method=method,
        notice=notice,
        ranked=sorted(entries, key=lambda entry: entry.rank, reverse=True),
        counts=Counter(entry.standing for entry in entries),
        folder=_shared_folder([entry.place.name for entry in entries]),
        today=datetime.date.today(),
    )


def _with_health(diagnosis: Diagnosis, healthy: Collection[Hashable]) -> Diagnosis:
    # "watch" may have rested on nothing but the class not being a healthy one.
    by_class = diagnosis.level == "watch" and not (diagnosis.findings or wording.causes(diagnosis))
    return mark_health(replace(diagnosis, level="normal" if by_class else diagnosis.level), healthy)


def _shared_folder(names: Sequence[str]) -> str:
    """Return the folder that every name starts with, to be said once."""
    folder = os.path.commonprefix(list(names))  # noqa: RUF071
    return folder[: folder.rfind(os.sep) + 1]
