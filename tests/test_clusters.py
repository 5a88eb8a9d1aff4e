"""Sweeps through submitit's local launcher, and the settings that would reach SLURM."""

import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

import simstudy as ss
from simstudy.config import launcher

pytestmark = pytest.mark.usefixtures("no_figures")

SIZES = [100, 200, 400]
DOOMED = ss.stream(0, 200, 3).random()  # the first draw of replication 3 at n = 200


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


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
SWEEP += ["jobs=1"]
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
    command = start(*SWEEP, *LOCAL, "--out", "sent", "--json")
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


def test_the_nodes_memory_counts_and_not_the_login_nodes(cli):
    sent = cli("run", "kde_ar1", "-m", "sizes=[1e12]", *LOCAL, "--out", "sent", "--json")
    assert "Job " in sent.err
    assert "GB of memory" in sent.result["reason"]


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
        ("timeout_min=10,20", "timeout_min"),
        ("nodes=2", "must be 1"),
        ("tasks_per_node=4", "must be 1"),
        ("setup=[a],[b]", "cannot be swept"),
        ("additional_parameters={mail-type:END,FAIL}", "Put quotes round text"),
    ],
)
def test_a_bad_slurm_setting_is_refused(slurm, word, message):
    with pytest.raises(ss.InputError, match=message):
        slurm(word)


def test_the_command_hands_a_launchers_words_over_whole(cli, mine, slurm, monkeypatch):
    received = []

    def run_members(words, folder, places):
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
