"""Processes are tested on their laws. Bounds are 4.5 standard errors, and KS tests at the level 1e-4."""

import numpy as np
import pytest
from scipy import special, stats

import simstudy as ss
from simstudy.processes.arch_inf import exponentials
from simstudy.processes.conditional import arch_filter

LINEAR = [
    ss.IID(sd=2),
    ss.IID(innovation="t", df=7),
    ss.IID(innovation="uniform"),
    ss.IID(innovation="exponential"),
    ss.AR1(0.95, sd=0.5),
    ss.AR1(-0.6),
    ss.AR1(0.5, innovation="exponential"),
    ss.AR1(0.3, innovation="uniform"),
    ss.AR1(0.8, innovation="t", df=6),
    ss.ARMA((0.5, 0.3), (0.4,)),
    ss.ARMA((), (0.9, -0.5), innovation="exponential", sd=3),
    ss.MAInfinity(0.6),
    ss.MAInfinity(1.0),
    ss.MAInfinity(0.6, innovation="exponential"),
    ss.MAInfinity(1.5, innovation="t", df=8),
    ss.FGN(0.95),
    ss.FGN(0.2, sd=2),
]
NONLINEAR = [
    ss.ARCHInfinity(0.5),
    ss.ARCHInfinity(1.0, 0.3, innovation="uniform", sd=2),
    ss.Sticky(0.5),
    ss.Sticky(1.5, q=0.5),
    ss.Sticky(0.3, q=1.0, shape="uniform", sd=2),
]


def assert_mean(values, expected):
    assert abs(values.mean() - expected) < 4.5 * values.std() / np.sqrt(len(values))


@pytest.mark.parametrize("process", LINEAR + NONLINEAR, ids=repr)
def test_first_and_last_values_follow_the_marginal(process):
    paths = process.paths(6000, 40, np.random.default_rng(1))
    for values in (paths[:, 0], paths[:, -1]):
        assert stats.kstest(values, process.marginal.cdf).pvalue > 1e-4
        assert_mean(values, 0)
        assert_mean(values**2, process.sd**2)
    x = np.linspace(-40, 40, 400_001) * process.sd
    density = process.marginal.pdf(x)
    assert [np.trapezoid(density * x**k, x) for k in (0, 2)] == pytest.approx([1, process.sd**2], rel=0.01)


@pytest.mark.parametrize("process", [*LINEAR, *NONLINEAR[:2], NONLINEAR[3]], ids=repr)
def test_autocovariance_and_variance_of_the_mean(process):
    n = 1300
    paths, lags = process.paths(4000, n, np.random.default_rng(2)), np.arange(n)
    gamma = process.autocovariance(lags)
    for lag in (1, 2, 10, 1200):
        assert_mean((paths[:, lag:] * paths[:, :-lag]).mean(axis=1), gamma[lag])
    assert_mean(paths.mean(axis=1) ** 2, (2 * (n - lags) @ gamma - n * gamma[0]) / n**2)


def test_normals_are_normal_far_into_the_tails():
    values = ss.IID().sample(20_000_000, np.random.default_rng(3))
    edges = np.concatenate([[-np.inf], np.linspace(-4.6, 4.6, 461), [np.inf]])
    observed = np.histogram(values, edges)[0]
    assert stats.chisquare(observed, np.diff(special.ndtr(edges)) * len(values)).pvalue > 1e-4
    assert_mean(values[1:] * values[:-1], 0)


def test_arma_autocovariance_agrees_with_statsmodels():
    arima = pytest.importorskip("statsmodels.tsa.arima_process")
    expected = arima.arma_acf([1, -0.5, 0.3], [1, 0.4, 0.2, -0.6], 30)
    np.testing.assert_allclose(
        ss.ARMA((0.5, -0.3), (0.4, 0.2, -0.6)).autocovariance(np.arange(30)), expected, atol=1e-12
    )


@pytest.mark.parametrize("theta", [0.55, 0.8, 1.0, 2.5])
@pytest.mark.parametrize("lag", [0, 1, 255, 256, 5000])
def test_ma_autocovariance_is_the_untruncated_sum(theta, lag):
    j = np.arange(1.0, 2_000_001)
    rest = special.zeta(2 * theta, j[-1] + 1 + lag / 2)
    expected = (j**-theta @ (j + lag) ** -theta + rest) / special.zeta(2 * theta)
    assert ss.MAInfinity(theta).autocovariance(np.array([lag]))[0] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("process", [ss.MAInfinity(0.7), ss.MAInfinity(1.5), ss.FGN(0.8)], ids=repr)
def test_declared_sizes_are_the_decay_of_the_covariance(process):
    """(A.46) of the second paper."""
    near, far = process.autocovariance(np.array([1e12, 1e13]))
    assert np.log10(near / far) == pytest.approx(process.facts.covariance_size, abs=0.002)
    assert process.facts.mixing_size == process.facts.covariance_size


def test_other_innovations_declare_only_a_bound_on_the_mixing_size():
    """(A.47): at least (2 theta - 1) l / (2 (l + 1)) with l moments."""
    facts = ss.MAInfinity(0.8, innovation="t", df=5).facts
    assert facts.mixing_size == pytest.approx(0.6 * 5 / 12)
    assert "mixing_size" in facts.at_least


@pytest.mark.parametrize("delta", [0.05, 0.5, 2.0, 10.0])
def test_arch_keeps_every_coefficient(delta):
    decays, weights = exponentials(delta, 10**7)
    j = np.unique(np.geomspace(1, 10**7, 300).round())
    expected = j ** -(1 + delta) / special.zeta(1 + delta)
    np.testing.assert_allclose(decays ** (j[:, None] - 1) @ weights, expected, rtol=1e-8)


def test_arch_follows_the_plain_recursion():
    shocks = np.random.default_rng(4).normal(size=3000)
    a, z = 0.5 * np.arange(1.0, 3001) ** -1.3 / special.zeta(1.3), np.zeros(3000)
    for t in range(3000):
        z[t] = shocks[t] * np.sqrt(1 + a[:t] @ (z[:t][::-1] ** 2 - 1))
    decays, weights = exponentials(0.3, 3000)
    arch_filter(shocks[None], decays, 0.5 * weights, False)
    np.testing.assert_allclose(shocks, z, rtol=1e-8)


def test_arch_squares_have_covariances_of_size_one_plus_delta():
    """Remark 3.2: the squares are an AR(infinity) process, whose autocorrelations follow from its coefficients."""
    delta, persistence, length = 0.5, 0.5, 2**20
    a = np.append(0, persistence * np.arange(1.0, length) ** -(1 + delta) / special.zeta(1 + delta))
    gamma = np.fft.irfft(np.abs(1 - np.fft.rfft(a)) ** -2)
    assert np.log2(gamma[2000] / gamma[4000]) == pytest.approx(1 + delta, abs=0.05)
    squares = (
        ss.ARCHInfinity(delta, persistence, innovation="uniform").paths(64, 2**17, np.random.default_rng(5)) ** 2 - 1
    )
    for lag in (1, 4, 16, 64):
        assert_mean((squares[:, lag:] * squares[:, :-lag]).mean(axis=1) / squares.var(), gamma[lag] / gamma[0])


@pytest.mark.parametrize(
    ("size", "q", "b", "variance"),
    [
        (0.3, 0, 0.2, 3.612950),
        (0.5, 0, 0.2, 1.966697),
        (1.5, 0, 0.1, 0.669789),
        (1.5, 0.5, 0.1, 0.314876),
        (0.5, 0.5, 0.1, 1.453787),
    ],
)
def test_sticky_chain_reproduces_the_reference_variances(size, q, b, variance):
    u = ss.Sticky(size, q, shape="uniform", sd=3**-0.5).paths(40_000, 256, np.random.default_rng(6))
    assert_mean(((np.abs(u) < b).mean(axis=1) / b - 1) ** 2, variance)


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: ss.AR1(1), "rho"),
        (lambda: ss.AR1(np.nan), "rho"),
        (lambda: ss.MAInfinity(0.5), "theta"),
        (lambda: ss.FGN(1), "hurst"),
        (lambda: ss.ARCHInfinity(0), "delta"),
        (lambda: ss.ARCHInfinity(1, 1), "persistence"),
        (lambda: ss.Sticky(1, q=2), "q"),
        (lambda: ss.ARMA((0.7, 0.3)), "ar"),
        (lambda: ss.IID(innovation="t", df=2), "df"),
        (lambda: ss.IID(sd=-1), "sd"),
        (lambda: ss.IID().sample(10, 0), "rng"),
    ],
)
def test_bad_parameters_are_named(make, named):
    with pytest.raises(ValueError, match=f"^{named} "):
        make()
