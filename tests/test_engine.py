"""Streams, back ends, interruptions and resuming, on real processes."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simstudy as ss
from simstudy.execution import machine, store
from simstudy.jobs.plan import Plan
from simstudy.storage import folders

MINE = """
import os, pathlib, signal, time
import numpy as np

def error(n, rng, pause=0.0, fatal=None):
    time.sleep(pause)
    value = rng.normal(size=n).mean() ** 2
    if fatal and n == 200 and not os.path.exists(fatal):
        pathlib.Path(fatal).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return value

def crash(n, rng):
    os.kill(os.getpid(), signal.SIGKILL)

def mean(x, y, at, bandwidth):
    print("chatter")
    return [y[abs(x - a) <= bandwidth].mean() for a in at]
"""
OWN = ["model._target_=mine.error", "theory.bound=1/n", "sizes=[100,200,400,800]", "replications=60", "expect=null"]
SMALL = ["sizes.min=256", "sizes.max=1024", "replications=8", "expect=null"]


@pytest.fixture(autouse=True)
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)


def losses(folder):
    return pd.read_parquet(Path(folder, "losses.parquet"))


def start(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "simstudy", *words], **pipes)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    "study", [["lpr_ar1"], ["lpr_ar1", "sampling=paths", "nested=true"], ["kde_ar1", "precision=0.05"]], ids=str
)
def test_workers_and_back_ends_give_identical_losses(cli, study):
    settings = [
        ["jobs=1"],
        ["jobs=2", "backend=threads"],
        ["jobs=4", "backend=threads"],
        ["jobs=2", "backend=processes"],
    ]
    for index, words in enumerate(settings):
        assert cli("run", *study, *SMALL, *words, "--out", index).code == 0
        pd.testing.assert_frame_equal(losses(str(index)), losses("0"), check_exact=True)
    assert losses("0")["loss"].is_unique


@pytest.mark.parametrize("backend", ["processes", "dask"])
def test_a_worker_killed_mid_run_changes_nothing(cli, tmp_path, backend):
    cli("run", *OWN, "backend=threads", "--out", "whole")
    call = cli("run", *OWN, f"backend={backend}", "jobs=2", f"model.params.fatal={tmp_path / 'died'}", "--out", "hit")
    assert (call.code, Path("died").exists()) == (0, True)
    pd.testing.assert_frame_equal(losses("hit"), losses("whole"), check_exact=True)


def test_a_running_dask_cluster_by_its_address(cli):
    from distributed import LocalCluster

    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    ) as cluster:
        assert (
            cli(
                "run", "kde_ar1", *SMALL, "backend=dask", f"scheduler={cluster.scheduler_address}", "--out", "there"
            ).code
            == 0
        )
        assert cluster.scheduler.n_tasks > 0
    cli("run", "kde_ar1", *SMALL, "--out", "here")
    pd.testing.assert_frame_equal(losses("there"), losses("here"), check_exact=True)


def test_workers_that_always_die_end_the_run(cli):
    call = cli("run", "model._target_=mine.crash", "backend=processes", "jobs=2", "--out", "run")
    assert call.code == 4
    assert "simstudy resume run" in call.err


@pytest.mark.parametrize("extra", [[], ["-m", "seed=1,2"]], ids=["run", "sweep"])
def test_a_run_killed_at_random_moments_resumes_to_the_same_losses(cli, extra):
    words, rng = ["run", *OWN, "backend=threads", "jobs=1", *extra], np.random.default_rng(0)
    cli(*words, "--out", "whole")
    command = [*words, "model.params.pause=0.012", "--out", "cut"]
    for how in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        stored = set(Path().glob("cut/**/*.parquet"))
        process = start(*command)
        wait_for(lambda: set(Path().glob("cut/**/*.parquet")) - stored or process.poll() is not None)  # noqa: B023
        time.sleep(rng.uniform(0, 0.3))
        process.send_signal(how)
        message = process.communicate()[1]
        assert how == signal.SIGKILL or (process.returncode, "simstudy resume cut" in message) == (130, True)
        command = ["resume", "cut"]
    assert sum(len(pd.read_parquet(path)) for path in Path().glob("cut/**/*.parquet")) > 40  # little is redone
    assert cli("resume", "cut").code == 0
    for path in Path("whole").glob("**/losses.parquet"):
        pd.testing.assert_frame_equal(
            losses("cut" / path.parent.relative_to("whole")), losses(path.parent), check_exact=True
        )


def test_a_full_disk_loses_nothing(cli, monkeypatch):
    cli("run", *OWN, "precision=0.1", "--out", "whole")
    writes, fsync = iter(range(5)), os.fsync

    def filling(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        call = cli("run", *OWN, "precision=0.1", "model.params.pause=0.002", "--out", "cut")
    assert (call.code, "disk is full" in call.err, list(Path("cut").glob("**/*.partial"))) == (4, True, [])
    assert cli("resume", "cut").code == 0
    pd.testing.assert_frame_equal(losses("cut"), losses("whole"), check_exact=True)


def test_resume_adds_sizes_and_replications(cli):
    whole = cli(
        "run",
        "lpr_ar1",
        "sizes.min=256",
        "sizes.max=4096",
        "replications=12",
        "expect=null",
        "--out",
        "whole",
        "--json",
    )
    cli("run", "lpr_ar1", *SMALL, "--out", "part")
    grown = cli("resume", "part", "sizes.max=2**12", "replications=12", "noise.rho=3/5", "--json")
    pd.testing.assert_frame_equal(losses("part"), losses("whole"), check_exact=True)
    assert grown.result["exponent"] == whole.result["exponent"]
    assert "sizes.max=4096" in grown.result["command"]


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["noise.rho=0.5"], "noise.rho from 0.6 to 0.5"),
        (["seed=1"], "seed"),
        (["estimator=glpr"], "estimator"),
        (["replications=2"], "only grow"),
        (["sizes.max=512"], "only grow"),
        (["sizes.max=2048"], "nested"),
    ],
)
def test_resume_refuses_another_design(cli, words, named):
    cli("run", "lpr_ar1", *SMALL, "nested=true", "--out", "run")
    before = {path: path.read_bytes() for path in Path("run").glob("[!.]*")}
    call = cli("resume", "run", *words)
    assert (call.code, named in call.err) == (2, True)
    assert {path: path.read_bytes() for path in Path("run").glob("[!.]*")} == before


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("mine.py", "<= bandwidth", "<= 2 * bandwidth", "mine.py has changed"),
        ("study.yaml", "0.3", "0.4", "noise.rho from 0.3 to 0.4"),
        ("run/config.yaml", "rho: 0.3", "rho: 0.4", "noise.rho from 0.3 to 0.4"),
        ("mine.py", "import numpy", "# a comment\nimport numpy", None),
    ],
)
def test_resume_notices_edits(cli, file, old, new, named):
    Path("study.yaml").write_text("defaults: [lpr_ar1]\nnoise: {rho: 0.3}\nestimator: {_target_: mine.mean}\n")
    assert cli("run", "study.yaml", *SMALL, "--out", "run").code == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    call = cli("resume", "run", "replications=9")
    assert (call.code, (named or "") in call.err) == (2 if named else 0, True)


def test_resume_recomputes_to_notice_a_change_in_the_library(cli, monkeypatch):
    cli("run", "kde_ar1", *SMALL, "--out", "run")
    paths = ss.AR1.paths
    monkeypatch.setattr(ss.AR1, "paths", lambda *args: 1.001 * paths(*args))
    assert "now gives" in cli("resume", "run").err


def test_a_python_function_resumes_when_it_is_passed_again(cli):
    def error(n, rng):
        return rng.random() / n

    ss.verify(error, "1/n", [10, 100, 1000], replications=5, out="run")
    assert "resume from Python" in cli("resume", "run").err
    assert (
        ss.resume("run", {"model": error, "replications": 9}).fits[0].risk
        == ss.verify(error, "1/n", [10, 100, 1000], 9).risk
    )


def test_a_run_is_never_overwritten_or_written_twice_at_once(cli):
    cli("run", "lpr_ar1", *SMALL, "--out", "run")
    assert "already exists" in cli("run", "lpr_ar1", *SMALL, "--out", "run").err
    with folders.locked(Path("run")):
        other = start("resume", "run")
        assert "in use by another process" in other.communicate()[1]
    assert other.returncode == 2


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("losses.parquet", "junk"),
        ("run.json", "{"),
        ("run.json", '{"format": 2}'),
        ("run.json", '{"format": 1, "kind": "run", "label": "", "command": ""}'),
    ],
)
def test_a_damaged_folder_is_named(cli, file, content):
    cli("run", "lpr_ar1", *SMALL, "--out", "run")
    Path("run", file).write_text(content)
    call = cli("resume", "run")
    assert (call.code, call.err.startswith("simstudy: run")) == (2, True)


def test_json_output_stays_clean_when_user_code_prints(cli):
    process = start("run", "lpr_ar1", "estimator._target_=mine.mean", *SMALL, "backend=processes", "--json")
    out, err = process.communicate()
    assert (json.loads(out)["format"], "chatter" in err) == (1, True)


def test_workers_are_limited_to_what_memory_allows(monkeypatch):
    study = Plan.new("kde_ar1", {"sizes": [10**8], "jobs": 16}).study
    monkeypatch.setattr(machine, "available_memory", lambda: 2.5e9)
    assert machine.workers(study) == 3


def test_merging_keeps_each_replication_once():
    def table(*pairs):
        return {
            name: np.array([pair[name == "replication"] for pair in pairs], kind)
            for name, kind in store.COLUMNS.items()
        }

    merged = store.merged([table((8, 1), (4, 0)), table((8, 1), (8, 0))])
    assert list(zip(merged["n"], merged["replication"])) == [(4, 0), (8, 0), (8, 1)]


def test_a_sweep_compares_estimators_on_the_same_data_and_survives_a_failing_cell(cli):
    Path("bad.py").write_text("def f(x, y, at, bandwidth):\n    raise KeyError('no')\n")
    Path("good.py").write_text(
        "import simstudy\ndef f(x, y, at, bandwidth):\n    return simstudy.local_polynomial(x, y, at, bandwidth)\n"
    )
    call = cli(
        "run", "lpr_ar1", "-m", "estimator._target_=bad.f,good.f", "noise.rho=0,0.5", *SMALL, "--out", "own", "--json"
    )
    assert (call.code, [each["verdict"] == "failed" for each in call.json["results"]]) == (
        4,
        [True, True, False, False],
    )
    shipped = cli("run", "lpr_ar1", "-m", "estimator=lpr,flpr", "noise.rho=0.5", *SMALL, "--out", "shipped", "--json")
    assert shipped.result["risk"] == pytest.approx(call.json["results"][3]["risk"], rel=1e-9)
    assert all(
        Path("own", name).exists() for name in ("rate.png", "rate.pdf", "table.tex", "summary.csv", "report.html")
    )


def test_a_sweep_through_submitit(cli):
    words = ["run", "lpr_ar1", "-m", "noise.rho=0,0.5", *SMALL, "--json"]
    sent = cli(*words, "hydra/launcher=submitit_local", "hydra.launcher.timeout_min=5", "--out", "sent")
    assert [each["risk"] for each in sent.json["results"]] == [
        each["risk"] for each in cli(*words, "--out", "here").json["results"]
    ]
    assert list(Path("sent").glob("launcher/.submitit/*/*_result.pkl"))
    assert sorted(path.name for path in Path().iterdir()) == ["here", "mine.py", "sent"]
