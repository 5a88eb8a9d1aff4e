"""Exact risks, far biases and lags, against dense formulas, known orders and simulation."""

import math

import dense
import numpy as np
import pytest
from scipy import linalg, stats

import simstudy as ss
from simstudy import exact
from simstudy.exact import gaussian, sticky
from simstudy.windows.kernels import KERNELS

STICKY = [
    (0.3, 0, 0.2, [3.612950, 9.042196e-1, 6.064309e-3]),
    (0.5, 0, 0.2, [1.966697, 1.464996e-1, 3.781227e-5]),
    (1.5, 0, 0.1, [0.669789, 3.302830e-3, 2.197954e-10]),
    (1.5, 0.5, 0.1, [0.314876, 1.869219e-3, 1.258304e-10]),
    (0.5, 0.5, 0.1, [1.453787, 5.622670e-1, 1.914123e-4]),
]


@pytest.mark.parametrize(("size", "q", "b", "expected"), STICKY)
def test_sticky_reference_values(size, q, b, expected):
    chain = ss.Sticky(size, q, shape="uniform", sd=3**-0.5)
    found = [4 * sticky.variance(chain, n, b, KERNELS["uniform"]) for n in (256, 2**16, 1e12)]
    np.testing.assert_allclose(found, expected, rtol=3e-6)


@pytest.mark.parametrize("process", [ss.AR1(-0.9), ss.FGN(0.85, sd=2), ss.MAInfinity(0.6)], ids=repr)
def test_gaussian_variance_is_the_sum_of_bivariate_densities(process):
    n, h, z = 20_000, 0.2, 0.7
    total, r = process.sd**2 + h**2, process.autocovariance(np.arange(n))
    joint = np.exp(-(z**2) / (total + r)) / (2 * np.pi * np.sqrt(total**2 - r**2))
    covariance = joint - stats.norm.pdf(z, scale=total**0.5) ** 2
    expected = (2 * (n - np.arange(n)) @ covariance - n * covariance[0]) / n**2
    assert gaussian.variance(process, n, h, [(np.array([z]), np.ones(1))]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("loss", [ss.MSE(at=(0.0,)), ss.MISE()], ids=repr)
@pytest.mark.parametrize("rho", [0.0, 0.8])
@pytest.mark.parametrize(
    "noise",
    [ss.AR1(0.8, innovation="uniform"), ss.ARMA(ar=(0.5, -0.3), ma=(0.9,)), ss.FGN(0.8), ss.FGN(0.2)],
    ids=repr,
)
def test_fixed_design_risk_is_the_dense_quadratic_form(noise, rho, loss):
    n = 300
    h = 0.22
    model = ss.FixedDesign(noise=noise, density="1/2 + x")
    estimator = ss.GLPR(degree=2, derivative=1, kernel="triangular", rho=rho)
    grid = loss.grid(model, h, estimator.resolution)
    x = model.design(n)
    weights, _ = dense.smoother(x, grid.points, h, 2, 1, "triangular", rho)
    bias = weights @ np.sin(2 * np.pi * x) - 2 * np.pi * np.cos(2 * np.pi * grid.points)
    variance = np.diag(weights @ linalg.toeplitz(noise.autocovariance(np.arange(n))) @ weights.T)
    found = exact.risks(model, estimator, loss, lambda _: h, [n])
    assert found.risk == pytest.approx([grid.weights @ (bias**2 + variance)], rel=1e-7)


def test_the_risk_at_1e24_is_the_asymptotic_one():
    n = 10**24
    h = n**-0.2
    found = exact.risks(ss.FixedDesign(noise=ss.AR1(0.6)), ss.LPR(), ss.MSE(), lambda _: h, [n])
    expected = (h**2 * (2 * math.pi) ** 2 / 10) ** 2 + 0.6 * (1 + 0.6) / (1 - 0.6) / (n * h)
    assert found.risk[0] / expected == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize(
    ("model", "estimator", "loss", "order"),
    [
        (ss.FixedDesign(function="x^2"), ss.LPR(), ss.MISE(), 4),
        (ss.FixedDesign(), ss.NadarayaWatson(), ss.Sup(), 1),
        (ss.FixedDesign(function="x"), ss.NadarayaWatson(), ss.MISE(), 3),
        (ss.FixedDesign(), ss.NadarayaWatson(), ss.MISE(interval=(0.2, 0.8)), 4),
        (ss.FixedDesign(function="abs(x - 0.3)"), ss.LPR(), ss.MISE(), 3),
        (ss.FixedDesign(function="sign(x - 0.3) * abs(x - 0.3)^1.5"), ss.FLPR(), ss.MSE(at=(0.6,)), 4),
        (ss.FixedDesign(function="exp(3*x)"), ss.LPR(degree=3, derivative=1), ss.Sup(), 3),
        (ss.Regression(function="abs(x)"), ss.NadarayaWatson(), ss.Sup(), 1),
        (ss.Density(), ss.KDE(), ss.MISE(), 4),
    ],
)
@pytest.mark.parametrize("exponent", [0.2, 0.02])
def test_the_far_bias_has_the_order_of_the_loss_s_own_bias_part(model, estimator, loss, order, exponent):
    far = exact.far_bias(model, estimator, loss, lambda n: 0.1 * n**-exponent, 2000)
    slope = math.log(far.risk[0] / far.risk[1]) / math.log(far.sizes[1] / far.sizes[0])
    assert slope == pytest.approx(order * exponent, rel=0.02)


def test_the_bias_of_a_constant_bandwidth_is_seen_not_to_fall():
    far = exact.far_bias(ss.FixedDesign(), ss.LPR(), ss.Sup(), lambda _: 0.1, 2000)
    assert far.risk[1] == pytest.approx(far.risk[0])


def test_a_lag_is_claimed_only_for_the_study_that_it_is_known_for():
    chain = ss.Sticky(1.5, 0.5)
    ladder = (lambda n: n**-0.2, [512, 2**17])
    assert exact.lag(ss.Density(process=chain), ss.KDE(), ss.MSE(), *ladder) > 0.01
    assert exact.lag(ss.Density(process=chain), ss.KDE(), ss.MSE(at=(1.0,)), *ladder) == 0
    assert exact.lag(ss.Density(process=chain), ss.KDE(), ss.Sup(), *ladder) == 0
    assert exact.lag(ss.Regression(process=chain), ss.NadarayaWatson(), ss.MSE(), *ladder) == 0


@pytest.mark.parametrize(
    "overrides",
    [
        {"noise": "fgn", "loss": "mise", "bandwidth.scale": 0.5},
        {"model": "density", "process": "arma", "estimator.kernel": "gaussian", "loss": "mise"},
        {"model": "density", "model.dimension": 2, "estimator.kernel": "gaussian", "loss.at": [0.5, -0.2]},
        {
            "model": "density",
            "process": "sticky",
            "process.size": 0.5,
            "process.q": 0.5,
            "estimator.kernel": "triangular",
        },
    ],
    ids=str,
)
def test_simulation_agrees_with_the_exact_risk(overrides):
    fit = ss.run(None, overrides | {"sizes": [128, 512], "replications": 3000}).fits[0]
    assert fit.exact.agrees
    np.testing.assert_allclose(fit.risk, fit.exact.risk, rtol=0.15)


def test_the_exact_curve_shows_a_divergence_and_overrules_the_fit():
    fit = ss.run("density_usual_diverges", {"replications": 1500, "sizes.max": 2**11}).fits[0]
    assert fit.exact.exponent == pytest.approx(-0.1, abs=1e-3)
    assert fit.exponent < -0.13  # the simulated one, which is far from its limit
    assert fit.verdict == "holds"
    assert fit.sharpness == "attained"
    assert fit.exact.decides
    assert "exact risk" in fit.reason


class Mislabelled(ss.AR1):
    def paths(self, count, n, rng):
        return 1.2 * super().paths(count, n, rng)


def test_a_simulation_that_misses_the_exact_risk_gets_no_verdict():
    model = ss.FixedDesign(noise=Mislabelled(0.6))
    estimator = ss.LPR(bandwidth=ss.Power(scale=0.5))
    sizes = [256, 1024, 4096, 16384]
    fit = ss.Study(model=model, estimator=estimator, loss=ss.MISE(), sizes=sizes, replications=500).run().fits[0]
    assert fit.sampling == "paths"
    assert fit.verdict == "inconclusive"
    assert not fit.exact.agrees


@pytest.mark.parametrize(("kernel", "individuals"), [("epanechnikov", 1), ("gaussian", 3), ("triangular", 3)])
def test_the_risk_of_a_local_mean_is_the_dense_quadratic_form_averaged_over_designs(kernel, individuals):
    n = 30
    h = 0.7
    own = ss.FGN(0.8)
    common = ss.AR1(-0.5, sd=2)
    model = ss.Panel(
        process=ss.IID(), function="5*sin(x)", noise=own, common_noise=common, noise_share=0.3, individuals=individuals
    )
    own_part, common_part = (linalg.toeplitz(each.autocovariance(np.arange(n))) for each in (own, common))
    covariance = 0.7 * np.kron(np.eye(individuals), own_part) + 0.3 * np.tile(common_part, (individuals, individuals))

    z = np.random.default_rng(0).standard_normal((40_000, n * individuals))
    weights = KERNELS[kernel]((z - 0.5) / h)
    weights /= weights.sum(axis=1, keepdims=True)
    signal = 5 * (weights * (np.sin(z) - np.sin(0.5))).sum(axis=1)
    given_design = signal**2 + (weights @ covariance * weights).sum(axis=1)

    (found,) = exact.risks(model, ss.PanelMean(kernel=kernel), ss.MSE(at=(0.5,)), lambda _: h, [n]).risk
    assert found == pytest.approx(given_design.mean(), abs=4 * stats.sem(given_design))


def test_the_far_risk_of_a_local_mean_has_the_classical_constants():
    model = ss.Regression(process=ss.IID(), function="10*x^2")
    risks = exact.risks(model, ss.NadarayaWatson(), ss.MSE(), lambda n: n**-0.2, [1000])
    squared_bias = (10 / 5) ** 2
    variance = 3 / 5 / stats.norm.pdf(0)
    assert risks.far_risk[-1] == pytest.approx((squared_bias + variance) * risks.far_sizes[-1] ** -0.8, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    "keys",
    [{"process": ss.AR1(0.5)}, {"noise_scale": "1 + x^2"}, {"shifts": (0, 1)}, {"function": "abs(x)"}],
    ids=str,
)
def test_a_local_mean_has_no_exact_risk_where_its_formula_fails(keys):
    model = ss.Panel(**{"process": ss.IID()} | keys)
    assert exact.risks(model, ss.PanelMean(), ss.MSE(), lambda n: n**-0.2, [1000]) is None
