"""Ctrl-C while a worker starts must not leave Python waiting for that worker."""

import subprocess
import sys

SCRIPT = """
import simstudy as ss
from simstudy.parallel import processes

start = processes.start


def interrupted_start(process):
    start(process)
    raise KeyboardInterrupt


processes.start = interrupted_start
try:
    ss.verify(lambda n, rng: rng.random() / n, "1/n", sizes=[10, 100, 1000, 10_000], timeout=30)
except KeyboardInterrupt:
    print("interrupted")
"""


def test_python_exits_after_an_interruption_as_a_worker_starts():
    ended = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=60)
    assert ended.stdout == "interrupted\n", ended.stderr
