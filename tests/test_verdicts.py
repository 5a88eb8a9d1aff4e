import importlib.util
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import simstudy as ss

spec = importlib.util.spec_from_file_location("error_rates", Path(__file__).parents[1] / "benchmarks/error_rates.py")
error_rates = importlib.util.module_from_spec(spec)
spec.loader.exec_module(error_rates)
LADDER = 2 ** np.arange(10, 21)


def table(risk, replications=200, seed=0, sizes=LADDER):
    n = np.repeat(sizes, replications).astype(float)
    return n, risk(n) * np.random.default_rng(seed).lognormal(0, 0.25, len(n))


@pytest.mark.parametrize("index", range(len(error_rates.FAMILIES)))
def test_error_rates(index):
    """A quick version: no count may be one that the required rate gives with probability below 0.001."""
    family, tables = error_rates.FAMILIES[index], 100
    rates = family.rates(tables, np.random.default_rng([1, index]))
    for key, (low, high) in family.must.items():
        assert stats.binom.ppf(0.001, tables, low / 100) <= rates[key] <= stats.binom.ppf(0.999, tables, high / 100)


def test_the_exponent_is_least_squares_once_the_log_factor_is_divided_out():
    n, error = table(lambda n: (np.log(n) / n) ** 0.4)
    fit, means = ss.fit_rate(n, error, "(log(n)/n)^(2/5)"), error.reshape(len(LADDER), -1).mean(axis=1)
    assert fit.exponent == pytest.approx(
        -np.polyfit(np.log(LADDER), np.log(means / np.log(LADDER) ** 0.4), 1)[0], abs=1e-4
    )
    assert fit.plain_exponent == pytest.approx(-np.polyfit(np.log(LADDER), np.log(means), 1)[0], abs=1e-4)
    assert fit.resolution == pytest.approx(0.07, abs=0.002)
    assert "n = 1,024 to 1,048,576" in fit.reason
    assert "0.07" in fit.reason


@pytest.mark.parametrize(
    ("risk", "claim", "sharpness"),
    [
        (lambda n: n**-0.4, "n^-0.4", "attained"),
        (lambda n: n**-0.4, "(log(n)/n)^0.4", "attained"),
        (lambda n: n**-0.6, "n^-0.4", "faster"),
        (lambda n: n**-0.4 * (1 + 10 * n**-0.2), "n^-0.4", "undecided"),
        (lambda n: n**-0.4 + 30 * n**-0.8, "n^-0.4", "undecided"),
    ],
)
def test_sharpness(risk, claim, sharpness):
    fit = ss.fit_rate(*table(risk), claim)
    assert (fit.verdict, fit.sharpness) == ("holds", sharpness)


def test_short_ladders_get_a_slope_and_no_verdict():
    sizes = np.array([100.0, 1000, 10_000, 100_000])
    risk = sizes**-0.5 * [1.001, 0.999, 1.002, 1]
    assert ss.fit_rate(*table(lambda n: n**-0.5, sizes=sizes[:2]), "n^-0.5").verdict == "inconclusive"
    assert ss.fit_rate(sizes[:3], risk[:3], "n^-0.5").verdict == "inconclusive"
    assert ss.fit_rate(sizes[:3], risk[:3], "n^-0.5", se=risk[:3] / 100).verdict == "holds"
    assert ss.fit_rate(*table(lambda n: n**-0.5, 10**5, sizes=[100, 120, 140]), "n^-0.5").verdict == "inconclusive"
    four = ss.fit_rate(sizes, risk, "n^-0.5")
    assert four.verdict == "holds"
    assert "residuals" in four.reason
    line = stats.linregress(np.log(sizes), np.log(risk))
    assert four.interval == pytest.approx(-line.slope + stats.t.ppf([0.025, 0.975], 2) * line.stderr)


@pytest.mark.parametrize(("failures", "verdict"), [(2, "holds"), (30, "inconclusive")])
def test_failures_are_counted_and_enough_of_them_withhold_the_verdict(failures, verdict):
    n, error = table(lambda n: n**-0.4)
    error[:failures] = [np.nan, np.inf] * (failures // 2)
    fit = ss.fit_rate(n, error, "n^-0.4")
    assert (fit.verdict, fit.failed[:2]) == (verdict, [failures, 0])
    assert f"{failures} of 200 at n = 1,024" in fit.reason


@pytest.mark.parametrize("risk", [lambda n: n**-0.4 + 0.004, lambda n: n**-0.6 + 0.0005, lambda n: 1 + 100 / n])
def test_plateaus_are_named(risk):
    assert "plateau" in ss.fit_rate(*table(risk), "n^-0.4").reason
    assert "plateau" not in ss.fit_rate(*table(lambda n: n**-0.2), "n^-0.4").reason


def test_a_mean_that_does_not_exist_gets_no_verdict_but_its_median_does():
    n = np.repeat(LADDER, 2000)
    error = np.random.default_rng(0).standard_cauchy(len(n)) ** 2 / n
    mean = ss.fit_rate(n, error, "1/n")
    assert (mean.verdict, mean.heavy_tails) == ("inconclusive", True)
    assert ss.fit_rate(n, error, "1/n", quantile=0.5).verdict == "holds"


def test_paired_errors_match_resampling_whole_replications():
    rng = np.random.default_rng(0)
    errors = np.cumsum(rng.normal(size=(400, 6)) * np.sqrt([1, 1, 2, 4, 8, 16]), axis=1) ** 2 / 4.0 ** np.arange(6)
    sizes = 100 * 2 ** np.arange(6)
    fit = ss.fit_rate(np.tile(sizes, 400), errors.ravel(), paired=np.repeat(np.arange(400), 6))
    resampled = [
        np.polyfit(np.log(sizes), np.log(errors[rng.integers(400, size=400)].mean(axis=0)), 1)[0] for _ in range(2000)
    ]
    assert fit.exponent_se == pytest.approx(np.std(resampled), rel=0.08)


def test_a_stochastic_part_that_the_bias_hides_is_found():
    """The noise falls as n^-0.16, but is far below the bias on this ladder."""
    fit = ss.run("lpr_ar1", {"noise": "fgn", "noise.hurst": 0.8, "noise.sd": 0.002, "sizes.max": 2**15}).fits[0]
    assert fit.exponent == pytest.approx(0.4, abs=0.02)
    assert (fit.verdict, fit.terms["bias"]["verdict"], fit.terms["stochastic"]["verdict"]) == (
        "violated",
        "holds",
        "violated",
    )
    assert "outside the theorem's assumptions" in fit.reason


@pytest.mark.parametrize(("sd", "verdict"), [(1, "holds"), (1e-4, "inconclusive")])
def test_a_bias_that_is_still_on_its_way_to_its_rate_is_no_violation(sd, verdict):
    """The bias at the boundary has a large term in h^3, so its exponent on the ladder is 0.345."""
    fit = ss.run("lpr_ar1", {"model.function": "exp(-x)*cos(4*x)", "noise.sd": sd}).fits[0]
    assert fit.terms["bias"]["exponent"] < 0.36
    assert (fit.verdict, fit.terms["bias"]["verdict"]) == (verdict, "holds")


def test_a_bias_that_the_noise_hides_is_found():
    """It is of order h. Dividing out the spare (log n)^0.2 adds 0.2 / ln n to its exponent."""
    overrides = {"model.function": "abs(x - 1/2)/20", "theory.bound": "h^2 + sqrt(log(n)/(n*h))"}
    fit = ss.run("lpr_ar1", overrides).fits[0]
    assert fit.exponent > 0.4
    assert (fit.verdict, fit.terms["bias"]["exponent"]) == ("violated", pytest.approx(0.2 + 0.2 * 0.1, abs=0.005))


def test_a_sticky_design_that_lags_is_no_violation():
    """Theorem 4.3 is true here, but at so small a bandwidth the fit alone would call it violated."""
    overrides = {"process.size": 1.5, "process.shape": "uniform", "process.sd": 3**-0.5, "bandwidth.scale": 0.25}
    fit = ss.run("regression_joint_long", overrides | {"sizes": [512, 2048, 8192, 32768], "replications": 4000}).fits[0]
    assert fit.interval[1] < fit.theory_exponent - 0.03
    assert fit.verdict == "inconclusive"


@pytest.mark.parametrize(("rate", "detected"), [("sqrt(log(log(n))/n)", False), ("n^-0.62", True)])
def test_pathwise_growth(rate, detected):
    fit = ss.verify(lambda n, rng: abs(rng.normal(size=n).mean()), rate, 2 ** np.arange(4, 14), nested=True)
    assert fit.pathwise["detected"] is detected
    assert ("no pathwise growth detected" in fit.reason) is not detected


def mean_error(n, rng):
    return ss.AR1(0.5).sample(n, rng).mean() ** 2


def test_precision_stops_at_its_target_and_spends_where_it_is_cheap():
    fit = ss.verify(mean_error, "1/n", 4 ** np.arange(4, 10), precision=0.02)
    assert 0.015 < np.ptp(fit.interval) / 2 <= 0.02
    assert fit.replications[0] > 2 * fit.replications[-1]
    capped = ss.verify(mean_error, "1/n", 4 ** np.arange(4, 7), precision=0.001, budget=300)
    assert "budget ran out" in capped.reason
    assert sum(capped.replications) < 1000


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"n": [1, 2]}, "lengths must be equal"),
        ({"n": [5, 5, 5]}, "only one sample size"),
        ({"n": [0, 10, 20]}, "^n "),
        ({"error": [1, -1, 1]}, "negative"),
        ({"rate": "h^2"}, "^rate "),
        ({"rate": 0.4}, "formula in n"),
        ({"quantile": 2}, "^quantile "),
        ({"tolerance": -1}, "^tolerance "),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        ss.fit_rate(**{"n": [10, 20, 40], "error": [3, 2, 1], **arguments})
