"""A sweep's cells: each is the study that its label says, and no two are the same."""

from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import simstudy as ss
from simstudy.config import text
from simstudy.runs.sweep import Sweep

MINE = """
import simstudy as ss


def flat(x, y, at, bandwidth, level=0):
    return 0 * at + level


def broken(x, y, at, bandwidth):
    raise KeyError("no")


def linear(x, y, at, bandwidth):
    return ss.local_polynomial(x, y, at, bandwidth)


def errors(n, rng):
    return rng.laplace(size=n)
"""


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MINE)


def cells(words, study="lpr_ar1"):
    plans = Sweep(study, text.arguments(["sizes=[64,128]", *words.split()], sweep=True)).plans()
    return {plan.study.label.partition(" ")[2]: plan.study for plan in plans}


def test_only_the_custom_cell_runs_a_users_estimator():
    found = cells("estimator=lpr,glpr,custom estimator._target_=mine.flat estimator.params.level=1")
    assert [study.estimator.option for study in found.values()] == ["lpr", "glpr", "custom"]


def test_only_the_custom_cell_runs_a_users_process():
    found = cells("noise=ar1,custom noise._target_=mine.errors")
    assert [study.model.noise.option for study in found.values()] == ["ar1", "custom"]


def test_only_the_custom_cell_takes_a_users_bound():
    found = cells("theory=auto,custom rate=n^-0.3")
    assert found["theory=auto"].theory is None
    assert found["theory=custom"].theory.bound == "n^-0.3"


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("noise=iid,ar1 noise.rho=0.5,0.9", ["noise=iid", "noise=ar1 noise.rho=0.5", "noise=ar1 noise.rho=0.9"]),
        (
            "noise.df=3,9 noise.innovation=normal,t",
            ["noise.innovation=normal", "noise.df=3 noise.innovation=t", "noise.df=9 noise.innovation=t"],
        ),
        ("noise=ar1,fgn noise.hurst=0.6", ["noise=ar1", "noise=fgn"]),
        ("+experiment=kde_ar1,lpr_ar1", ["experiment=kde_ar1", "experiment=lpr_ar1"]),
    ],
)
def test_a_cell_leaves_out_a_key_that_it_has_no_use_for(words, labels):
    assert list(cells(words, study=None)) == labels


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("noise.df=3,5,30", "noise.df"),
        ("noise=iid,fgn noise.rho=0.5", "noise.rho"),
        ("estimator=lpr,glpr estimator._target_=mine.flat", "estimator._target_"),
        ("seed=0,1 budget=500", "budget"),
        ("noise.rho=0.5,1/2", "the same study"),
        ("seed=1,1", "the same study"),
        ("noise.rho=0.5,1", "1 of 2 cells cannot run"),
        ("estimator.degree=0,2 estimator.derivative=1", "1 of 2 cells cannot run"),
        ("seed=range(3,1)", "is empty"),
        ("seed=range(1,5,0)", "not a valid range"),
    ],
)
def test_a_sweep_that_would_mislead_is_refused(words, named):
    with pytest.raises(ss.InputError, match=named):
        cells(words)


def test_cells_that_compare_estimators_share_their_data():
    assert {study.sampling for study in cells("estimator=lpr,glpr").values()} == {"paths"}


def test_a_failing_cell_does_not_stop_the_others(cli):
    words = ["estimator._target_=mine.broken,mine.linear", "sizes=[64,128]", "replications=3", "jobs=1"]
    call = cli("run", "lpr_ar1", "-m", *words, "hydra.sweep.dir=own", "--json")
    broken, linear = call.json["results"]
    shipped = ss.run("lpr_ar1", text.single([*words[1:], "sampling=paths"])).fits[0]
    assert call.code == 4
    assert broken["verdict"] == "failed"
    assert linear["risk"] == pytest.approx(shipped.risk, rel=1e-9)
    assert Path("own/summary.csv").exists()


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("range(0.7,1,0.1)", [0.7, 0.8, 0.9]),
        ("range(0.1,0.4,0.1)", [0.1, 0.2, 0.3]),
        ("range(3)", [0, 1, 2]),
        ("range(5,0,step=-2)", [5, 3, 1]),
        ("choice(a,'b,c')", ["a", "b,c"]),
        ("max(h,n),[1,2]", ["max(h,n)", [1, 2]]),
    ],
)
def test_a_key_takes_the_values_that_were_typed(typed, values):
    assert repr(text.arguments([f"key={typed}"], sweep=True)["key"]) == repr(values)


@given(st.integers(-200, 200), st.integers(1, 300), st.integers(1, 50))
def test_a_decimal_range_is_a_whole_one_in_other_units(start, length, step):
    typed = f"key=range({start / 100},{(start + length) / 100},{step / 100})"
    expected = [float(Fraction(value, 100)) for value in range(start, start + length, step)]
    assert text.arguments([typed], sweep=True)["key"] == expected
