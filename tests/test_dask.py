"""Dask, on clusters that listen on the loopback interface."""

import logging
import os
import sys
import threading
import time
from contextlib import contextmanager

import numba
import numpy as np
import psutil
import pytest
from scipy import stats

import simstudy as ss
from simstudy.parallel import Crash

SIZES = [100, 200, 400]
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
}


def losses(error, replications=5, **keys):
    return ss.verify(error, "1/n", SIZES, replications, **keys).losses["loss"].tolist()


@contextmanager
def dask(workers, processes=False, threads=1):
    from distributed import LocalCluster

    with LocalCluster(n_workers=workers, processes=processes, threads_per_worker=threads, **LOOPBACK) as running:
        yield running, {"backend": "dask", "scheduler": running.scheduler_address}


def test_a_local_cluster_gives_the_same_losses():
    keys = {"sizes.min": 256, "sizes.max": 1024, "replications": 8, "expect": None}
    there = ss.run("kde_ar1", keys | {"backend": "dask", "jobs": 2})
    assert there.losses["loss"].tolist() == ss.run("kde_ar1", keys).losses["loss"].tolist()


def test_a_local_cluster_listens_on_loopback_alone():
    def strangers(n, rng):
        listening = [each for each in psutil.Process().net_connections() if each.status == "LISTEN"]
        return float(sum(each.laddr.ip != "127.0.0.1" for each in listening)) if listening else np.nan

    assert losses(strangers, 1, backend="dask", jobs=1) == [0, 0, 0]


def test_a_workers_threads_keep_the_global_state_apart_and_take_every_form():
    forms = [
        lambda n, rng: time.sleep(0.001) or rng.random() + np.random.random(),
        ss.batched(lambda n, rng, count: rng.random(count)),
        ss.trajectory(lambda sizes, rng: rng.random() / sizes),
        numba.njit(lambda n, rng: rng.random()),
    ]
    with dask(workers=1, threads=3) as (_, keys):
        for error in forms:
            assert losses(error, 60, **keys) == losses(error, 60)
        law = stats.expon()
        with pytest.raises(ss.InputError, match="generator other than `rng`"):
            losses(lambda n, rng: law.rvs(), **keys)
        with pytest.raises(ss.InputError, match="timeout needs worker processes"):
            losses(forms[0], timeout=1, **keys)


def test_a_run_waits_for_an_empty_cluster(capsys):
    with dask(workers=0) as (running, keys):
        threading.Timer(0.5, running.scale, [1]).start()
        assert losses(lambda n, rng: 0.5, **keys) == 15 * [0.5]


def test_a_lost_scheduler_ends_the_run(tmp_path):
    def slow(n, rng):
        (tmp_path / "started").touch()
        time.sleep(0.05)
        return rng.random()

    def stop(running):
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        running.close()

    with dask(workers=1) as (running, keys):
        threading.Thread(target=stop, args=[running], daemon=True).start()
        with pytest.raises(ss.RunError, match="scheduler was lost"):
            losses(slow, 1000, **keys)


def test_other_processes_get_the_users_modules_and_a_crash_is_named(tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def error(n, rng):\n    return rng.random() / n\n")
    with dask(workers=1, processes=True) as (running, keys):
        monkeypatch.syspath_prepend(tmp_path)
        import only_here

        assert losses(only_here.error, **keys) == losses(only_here.error)
        del sys.modules["only_here"]

        running.scheduler.allowed_failures = 0
        with pytest.raises(Crash, match="Replication 0 at n = 100 killed every Dask worker"):
            losses(lambda n, rng: os._exit(1), **keys)
