"""Ctrl-C reaches every process of a terminal's job, and only the first should act on it."""

import subprocess
import sys

import pytest

INTERRUPT_EACH_WORKER = """
import signal
from faultwise.fleet import spread
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
assert list(spread(signal.raise_signal, [signal.SIGINT] * 4, 2)) == [None] * 4
assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, ())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_workers_take_no_notice_of_an_interrupt():
    done = subprocess.run([sys.executable, "-c", INTERRUPT_EACH_WORKER], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
