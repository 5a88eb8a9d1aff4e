"""Compiled, batched and trajectory functions give what their plain versions give."""

from collections import namedtuple
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import simstudy as ss
from simstudy.forms import Form
from simstudy.ladder import Ladder
from simstudy.streams import BATCH
from simstudy.study import batches, cell

pytestmark = pytest.mark.usefixtures("no_figures")

SIZES = [5, 20]
Interval = namedtuple("Interval", "estimate se positive")


def rows(**settings):
    usual = {"sizes": SIZES, "replications": 300}
    return ss.Study(**(usual | settings)).run().losses.drop(columns="seconds", errors="ignore")


@pytest.fixture
def in_python(monkeypatch):
    """The replications that were called from Python."""
    calls = []
    replicate = cell.replicate
    monkeypatch.setattr(cell, "replicate", lambda *given: calls.extend(given[2].replications) or replicate(*given))
    return calls


# Compiled


@numba.njit
def error(n, rng, scale=1.0):
    return scale * abs(rng.standard_normal(n).mean())


@numba.njit
def model(n, rng):
    shift = rng.random()
    return ss.Sample((shift + rng.standard_normal(n), 2.0), shift)


@numba.njit
def careless(data):
    x, scale = data
    x *= scale
    return Interval(x[0] / scale, abs(x[1]), x[0] > 0)


@numba.njit
def resampled(data, rng):
    return data[0][rng.integers(0, len(data[0]))]


@pytest.mark.parametrize("keys", [{"jobs": 1}, {"backend": "threads", "jobs": 2}], ids=str)
def test_a_compiled_function_runs_in_a_loop_with_the_losses_of_its_streams(in_python, keys):
    found = ss.verify(partial(error, scale=2.0), None, SIZES, 5000, **keys).losses["loss"]
    assert found.tolist() == [error(n, ss.stream(0, n, each), 2.0) for n in SIZES for each in range(5000)]
    assert len(in_python) <= 32


def test_a_compiled_model_and_estimators_give_what_python_gives(in_python):
    estimators = {"careless": careless, "resampled": resampled}
    found = rows(models={"m": model}, estimators=estimators)
    assert len(in_python) <= 32
    plain = {name: each.py_func for name, each in estimators.items()}
    pd.testing.assert_frame_equal(found, rows(models={"m": model.py_func}, estimators=plain), check_exact=True)


def test_a_compiled_replication_that_raises_fails_alone():
    @numba.njit
    def fragile(n, rng, scale=1.0):
        draw = rng.random()
        if draw < 0.01:
            raise ValueError("too small")
        return draw

    found = rows(model=fragile, replications=1000)
    draws = np.array([ss.stream(0, n, each).random() for n in SIZES for each in range(1000)])
    np.testing.assert_array_equal(found["loss"], np.where(draws < 0.01, np.nan, draws))
    assert found["error"].dropna().str.contains("too small").all()


def test_what_a_loop_cannot_take_runs_from_python():
    found = rows(model=numba.njit(lambda n, rng: np.full(2, rng.random())), truth=0, replications=50)
    assert found["estimate[1]"].tolist() == [ss.stream(0, n, each).random() for n in SIZES for each in range(50)]


# Batched


@ss.batched
def normals(n, rng, count):
    return rng.standard_normal((count, n))


@ss.batched
def mean(x):
    return {"estimate": x.mean(axis=1), "se": x.std(axis=1), "df": x.shape[1] - 1}


def one_mean(x):
    return {"estimate": x.mean(), "se": x.std(), "df": len(x) - 1}


def test_a_batch_is_drawn_whole_from_its_own_stream():
    found = rows(model=ss.batched(size=7)(lambda n, rng, count: rng.random(count)), sizes=[5], replications=10)
    assert found["loss"].tolist() == [*ss.stream(0, 5, 0, BATCH).random(7), *ss.stream(0, 5, 1, BATCH).random(3)]


def test_batched_losses_depend_on_neither_jobs_nor_their_number():
    whole = rows(model=normals, estimator=mean, truth=0)
    assert whole["estimate"].is_unique
    pd.testing.assert_frame_equal(whole, rows(model=normals, estimator=mean, truth=0, jobs=2), check_exact=True)
    fewer = rows(model=normals, estimator=mean, truth=0, replications=61)
    assert fewer["loss"].tolist() == whole.query("replication < 61")["loss"].tolist()


@pytest.mark.parametrize("draw", [normals, lambda n, rng: rng.standard_normal(n)], ids=["batched", "plain"])
def test_batched_and_plain_estimators_see_the_same_samples(draw):
    found = rows(model=draw, estimators={"batched": mean, "plain": one_mean}, truth=0, replications=60)
    batched, plain = (each.select_dtypes("number").to_numpy() for _, each in found.groupby("estimator"))
    np.testing.assert_allclose(batched, plain)


def test_a_batch_may_be_a_tuple_with_a_truth_for_each_replication():
    @ss.batched
    def draw(n, rng, count):
        truth = rng.random((count, 2))
        return ss.Sample((truth.copy(), np.ones(count)), truth)

    estimators = {"batched": ss.batched(lambda data: data[0] + data[1][:, None]), "plain": sum}
    assert rows(model=draw, estimators=estimators)["loss"].to_numpy() == pytest.approx(2**0.5)


@pytest.mark.parametrize("where", ["model", "estimator"])
def test_one_failing_replication_of_a_batch_is_recorded_alone(where):
    def checked(x):
        x += 1  # a retry must not see this
        if (x[:, 0] > 3.3).any():
            raise ValueError("too large")
        return x[:, 0] - 1

    if where == "model":
        found = rows(model=ss.batched(lambda n, rng, count: checked(normals(n, rng, count))), truth=0)
    else:
        found = rows(model=normals, estimator=ss.batched(checked), truth=0)
    firsts = rows(model=normals, estimator=ss.batched(lambda x: x[:, 0]), truth=0)["estimate"]
    assert (firsts > 2.3).any()
    np.testing.assert_allclose(found["estimate"], firsts.where(firsts <= 2.3), atol=1e-15)


@pytest.mark.parametrize(
    ("parts", "named"),
    [
        ({"model": ss.batched(lambda n, rng, count: rng.random((n, count)))}, r"count = 47 .* shape \(5, 47\)"),
        ({"model": ss.batched(lambda n, rng, count: rng.random())}, "leading axis"),
        ({"model": ss.batched(lambda n, rng: rng.random())}, r"is called with \(n, rng, count\)"),
        ({"model": normals}, "must return count = 47 losses"),
        ({"model": normals, "estimator": ss.batched(lambda x: x.mean(axis=0))}, "batched estimator"),
        ({"model": normals, "estimator": ss.batched(lambda x: (x[:, 0], x[:, 1]))}, "Name its arrays"),
        ({"model": normals, "nested": True}, "cannot cut a batch"),
        ({"model": ss.trajectory(lambda sizes, rng: rng.random(3))}, "each of its 2 sizes, and this returned 3"),
        ({"model": ss.trajectory(lambda sizes, rng: rng.random())}, "returned a float"),
    ],
)
def test_a_wrong_shape_is_refused_and_leaves_the_folder_free(tmp_path, parts, named):
    with pytest.raises(ss.InputError, match=named):
        ss.Study(sizes=SIZES, **parts).run(out=tmp_path / "run")
    ss.Study(model=normals, estimator=mean, sizes=SIZES, replications=2).run(out=tmp_path / "run")


@given(st.integers(1, 10**12), st.integers(0, 10**7))
def test_batches_tile_the_replications_and_their_memory_is_bounded(n, replication):
    sizes = batches.Sizes(Form(batched=True), Ladder.of([n]).points[0])
    number = sizes.number(replication)
    assert sizes.start(number) <= replication < sizes.start(number + 1) == sizes.end_after(replication)
    assert (sizes.start(number + 1) - sizes.start(number)) * n <= max(n, 2**17)


# Trajectories


def running_mean(sizes, rng):
    return np.abs(np.cumsum(rng.standard_normal(sizes[-1]))[sizes - 1] / sizes)


@pytest.mark.parametrize("compile", [lambda function: function, numba.njit], ids=["plain", "compiled"])
def test_a_trajectory_is_one_pass_and_gives_what_a_nested_run_gives(compile):
    sizes = [10, 100, 1000, 10_000]
    once = ss.verify(ss.trajectory(compile(running_mean)), "n^(-1/2)", sizes, 200)
    nested = ss.verify(lambda n, rng: abs(rng.standard_normal(n).mean()), "n^(-1/2)", sizes, 200, nested=True)
    np.testing.assert_allclose(once.losses["loss"], nested.losses["loss"], rtol=1e-9)
    assert once.interval == pytest.approx(nested.interval)


def test_a_trajectory_may_give_data_to_estimators_and_fails_as_one():
    calls = []

    @ss.trajectory
    def prefixes(sizes, rng):
        calls.append(1)
        x = rng.random(sizes[-1])
        assert x[0] > 0.1
        return [x[:n] for n in sizes]

    found = rows(model=prefixes, estimator=len, replications=50)
    assert len(calls) == 50
    assert found["error"].notna().tolist() == 2 * [ss.stream(0, 0, each).random() <= 0.1 for each in range(50)]
    assert found.dropna(subset="estimate").eval("estimate == n").all()


def test_a_trajectory_may_be_batched_and_named():
    @ss.batched(size=30)
    @ss.trajectory
    def paths(sizes, rng, count):
        return {"loss": rng.random((count, 1)) / sizes, "size": np.tile(sizes, (count, 1))}

    found = rows(model=paths, replications=30)
    assert found["loss"].tolist() == [draw / n for n in SIZES for draw in ss.stream(0, 0, 0, BATCH).random(30)]
    assert found["size"].tolist() == found["n"].tolist()


# Each form, from a study file

FORMS = {
    "compiled": "@numba.njit\ndef error(n, rng, scale):\n    return scale * rng.random() / n",
    "batched": "@ss.batched\ndef error(n, rng, count, scale):\n    return scale * rng.random(count) / n",
    "trajectory": "@ss.trajectory\ndef error(sizes, rng, scale):\n    return scale * rng.random() / sizes",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_resumes_replays_is_checked_and_spends_a_budget(cli, form):
    Path("mine.py").write_text(f"{'import numba' * (form == 'compiled')}\nimport simstudy as ss\n{FORMS[form]}\n")
    Path("study.yaml").write_text(
        "model: {_target_: mine.error, params: {scale: 2.0}}\ntheory: {bound: 1/n}\n"
        "sizes: [10, 100, 1000]\nexpect: null"
    )
    cli("run", "study.yaml", "replications=50", "--out", "run")
    assert cli("resume", "run", "replications=120").code == 0
    whole = ss.run("study.yaml", {"replications": 120, "jobs": 1}).losses
    assert ss.load("run").losses["loss"].tolist() == whole["loss"].tolist()

    replayed = cli("replay", "run", "--n", "100", "--replication", "77", "--json").json
    assert replayed["loss"] == replayed["stored"] == whole["loss"][120 + 77]
    assert cli("check", "baseline.json", "--update", "--add", "study.yaml").code == 0
    assert cli("check", "baseline.json").code == 0
    assert ss.run("study.yaml", {"time": 0.2, "jobs": 1}).fits[0].sizes[:3] == [10, 100, 1000]
