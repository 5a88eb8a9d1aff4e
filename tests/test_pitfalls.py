"""Faults that users have reported against similar tools.

Resuming after a kill or an edit, and identical results on every back end, are in test_resume.py and
test_execution.py. The first
value of a path and its far lags are in test_processes.py.
"""

from pathlib import Path

import dense
import numpy as np
import pandas as pd
import pytest

import simstudy as ss

pytestmark = pytest.mark.usefixtures("no_figures")


def test_one_replication_alone_has_the_identical_value(cli):
    cli("run", "kde_ar1", "sizes=[100,200]", "replications=100", "--out", "run")
    stored = pd.read_parquet("run/losses.parquet").query("n == 200 and replication == 99")["loss"].item()
    assert cli("replay", "run", "--n", 200, "--replication", 99, "--json").json["loss"] == stored


def test_neighbouring_seeds_sizes_and_replications_share_no_stream():
    keys = [(seed, n, r) for seed in (1, 2) for n in (1, 2, 3, 2**32 + 1) for r in range(4)]
    draws = np.concatenate([ss.stream(*key).integers(2**62, size=500) for key in keys])
    assert len(np.unique(draws)) == len(draws)


def test_an_estimator_that_raises_on_some_small_samples(cli):
    Path("mine.py").write_text(
        "import simstudy\n\ndef f(x, y, at, bandwidth):\n    if len(x) == 1024 and y[0] > 0.52:\n"
        "        raise ArithmeticError('singular')\n    return simstudy.local_polynomial(x, y, at, bandwidth)\n"
    )
    own = ("estimator._target_=mine.f", "theory.bound=(log(n)/n)^0.4")
    call = cli("run", "lpr_ar1", *own, "sizes.max=2**15", "replications=200", "--out", "run", "--json")
    assert (call.code, call.result["verdict"], call.result["failed"][1:]) == (3, "inconclusive", [0] * 5)
    assert 40 < call.result["failed"][0] < 80  # a standard normal exceeds 0.52 in 30% of draws
    assert 'mine.py", line 5' in call.result["first_failure"]["traceback"]
    replayed = cli("replay", "run", "--json")
    assert (replayed.code, replayed.json["replication"]) == (4, call.result["first_failure"]["replication"])
    assert "ArithmeticError: singular" in replayed.json["traceback"]


def test_every_bad_cell_of_a_sweep_is_named_before_any_work(cli):
    call = cli("run", "lpr_ar1", "-m", "noise.rho=0.5,1.0,1.2")
    assert (call.code, "noise.rho=1.0" in call.err, "noise.rho=1.2" in call.err, list(Path().iterdir())) == (
        2,
        True,
        True,
        [],
    )


def test_a_correct_estimator_under_100_seeds():
    def error(n, rng):  # the absolute error of a normal mean
        return abs(rng.normal()) / n**0.5

    sizes = [10**k for k in range(1, 8)]
    verdicts = [ss.verify(error, "n^-0.5", sizes, seed=seed).verdict for seed in range(100)]
    assert verdicts.count("holds") >= 98
    assert "violated" not in verdicts


@pytest.mark.parametrize(("bound", "named"), [("null", "does not tend to 0"), ("(log(n)/n)^(2/5)", "plateau")])
def test_a_bandwidth_with_a_floor_has_its_plateau_named(cli, bound, named):
    words = [
        "bandwidth=formula",
        "bandwidth.formula=max(n^(-1/5), 0.2)",
        *[f"theory.bound={bound}"] * (bound != "null"),
    ]
    assert named in cli("run", "lpr_ar1", "sizes.max=2**20", *words, "--json").result["reason"]


@pytest.mark.parametrize("model", ["fixed_design", "density", "regression", "volatility", "panel"])
def test_cross_validation_at_n_50(model):
    widths = ss.run(None, {"model": model, "bandwidth": "cv", "sizes": [50], "replications": 40}).losses["bandwidth"]
    assert (np.isfinite(widths) & (widths > 0)).all()


def test_one_point_has_the_kernels_peak():
    assert ss.kernel_density([0.3], [0.3], 0.1) == pytest.approx([7.5])


@pytest.mark.parametrize("at", [np.linspace(-3, 3, 7), np.linspace(0.2, 0.4, 50)], ids=["coarse", "partial"])
def test_any_grid_gets_the_exact_values(at):
    z = np.random.default_rng(0).normal(size=5000)
    np.testing.assert_allclose(ss.kernel_density(z, at, 0.05), dense.density(z, at, 0.05), rtol=1e-10)


def test_thin_windows_are_nan_and_a_study_counts_them():
    x = np.linspace(0, 1, 20)
    assert np.isnan(ss.local_polynomial(x, x + 1, np.linspace(0, 1, 200), 0.01)).all()
    assert np.isnan(ss.local_polynomial([0.5] * 9, range(9), [0.5, 0.501], 0.01)).all()
    assert np.isnan(ss.nadaraya_watson(x, x, [2.0], 0.5)).all()
    fit = ss.run(
        "lpr_ar1", {"bandwidth": "formula", "bandwidth.formula": "0.01", "sizes": [20, 400, 8000], "replications": 5}
    ).fits[0]
    assert (fit.failed, fit.verdict) == ([5, 0, 0], "inconclusive")


def test_short_fractional_noise_has_its_lag_one_correlation():
    paths = ss.FGN(0.95).paths(100_000, 16, np.random.default_rng(0))
    assert np.corrcoef(paths[:, 0], paths[:, 1])[0, 1] == pytest.approx(0.866, abs=0.004)


def test_a_typo_that_fails_every_replication_stops_the_run_at_once(cli):
    Path("mine.py").write_text("def error(n, rng):\n    return rng.nromal()\n")
    call = cli("run", "model._target_=mine.error", "theory.bound=1/n", "replications=600", "--json")
    assert call.code == 4
    assert sum(call.result["replications"]) < 20
    assert 'mine.py", line 2' in call.result["first_failure"]["traceback"]


def test_an_exception_with_a_surrogate_in_its_message_is_stored(cli):
    def error(n, rng):
        if rng.random() < 0.1:
            raise OSError("caf\udce9")
        return 1 / n

    ss.verify(error, "1/n", [10, 100], 50, out="run")
    assert "OSError: caf" in pd.read_parquet("run/losses.parquet")["error"].dropna().iloc[0]


def test_a_bias_of_known_order_is_not_outvoted_by_the_exact_risk_on_the_ladder(cli):
    words = "noise=iid loss=mise model.function=x^2 bandwidth.exponent=0.1 bandwidth.log=false bandwidth.scale=0.25"
    call = cli("run", "lpr_ar1", *words.split(), "theory.bound=n^(-4/5)", "sizes=[100,200,500,1000,2000]", "--json")
    assert call.result["verdict"] == "violated"


def test_no_observation_vanishes_from_a_mean():
    def sometimes(bad):
        return lambda n, rng: bad() if rng.random() < 0.012 else rng.exponential() / n

    sizes = [10**k for k in range(1, 7)]
    assert ss.verify(sometimes(lambda: np.inf), "1/n", sizes, 1000).verdict != "holds"
    assert ss.verify(sometimes(lambda: np.inf), "1/n", sizes, 1000, quantile=0.5).verdict == "holds"
    assert ss.verify(sometimes(lambda: 1 / 0), "1/n", sizes, 1000).verdict == "inconclusive"
    assert ss.verify(sometimes(lambda: 1 / 0), "1/n", sizes, 1000, failures=0.03).verdict == "holds"


def test_the_optimal_bandwidth_follows_the_scale_of_the_design():
    keys = {"bandwidth": "optimal", "bandwidth.scale": 1, "loss": "mse", "sizes.max": 2**16}
    wide, narrow = (ss.run("kde_ar1", keys | {"process.sd": sd}).fits[0] for sd in (1, 0.01))
    assert narrow.exponent == pytest.approx(wide.exponent)
    assert narrow.verdict == wide.verdict
