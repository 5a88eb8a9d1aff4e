"""Verdicts that need a whole study: its parts, what is known of it by formula, and its effort."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simstudy as ss
from simstudy.rates.assess import assess
from simstudy.rates.record import Record
from simstudy.theory.reading import stated

JOURNAL = [50, 100, 200, 400, 800, 1600, 3200]

# With h = n^(-1/10) the squared bias is of order h^4 = n^-0.4, so n^-0.8 is false, although the variance is n^-0.9.
OVERSMOOTHED = {
    "noise": "iid",
    "loss": "mise",
    "model.function": "x^2",
    "bandwidth.exponent": 0.1,
    "bandwidth.log": False,
    "bandwidth.scale": 0.25,
    "theory.bound": "n^(-4/5)",
    "sizes": [100, 200, 500, 1000, 2000],
    "replications": 150,
}


def run(study, overrides):
    return ss.run(study, {"jobs": 1} | overrides).fits[0]


@pytest.mark.parametrize("exact", [True, False])
def test_a_bias_that_is_known_to_be_too_slow_refutes_the_claim(exact):
    fit = run("lpr_ar1", OVERSMOOTHED | {"exact": exact})
    assert fit.exponent > 0.8
    assert fit.verdict == "violated"
    assert fit.limit == pytest.approx(0.4, abs=0.02)


def copy_of_lpr(x, y, at, bandwidth):
    return ss.local_polynomial(x, y, at, bandwidth)


@pytest.mark.parametrize("function", ["x^2", "sin(2*pi*x)"])
def test_a_users_copy_gets_the_shipped_estimators_verdict(function):
    fit = run("lpr_ar1", OVERSMOOTHED | {"model.function": function, "estimator": copy_of_lpr})
    assert fit.verdict == "violated"


@pytest.mark.parametrize("function", ["sin(2*pi*x)", "exp(-50*(x - 0.5)^2)"])
def test_a_users_copy_is_not_refuted_by_a_bias_on_its_way_to_its_rate(function):
    overrides = {"model.function": function, "bandwidth.exponent": 0.2, "bandwidth.scale": 1.0}
    assert run("lpr_ar1", OVERSMOOTHED | overrides | {"estimator": copy_of_lpr}).verdict != "violated"


def test_the_bias_of_an_estimator_that_is_not_linear_comes_from_its_replications():
    def clipped(x, y, at, bandwidth):
        return ss.local_polynomial(x, y.clip(-1.2, 1.2), at, bandwidth)

    overrides = {"model.function": "x^2", "noise.sd": 0.1, "estimator": clipped, "replications": 400}
    fit = run("lpr_ar1", OVERSMOOTHED | overrides)
    assert fit.verdict != "holds"


def test_a_boundary_layer_does_not_refute_an_integrated_loss():
    """A local constant has a bias of order h within h of each end, so its integrated square is h^3 and not h^2."""
    overrides = {"estimator": "nadaraya_watson", "bandwidth.exponent": 0.25, "theory.bound": "n^(-3/4)"}
    assert run("lpr_ar1", OVERSMOOTHED | overrides | {"sizes": JOURNAL}).verdict == "holds"


def test_a_stochastic_part_that_the_bias_hides_is_found():
    """The noise falls as n^-0.16, but is far below the bias on this ladder."""
    overrides = {"noise": "fgn", "noise.hurst": 0.8, "noise.sd": 0.002, "sizes.max": 2**15, "replications": 200}
    fit = run("lpr_ar1", overrides)
    assert fit.exponent == pytest.approx(0.4, abs=0.02)
    assert fit.verdict == "violated"
    assert fit.terms["bias"].verdict == "holds"
    assert fit.terms["stochastic"].verdict == "violated"
    assert "outside the theorem's assumptions" in fit.reason


@pytest.mark.parametrize("sd", [1, 1e-4])
def test_a_bias_that_is_still_on_its_way_to_its_rate_is_no_violation(sd):
    """The bias at the boundary has a large term in h^3, so its exponent on the ladder is 0.345."""
    fit = run("lpr_ar1", {"model.function": "exp(-x)*cos(4*x)", "noise.sd": sd, "sizes.max": 2**20})
    assert fit.terms["bias"].exponent < 0.36
    assert fit.terms["bias"].verdict == "holds"
    assert fit.verdict != "violated"


def test_a_bias_that_the_noise_hides_is_found():
    """A kink leaves a bias of order h, which is n^-0.2 up to a log factor."""
    overrides = {"model.function": "abs(x - 1/2)/20", "theory.bound": "h^2 + sqrt(log(n)/(n*h))", "sizes.max": 2**20}
    fit = run("lpr_ar1", overrides)
    assert fit.exponent > 0.4
    assert fit.verdict == "violated"
    assert fit.limit == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize(("rate", "detected"), [("sqrt(log(log(n))/n)", False), ("n^-0.62", True)])
def test_pathwise_growth(rate, detected):
    fit = ss.verify(lambda n, rng: abs(rng.normal(size=n).mean()), rate, 2 ** np.arange(4, 14), 200, nested=True)
    assert fit.pathwise.detected is detected
    assert ("no pathwise growth detected" in fit.reason) is not detected


def squared_mean(n, rng):
    return rng.normal() ** 2 / n


def test_precision_stops_at_its_target_and_spends_where_it_is_cheap():
    fit = ss.verify(squared_mean, "1/n", 4 ** np.arange(4, 10), precision=0.02)
    assert 0.015 < np.ptp(fit.interval) / 2 <= 0.02
    assert fit.replications[0] > 2 * fit.replications[-1]


def test_precision_stops_at_its_budget():
    fit = ss.verify(squared_mean, "1/n", 4 ** np.arange(4, 7), precision=0.001, budget=300)
    assert "budget ran out" in fit.reason
    assert sum(fit.replications) < 1000


def test_with_no_count_replications_are_added_and_the_rows_give_the_same_verdict():
    fit = ss.verify(squared_mean, "1/n", JOURNAL)
    assert fit.replications[0] > 200
    assert ss.fit_rate(fit.losses["n"], fit.losses["loss"], "1/n").reason == fit.reason
    assert ss.verify(squared_mean, "n^-2", JOURNAL).replications[0] == 200


def test_long_tails_get_more_replications_and_then_a_verdict():
    """A lognormal loss has every moment, but one of 200 draws often carries a tenth of their sum."""
    fit = ss.verify(lambda n, rng: rng.lognormal(0, 1.5) / n, "n^-1.5", JOURNAL)
    assert fit.verdict == "violated"
    assert fit.replications[0] > 200


def test_a_function_that_seeds_its_own_generator_is_told_so():
    fit = ss.verify(lambda n, rng: abs(np.random.default_rng(1).normal(size=n).mean()), "n^-0.5", JOURNAL)
    assert "All replications are equal" in fit.reason
    assert "seeds its own generator" in fit.reason
    assert "more replications" not in fit.reason
    assert fit.replications[0] == 200


def test_a_timed_run_extends_the_ladder_and_its_config_repeats_it(tmp_path):
    fit = ss.verify(squared_mean, "1/n", JOURNAL, time=1.5, largest=10**5, jobs=1, out=tmp_path / "run")
    assert fit.sizes[: len(JOURNAL)] == JOURNAL
    assert 3200 < fit.sizes[-1] <= 10**5
    again = ss.run(tmp_path / "run" / "config.yaml", {"model": squared_mean}).fits[0]
    assert again.replications == fit.replications
    assert again.risk == fit.risk


def test_an_added_size_that_fails_ends_the_ladder_below_it():
    def error(n, rng):
        if n > 20_000:
            raise OverflowError
        return squared_mean(n, rng)

    fit = ss.verify(error, "1/n", JOURNAL, time=0.5, jobs=1)
    assert fit.sizes[-1] <= 20_000
    assert sum(fit.failed) == 0


def test_a_fall_that_stops_at_added_sizes_names_largest():
    stored = np.random.default_rng(0).normal(size=(200, 5000))
    sizes = [*JOURNAL, 12_800, 51_200, 204_800, 819_200]
    loss = np.array([abs(stored[:, :n].mean(axis=1)) for n in sizes])
    table = {"n": np.repeat(sizes, 200), "loss": loss.ravel()}
    record = Record(label="stored draws", theory=stated("n^(-1/2)"))
    assert "largest" not in assess(table, record).reason
    reason = assess(table, replace(record, added_from=12_800)).reason
    assert "budget of time added, from n = 12,800" in reason
    assert "`largest`" in reason


def test_a_short_study_has_no_sharper_interval_than_its_parts():
    fit = run("lpr_ar1", {"sizes": [256, 512, 1024, 2048, 4096], "replications": 30})
    assert np.ptp(fit.limit_interval) > np.ptp(fit.terms["stochastic"].limit_interval) / 2 > 0.03


def test_the_shipped_study_names_its_rate():
    first = run("lpr_ar1", {"sizes": [10**power for power in range(4, 25, 4)], "replications": 30}).candidates[0]
    assert first.exponent == 0.4
    assert first.log_power > 0


def test_the_example_finds_the_cube_root():
    study = Path(__file__).parents[1] / "examples/cube_root/study.yaml"
    fit = run(study, {"replications": 400})
    assert fit.verdict is None
    assert fit.candidates[0].rate == "n^(-1/3)"
