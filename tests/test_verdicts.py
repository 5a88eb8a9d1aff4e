"""Verdicts on risks whose rates are known. Each expected verdict follows from the formula beside it."""

import re

import numpy as np
import pytest
from scipy import integrate, stats

import simstudy as ss

LONG = 2 ** np.arange(10, 21)
JOURNAL = 50 * 2 ** np.arange(7)
FAR = 10.0 ** np.arange(3, 29)


def table(risk, replications=200, seed=0, sizes=LONG):
    """Losses that scatter by a quarter around the risk."""
    n = np.repeat(sizes, replications).astype(float)
    return n, risk(n) * np.random.default_rng(seed).lognormal(0, 0.25, len(n))


def fits(error, rate, sizes=JOURNAL, replications=500, seeds=10):
    """A fit for each seed. `error` draws a loss for each entry of an array of sizes."""
    n = np.repeat(sizes, replications).astype(float)
    return [ss.fit_rate(n, error(n, np.random.default_rng(seed)), rate, truth=0) for seed in range(seeds)]


def count(found, verdict):
    return sum(verdict in (fit.verdict, fit.sharpness) for fit in found)


def half_normal(n, rng):
    return np.abs(rng.normal(size=len(n)))


@pytest.mark.parametrize(
    ("risk", "rate", "answer", "least", "most"),
    [
        (lambda n: n**-0.4, "n^-0.4", "attained", 9, 10),
        (lambda n: (np.log(n) / n) ** 0.4, "(log(n)/n)^0.4", "holds", 9, 10),
        (lambda n: n**-0.6, "n^-0.4", "faster", 9, 10),
        (lambda n: n**-0.3, "n^-0.4", "violated", 9, 10),
        (lambda n: n**-0.4 + 0.004, "n^-0.4", "violated", 9, 10),
        (lambda n: n**-0.4 * (1 - 2 * n**-0.2), "n^-0.4", "violated", 0, 0),
        (lambda n: n**-0.4 + 30 * n**-0.8, "n^-0.4", "faster", 0, 0),
        (lambda n: n**-0.4 * (1 + 1.5 * n**-0.1), "n^-0.5", "holds", 0, 0),
        (lambda n: n**-0.6 + 0.0005, "n^-0.4", "holds", 0, 0),
        (lambda n: n**-0.4, "(log(n)/n)^0.4", "attained", 0, 1),
    ],
)
def test_an_answer_is_as_frequent_as_it_should_be(risk, rate, answer, least, most):
    found = [ss.fit_rate(*table(risk, seed=seed), rate, truth=0) for seed in range(10)]
    assert least <= count(found, answer) <= most


# The slope over the ladder


def test_the_exponent_is_least_squares_once_the_log_factor_is_divided_out():
    n, error = table(lambda n: (np.log(n) / n) ** 0.4)
    fit = ss.fit_rate(n, error, "(log(n)/n)^(2/5)")
    means = error.reshape(len(LONG), -1).mean(axis=1)
    divided = means / np.log(LONG) ** 0.4
    assert fit.exponent == pytest.approx(-np.polyfit(np.log(LONG), np.log(divided), 1)[0], abs=1e-4)
    assert fit.plain_exponent == pytest.approx(-np.polyfit(np.log(LONG), np.log(means), 1)[0], abs=1e-4)


def test_without_standard_errors_the_slope_has_the_interval_of_a_regression():
    sizes = np.array([100.0, 1000, 10_000, 100_000])
    risk = sizes**-0.5 * [1.001, 0.999, 1.002, 1]
    fit = ss.fit_rate(sizes, risk, "n^-0.5")
    line = stats.linregress(np.log(sizes), np.log(risk))
    assert fit.interval == pytest.approx(-line.slope + stats.t.ppf([0.025, 0.975], 2) * line.stderr)
    assert fit.verdict == "holds"
    assert "residuals" in fit.reason


def test_paired_errors_match_resampling_whole_replications():
    rng = np.random.default_rng(0)
    errors = np.cumsum(rng.normal(size=(400, 6)) * np.sqrt([1, 1, 2, 4, 8, 16]), axis=1) ** 2 / 4.0 ** np.arange(6)
    sizes = 100 * 2 ** np.arange(6)
    fit = ss.fit_rate(np.tile(sizes, 400), errors.ravel(), paired=np.repeat(np.arange(400), 6))
    resampled = np.array([errors[rng.integers(400, size=400)].mean(axis=0) for _ in range(2000)])
    slopes = np.polyfit(np.log(sizes), np.log(resampled).T, 1)[0]
    assert fit.exponent_se == pytest.approx(slopes.std(), rel=0.08)


def test_short_ladders_get_a_slope_and_no_verdict():
    sizes = np.array([100.0, 1000, 10_000])
    two = ss.fit_rate(*table(lambda n: n**-0.5, sizes=sizes[:2]), "n^-0.5")
    assert two.verdict == "inconclusive"
    assert two.exponent == pytest.approx(0.5, abs=0.05)
    assert two.limit is None
    assert ss.fit_rate(sizes, sizes**-0.5, "n^-0.5").verdict == "inconclusive"
    assert ss.fit_rate(sizes, sizes**-0.5, "n^-0.5", se=sizes**-0.5 / 100).verdict == "holds"
    assert "span" in ss.fit_rate(*table(lambda n: n**-0.5, 5000, sizes=[100, 120, 140]), "n^-0.5").reason


# The limit


def test_a_slope_that_falls_to_its_limit_does_not_pass_a_faster_claim():
    """The mean is 20/(n - 21), whose slope over this ladder is 1.11."""
    found = fits(lambda n, rng: rng.chisquare(20, len(n)) / rng.chisquare(n - 19), "n^-1.05")
    assert min(fit.exponent for fit in found) > 1.05
    assert count(found, "holds") <= 1


def test_the_interval_follows_a_falling_slope():
    sizes = np.array([100, 200, 500, 1000, 2000.0])
    fit = ss.fit_rate(sizes, sizes**-0.7 + 10 / sizes, "n^-0.8")
    assert fit.exponent > 0.85
    assert fit.limit_interval[0] < 0.7 < fit.limit_interval[1]
    assert fit.verdict == "inconclusive"
    assert "replications" not in fit.reason


@pytest.mark.parametrize("seed", range(10))
def test_the_words_and_the_numbers_agree(seed):
    rng = np.random.default_rng(seed)
    size, speed = rng.uniform([-0.5, 0.2], [2, 1])
    claimed = round(rng.uniform(0.42, 0.58), 2)
    n, error = table(lambda n: n**-0.5 * (1 + size * (n / 100) ** -speed), seed=seed)
    fit = ss.fit_rate(n, error, f"n^-{claimed}")
    low, high = fit.limit_interval
    assert f"{fit.limit:.3f} (95% interval {low:.3f} to {high:.3f})" in fit.reason
    assert fit.resolution >= claimed - low
    assert fit.tolerance <= 0.03
    if fit.verdict == "holds":
        assert high >= claimed
    if fit.verdict == "violated":
        assert high < claimed
    if fit.sharpness == "attained":
        assert low <= claimed


def test_the_units_of_the_loss_and_the_index_do_not_matter():
    n, error = table(lambda n: n**-0.5 * (1 + 9 * n**-0.5))
    fit = ss.fit_rate(n, error, "n^-0.5")
    rescaled = ss.fit_rate(1000 * n, 1e-20 * error, "n^-0.5")
    falling = ss.fit_rate({"dt": 1 / n}, error, "dt^0.5")
    assert rescaled.limit_interval == pytest.approx(fit.limit_interval, abs=1e-4)
    assert falling.limit_interval == pytest.approx(fit.limit_interval, abs=1e-4)
    assert falling.sizes == (1 / LONG).tolist()
    assert "dt = 0.000976562 to 9.53674e-7" in falling.reason


def test_a_ladder_of_many_sizes():
    sizes = np.unique(np.geomspace(100, 10**6, 600).round())
    fit = ss.fit_rate(*table(lambda n: n**-0.5, 1, sizes=sizes), "n^-0.6")
    assert fit.limit == pytest.approx(0.5, abs=0.02)
    assert fit.verdict == "violated"


def test_no_number_of_replications_narrows_the_interval_as_larger_sizes_do():
    def width(sizes):
        return np.ptp(ss.fit_rate(sizes, sizes**-0.5, "n^-0.5", se=1e-6 * sizes**-0.5).limit_interval)

    assert width(JOURNAL) > 0.04
    assert width(FAR) < 0.006


def test_a_reason_is_two_sentences_and_names_the_size_that_settles_it():
    def noisy(sizes):
        return ss.fit_rate(sizes, sizes**-0.5, "n^-0.55", se=0.05 * sizes**-0.5)

    short = noisy(JOURNAL)
    answer, advice = short.reason.split(". ")
    assert short.verdict == "inconclusive"
    assert "95% interval" in answer
    needed = float(re.search(r"a ladder to about n = ([\d,]+)", advice.lower())[1].replace(",", ""))
    assert noisy(50 * 2.0 ** np.arange(np.log2(needed / 50) + 1)).verdict == "violated"


# A violation must be seen


def test_a_dip_and_a_recovery_are_no_violation():
    sizes = 10.0 ** np.arange(2, 6)
    risk = sizes**-0.2 * [1.1, 0.85, 0.88, 1]
    assert ss.fit_rate(sizes, risk, "n^-0.2", se=risk / 200).verdict != "violated"


def test_a_ratio_that_falls_to_its_limit_and_stays_is_no_violation():
    """Averaged stochastic gradients for least squares in five dimensions: n times the risk tends to 5."""
    rng = np.random.default_rng(0)
    checkpoints = np.geomspace(100, 30_000, 15).astype(int)
    iterate, total, losses = np.ones((100, 5)), 0, []
    for t in range(1, checkpoints[-1] + 1):
        x = rng.standard_normal(iterate.shape)
        residual = np.einsum("ij,ij->i", x, iterate) + rng.standard_normal(len(x))
        iterate = iterate - 0.2 * t**-0.6 * x * residual[:, None]
        total += iterate
        if t in checkpoints:
            losses.append(np.sum((total / t) ** 2, axis=1))
    fit = ss.fit_rate(checkpoints, np.transpose(losses), "1/n")
    assert fit.ratio[0] > 3 * fit.ratio[-1]
    assert fit.verdict != "violated"


def test_the_coverage_error_of_a_t_interval_is_not_held_against_its_rate():
    """The error is of order 1/n, but for exponential data it reaches that rate late, where noise has hidden it."""
    rng = np.random.default_rng(0)
    sizes = 8 * 2 ** np.arange(6)
    coverages = []
    for n in sizes:
        x = rng.standard_exponential((40_000, n), np.float32)
        coverages.append(np.mean(abs(x.mean(axis=1) - 1) < stats.t.ppf(0.975, n - 1) * x.std(axis=1, ddof=1) / n**0.5))
    found = [
        ss.fit_rate(sizes, abs(seen - 0.95), "1/n", se=np.sqrt(seen * (1 - seen) / 12_000))
        for seen in rng.binomial(12_000, coverages, (40, len(sizes))) / 12_000
    ]
    assert count(found, "violated") <= 1


def test_a_ratio_that_creeps_up_as_a_bias_arrives_is_no_violation():
    """A jump by local lines at h = n^(-1/5): a bias h^2 (1 - h) that is still on its way, beside the noise."""
    sizes = 250 * 2 ** np.arange(6)
    h = sizes**-0.2
    for count in (200, 3200, 50_000):
        bias = np.repeat(h**2 * (1 - 0.9 * h), count)
        error = np.random.default_rng(count).normal(bias, np.repeat(0.2 * h**2, count))
        fit = ss.fit_rate(np.repeat(sizes, count), abs(error), "n^(-2/5)")
        assert fit.exponent < 0.35
        assert fit.verdict != "violated"


def test_a_steep_growth_is_seen_although_the_exponent_creeps_up():
    """Hodges' estimator at its worst parameter. At two sizes the loss is constant."""
    sizes = 10.0 ** np.arange(2, 9)
    ratio = np.array([5.2, 18.9, 64.5, 247, 785, 2385, 8244])
    se = np.array([0.27, 0.73, 2.4, 3.7, 0, 0, 250])
    assert ss.fit_rate(sizes, ratio / sizes, "1/n", se=se / sizes).verdict == "violated"


# Nothing is extrapolated in the claim's favour


def test_a_slope_that_is_still_rising_supports_no_faster_claim():
    """As for averaged stochastic gradients in a logistic model, n times the risk has a hump before it settles."""
    sizes = np.array([100, 250, 500, 1000, 2500, 5000])
    risk = np.array([47, 51, 50, 45, 37, 33]) / sizes
    for seed in range(10):
        seen = risk * np.random.default_rng(seed).lognormal(0, 0.03, len(sizes))
        assert ss.fit_rate(sizes, seen, "1/n", se=0.03 * risk).sharpness != "faster"
        assert ss.fit_rate(sizes, seen, "n^-1.1", se=0.03 * risk).verdict != "holds"


def test_a_slow_rate_does_not_hold_while_the_interval_includes_no_convergence():
    """As for the relative error of a cross-validated bandwidth."""
    found = fits(lambda n, rng: half_normal(n, rng) * n**-0.1, "n^-0.04", replications=300)
    doubtful = [fit for fit in found if fit.limit_interval[0] <= 0]
    assert doubtful
    assert count(doubtful, "holds") == 0


def test_a_bound_is_loose_only_where_the_limit_is_shown_to_be_faster():
    found = fits(lambda n, rng: half_normal(n, rng) / n**0.5, "n^-0.5", replications=20, seeds=30)
    assert {fit.basis for fit in found} == {"simulation"}


# Signed losses


def test_the_mean_of_a_signed_loss_is_judged():
    """Realised regret: n^(2/3) on average, and often negative."""
    n = np.repeat(JOURNAL, 4000).astype(float)
    regret = n ** (2 / 3) * np.random.default_rng(0).normal(1, 2, len(n))
    fit = ss.fit_rate(n, regret, "n^(2/3)")
    assert fit.risk == pytest.approx(regret.reshape(len(JOURNAL), -1).mean(axis=1))
    assert fit.risk_se == pytest.approx(stats.sem(regret.reshape(len(JOURNAL), -1), axis=1), rel=0.01)
    assert sum(fit.failed) == 0
    assert fit.limit_interval[0] < -2 / 3 < fit.limit_interval[1]
    assert ss.fit_rate(n, regret, "n^(1/3)").verdict == "violated"


def test_a_negative_mean_is_judged_by_its_size_and_one_near_zero_only_bounds():
    n = np.repeat(JOURNAL, 1000).astype(float)
    noise = np.random.default_rng(0).normal(size=len(n))
    negative = ss.fit_rate(n, (noise - 1) * n**-0.5, "1/n", loss="signed")
    assert negative.verdict == "violated"
    assert "absolute value" in negative.reason
    nothing = ss.fit_rate(n, noise, "1/n", loss="signed")
    assert (nothing.rule, nothing.sizes_used) == ("too_few_sizes", [])


# Naming the rate, and its constant


@pytest.mark.parametrize(
    ("risk", "sizes", "exponent", "log_power"),
    [
        (lambda n: n ** (-1 / 3), LONG, 1 / 3, 0),
        (lambda n: (1 + 30 / n) / n, JOURNAL, 1, 0),
        (lambda n: n**0.5, JOURNAL, -0.5, 0),
        (lambda n: np.log(n) / n, FAR, 1, 1),
        (lambda n: (np.log(n) / n) ** 0.25, FAR, 0.25, 0.25),
        (lambda n: 1 / np.log(n), FAR, 0, -1),
    ],
)
def test_the_first_candidate_is_the_rate_and_can_be_claimed(risk, sizes, exponent, log_power):
    n, error = table(risk, 1000, sizes=sizes)
    fit = ss.fit_rate(n, error, truth=0)
    first = fit.candidates[0]
    probabilities = [each.probability for each in fit.candidates]
    assert (first.exponent, first.log_power) == pytest.approx((exponent, log_power))
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities[:-1]) < 0.9 <= sum(probabilities) <= 1 + 1e-9
    assert fit.reason.startswith(f"The rate is probably {first.rate} (")
    assert fit.reference == first.rate
    assert fit.constant_interval[0] < np.exp(0.25**2 / 2) < fit.constant_interval[1]
    assert ss.fit_rate(n, error, first.rate, truth=0).verdict == "holds"


def test_an_exponent_that_is_no_simple_fraction_is_not_given_one():
    fit = ss.fit_rate(*table(lambda n: n**-0.465, sizes=FAR))
    assert not fit.candidates[0].simple
    assert fit.candidates[0].exponent == pytest.approx(0.465, abs=0.002)
    assert "no simple fraction" in fit.reason


def test_a_step_size_names_its_order():
    n, error = table(lambda n: 3 * n**-2.0, sizes=2 ** np.arange(3, 11))
    assert ss.fit_rate({"h": 1 / n}, error).candidates[0].rate == "h^2"


@pytest.mark.parametrize("rate", ["1/n", "log(n)/n", "exp(-n/1000)"])
def test_a_violated_claim_is_told_what_the_data_suggest(rate):
    n, error = table(lambda n: n**-0.5)
    fit = ss.fit_rate(n, error, rate)
    assert fit.verdict == "violated"
    assert "suggest that the rate is probably n^(-1/2)" in fit.reason
    assert fit.candidates == ss.fit_rate(n, error).candidates
    assert fit.constant is None


def test_the_constant_allows_for_the_approach():
    """n times the mean is 20 n/(n - 21), which is still 22 at the top."""
    found = fits(lambda n, rng: rng.chisquare(20, len(n)) / rng.chisquare(n - 19), "1/n", 30 * 2 ** np.arange(4), 5000)
    assert all(fit.ratio[-1] > 21.5 for fit in found)
    assert all(fit.constant_interval[0] < 20 < fit.constant_interval[1] for fit in found)


@pytest.mark.parametrize(
    ("rate", "constant", "verdict", "sharpness"),
    [
        ("n^(-1/2)", 0.798, "holds", "attained"),
        ("3*n^(-1/2)", 0.798, "holds", "attained"),
        ("n^(-1/2)", 1, "holds", "undecided"),
        ("n^(-1/2)", 0.7, "violated", None),
        ("n^(-1/4)", 0.01, "holds", "faster"),
        ("n^(-3/4)", 1000, "violated", None),
    ],
)
def test_a_claimed_constant_is_judged(rate, constant, verdict, sharpness):
    """A half-normal has the mean 0.798."""
    n = np.repeat(10.0 ** np.arange(2, 8), 20_000)
    fit = ss.fit_rate(n, half_normal(n, np.random.default_rng(0)) / n**0.5, rate, constant=constant)
    assert (fit.verdict, fit.sharpness) == (verdict, sharpness)


# The tolerance


def test_the_tolerance_tightens_on_a_long_ladder():
    n, error = table(lambda n: n**-0.4, sizes=FAR)
    assert ss.fit_rate(n, error, "n^-0.4").tolerance < 0.006
    assert ss.fit_rate(n, error, "n^-0.41").verdict == "violated"
    assert ss.fit_rate(n, error, "n^-0.41", tolerance=0.03).verdict == "holds"


@pytest.mark.parametrize("tolerance", [None, 0.03])
@pytest.mark.parametrize("rate", ["log(n)^(-1/4)", "n^-0.02"])
def test_no_tolerance_swallows_a_claim(rate, tolerance):
    n, error = table(np.ones_like, 2000)
    assert ss.fit_rate(n, error, rate, tolerance=tolerance, truth=0).verdict != "holds"


# Log factors


def test_a_large_log_factor_is_not_taken_on_trust():
    assert count(fits(lambda n, rng: half_normal(n, rng) / n**0.5, "log(n)^2/n^0.8"), "holds") == 0


def test_a_spare_log_factor_does_not_pay_for_a_faster_power():
    assert count(fits(lambda n, rng: half_normal(n, rng) / n**0.5, "log(n)/n^0.55"), "holds") <= 1


def test_a_loose_claim_with_a_log_factor_is_not_attained():
    """The largest spacing of n uniforms is of order log(n)/n."""
    found = fits(lambda n, rng: (np.log(n) + rng.gumbel(size=len(n))) / n, "log(n)/n^0.9")
    assert count(found, "attained") == 0
    assert count(found, "violated") == 0


def test_the_resolution_includes_a_log_factor_that_is_not_confirmed():
    """Dividing out (log n)^0.4 adds 0.4 / log n, or 0.04, to the exponent."""
    fit = ss.fit_rate(*table(lambda n: (np.log(n) / n) ** 0.4), "(log(n)/n)^0.4")
    assert fit.verdict == "holds"
    assert fit.resolution > 0.04
    assert "up to the log factor" in fit.reason


@pytest.mark.parametrize("constant", [-1, 1, 2.5, 5])
def test_a_constant_beside_the_log_is_allowed_for(constant):
    sizes = 2.0 ** np.arange(3, 14)
    fit = ss.fit_rate(sizes, (np.log(sizes) + constant) / sizes, "log(n)/n")
    assert fit.limit == pytest.approx(1, abs=0.01)
    assert fit.sharpness == "attained" or (constant == 5 and fit.rule == "rests_on_log")


def test_a_far_ladder_measures_the_log_factor():
    n, error = table(lambda n: (np.log(n) / n) ** 0.4 + 9 * n**-0.6, 100, sizes=FAR)
    fit = ss.fit_rate(n, error, "(log(n)/n)^0.4")
    assert fit.sharpness == "attained"
    assert np.ptp(fit.limit_interval) <= 0.01
    assert 0 < fit.log_power_interval[0] < 0.4 < fit.log_power_interval[1]
    assert ss.fit_rate(n, error, "n^-0.4").verdict == "violated"


def test_a_far_ladder_is_not_left_open_by_a_log_factor_that_it_barely_needs():
    """With most of the claimed power of log n, the claim is true and its log factor is worth 0.01 in the exponent."""
    fit = ss.fit_rate(*table(lambda n: np.log(n) ** 0.3 / n**0.4, 100, sizes=FAR[::2]), "(log(n)/n)^0.4")
    assert fit.verdict == "holds"


def test_a_logarithmic_rate_holds_and_is_no_plateau():
    fit = ss.fit_rate(*table(lambda n: 1 / np.log(n), 2000), "1/log(n)")
    assert fit.verdict == "holds"
    assert not fit.plateau
    assert "tend to 0" not in fit.reason


# Other orders


@pytest.mark.parametrize(
    ("risk", "rate", "verdict"),
    [
        (lambda n: 0.9**n, "0.9^n", "holds"),
        (lambda n: 0.9**n, "0.89^n", "violated"),
        (lambda n: 0.9**n, "1/n", "holds"),
        (lambda n: n**-3, "exp(-n/32)", "violated"),
        (lambda n: stats.norm.sf(n**0.5 / 4), "exp(-n/32)", "holds"),
        (lambda n: 1 + 1 / n, "1", "holds"),
        (lambda n: n**0.2, "1", "violated"),
        (lambda n: 20 / (n - 21), "1/(n-21)", "holds"),
        (lambda n: n * np.log(n), "n*log(n)", "holds"),
        (lambda n: n**1.5, "n*log(n)", "violated"),
    ],
)
def test_exponential_constant_and_growing_rates(risk, rate, verdict):
    assert ss.fit_rate(JOURNAL, risk(JOURNAL.astype(float)), rate, truth=0).verdict == verdict


def test_geometric_convergence_meets_a_power_although_it_starts_slower():
    sizes = 2.0 ** np.arange(1, 9)
    assert ss.fit_rate(sizes, 0.9**sizes, "1/n").verdict == "holds"


def test_a_slope_that_keeps_steepening_refutes_no_power():
    """exp(-n/32) is below every power of n in the end."""
    sizes = np.array([5, 10, 20, 40, 80.0])
    assert ss.fit_rate(sizes, np.exp(-sizes / 32), "n^-6").verdict == "inconclusive"


@pytest.mark.parametrize("risk", [lambda n: n**-0.4 + 0.004, lambda n: n**-0.6 + 0.0005, lambda n: 1 + 100 / n])
def test_plateaus_are_named(risk):
    assert ss.fit_rate(*table(risk), "n^-0.4", truth=0).plateau


def test_a_slow_power_is_no_plateau():
    assert not ss.fit_rate(*table(lambda n: n**-0.2), "n^-0.4").plateau


# Errors with no randomness, and errors that end in rounding, noise or zeros


def simpson(n):
    return abs(integrate.simpson(np.cos(np.linspace(0, 1, n + 1)), dx=1 / n) - np.sin(1))


@pytest.mark.parametrize(("rate", "verdict"), [("n^-4", "holds"), ("n^-5", "violated")])
def test_rounding_error_is_named_and_left_out(rate, verdict):
    sizes = 2 ** np.arange(2, 16)
    fit = ss.fit_rate(sizes, [simpson(n) for n in sizes], rate)
    assert fit.verdict == verdict
    assert fit.limit == pytest.approx(4, abs=0.01)
    assert "Rounding error" in fit.reason
    assert max(fit.sizes_used) <= 1024


@pytest.mark.parametrize(
    ("error", "rate", "top"),
    [
        (lambda n: (np.sin(1 + 1 / n) - np.sin(1 - 1 / n)) * n / 2 - np.cos(1), "n^-2", 8),
        (lambda n: (np.exp(1 + 1 / n) - np.e) * n - np.e, "1/n", 13),
    ],
    ids=["central", "forward"],
)
def test_rounding_error_that_grows(error, rate, top):
    sizes = 10.0 ** np.arange(1, top + 1)
    assert ss.fit_rate(sizes, np.abs(error(sizes)), rate).verdict == "holds"


def test_a_smooth_plateau_is_not_excused_as_rounding():
    sizes = 2.0 ** np.arange(2, 16)
    fit = ss.fit_rate(sizes, sizes**-4 + 1e-9, "n^-4", truth=0)
    assert fit.verdict == "violated"
    assert "ounding" not in fit.reason


def test_a_deterministic_error_holds_with_no_call_for_replications():
    """The weak error of Euler's scheme, whose slope rises from 0.7 to 1."""
    sizes = np.repeat(2 ** np.arange(2, 10), 2)
    fit = ss.fit_rate(sizes, np.exp(2) - (1 + 2 / sizes) ** sizes, "1/n")
    assert fit.verdict == "holds"
    assert "more replications" not in fit.reason


def test_an_oscillation_that_dies_out_does_not_cloud_the_limit():
    h = np.geomspace(0.1, 0.001, 21)
    fit = ss.fit_rate({"h": h}, h**2 * np.exp(8 * h * np.sin(1 / h)), "h^2")
    assert fit.verdict == "holds"


def test_sizes_lost_in_their_noise_are_named_and_refute_nothing():
    sizes = 2.0 ** np.arange(1, 8)
    se = np.full(len(sizes), 0.002)
    for seed in range(30):
        fit = ss.fit_rate(sizes, np.abs(np.random.default_rng(seed).normal(sizes**-2, se)), "n^-2", se=se)
        assert fit.verdict != "violated"
        assert "lost in its own noise" in fit.reason


def test_a_risk_that_reaches_zero_meets_a_loose_claim():
    """A test's error of the second kind falls exponentially."""
    found = fits(lambda n, rng: 1.0 * (rng.normal(size=len(n)) > n**0.5 / 4), "1/n", 10 * 2 ** np.arange(7), 2000)
    assert count(found, "holds") == len(found)


def test_zeros_from_too_few_replications_prove_nothing():
    found = fits(lambda n, rng: 1.0 * (rng.random(len(n)) < 3 / n), "n^-1.3", 10 * 2 ** np.arange(10), 200)
    assert count(found, "holds") == 0


def test_a_printed_zero_may_have_been_rounded():
    sizes = 2.0 ** np.arange(1, 8)
    assert ss.fit_rate(sizes, (sizes**-2).round(3), "n^-3").verdict != "holds"


# Failures, infinities and heavy tails


def spoiled(value, where, count):
    """A true claim's losses, with `count` of the 200 at the size `where` replaced."""
    n, error = table(lambda n: n**-0.4)
    error[np.flatnonzero(n == where)[:count]] = value
    return n, error


@pytest.mark.parametrize(
    ("where", "failed", "options", "verdict"),
    [
        (LONG[0], 2, {}, "holds"),
        (LONG[0], 30, {}, "inconclusive"),
        (LONG[-2], 2, {}, "inconclusive"),
        (LONG[-2], 2, {"failures": 0.01}, "holds"),
        (LONG[-2], 3, {"failures": 0.01}, "inconclusive"),
        (LONG[-2], 30, {"failures": 0.2}, "holds"),
        (LONG[-2], 2, {"quantile": 0.5}, "holds"),
    ],
)
def test_failures_are_counted_and_can_withhold_the_verdict(where, failed, options, verdict):
    fit = ss.fit_rate(*spoiled(np.nan, where, failed), "n^-0.4", **options)
    assert fit.verdict == verdict
    assert sum(fit.failed) == failed
    assert f"{failed} of 200 at n = {where:,}" in fit.reason


def test_a_few_failures_do_not_save_a_false_claim():
    assert ss.fit_rate(*spoiled(np.nan, LONG[-1], 2), "n^-0.6").verdict == "violated"


def test_one_infinite_loss_makes_the_mean_infinite():
    fit = ss.fit_rate(*spoiled(np.inf, LONG[0], 1), "n^-0.4")
    assert fit.verdict == "inconclusive"
    assert fit.risk[0] == np.inf
    assert sum(fit.failed) == 0


def test_a_quantile_counts_infinite_losses_as_the_largest():
    n, error = table(lambda n: n**-0.4)
    error[::10] = np.inf
    median = ss.fit_rate(n, error, "n^-0.4", quantile=0.5)
    assert median.risk == pytest.approx(np.median(error.reshape(len(LONG), -1), axis=1))
    assert median.verdict == "holds"
    assert ss.fit_rate(n, error, "n^-0.4").verdict == "violated"
    assert ss.fit_rate(n, error, "n^-0.4", quantile=0.95).verdict == "violated"


def test_a_mean_that_does_not_exist_gets_no_verdict_but_its_median_does():
    n = np.repeat(LONG, 4000)
    error = np.random.default_rng(0).standard_cauchy(len(n)) ** 2 / n
    mean = ss.fit_rate(n, error, "1/n")
    assert mean.verdict == "inconclusive"
    assert mean.heavy_tails
    assert "weaker claim" in mean.reason
    assert ss.fit_rate(n, error, "1/n", quantile=0.5).verdict == "holds"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"n": [1, 2]}, "lengths must be equal"),
        ({"constant": 0, "rate": "1/n"}, "^constant "),
        ({"quantile": 2}, "^quantile "),
        ({"tolerance": -1}, "^tolerance "),
        ({"failures": 1}, "^failures "),
    ],
)
def test_bad_arguments_are_named(arguments, named):
    with pytest.raises(ValueError, match=named):
        ss.fit_rate(**{"n": [10, 20, 40], "error": [3, 2, 1], **arguments})


def test_one_step_of_a_tiny_stall_is_no_violation():
    """A solver of order 2 whose rounding, which grows with n, first shows at the last size."""
    sizes = np.array([8, 32, 128, 512, 2048, 8192, 32768, 131072.0])
    assert ss.fit_rate(sizes, sizes**-2 + 1.4e-20 * sizes**2, "n^-2").verdict != "violated"
