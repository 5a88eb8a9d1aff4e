"""The order of the rules, on records written by hand, and the numerics behind the limit."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest

from simstudy.plain import plain, typed
from simstudy.rates import posterior, verdict, wording
from simstudy.rates.assess import assess
from simstudy.rates.curve import from_summary
from simstudy.rates.fit import Fit, exit_code
from simstudy.rates.judge import judge
from simstudy.rates.record import EstimatedBias, ExactRisks, FarBias, Record
from simstudy.theory.reading import stated

SIZES = 2.0 ** np.arange(7, 15)
FAR = np.array([1e15, 1e18])


def judged(bias, noise, rate="n^-0.8", known_parts=True, **record):
    """The fit of a loss that is a fixed bias plus a noise, each a function of n."""
    n = np.repeat(SIZES, 400)
    stochastic = noise(n) * np.random.default_rng(0).gamma(16, 1 / 16, len(n))
    table = {"n": n, "loss": bias(n) + stochastic}
    if known_parts:
        table |= {"bias": bias(n), "stochastic": stochastic}
    return assess(table, Record(label="study", theory=stated(rate), **record))


def far_bias(bias):
    return FarBias(FAR.tolist(), bias(FAR).tolist())


def hidden(n):
    """Too slow for n^-0.8, and far below it on the ladder."""
    return 1e-4 * n**-0.4


def usual(n):
    return n**-0.8


def slow_until(exponent, size=1e5):
    """A bias of this exponent on the ladder, which turns to n^-0.8 at this size."""
    return lambda n: n**-exponent * np.maximum(n / size, 1) ** (exponent - 0.8)


def summary(risk, rate, se=0.01, sizes=SIZES, **record):
    """The fit of a risk that is known to a relative standard error."""
    curve = from_summary(sizes, risk(sizes), se * risk(sizes))
    return judge(curve, stated(rate).order, Record(label="study", **record))


CASES = {
    "infinite": lambda: judged(np.zeros_like, lambda n: np.where(n > 1000, np.inf, 1)),
    "flawed": lambda: judged(np.zeros_like, lambda n: np.where(n < 200, np.inf, usual(n))),
    "part_too_slow": lambda: judged(usual, hidden),
    "known_to_lag": lambda: summary(lambda n: n**-0.6, "n^-0.8", lag=0.2),
    "too_slow": lambda: summary(lambda n: n**-0.6, "n^-0.8"),
    "constant_too_large": lambda: summary(usual, "n^-0.8", constant=0.5),
    "may_hide_more": lambda: judged(hidden, usual, bandwidth_is_chosen=True),
    "falls_to_zero": lambda: summary(lambda n: np.where(n < 1000, 1000 / n, 0), "1/n"),
    "too_few_sizes": lambda: summary(usual, "n^-0.8", sizes=SIZES[:2]),
    "limit_in_doubt": lambda: summary(usual, "n^-0.8", se=0.3),
    "not_seen": lambda: summary(lambda n: np.array([47, 50, 51, 49, 45, 39, 34, 30]) / n, "n^-1.1", se=0.03),
    "rests_on_log": lambda: summary(lambda n: n**-0.5, "log(n)/n^0.55", se=0.05),
    "constant_in_doubt": lambda: summary(usual, "n^-0.8", se=0.03, constant=0.92),
    "meets_claim": lambda: summary(usual, "n^-0.8"),
}


@pytest.mark.parametrize("rule", verdict.RULES, ids=lambda rule: rule.name)
def test_each_rule_decides_a_case_and_has_its_words(rule):
    fit = CASES[rule.name]()
    assert (fit.rule, fit.verdict) == (rule.name, rule.verdict)
    assert fit.reason.startswith(wording.OPENINGS[rule.verdict])
    assert len(fit.reason.split(". ")) >= 2


def test_the_manual_lists_the_rules_in_their_order():
    manual = (Path(__file__).parents[1] / "docs/verdicts.md").read_text()
    listed = re.findall(r"^\| `(\w+)` \|.*\| `(holds|violated|inconclusive)` \|$", manual, re.MULTILINE)
    assert listed == [(rule.name, rule.verdict) for rule in verdict.RULES]


def test_a_bias_of_known_order_is_not_outvoted_by_an_exact_risk():
    exact = ExactRisks((hidden(SIZES) + usual(SIZES)).tolist())
    fit = judged(hidden, usual, far_bias=far_bias(hidden), exact=exact)
    assert fit.exact.agrees
    assert fit.verdict == "violated"
    assert fit.limit == pytest.approx(0.4, abs=5e-3)
    assert fit.exponent == pytest.approx(0.8, abs=0.02)


def test_a_hidden_stochastic_part_is_not_outvoted_by_an_exact_risk():
    fit = judged(usual, hidden, exact=ExactRisks((hidden(SIZES) + usual(SIZES)).tolist()))
    assert fit.verdict == "violated"
    assert fit.terms["bias"].verdict == "holds"


def test_a_bias_that_is_slow_on_the_ladder_is_excused_if_it_is_known_to_catch_up():
    assert judged(hidden, usual).verdict == "violated"
    assert judged(hidden, usual, far_bias=far_bias(lambda n: 1e-4 * slow_until(0.4)(n))).verdict == "holds"


def test_a_total_that_a_late_bias_slows_is_not_violated():
    late = judged(lambda n: n**-0.6, usual, far_bias=far_bias(slow_until(0.6)))
    assert late.verdict == "inconclusive"
    assert late.terms["bias"].verdict != "violated"
    assert judged(lambda n: n**-0.6, usual).verdict == "violated"


@pytest.mark.parametrize(
    ("exponent", "relative_se", "verdict"), [(0.4, 0.02, "violated"), (0.8, 0.02, "holds"), (0.4, 2, "holds")]
)
def test_an_estimated_bias_refutes_where_it_can_be_seen(exponent, relative_se, verdict):
    risk = 1e-4 * SIZES**-exponent
    estimated = EstimatedBias(SIZES.tolist(), risk.tolist(), (relative_se * risk).tolist())
    assert judged(lambda n: 1e-4 * n**-exponent, usual, known_parts=False, estimated_bias=estimated).verdict == verdict


def test_a_known_lag_excuses_only_as_much_as_it_explains():
    assert judged(np.zeros_like, lambda n: n**-0.7, lag=0.1).verdict == "inconclusive"
    assert judged(np.zeros_like, lambda n: n**-0.6, lag=0.1).verdict == "violated"


def test_a_part_that_is_zero_holds():
    assert judged(np.zeros_like, usual).terms["bias"].verdict == "holds"


def test_an_exact_risk_that_goes_far_decides():
    def risk(n):
        """Its exponent is 0.6 on the ladder, and 0.8 from n = 1e8."""
        return 1 / (n**0.6 + 0.03 * n**0.8)

    far = 10.0 ** np.arange(3, 25)
    fit = judged(np.zeros_like, risk, exact=ExactRisks(risk(SIZES).tolist(), far.tolist(), risk(far).tolist()))
    assert fit.exponent < 0.65
    assert fit.verdict == "holds"
    assert fit.basis == "exact risk"
    assert fit.exact.decides
    assert fit.limit_interval[0] < 0.8 < fit.limit_interval[1]


def test_a_simulation_that_misses_the_exact_risk_has_no_verdict():
    fit = judged(np.zeros_like, usual, exact=ExactRisks((1.2 * usual(SIZES)).tolist()))
    assert fit.verdict == "inconclusive"
    assert "misses the exact one" in fit.reason


def test_a_rough_truth_withholds_the_verdict():
    assert judged(np.zeros_like, usual, truth_error=0.01, power=2).verdict == "inconclusive"


def test_a_bound_far_above_the_risk_is_called_loose():
    assert judged(np.zeros_like, usual, "n^-0.5").basis == "loose bound"


def test_a_fit_reads_back_as_it_was_stored():
    fit = judged(usual, usual, exact=ExactRisks((2 * usual(SIZES)).tolist()))
    assert typed(json.loads(json.dumps(plain(fit))), Fit) == fit
    assert len(fit.losses) == 400 * len(SIZES)


@pytest.mark.parametrize(
    ("verdict", "sharpness", "expected", "code"),
    [
        ("holds", "undecided", "holds", 0),
        ("violated", None, None, 0),
        ("inconclusive", None, "not_violated", 0),
        ("holds", "faster", "attained", 1),
        ("holds", "attained", "violated", 1),
        ("holds", "undecided", "attained", 3),
        ("inconclusive", None, "holds", 3),
        ("failed", None, None, 4),
    ],
)
def test_exit_codes(verdict, sharpness, expected, code):
    assert exit_code([Fit(verdict=verdict, sharpness=sharpness, expected=expected)]) == code


def test_a_mixture_has_the_quantiles_of_its_draws():
    mixture = posterior.Mixture(np.array([0.7, 0.3]), np.array([0.0, 1.0]), np.array([0.1, 2.0]))
    rng = np.random.default_rng(0)
    draws = np.concatenate([rng.normal(0, 0.1, 700_000), rng.normal(1, 2, 300_000)])
    assert [mixture.low, mixture.median, mixture.high] == pytest.approx(np.quantile(draws, [0.02, 0.5, 0.98]), abs=0.02)


def test_the_posterior_is_that_of_dense_normal_likelihoods():
    """Each model's density is worked out in full, on a grid of exponents, with a very wide prior on the level."""
    x = np.log(SIZES)
    y = -0.5 * x + 0.3 * np.exp(-0.5 * (x - x[0])) + np.random.default_rng(0).normal(0, 0.02, len(x))
    found = posterior.Posterior(from_summary(SIZES, np.exp(y), 0.02 * np.exp(y))).exponent()

    prior = posterior.fitted_prior()
    exponents = np.linspace(0.35, 0.6, 26)
    means, *spreads = posterior._corrections(x)
    varied = sum(each[:, :, None] * each[:, None] for each in spreads)
    covariances = posterior._misfits(x)[:, None] + varied + 0.02**2 * np.eye(len(x)) + 1e4
    residuals = (y + exponents[:, None] * x)[:, None] - means
    squares = np.einsum("aci,wcij,acj->awc", residuals, np.linalg.inv(covariances), residuals, optimize=True)
    dense = np.exp(-squares / 2) / np.sqrt(np.linalg.det(covariances)) @ prior.corrections @ prior.wiggles
    density = found.density(exponents)
    assert density / density.sum() == pytest.approx(dense / dense.sum(), abs=5e-4)


def test_the_evidence_for_a_rate_is_the_same_by_either_route():
    """Candidates with a power of log n equal to their exponent are weighed directly, and the others by a density."""
    found = posterior.Posterior(from_summary(SIZES, (np.log(SIZES) / SIZES) ** 0.4, 0.001 * SIZES**-0.2))
    given = found.exponent(0.4)
    by_density = given.log_evidence + np.log(given.density(np.array([0.4])))
    assert found.log_evidence(np.array([0.4]), np.array([0.4])) == pytest.approx(by_density, abs=0.01)


@pytest.mark.parametrize("seed", range(60))
def test_odd_tables_get_an_answer_in_words(seed):
    rng = np.random.default_rng(seed)
    sizes = np.unique(np.round(3 * rng.choice([1.1, 2, 10]) ** np.arange(rng.choice([1, 2, 3, 4, 8, 20]))))
    n = np.repeat(sizes, rng.choice([1, 2, 30]))
    noise = rng.choice(
        [np.ones(len(n)), rng.standard_cauchy(len(n)) ** 2, rng.random(len(n)) < 0.1, rng.normal(0.3, 1, len(n))]
    )
    loss = rng.choice([1e-150, 1, 1e150]) * n ** rng.choice([-4, -0.5, 0, 1]) * noise
    loss[rng.random(len(n)) < rng.choice([0, 0.1, 1])] = rng.choice([0, np.nan, np.inf])
    rate = str(rng.choice(["n^-0.5", "1", "exp(-n/30)", "log(n)^2/n", "1/log(n)"]))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fit = assess({"n": n, "loss": loss}, Record(label="odd", theory=stated(rate), constant=seed % 2 or None))
        named = assess({"n": n, "loss": loss}, Record(label="odd"))
    assert fit.verdict in ("holds", "violated", "inconclusive")
    assert "nan" not in fit.reason + named.reason
