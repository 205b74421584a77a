"""Batches in which a bad item spoils only itself."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from faultwise.errors import describe
from faultwise.fleet.cluster import worker_address
from faultwise.fleet.dispatch import capacity, spread

T = TypeVar("T")
R = TypeVar("R")

_MOST_PER_TASK = 32
_MOST_PER_FILE = 128
_TASKS_PER_PROCESS = 4


@dataclass(frozen=True)
class Failure:
    """Why an item gave no result."""

    message: str


def attempt_each(
    work: Callable[[T], R], items: Sequence[T], n_jobs: Any = None
) -> Iterator[R | Failure]:
    """Yield `work(item)` for each item, in order, or a `Failure` where that raised an error.

    Parameters
    ----------
    n_jobs : int, "auto" or dask.distributed.Client, optional
        As for `spread`.
    """
    size = 1 if n_jobs in (None, 1) else _task_size(items, n_jobs)
    return _attempted(partial(_one_by_one, work), items, size, n_jobs)


def attempt_together(
    work: Callable[[Sequence[T]], list[R]], items: Sequence[T], n_jobs: Any = None
) -> Iterator[R | Failure]:
    """As `attempt_each`, for work that takes a list of items, and is faster for it."""
    return _attempted(partial(_all_at_once, work), items, _task_size(items, n_jobs), n_jobs)


def _task_size(items: Sequence[object], n_jobs: Any) -> int:
    """Sending a task costs more than diagnosing a short recording, so tasks hold several."""
    return min(len(items) // (_TASKS_PER_PROCESS * capacity(n_jobs)) + 1, _MOST_PER_TASK)


def _attempted(
    attempt: Callable[[Sequence[T]], list[R | Failure]], items: Sequence[T], size: int, n_jobs: Any
) -> Iterator[R | Failure]:
    tasks = _tasks(items, size)
    batches = [[items[at] for at in task] for task in tasks]
    ready: dict[int, R | Failure] = {}
    due = 0
    for task, results in zip(tasks, spread(attempt, batches, n_jobs), strict=True):
        ready.update(zip(task, results, strict=True))
        while due in ready:
            yield ready.pop(due)
            due += 1


def _tasks(items: Sequence[object], size: int) -> list[list[int]]:
    """Share out the items' positions. Those of one file stay together, so that it is read once."""
    groups: list[list[int]] = []
    of_file: dict[object, list[int]] = {}
    for at, item in enumerate(items):
        file = path if isinstance(path := getattr(item, "path", None), Path) else at
        if not 0 < len(of_file.get(file, ())) < _MOST_PER_FILE:
            of_file[file] = []
            groups.append(of_file[file])
        of_file[file].append(at)
    tasks: list[list[int]] = []
    for group in groups:
        if not tasks or len(tasks[-1]) >= size:
            tasks.append([])
        tasks[-1] += group
    return tasks


def _one_by_one(work: Callable[[T], R], items: Sequence[T]) -> list[R | Failure]:
    results: list[R | Failure] = []
    for item in items:
        try:
            results.append(work(item))
        except Exception as error:
            worker = worker_address()
            results.append(
                Failure(describe(error) + (f" (on the worker {worker})" if worker else ""))
            )
    return results


def _all_at_once(work: Callable[[Sequence[T]], list[R]], items: Sequence[T]) -> list[R | Failure]:
    if len(items) > 1:
        with suppress(Exception):  # Each is then tried alone, to find the one at fault.
            return list(work(items))
    return _one_by_one(lambda item: work([item])[0], items)
