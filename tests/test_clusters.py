"""Dask, on a loopback cluster, and sweeps through submitit's local launcher."""

import _thread
import ctypes
import json
import logging
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import pytest

import simstudy as ss
from simstudy.config import launcher
from simstudy.parallel import Crash, cluster

pytestmark = pytest.mark.usefixtures("no_figures")

SIZES = [100, 200, 400]
DOOMED = ss.stream(0, 200, 3).random()  # the first draw of replication 3 at n = 200
LOOPBACK = {
    "host": "127.0.0.1",
    "protocol": "tcp",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "silence_logs": logging.CRITICAL,
    "threads_per_worker": 1,
}


def losses(error, replications=5, **keys):
    return ss.verify(error, "1/n", SIZES, replications, **keys).losses["loss"].tolist()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def dask(workers, processes=False):
    from distributed import LocalCluster

    with LocalCluster(n_workers=workers, processes=processes, **LOOPBACK) as running:
        yield running, {"backend": "dask", "scheduler": running.scheduler_address}


def halve(value):
    return value / 2


def test_a_local_dask_cluster_gives_the_same_losses():
    keys = {"sizes.min": 256, "sizes.max": 1024, "replications": 8, "expect": None}
    there = ss.run("kde_ar1", keys | {"backend": "dask", "jobs": 1})
    assert there.losses["loss"].tolist() == ss.run("kde_ar1", keys).losses["loss"].tolist()


def test_a_local_dask_cluster_listens_on_loopback_and_leaves_the_caller_alone():
    def strangers(n, rng):
        listening = [each for each in psutil.Process().parent().net_connections() if each.status == "LISTEN"]
        return float(sum(each.laddr.ip != "127.0.0.1" for each in listening)) if listening else np.nan

    def state():
        return dict(os.environ), [signal.getsignal(number) for number in signal.Signals]

    losses(lambda n, rng: 1, 1, backend="processes")  # joblib and threadpoolctl set variables as they are imported
    before = state()
    assert losses(strangers, 1, backend="dask", jobs=1) == [0, 0, 0]
    assert state() == before


def test_a_lost_scheduler_ends_the_run(tmp_path):
    def slow(n, rng):
        (tmp_path / "started").touch()
        time.sleep(0.1)
        return 1

    def stop(running):
        wait_for((tmp_path / "started").exists)
        running.close()

    with dask(workers=1) as (running, keys):
        threading.Thread(target=stop, args=[running]).start()
        with pytest.raises(ss.RunError, match="scheduler was lost"):
            losses(slow, 1000, **keys)


def test_a_cluster_of_one_thread_does_the_work_with_pools_and_global_state():
    def error(n, rng):
        with multiprocessing.Pool(1) as pool:
            return pool.apply(halve, [rng.random() + np.random.random()])

    with dask(workers=1) as (running, keys):
        assert losses(error, 2, **keys) == losses(error, 2)
        assert running.scheduler.n_tasks > 3


def test_an_empty_cluster_does_the_work_as_it_grows():
    def error(n, rng):
        time.sleep(0.05)
        return os.getpid()

    with dask(workers=0) as (running, keys):
        threading.Timer(0.5, running.scale, [2]).start()
        processes = set(losses(error, 40, **keys))
    assert len(processes - {os.getpid()}) == 2


@pytest.mark.parametrize(
    ("mishap", "cause"), [(lambda: ctypes.string_at(0), "Segmentation"), (lambda: time.sleep(1e6), "timeout")]
)
def test_a_crash_on_a_cluster_is_named_and_spares_the_cluster(mishap, cause):
    with dask(workers=1) as (running, keys):
        with pytest.raises(Crash, match=f"Replication 3 at n = 200 .*{cause}"):
            losses(lambda n, rng: mishap() if rng.random() == DOOMED else 1, timeout=1, **keys)
        assert len(running.scheduler.workers) == 1


def test_an_interrupted_run_frees_the_cluster(tmp_path):
    def hang(n, rng):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(1e6)

    def interrupt():
        wait_for(lambda: list(tmp_path.iterdir()))
        _thread.interrupt_main()

    with dask(workers=1) as (_, keys):
        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt) as interruption:
            losses(hang, **keys)
        assert "replication 0 at n = 100" in interruption.value.__notes__[0]
        wait_for(lambda: not any(psutil.pid_exists(int(file.name)) for file in tmp_path.iterdir()))


def test_a_task_that_kills_its_dask_worker_is_named():
    with dask(workers=1, processes=True) as (running, keys):
        running.scheduler.allowed_failures = 0
        with pytest.raises(Crash, match="killed every Dask worker"):
            losses(lambda n, rng: os.kill(os.getppid(), signal.SIGKILL), **keys)


def test_a_worker_with_another_simstudy_or_none_is_refused(monkeypatch):
    from distributed import Client

    with dask(workers=1, processes=True) as (running, keys), Client(running, set_as_default=False) as client:
        client.run(exec, "import simstudy; simstudy.__version__ = '0.0.1'")
        with pytest.raises(ss.InputError, match=r"has simstudy 0\.0\.1"):
            losses(lambda n, rng: 1, **keys)
        client.run(exec, "import sys; sys.modules['simstudy'] = None")
        with pytest.raises(ss.InputError, match="cannot import simstudy"):
            losses(lambda n, rng: 1, **keys)
        monkeypatch.setattr(cluster, "check", lambda address: None)  # as if the worker had joined later
        with pytest.raises(ss.RunError, match="cannot import simstudy"):
            losses(lambda n, rng: 1, **keys)


def test_a_cluster_that_stays_empty_ends_the_run(monkeypatch):
    monkeypatch.setattr(cluster, "_EMPTY_SECONDS", 0.1)
    with dask(workers=0) as (_, keys), pytest.raises(ss.RunError, match="no workers"):
        losses(lambda n, rng: 1, **keys)


# Launchers

MINE = """
import os, pathlib, time
if "SUBMITIT_EXECUTOR" in os.environ and os.path.exists("bare node"):
    import only_on_the_login_node

def error(n, rng, cell):
    draw = rng.random()
    if draw == %r and os.path.exists(f"hold {cell}"):
        with open(f"jobs {cell}", "a") as jobs:
            print(os.environ["SUBMITIT_LOCAL_JOB_ID"], file=jobs)
        while os.path.exists(f"hold {cell}"):
            time.sleep(0.01)
    return cell * draw / n
"""
SWEEP = ["run", "-m", "model._target_=mine.error", "model.params.cell=1,2", f"sizes={SIZES}", "replications=5"]
LOCAL = ["hydra/launcher=submitit_local", "hydra.launcher.timeout_min=5"]


@pytest.fixture
def mine(cli):
    Path("mine.py").write_text(MINE % DOOMED)


def start(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "simstudy", *words], **pipes)


def held_job(cell):
    """The process that runs a cell, once it has reached the replication that waits."""
    jobs = Path(f"jobs {cell}")
    wait_for(lambda: jobs.exists() and jobs.read_text())
    return psutil.Process(int(jobs.read_text())).children()[0]


def risks(summary):
    return [result["risk"] for result in summary["results"]]


def test_a_time_limit_fails_one_cell_stores_no_failure_and_resumes(cli, mine):
    Path("hold 1").touch()
    command = start(*SWEEP, *LOCAL, "backend=threads", "jobs=1", "--out", "sent", "--json")
    for _ in range(4):  # submitit queues a job again three times
        held_job(1).send_signal(signal.SIGUSR2)
        Path("jobs 1").unlink()
    stopped, finished = json.loads(command.communicate()[0])["results"]
    assert stopped["verdict"] == "failed"
    assert "time limit" in stopped["reason"]
    assert finished["verdict"] != "failed"
    assert ss.load(next(Path("sent").glob("1-*"))).losses["error"].isna().all()

    Path("hold 1").unlink()
    resumed = cli("resume", "sent", "hydra.launcher.timeout_min=9", "--json")
    assert resumed.err.count("Job ") == 1
    assert risks(resumed.json) == risks(cli(*SWEEP, "--out", "here", "--json").json)


def test_a_resume_waits_for_the_jobs_of_an_interrupted_sweep(cli, mine):
    Path("hold 1").touch()
    command = start(*SWEEP, *LOCAL, "--out", "sent")
    job = held_job(1).parent().pid
    command.kill()
    command.wait()
    assert f"Job {job} " in command.stderr.readline()
    threading.Timer(1, Path("hold 1").absolute().unlink).start()
    resumed = cli("resume", "sent", "--json")
    command.communicate()
    assert f"sent before: {job}" in resumed.err
    assert "Job " not in resumed.err
    assert all(risks(resumed.json))


def test_a_module_that_cannot_be_imported_on_the_node_is_named(cli, mine):
    Path("bare node").touch()
    sent = cli(*[word.replace("1,2", "1") for word in SWEEP], *LOCAL, "--out", "sent", "--json")
    assert "No module named 'only_on_the_login_node'" in sent.result["reason"]


def test_the_jobs_memory_counts_and_not_the_login_nodes(cli, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")  # a login node far too small
    sweep = ["run", "kde_ar1", "-m", "sizes=[1e9]", "hydra/launcher=submitit_local", "hydra.launcher.mem_gb=1"]
    sent = cli(*sweep, "--out", "sent", "--json")
    assert "GB is available" in sent.result["reason"]


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setattr(launcher.shutil, "which", lambda name: name)
    return lambda *words: launcher.check(["hydra/launcher=submitit_slurm", *(f"hydra.launcher.{w}" for w in words)])


@pytest.mark.parametrize(
    ("word", "value"),
    [
        ("partition=short,long", "short,long"),
        ("partition='short,long'", "short,long"),
        ("exclude=node[01-04,07]", "node[01-04,07]"),
        ("account=007", "007"),
        ("constraint=a&b|c", "a&b|c"),
        ("qos=null", None),
        ("max_num_timeout=2", 2),
        ("setup=[module load gcc/12, export A=${HOME}:$B]", ["module load gcc/12", "export A=${HOME}:$B"]),
        ("setup=['echo a,b',\"echo 'c'\"]", ["echo a,b", "echo 'c'"]),
        ("setup=source env.sh", ["source env.sh"]),
        ("setup=[]", []),
        ("additional_parameters={mail-type:'END,FAIL', begin: 16:00}", {"mail-type": "END,FAIL", "begin": "16:00"}),
        ("additional_parameters.mail-type=END,FAIL", {"mail-type": "END,FAIL"}),
        ("additional_parameters.exclusive=true", {"exclusive": True}),
    ],
)
def test_slurm_settings_are_passed_on_as_typed(slurm, word, value):
    assert slurm(word).special[word.partition("=")[0].partition(".")[0]] == value


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("partiton=short", "Did you mean partition"),
        ("timeout_min=10,20", "one whole number"),
        ("nodes=2", "must be 1"),
        ("tasks_per_node=4", "must be 1"),
        ("setup=[echo 'a]", "unclosed quote"),
        ("additional_parameters={mail-type:END,FAIL}", "no value for 'FAIL'"),
    ],
)
def test_a_bad_slurm_setting_is_refused(slurm, word, message):
    with pytest.raises(ss.InputError, match=message):
        slurm(word)


def test_the_command_hands_a_launchers_words_over_whole(cli, mine, slurm, monkeypatch):
    received = []

    def run_members(words, folder, places, work):
        received.append(launcher.check(words).special)
        return dict.fromkeys(places, "It was not sent.")

    monkeypatch.setattr("simstudy.runs.launched.run_members", run_members)
    words = ["hydra.launcher.partition=short,long", "+hydra.launcher.additional_parameters.mail-type=END,FAIL"]
    sent = cli(*SWEEP, "hydra/launcher=submitit_slurm", *words, "--out", "sent", "--json")
    assert len(sent.json["results"]) == 2
    cli("resume", "sent", "hydra.launcher.exclude=node[01-04]")
    assert received[1]["partition"] == "short,long"
    assert received[1]["additional_parameters"] == {"mail-type": "END,FAIL"}
    assert received[1]["exclude"] == "node[01-04]"


def test_a_resume_amends_the_launcher_or_replaces_it(slurm):
    stored = ["hydra/launcher=submitit_slurm", "hydra.launcher.partition=short", "hydra.launcher.timeout_min=5"]
    longer = launcher.check(launcher.amended(stored, ["hydra.launcher.timeout_min=50"]))
    assert longer.common["timeout_min"] == 50
    assert longer.special["partition"] == "short"
    assert launcher.check(launcher.amended(stored, ["hydra/launcher=submitit_local"])).cluster == "local"
