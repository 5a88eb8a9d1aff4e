"""Processes are tested on their laws. Bounds are 4.5 standard errors, and KS tests at the level 1e-4."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import MT19937, PCG64, SFC64, Generator
from scipy import special, stats

import simstudy as ss
from simstudy.processes.conditional import arch_filter
from simstudy.processes.normals import normals, normals_of_streams
from simstudy.processes.power_law import exponentials
from simstudy.processes.sticky import held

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
    ss.GARCH(),
    ss.GARCH(0.2, 0.3, innovation="t", df=9, sd=3),
    ss.Sticky(1.5, q=0.5),
    ss.Sticky(0.5),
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
    assert np.trapezoid(density, x) == pytest.approx(1, rel=0.01)
    assert np.trapezoid(density * x**2, x) == pytest.approx(process.sd**2, rel=0.01)


@pytest.mark.parametrize("process", LINEAR + NONLINEAR[:5], ids=repr)
def test_autocovariance_and_variance_of_the_mean(process):
    n = 1300
    paths = process.paths(4000, n, np.random.default_rng(2))
    lags = np.arange(n)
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


@pytest.mark.parametrize("bits", [SFC64, PCG64, MT19937])
@given(seed=st.integers(0, 2**32), size=st.floats(0.01, 100), q=st.floats(0, 1))
def test_the_sticky_chain_follows_its_definition_on_numpys_own_uniforms(bits, seed, size, q):
    ours = Generator(bits(seed))
    theirs = Generator(bits(seed))

    def uniform():
        return (int(theirs.integers(2**64, dtype=np.uint64)) >> 11) * 2.0**-53

    expected = []
    for t in range(12):
        if uniform() < (abs(expected[-1]) ** ((1 + q) / size) if t else 1):
            signed = 2 * uniform() - 1
            w = abs(signed) ** (size / (size + 1) if t else 1)
            expected.append(np.sign(signed) * w ** (1 / (1 + q)))
        else:
            expected.append(expected[-1])
    np.testing.assert_allclose(ss.Sticky(size, q).states(1, 12, ours)[0], expected, rtol=1e-10)
    assert ours.random() == theirs.random()


@pytest.mark.parametrize("q", [0, 0.01, 0.5, 1])
def test_the_sticky_chains_values_are_normal_quantiles(q):
    y = np.concatenate([np.geomspace(1e-40, 0.99, 2000), -np.linspace(0, 0.99, 2000)])
    u = y * (1 + q - np.abs(y) ** q) / q if q else y
    np.testing.assert_allclose(ss.Sticky(1, q, sd=2).value(y), 2 * 2**0.5 * special.erfinv(u), rtol=1e-9)


def test_held_errors_move_on_when_any_coordinate_is_redrawn():
    states = np.array([[[1.0, 1, 2, 2, 2, 3], [5, 5, 5, 6, 6, 7]]])
    np.testing.assert_array_equal(held(np.arange(6.0)[None], states), [[0, 0, 1, 2, 2, 3]])


def test_normals_are_those_that_stored_results_rest_on():
    """The figures come from version 0.1.0. The last shows that the generator is left in the same place."""
    rng = Generator(SFC64(1))
    assert normals(rng, 3, 100_001, 0.6, 2.0).sum() == pytest.approx(-1445.63241085001, rel=1e-11)
    assert rng.random() == 0.9889991697417284


def test_raw_states_give_the_normals_of_their_generators():
    states = np.array([SFC64(seed).state["state"]["state"] for seed in range(5)])
    expected = [normals(Generator(SFC64(seed)), 2, 700, -0.4, 3.0) for seed in range(5)]
    np.testing.assert_array_equal(normals_of_streams(states, 2, 700, -0.4, 3.0), expected)


def test_an_arma_process_has_only_the_terms_that_it_is_given():
    assert ss.ARMA(ar=[0.5]).autocovariance(np.arange(3)) == pytest.approx([1, 0.5, 0.25])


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


@pytest.mark.parametrize("power", [0.51, 1.05, 1.5, 3.0, 11.0])
@pytest.mark.parametrize("digits", [9, 12])
def test_exponentials_keep_every_coefficient(power, digits):
    horizon = 10 ** (16 - digits)  # a decay's own rounding grows with the lag
    decays, weights = exponentials(power, horizon, digits)
    j = np.unique(np.geomspace(1, horizon, 300).round())
    np.testing.assert_allclose(decays ** (j[:, None] - 1) @ weights, j**-power, rtol=10.0 ** (1 - digits))


@pytest.mark.parametrize("theta", [0.55, 1.0, 2.5])
@pytest.mark.parametrize("n", [1, 6, 1503])
def test_ma_paths_are_a_convolution_and_a_smooth_remote_past(theta, n):
    lead = max(n, 1024)
    path = ss.MAInfinity(theta, innovation="uniform").sample(n, np.random.default_rng(n))
    shocks = np.random.default_rng(n).uniform(-(3**0.5), 3**0.5, lead + n)
    norm = special.zeta(2 * theta)
    remote = path - np.convolve(shocks, np.arange(1.0, lead + n + 1) ** -theta)[lead : lead + n] / np.sqrt(norm)
    assert np.abs(remote).max() < 5 * np.sqrt(special.zeta(2 * theta, lead + 2) / norm)
    assert np.abs(np.diff(remote, 4)).max(initial=0) < 1e-10


def test_arch_follows_the_plain_recursion():
    shocks = np.random.default_rng(4).normal(size=3000)
    a = 0.5 * np.arange(1.0, 3001) ** -1.3 / special.zeta(1.3)
    z = np.zeros(3000)
    for t in range(3000):
        z[t] = shocks[t] * np.sqrt(1 + a[:t] @ (z[:t][::-1] ** 2 - 1))
    decays, weights = exponentials(1.3, 3000, 9)
    arch_filter(shocks[None], decays, 0.5 * weights / special.zeta(1.3), False)
    np.testing.assert_allclose(shocks, z, rtol=1e-8)


def test_garch_follows_its_recursion():
    """With uniform innovations the path shows its own: they are the last n draws of the generator."""
    process = ss.GARCH(0.15, 0.8, sd=2, innovation="uniform")
    z = process.sample(500, np.random.default_rng(7))
    burn_in = int(np.ceil(37 / -np.log(0.95)))
    shocks = np.random.default_rng(7).uniform(-(3**0.5), 3**0.5, burn_in + 500)[burn_in:]
    variance = (z / shocks) ** 2
    np.testing.assert_allclose(variance[1:], 0.05 * 4 + 0.15 * z[:-1] ** 2 + 0.8 * variance[:-1], rtol=1e-10)


@pytest.mark.parametrize(
    ("process", "moments"),
    [
        (ss.GARCH(3**-0.5, 0), 4),  # ARCH(1) has a moment 2k while alpha^k E e^(2k) < 1
        (ss.GARCH(15 ** (-1 / 3), 0), 6),
        (ss.GARCH(0.2, 0.92**0.5 - 0.2), 4),  # (alpha + beta)^2 + 2 alpha^2 = 1
        (ss.GARCH(6**-0.5, 0, innovation="t", df=6), 4),
    ],
    ids=repr,
)
def test_garch_declares_its_tail_index(process, moments):
    assert process.facts.moments == pytest.approx(moments, rel=1e-6)


def test_garch_with_bounded_innovations_can_have_every_moment():
    facts = ss.GARCH(0.05, 0.8, innovation="uniform").facts
    assert facts.moments >= 200
    assert "moments" in facts.at_least


def test_arch_squares_have_covariances_of_size_one_plus_delta():
    """Remark 3.2: the squares are an AR(infinity) process, whose autocorrelations follow from its coefficients."""
    delta = 0.5
    persistence = 0.5
    length = 2**20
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
        (lambda: ss.AR1(df=7), "df"),
        (lambda: ss.MAInfinity(innovation="uniform", df=7), "df"),
        (lambda: ss.ARMA(["a"]), "ar"),
        (lambda: ss.GARCH(0), "alpha"),
        (lambda: ss.GARCH(0.3, 0.7), "beta"),
        (lambda: ss.CustomProcess(function=print, joint=2), "joint"),
        (lambda: ss.IID().sample(10, 0), "rng"),
    ],
)
def test_bad_parameters_are_named(make, named):
    with pytest.raises(ValueError, match=f"^{named} "):
        make()
