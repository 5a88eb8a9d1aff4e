"""Bandwidth rules on users' arrays and in studies, and the estimators that own them."""

import pickle
from functools import partial

import dense
import numpy as np
import pytest
from scipy import stats

import simstudy as ss
from simstudy.estimators.bandwidth import Context
from simstudy.estimators.base import CurveEstimator, PlainEstimator
from simstudy.estimators.custom import adopt

RULES = ["cv", "rule_of_thumb"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("kernel", "constant"), [("gaussian", 1.0592), ("epanechnikov", 2.3449)])
def test_the_rule_of_thumb_has_silvermans_constants(rng, kernel, constant):
    z = 3 * rng.standard_t(5, 800)
    spread = min(z.std(), stats.iqr(z) / 1.349)
    fit = ss.kernel_density(z, [0], "rule_of_thumb", kernel)
    assert fit.bandwidth == pytest.approx(constant * spread * 800**-0.2, rel=1e-4)


@pytest.mark.parametrize("rule", RULES)
def test_each_estimator_uses_the_bandwidth_that_it_reports(rng, rule):
    z = rng.normal(size=(3, 200))
    y = np.sin(2 * z) + rng.normal(0, 0.3, z.shape)
    at = [-1, 0, 0.5]
    for call in (
        partial(ss.kernel_density, z[0], at),
        partial(ss.nadaraya_watson, z[0], y[0], at),
        partial(ss.local_polynomial, z[0], y[0], at, derivative=1),
        partial(ss.local_polynomial, np.sort(z[0]), y[0], at, rho="estimate"),
        partial(ss.panel_mean, z, y, at),
    ):
        fit = call(rule)
        np.testing.assert_array_equal(fit, call(fit.bandwidth))


@pytest.mark.parametrize("rule", RULES)
def test_each_coordinate_gets_a_bandwidth_in_its_own_units(rng, rule):
    z = rng.normal(size=(400, 2))
    units = np.array([1, 1000])
    plain = ss.kernel_density(z, [0, 0], rule).bandwidth
    np.testing.assert_allclose(ss.kernel_density(z * units, [0, 0], rule).bandwidth, plain * units, rtol=1e-6)


def test_cross_validation_minimises_the_dense_score(rng):
    n = 600
    x = rng.random(n)
    y = np.sin(12 * x) + rng.normal(0, 0.3, n)
    stretch, step = np.divmod(np.arange(n), 24)  # four blocks of round(log n)
    low, high = np.quantile(x, [0.01, 0.99])
    scored = (step >= 6) & (step < 18) & (x >= low) & (x < high)

    def score(h):
        total = 0
        for fold in range(4):
            out = stretch % 4 == fold
            weights = dense.weights(x[~out], x[out & scored], h, "gaussian")
            total += np.square(y[out & scored] - weights @ y[~out] / weights.sum(axis=1)).sum()
        return total

    best = min(np.geomspace(0.005, 0.1, 100), key=score)
    assert ss.nadaraya_watson(x, y, [0.5], "cv", "gaussian").bandwidth == pytest.approx(best * 0.75**0.2, rel=0.06)


def test_summing_each_fold_once_equals_fitting_the_rest(rng):
    x = rng.normal(size=500)
    y = np.cos(2 * x) + rng.normal(0, 0.3, 500)
    own = adopt(lambda x, y, at, bandwidth: ss.local_polynomial(x, y, at, bandwidth))
    chosen = [ss.CrossValidation().value(Context(500, 1, 1, estimator), x, y) for estimator in (ss.LPR(), own)]
    assert chosen[0] == pytest.approx(chosen[1], rel=1e-8)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("z", [[1.0] * 50, [0.1] * 50, [0.3, 0.1 + 0.2] * 25, [[0.7, t] for t in range(50)]])
def test_data_without_spread_are_named(rule, z):
    with pytest.raises(ss.InputError, match="no spread"):
        ss.kernel_density(z, np.array(z)[:1], rule)


def test_the_spread_of_long_data_that_seldom_move_is_found():
    z = np.zeros(200_000)
    z[1] = 1
    assert ss.kernel_density(z, [0], "rule_of_thumb").bandwidth == pytest.approx(2.3449 * z.std() * 2e5**-0.2, 1e-4)


@pytest.mark.parametrize(
    "change",
    [
        lambda z: z.round(1),
        lambda z: (4 * z).round() / 4,
        lambda z: np.sort(z.round(1)),
        lambda z: np.array([float(f"{value:.2g}") for value in z]),
        np.sort,
    ],
    ids=["one decimal", "quarters", "rounded and sorted", "two digits", "sorted"],
)
def test_rounding_and_sorting_leave_cross_validation_near_the_best_bandwidth(rng, change):
    """Its choice is noisy on any data, so the median is compared."""
    chosen = [ss.kernel_density(change(rng.normal(size=1000)), [0], "cv").bandwidth for _ in range(40)]
    assert np.median(chosen) == pytest.approx(2.3449 * 1000**-0.2, rel=0.3)


@pytest.mark.parametrize(
    "tied",
    [
        lambda z: np.tile(z, 3),
        lambda z: np.where(z > 1, 1.0, z),
        lambda z: np.where(np.arange(len(z)) % 3, z, z.round()),
    ],
    ids=["repeated records", "censored", "heaped"],
)
def test_ties_that_collapse_cross_validation_are_named(rng, tied):
    with pytest.raises(ss.InputError, match="tied values"):
        ss.kernel_density(tied(rng.normal(size=1003)), [0], "cv")


@pytest.mark.parametrize("arrange", [np.asarray, np.sort])
def test_a_regression_on_whole_numbers_is_defined_between_them(rng, arrange):
    x = arrange(rng.integers(0, 10, 2000))
    y = np.sin(2 * x) + rng.normal(0, 0.1, 2000)
    assert np.isfinite(ss.local_polynomial(x, y, np.linspace(0, 9, 91), "cv")).all()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("degree", [0, 1, 2])
def test_a_regression_on_three_distinct_values_is_defined_at_them_and_between(rng, rule, degree):
    x = rng.integers(0, 3, 3000)
    at = np.linspace(0, 2, 9)
    y = 1 + (degree > 0) * x + rng.normal(0, 0.1, len(x))
    np.testing.assert_allclose(ss.local_polynomial(x, y, at, rule, degree), 1 + (degree > 0) * at, atol=0.02)


@pytest.mark.parametrize("rule", RULES)
def test_a_chosen_bandwidth_that_gives_no_estimate_says_so(rng, rule):
    x = rng.integers(0, 3, 300)
    y = rng.normal(size=300)
    for call in (
        partial(ss.local_polynomial, x, y, [0, 1, 2], degree=3),
        partial(ss.nadaraya_watson, x, y, [50]),
        partial(ss.panel_mean, x.reshape(3, -1), y.reshape(3, -1), [50]),
    ):
        with pytest.warns(RuntimeWarning, match="enough distinct values"):
            assert np.isnan(call(rule)).all()


@pytest.mark.parametrize(("n", "count"), [(500, 100), (2000, 25)])
def test_strong_dependence_does_not_pass_for_signal(rng, n, count):
    """A block of log n gives about 1.7 and 4.7 times the least risk."""
    x = np.linspace(0, 1, n)
    at = np.linspace(0, 1, 51)
    samples = [np.sin(2 * np.pi * x) + ss.AR1(0.95, sd=0.5).sample(n, rng) for _ in range(count)]

    def risk(bandwidth):
        return np.mean([(ss.local_polynomial(x, y, at, bandwidth) - np.sin(2 * np.pi * at)) ** 2 for y in samples])

    assert risk("cv") < 1.5 * min(map(risk, [0.15, 0.2, 0.25, 0.3]))


@pytest.mark.parametrize("sd", [1e-6, 1e-3, 0.5])
@pytest.mark.parametrize("curve", [lambda x: np.sin(6 * x), lambda x: np.sin(30 * x), lambda x: x + (x > 0.43)])
def test_a_curves_own_misfit_does_not_pass_for_dependence(rng, curve, sd):
    x = np.linspace(0, 1, 500)
    y = curve(x) + rng.normal(0, sd, 500)
    chosen, fixed = (ss.CrossValidation(block=k).value(Context(500, 1, 1, ss.LPR()), x, y) for k in (None, 6))
    assert chosen == fixed


def test_a_fit_behaves_as_a_plain_array(rng):
    fit = ss.local_polynomial(np.arange(50), rng.normal(size=50), [10, 20], 5, rho=0.4)
    assert isinstance(fit, np.ndarray)
    assert type(fit - 1) is np.ndarray
    assert type(fit.max()) is np.float64
    assert repr(fit).startswith("array(")
    copied = pickle.loads(pickle.dumps(fit))
    np.testing.assert_array_equal(copied, fit)
    assert copied.bandwidth == 5
    assert copied[:1].rho == 0.4


@pytest.mark.parametrize("sd", [0.01, 100])
def test_the_optimal_bandwidth_follows_the_designs_scale(sd):
    """Scaling the design by sd then scales each squared error by sd^-2, which no verdict can see."""

    def losses(sd):
        model = ss.Density(process=ss.AR1(sd=sd))
        return ss.Study(model=model, estimator=ss.KDE(), sizes=[200, 800], replications=5).run(jobs=1).losses["loss"]

    np.testing.assert_allclose(losses(sd) * sd**2, losses(1), rtol=1e-7)


@pytest.mark.parametrize(
    ("given", "rule"),
    [(0.3, ss.Power(scale=0.3, exponent=0)), ("cv", ss.CrossValidation()), (len, ss.CustomBandwidth(function=len))],
)
def test_an_estimator_keeps_its_bandwidth_as_a_rule(given, rule):
    assert ss.LPR(bandwidth=given).bandwidth == rule


@pytest.mark.parametrize("bad", [0, -1, np.inf, None, "cw", ss.Power, [0.1, 0.2]], ids=str)
def test_a_bad_bandwidth_is_named(bad):
    with pytest.raises(ss.InputError, match=r"^bandwidth "):
        ss.KDE(bandwidth=bad)


def test_cross_validation_refuses_a_users_derivative():
    with pytest.raises(ss.InputError, match="cannot score a derivative"):
        adopt(lambda x, y, at, bandwidth: at, bandwidth="cv", derivative=1)


class Learner:
    def fit(self, x, y): ...

    def predict(self, x): ...


@pytest.mark.parametrize(
    ("function", "kind"),
    [
        (np.mean, PlainEstimator),
        (max, PlainEstimator),
        (partial(stats.trim_mean, proportiontocut=0.1), PlainEstimator),
        (lambda data, rng: 0, PlainEstimator),
        (lambda data, level=0.9, lags=2: 0, PlainEstimator),
        (lambda x, y, at, h: 0, CurveEstimator),
        (lambda z, at, bandwidth=0.1: 0, CurveEstimator),
        (lambda *arguments: 0, CurveEstimator),
        (lambda n, bandwidth: Learner(), CurveEstimator),
        (Learner, CurveEstimator),
        (Learner(), CurveEstimator),
    ],
)
def test_a_users_estimator_is_told_by_its_signature(function, kind):
    assert isinstance(adopt(function), kind)


@pytest.mark.parametrize("bad", [lambda x, y: 0, lambda: 0, 3, ss.LPR])
def test_what_cannot_be_an_estimator_is_named(bad):
    with pytest.raises(ss.InputError, match=r"^estimator "):
        adopt(bad)


def test_an_estimator_of_the_data_alone_refuses_a_bandwidth():
    with pytest.raises(ss.InputError, match="no effect"):
        adopt(np.mean, bandwidth=0.2)


def test_whitening_applies_on_a_design_that_changes(rng):
    x = np.sort(rng.random(100))
    y = rng.normal(size=100)
    estimate = ss.GLPR(rho=0.5).prepare(np.array([0.4]), 0.3)
    np.testing.assert_allclose(estimate(x, y), dense.smoother(x, [0.4], 0.3, rho=0.5)[0] @ y)
    with pytest.raises(ss.InputError, match="must not decrease"):
        estimate(x[::-1], y)
