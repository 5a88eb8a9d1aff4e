"""Interruptions, extensions and the safety of a run's folder."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simstudy as ss
from simstudy import files, long_table
from simstudy.runs import confirming, folders, running
from simstudy.study.store import Rows

pytestmark = pytest.mark.usefixtures("no_figures")

MINE = """
import os, time

def error(n, rng, pause=0.0):
    time.sleep(pause)
    return rng.normal(size=n).mean() ** 2

def smoother(x, y, at, bandwidth):
    return [y[abs(x - a) <= bandwidth].mean() for a in at]

def draw(n, rng, shift=0):
    return shift + rng.normal(size=n)

def mean(x):
    with open(os.environ["CALLS"], "a") as log:
        log.write(".")
    return x.mean()

def first(x):
    return x[0]
"""
OWN = ["model._target_=mine.error", "theory.bound=1/n", "sizes=[100,200,400,800]", "replications=60", "expect=null"]
SMALL = ["sizes.min=256", "sizes.max=1024", "replications=8", "expect=null"]
SECTION = """
models: {"N(0, 1)": {_target_: mine.draw}}
estimators:
  Mean: {_target_: mine.mean}
truth: 0
sizes: [10, 40]
replications: 50
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(MINE)
    monkeypatch.setenv("CALLS", str(tmp_path / "calls.log"))


def losses(folder):
    return pd.read_parquet(Path(folder, "losses.parquet")).drop(columns="seconds", errors="ignore")


def assert_same(folder, other):
    pd.testing.assert_frame_equal(losses(folder), losses(other), check_exact=True)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).glob("[!.]*") if path.is_file()}


def start(*words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "simstudy", *words], **pipes)


def cut_short(words, how):
    """Run a command until it has stored something new, and then send it a signal."""
    stored = set(Path().glob("**/parts/*.parquet"))
    process = start(*words)
    deadline = time.monotonic() + 120
    while not set(Path().glob("**/parts/*.parquet")) - stored:
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)
    process.send_signal(how)
    try:
        return process.communicate(timeout=60)[1], process.returncode
    finally:
        process.kill()


@pytest.mark.parametrize("extra", [[], ["-m", "seed=1,2"]], ids=["run", "sweep"])
def test_a_killed_run_can_be_judged_and_resumes_to_the_same_losses(cli, extra):
    words = ["run", *OWN, *extra]
    cli(*words, "--out", "whole")
    cut_short([*words, "model.params.pause=0.015", "--out", "cut"], signal.SIGKILL)
    message, code = cut_short(["resume", "cut"], signal.SIGINT)
    assert code == 130
    assert "simstudy resume cut" in message

    so_far = cli("report", "cut", "--json")
    assert so_far.json["unfinished"]
    assert sum(so_far.result["replications"]) > 0
    assert len(ss.load("cut").losses) == sum(sum(each["replications"]) for each in so_far.json["results"])

    assert cli("resume", "cut").code == 0
    for path in Path("whole").glob("**/losses.parquet"):
        assert_same("cut" / path.parent.relative_to("whole"), path.parent)


def test_an_interrupted_extension_leaves_the_result_and_can_be_taken_back(cli):
    cli("run", *OWN, "model.params.pause=0.001", "--out", "run")
    finished = cli("report", "run", "--json").json
    cut_short(["resume", "run", "replications=600000"], signal.SIGINT)
    assert cli("report", "run", "--json").json == finished
    assert len(ss.load("run").losses) == 240
    assert "can only grow" in cli("resume", "run", "replications=59").err
    assert cli("resume", "run", "replications=60", "--json").result["risk"] == finished["results"][0]["risk"]


def test_a_full_disk_loses_nothing(cli, monkeypatch):
    cli("run", *OWN, "precision=0.1", "--out", "whole")
    writes = iter(range(5))
    fsync = os.fsync

    def filling(descriptor):
        if next(writes, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        fsync(descriptor)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", filling)
        call = cli("run", *OWN, "precision=0.1", "model.params.pause=0.002", "--out", "cut")
    assert call.code == 4
    assert "disk is full" in call.err
    assert not list(Path("cut").glob("**/*.partial"))
    assert cli("resume", "cut").code == 0
    assert_same("cut", "whole")


def test_resume_adds_sizes_and_replications(cli):
    whole = cli("run", "lpr_ar1", *SMALL, "sizes.max=4096", "replications=12", "--out", "whole", "--json")
    cli("run", "lpr_ar1", *SMALL, "--out", "part")
    grown = cli("resume", "part", "sizes.max=2**12", "replications=12", "noise.rho=3/5", "--json")
    assert_same("part", "whole")
    assert grown.result["exponent"] == whole.result["exponent"]
    cli(*grown.result["command"].replace("'", "").split()[1:], "--out", "again")
    assert_same("again", "whole")


def test_a_precision_that_is_already_met_drops_no_replication(cli):
    cli("run", *OWN, "replications=300", "--out", "run")
    assert cli("resume", "run", "precision=1", "replications=null", "--json").result["replications"] == [300] * 4


@pytest.mark.parametrize("way", ["override", "study file"])
def test_adding_an_estimator_and_a_model_computes_only_what_is_new(cli, way):
    Path("study.yaml").write_text(SECTION)
    cli("run", "study.yaml", "--out", "run")
    before = pd.read_parquet("run/losses.parquet")
    Path("calls.log").write_text("")
    more = SECTION.replace("truth", "  First: {_target_: mine.first}\ntruth")
    if way == "override":
        call = cli("resume", "run", "estimators.First._target_=mine.first")
    else:
        Path("study.yaml").write_text(more)
        call = cli("resume", "run")
    assert call.code == 0, call.err
    assert len(Path("calls.log").read_text()) <= 100 + 4  # to confirm the stored values, and to check the workers
    pd.testing.assert_frame_equal(pd.read_parquet("run/losses.parquet")[: len(before)], before, check_exact=True)

    shifted = "models.Shifted={_target_: mine.draw, params: {shift: 1}}"
    assert cli("resume", "run", shifted).code == 0
    Path("whole.yaml").write_text(more)
    cli("run", "whole.yaml", shifted, "--out", "whole")
    assert_same("run", "whole")


def test_a_study_in_python_gains_an_estimator(cli):
    one = ss.Study(model=ss.Regression(), estimator=ss.LPR(), sizes=[100, 200], replications=5, expect=None)
    one.run(out="run")
    both = replace(one, estimator=None, estimators={"NW": ss.NadarayaWatson(), "Local linear": ss.LPR()})
    ss.resume("run", both)
    both.run(out="whole")
    assert_same("run", "whole")
    with pytest.raises(ValueError, match="leaves out the estimator 'NW'"):
        ss.resume("run", replace(both, estimators={"Local linear": ss.LPR()}))
    with pytest.raises(ValueError, match="degree from 1 to 2"):
        ss.resume("run", replace(both, estimators={"NW": ss.NadarayaWatson(), "Local linear": ss.LPR(degree=2)}))


def test_a_single_estimator_gains_another_from_the_shell_unless_it_drew_sums(cli):
    cli("run", "lpr_ar1", *SMALL, "sampling=paths", "--out", "paths")
    before = losses("paths")
    assert cli("resume", "paths", "estimators.FLPR.name=flpr").code == 0
    assert losses("paths").query("estimator == 'lpr'")["loss"].tolist() == before["loss"].tolist()
    assert losses("paths")["estimator"].unique().tolist() == ["lpr", "FLPR"]
    cli("run", "lpr_ar1", *SMALL, "--out", "sums")
    assert "drew sums" in cli("resume", "sums", "estimators.FLPR.name=flpr").err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["noise.rho=0.5"], "noise.rho from 0.6 to 0.5"),
        (["seed=1"], "seed"),
        (["estimator=glpr"], "estimator"),
        (["replications=2"], "only grow"),
        (["sizes.max=512"], "nested"),
        (["sizes.max=2048"], "nested"),
    ],
)
def test_resume_refuses_another_design(cli, words, named):
    cli("run", "lpr_ar1", *SMALL, "nested=true", "--out", "run")
    before = contents("run")
    call = cli("resume", "run", *words)
    assert call.code == 2
    assert named in call.err
    assert contents("run") == before


@pytest.mark.parametrize(
    ("file", "old", "new", "named"),
    [
        ("mine.py", "<= bandwidth", "<= 2 * bandwidth", "mine.py has changed"),
        ("study.yaml", "0.3", "0.4", "noise.rho from 0.3 to 0.4"),
        ("run/config.yaml", "rho: 0.3", "rho: 0.4", "noise.rho from 0.3 to 0.4"),
        ("mine.py", "import os", "# a comment\nimport os", None),
    ],
)
def test_resume_notices_edits(cli, file, old, new, named):
    Path("study.yaml").write_text("defaults: [lpr_ar1]\nnoise: {rho: 0.3}\nestimator: {_target_: mine.smoother}\n")
    assert cli("run", "study.yaml", *SMALL, "--out", "run").code == 0
    Path(file).write_text(Path(file).read_text().replace(old, new))
    call = cli("resume", "run", "replications=9")
    assert call.code == (2 if named else 0)
    assert (named or "") in call.err


def test_resume_recomputes_to_notice_a_change_in_the_library(cli, monkeypatch):
    cli("run", "lpr_ar1", "estimator=flpr", *SMALL, "--out", "run")
    paths = ss.AR1.paths
    monkeypatch.setattr(ss.AR1, "paths", lambda *arguments: 1.001 * paths(*arguments))
    assert "now gives" in cli("resume", "run").err


def test_a_python_function_resumes_when_it_is_passed_again(cli):
    def error(n, rng):
        return rng.random() / n

    ss.verify(error, "1/n", [10, 100, 1000], replications=5, out="run")
    assert "resume from Python" in cli("resume", "run").err
    resumed = ss.resume("run", {"model": error, "replications": 9})
    assert resumed.fits[0].risk == ss.verify(error, "1/n", [10, 100, 1000], 9).risk


def normal(n, rng):
    return rng.normal(size=n)


ESTIMATOR = """
def helper(x):
    return x.mean()

def estimator(x):
    if x[0] > 6:
        return {"estimate": 0.0, "extra": EXTRA}
    return {"estimate": helper(x) if x[0] > -6 else 1.0, "extra": EXTRA} | MORE
"""


def edited(old="", new="", **constants):
    names = {"EXTRA": 0, "MORE": {}} | constants
    exec(ESTIMATOR.replace(old, new), names)
    return ss.Study(model=normal, estimator=names["estimator"], truth=0, sizes=[10, 20], replications=20)


@pytest.mark.parametrize(
    ("study", "named"),
    [
        (edited("0.0", "2.0"), "The function estimator has changed"),
        (edited("return x.mean()", "return x.mean() if x[1] < 6 else 0"), "The function estimator has changed"),
        (edited(EXTRA=100), "now gives extra = 100, and the folder has extra = 0"),
        (edited(MORE={"low": -1, "high": 1}), "now gives low = -1, and the folder has no low"),
    ],
    ids=["a rare branch", "a rare branch of a helper", "a named quantity", "further quantities"],
)
def test_resume_never_pools_an_edited_python_estimator_with_the_old_one(cli, study, named):
    edited().run(out="run")
    before = contents("run")
    with pytest.raises(ss.InputError, match=named):
        ss.resume("run", replace(study, replications=40))
    assert contents("run") == before
    assert (
        len(ss.resume("run", replace(edited("def helper", "# a comment\n\ndef helper"), replications=40)).losses) == 80
    )


def test_resume_recomputes_enough_to_notice_changed_data_in_a_rare_branch(cli, monkeypatch):
    monkeypatch.setattr(confirming, "_SECONDS", 1e3)
    rare = np.zeros(1)

    def error(n, rng):
        return rare[0] if (draw := rng.random()) < 0.01 else draw

    ss.verify(error, None, [10, 20], 500, out="run")
    rare[0] = 1
    with pytest.raises(ss.InputError, match="now gives loss = 1, and the folder has loss = 0"):
        ss.resume("run", {"model": error, "replications": 600})


def test_a_far_ladder_resumes_where_rounding_differs(cli):
    cli("run", "lpr_ar1", "sizes=[1e6,1e16,1e26]", "replications=4", "expect=null", "--out", "run")
    (table,) = (tables := long_table.read(Path("run/losses.parquet"))).values()
    table["loss"] = table["loss"] * (1 + 2e-6)
    long_table.write(Path("run/losses.parquet"), tables)
    assert cli("resume", "run", "replications=5").code == 0


def test_a_run_is_never_overwritten_or_written_twice_at_once(cli):
    cli("run", *OWN, "--out", "run")
    assert "already exists" in cli("run", *OWN, "--out", "run").err
    with folders.locked(Path("run")):
        other = start("resume", "run")
        assert "in use by another process" in other.communicate()[1]
    assert other.returncode == 2


@pytest.mark.parametrize("name", [".report.html.partial", "report.html", "table.tex", ".lock", "parts"])
def test_nothing_is_written_through_a_link(cli, name):
    cli("run", *OWN, "--out", "run")
    Path("outside").mkdir()
    Path("outside/thesis.tex").write_text("years of work")
    Path("run", name).unlink(missing_ok=True)
    Path("run", name).symlink_to(Path("outside" if name == "parts" else "outside/thesis.tex").resolve())
    cli("report", "run")
    cli("resume", "run", "replications=61")
    assert contents("outside") == {Path("outside/thesis.tex"): b"years of work"}


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("losses.parquet", "junk"),
        ("run.json", "{"),
        ("run.json", '{"format": 99}'),
        ("run.json", '{"format": 2, "kind": "run", "label": "", "command": ""}'),
        ("record.json", '{"format": 2}'),
    ],
)
def test_a_damaged_folder_is_named(cli, file, content):
    cli("run", *OWN, "--out", "run")
    Path("run", file).write_text(content)
    call = cli("resume", "run")
    assert call.code == 2
    assert call.err.startswith("simstudy: run")


def test_a_budget_of_time_is_stored_as_the_effort_that_it_bought(cli):
    timed = cli("run", *OWN[:3], "time=1", "largest=12800", "expect=null", "--out", "timed", "--json").result
    assert timed["sizes"][:4] == [100, 200, 400, 800]
    assert max(timed["sizes"]) <= 12800
    assert json.loads(Path("timed/run.json").read_text())["config"]["time"] is None
    cli("run", "timed/config.yaml", "--out", "again")
    assert_same("again", "timed")


@given(st.lists(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 5)), min_size=1), min_size=1))
def test_the_store_keeps_each_replication_once_and_in_order(blocks):
    rows = Rows(["n"])
    for block in blocks:
        rows.load({"pair": {"n": np.array(block)[:, 0], "replication": np.array(block)[:, 1]}})
    table = rows.tables()["pair"]
    assert list(zip(table["n"], table["replication"])) == sorted({row for block in blocks for row in block})


def test_a_sweep_that_is_cut_short_while_it_grows_shows_what_its_cells_hold(cli, monkeypatch):
    cli("run", *OWN, "-m", "seed=1,2", "--out", "sweep")
    complete = running.complete

    def only_the_first(plan, *rest):
        if plan.study.seed == 2:
            raise KeyboardInterrupt
        complete(plan, *rest)

    monkeypatch.setattr(running, "complete", only_the_first)
    assert cli("resume", "sweep", "replications=70").code == 130
    assert [fit.replications[0] for fit in ss.load("sweep").fits] == [70, 60]


def test_a_cell_that_is_resumed_alone_shows_in_its_sweep(cli):
    Path("study.yaml").write_text(SECTION)
    cli("run", "study.yaml", "-m", "seed=1,2", "--out", "sweep")
    assert cli("resume", min(Path("sweep").glob("1-*")), "estimators.First._target_=mine.first").code == 0
    fits = ss.load("sweep").fits
    assert [(fit.seed, fit.estimator) for fit in fits] == [(1, "Mean"), (1, "First"), (2, "Mean")]
    assert cli("report", "sweep").code == 0


def test_each_fit_of_a_sweep_has_its_own_cells_label_and_rows(cli):
    Path("study.yaml").write_text(SECTION)
    cli("run", "study.yaml", "-m", "replications=5,7", "--out", "sweep")
    fits = ss.load("sweep").fits
    assert fits[0].label != fits[1].label
    assert [len(fit.losses) for fit in fits] == [10, 14]

    shutil.rmtree(min(Path("sweep").glob("2-*")))
    Path("sweep/summary.json").unlink()
    assert not ss.load("sweep").fits[1].rows


@pytest.mark.parametrize("file", ["record.json", "losses.parquet", "summary.json"])
def test_an_extension_that_fails_as_it_is_stored_is_judged_on_its_rows(cli, monkeypatch, file):
    cli("run", *OWN, "--out", "run")
    write = files.write

    def failing(path, content):
        if path.name == file:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(files, "write", failing)
        assert cli("resume", "run", "replications=70").code == 4
    result = ss.load("run")
    assert result.fits[0].replications == [70] * 4
    assert len(result.losses) == 280


def test_a_folder_in_the_home_directory_resumes(cli, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    cli("run", *OWN, "--out", "~/run")
    assert len(ss.resume("~/run", {"replications": 61}).losses) == 244


def test_the_command_of_a_resumed_run_repeats_its_verdict(cli):
    cli("run", *OWN, "--out", "run")
    assert "tolerance=0.2" in cli("resume", "run", "tolerance=0.2", "--json").result["command"]


def test_a_timing_named_seconds_does_not_block_resuming(cli):
    def timed_mean(x):
        return {"estimate": x.mean(), "seconds": time.perf_counter()}

    study = ss.Study(model=lambda n, rng: rng.normal(size=n), estimator=timed_mean, sizes=[10], replications=3)
    study.run(out="run")
    assert len(ss.resume("run", replace(study, replications=5)).losses) == 5


def test_an_interruption_that_lands_in_a_callback_still_ends_the_run(cli):
    Path("lossy.py").write_text(
        "import time\n\nclass Lost:\n    def __del__(self):\n        raise KeyboardInterrupt\n\n"
        "Lost()\n\ndef error(n, rng):\n    time.sleep(0.01)\n    return 1.0\n"
    )
    process = start("run", "model._target_=lossy.error")
    process.communicate(timeout=60)
    assert process.returncode == 130
