"""The cost of `fit` and `table` on large inputs, beside pandas on the same input. CPU time, on one thread."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import simstudy as ss

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
REPEATS = 3

# A process that is forked from a large one starts with its peak memory, so a small one stands between.
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def cost(*words):
    """The least CPU seconds and the peak megabytes of a Python process, start-up included."""
    runs = []
    for _ in range(REPEATS):
        command = [sys.executable, "-c", MEASURE, sys.executable, *words]
        code, seconds, peak = subprocess.check_output(command, env=os.environ | ONE_THREAD, text=True).split()
        assert code in ("0", "1", "3"), words
        runs.append((float(seconds), int(peak) / (2**20 if sys.platform == "darwin" else 2**10)))
    return "{:.1f} s, {:.0f} MB".format(*min(runs))


def seconds(work):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def one_file(rng, count):
    name = f"{count}.csv"
    n = np.repeat(2 ** np.arange(10, 20), count // 10)
    frame = pd.DataFrame({"n": n, "rep": np.tile(np.arange(count // 10), 10), "error": rng.exponential(size=count) / n})
    frame.to_csv(name, index=False)
    ours = cost("-m", "simstudy", "fit", name, "--rate", "1/n")
    theirs = cost("-c", f"import pandas; pandas.read_csv('{name}')")
    print(f"| `fit` on a CSV of {count:,} rows, with its report | {ours} | `read_csv`: {theirs} |")


def many_groups(rng):
    frame = pd.MultiIndex.from_product([range(1000), 100 * 4 ** np.arange(5), range(50)], names=["group", "n", "rep"])
    frame = frame.to_frame(index=False)
    frame.assign(error=rng.exponential(size=len(frame)) / frame["n"]).to_csv("groups.csv", index=False)
    ours = cost("-m", "simstudy", "fit", "groups.csv", "--by", "group", "--rate", "n^-0.3")
    print(f"| `fit` with 1,000 groups, with its report | {ours} | |")


def measures(rng):
    names = list("abcdefghij")
    levels = {"model": names, "estimator": names, "n": 100 * 2 ** np.arange(5), "replication": range(20_000)}
    frame = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    frame = frame.assign(estimate=rng.normal(size=len(frame)), se=rng.uniform(0.9, 1.1, len(frame)))
    ours = seconds(lambda: ss.table(frame, truth=0))
    theirs = seconds(lambda: frame.groupby(["model", "estimator", "n"])["estimate"].agg(["mean", "std"]))
    work = "`ss.table` on 1e7 rows: ten measures of 10 models by 10 estimators"
    print(f"| {work} | {ours:.1f} s | `groupby`, for a mean and an SD: {theirs:.1f} s |")


def main():
    print("| Work | simstudy | pandas |\n|---|---|---|")
    rng = np.random.default_rng(0)
    start = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        one_file(rng, 1000)
        one_file(rng, 5_000_000)
        many_groups(rng)
        measures(rng)
        os.chdir(start)


if __name__ == "__main__":
    main()
