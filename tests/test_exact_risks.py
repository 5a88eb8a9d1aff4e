import dense
import numpy as np
import pytest
from scipy import stats

import simstudy as ss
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


@pytest.mark.parametrize("at", [0.0, 0.4])
@pytest.mark.parametrize(("estimator", "rho"), [("lpr", 0.0), ("glpr", 0.8)])
def test_fixed_design_risk_is_the_dense_quadratic_form(estimator, rho, at):
    n = 300
    overrides = {"estimator": estimator, "estimator.degree": 2, "estimator.derivative": 1, "noise.rho": 0.8}
    fit = ss.run("lpr_ar1", overrides | {"loss": "mse", "loss.at": at, "sizes": [n], "replications": 5}).fits[0]
    x = np.linspace(0, 1, n)
    (weights,), _ = dense.smoother(x, [at], 0.5 * (np.log(n) / n) ** 0.2, 2, 1, rho=rho)
    bias = weights @ np.sin(2 * np.pi * x) - 2 * np.pi * np.cos(2 * np.pi * at)
    variance = weights @ 0.8 ** np.abs(np.subtract.outer(np.arange(n), np.arange(n))) @ weights
    assert fit.exact["risk"] == pytest.approx([bias**2 + variance], rel=1e-9)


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
    assert fit.exact["agrees"]
    np.testing.assert_allclose(fit.risk, fit.exact["risk"], rtol=0.15)


def test_the_exact_curve_shows_a_divergence_and_overrules_the_fit():
    fit = ss.run("density_usual_diverges", {"replications": 1500, "sizes.max": 2**11}).fits[0]
    assert fit.exact["exponent"] == pytest.approx(-0.1, abs=1e-3)
    assert fit.exponent < -0.13  # the simulated one, which is far from its limit
    assert (fit.verdict, fit.sharpness, fit.exact["decides"]) == ("holds", "attained", True)
    assert "exact risk" in fit.reason


def test_a_simulation_that_misses_the_exact_risk_gets_no_verdict(monkeypatch):
    paths = ss.AR1.paths
    monkeypatch.setattr(ss.AR1, "paths", lambda *args: 1.2 * paths(*args))
    fit = ss.run("lpr_ar1", {"loss": "mise", "sampling": "paths", "sizes.max": 2**14, "replications": 500}).fits[0]
    assert (fit.verdict, fit.exact["agrees"]) == ("inconclusive", False)
