import os
import tracemalloc
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import pytest

import faultwise as fw
from faultwise.fleet import Failure, attempt_each, helpers, spread


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_bad_item_spoils_only_itself(n_jobs):
    results = list(attempt_each(lambda item: 6 // item, [1, 2, 0, 3] * 10, n_jobs))
    assert results[::4] + results[1::4] + results[3::4] == [6] * 10 + [3] * 10 + [2] * 10
    assert all(
        isinstance(each, Failure) and "ZeroDivision" in each.message for each in results[2::4]
    )


@pytest.mark.parametrize("n_jobs", [0, 1.5, "tcp://127.0.0.1:8786"])
def test_jobs_are_a_count_or_a_client(n_jobs):
    with pytest.raises(fw.InputError, match="number of jobs"):
        spread(abs, [1], n_jobs)


def test_the_rows_of_one_file_are_done_together_and_come_back_in_order():
    items = [SimpleNamespace(path=Path(name), at=at) for at, name in enumerate("abcabc")]
    order = []
    results = attempt_each(lambda item: order.append(item.path.name) or item.at, items)
    assert (list(results), "".join(order)) == (list(range(6)), "aabbcc")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(helpers, "WORTH_SECONDS", 0.0)
    monkeypatch.setattr(helpers, "core_count", lambda: 2)


def test_long_work_is_joined_by_another_process(impatient):
    results = list(spread(eval, ["__import__('os').getpid()"] * 8, "auto"))
    assert (results[0], len(set(results))) == (os.getpid(), 2)


def test_short_work_starts_no_process():
    assert set(spread(eval, ["__import__('os').getpid()"] * 8, "auto")) == {os.getpid()}


def test_what_a_helper_cannot_do_is_done_here(impatient):
    dies_elsewhere = f"(os := __import__('os')).getpid() == {os.getpid()} or os._exit(1)"
    assert list(spread(eval, [dies_elsewhere] * 8, "auto")) == [True] * 8
    assert list(spread(lambda item: -item, range(8), "auto")) == list(range(0, -8, -1))
    with pytest.raises(ZeroDivisionError):
        list(spread(eval, ["1", "2", "1 / 0", "3"], "auto"))


def test_memory_does_not_grow_with_the_number_of_recordings(plant):
    recordings, diagnoser = [row.load() for row in fw.read_manifest(plant[0])], fw.load(plant[1])

    def peak(count):
        tracemalloc.start()
        deque(diagnoser.stream(islice(cycle(recordings), count)), maxlen=0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert 1.2 * peak(400) > peak(2000)
