"""The estimators against their dense formulas and other packages."""

import dense
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import simstudy as ss
from simstudy.windows.kernels import KERNELS
from simstudy.windows.scan import Route, Scan
from simstudy.windows.smoother import Smoother
from simstudy.windows.windows import Windows

seeds = st.integers(0, 2**32)
layouts = st.sampled_from(["even", "uniform", "tied", "clustered"])
offsets = st.sampled_from([0.0, -3.0, 1e9])

# The loops are generic in the number of moments, and compile once for each number. These pairs of a kernel and
# a degree hold every kernel, the degrees 0 to 3, each remainder modulo 4, and each width of a group of windows.
POSITIVE_FITS = [
    ("uniform", 2),
    ("triangular", 1),
    ("epanechnikov", 1),
    ("epanechnikov", 3),
    ("biweight", 0),
    ("triweight", 2),
    ("gaussian", 1),
    ("gaussian", 3),
]
FITS = [*POSITIVE_FITS, ("epanechnikov4", 1), ("epanechnikov6", 0)]
PRODUCTS = [("uniform", 3), ("triangular", 2), ("epanechnikov", 3), ("biweight", 2), ("gaussian", 2), ("gaussian", 3)]


def design(rng, layout, n):
    return {
        "even": np.linspace(0, 1, n),
        "uniform": rng.random(n),
        "tied": rng.integers(0, 41, n) / 40,
        "clustered": rng.beta(0.3, 2, n),
    }[layout]


def assert_close(got, weights, y, where=slice(None)):
    """To 1e-9 of the sum's own scale, so that an estimate near 0 is not held to less than rounding."""
    assert np.all(np.abs(got - weights @ y)[where] <= 1e-9 * (np.abs(weights) @ np.abs(y))[where])


@settings(max_examples=300)
@given(seeds, st.sampled_from(FITS), layouts, offsets, st.sampled_from([0.0, 0.0, -0.7, 0.4, 0.95]))
def test_local_polynomial_matches_the_dense_formula(seed, fit, layout, offset, rho):
    kernel, degree = fit
    rng = np.random.default_rng(seed)
    n = rng.integers(5, 400)
    derivative = rng.integers(degree + 1)
    h = rng.choice([0.025, 0.1, 0.37, 2.0])
    x = design(rng, layout, n) + offset
    x = np.sort(x) if rho else x
    y = np.sin(5 * (x - offset)) + rng.normal(size=n)
    at = np.concatenate([[0, 1, 0.5], rng.uniform(-0.1, 1.1, 20)]) + offset
    weights, condition = dense.smoother(x, at, h, degree, derivative, kernel, rho)
    assert_close(ss.local_polynomial(x, y, at, h, degree, derivative, kernel, rho), weights, y, condition < 1e5)


@pytest.mark.parametrize(("kernel", "degree"), POSITIVE_FITS)
def test_long_sorted_designs_match_at_the_boundary_too(kernel, degree):
    rng = np.random.default_rng(degree)
    x = np.linspace(0, 1, 2000) ** 1.3
    y = rng.normal(size=2000) + 2
    at = np.linspace(0, 1, 9)
    for rho in (0.0, 0.6):
        weights, _ = dense.smoother(x, at, 0.11, degree, 0, kernel, rho)
        np.testing.assert_allclose(ss.local_polynomial(x, y, at, 0.11, degree, 0, kernel, rho), weights @ y, rtol=1e-9)


@settings(max_examples=80)
@given(seeds, st.sampled_from(POSITIVE_FITS), offsets)
def test_flpr_matches_the_dense_formula(seed, fit, offset):
    kernel, degree = fit
    rng = np.random.default_rng(seed)
    x = np.sort(design(rng, rng.choice(["even", "uniform", "tied"]), 150)) + offset
    y = np.cos(4 * (x - offset)) + ss.AR1(0.7).sample(150, rng)
    at = np.linspace(0, 1, 7) + offset
    weights, _ = dense.smoother(x, at, 0.3, degree, 0, kernel, dense.residual_rho(x, y, 0.3, degree, kernel))
    assert_close(ss.local_polynomial(x, y, at, 0.3, degree, 0, kernel, "estimate"), weights, y)
    assert_close(ss.FLPR(degree=degree, kernel=kernel).prepare(at, 0.3, x)(x, y), weights, y)


@pytest.mark.parametrize("kernel", ["epanechnikov", "triangular", "gaussian"])
@pytest.mark.parametrize("isolated", [[-20.0], [9.0, 9.0], [-30.0, 9.0, 9.05, 40.0]], ids=str)
def test_flpr_takes_rho_from_the_residuals_that_exist(kernel, isolated):
    rng = np.random.default_rng(0)
    x = np.sort(np.append(rng.uniform(-1, 1, 200), isolated))
    y = np.sin(x) + ss.AR1(0.6).sample(len(x), rng)
    rho = dense.residual_rho(x, y, 0.2, 1, kernel)
    fit = ss.local_polynomial(x, y, [0], 0.2, kernel=kernel, rho="estimate")
    assert fit.rho == pytest.approx(rho, rel=1e-9)
    assert_close(fit, dense.smoother(x, [0], 0.2, 1, 0, kernel, rho)[0], y)


def test_flpr_is_undefined_if_no_residual_exists():
    fit = ss.local_polynomial([1, 2, 3], [1, 4, 2], [2], 0.1, rho="estimate")
    assert np.isnan(fit.rho)
    assert np.isnan(fit).all()


def test_flpr_keeps_its_digits_where_a_dense_cluster_leaves_the_window():
    rng = np.random.default_rng(0)
    x = np.sort(np.append(rng.uniform(0.28, 0.32, 50_000), np.linspace(0, 1, 40)))
    y = 100 + rng.normal(size=len(x))
    residuals = ss.FLPR().pilot(0.1, x).residuals(y)
    sparse = np.abs(x - 0.3) > 0.03
    np.testing.assert_allclose((y - residuals)[sparse], ss.local_polynomial(x, y, x[sparse], 0.1), rtol=1e-10)


@pytest.mark.parametrize(
    "at",
    [np.linspace(-6, 6, 1500), np.array([-1e9, -0.2, 0.1, 5.0, 40.0, 1e7]), np.linspace(-2, 2, 50) + 1e-9],
    ids=["dense", "scattered", "off the cells' edges"],
)
def test_gaussian_sums_are_exact(at):
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(size=400), 1e7 + rng.normal(size=50))
    y = rng.normal(size=450)
    expected = dense.density(x, at, 0.3, "gaussian")
    np.testing.assert_allclose(ss.kernel_density(x, at, 0.3, "gaussian"), expected, rtol=1e-9)
    weights, condition = dense.smoother(x, at, 0.3, 3, 1, "gaussian")
    assert_close(ss.local_polynomial(x, y, at, 0.3, 3, 1, "gaussian"), weights, y, condition < 1e5)


@pytest.mark.parametrize("kernel", ["epanechnikov", "gaussian"])
@pytest.mark.parametrize("origin", [1e12, 1e14, 4e15])
def test_bandwidths_near_the_spacing_of_floats_are_exact(kernel, origin):
    rng = np.random.default_rng(0)
    x = origin + rng.integers(0, 60, 300)
    y = rng.normal(size=300)
    at = origin + np.arange(0, 60, 7)
    np.testing.assert_allclose(ss.kernel_density(x, at, 2.7, kernel), dense.density(x, at, 2.7, kernel), rtol=1e-9)
    assert_close(ss.local_polynomial(x, y, at, 2.7, kernel=kernel), dense.smoother(x, at, 2.7, kernel=kernel)[0], y)


def test_flpr_on_a_design_longer_than_one_block():
    rng = np.random.default_rng(0)
    x = np.sort(rng.random(80_000))
    y = x + ss.AR1(0.5).sample(len(x), rng)
    residuals = y - ss.local_polynomial(x, y, x, 0.01)
    rho = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    expected = ss.local_polynomial(x, y, [0, 0.3], 0.01, rho=rho)
    np.testing.assert_allclose(ss.local_polynomial(x, y, [0, 0.3], 0.01, rho="estimate"), expected, rtol=1e-10)


@given(seeds, st.sampled_from([(name, 1) for name in dense.KERNELS] + PRODUCTS), layouts, offsets, st.booleans())
def test_density_and_ratios_match_the_dense_formula(seed, product, layout, offset, grid):
    kernel, dimension = product
    rng = np.random.default_rng(seed)
    n = 6 * rng.integers(1, 400)
    h = rng.choice([0.025, 0.1, 0.4])
    z = np.stack([rng.permutation(design(rng, layout, n)) for _ in range(dimension)], axis=1) + offset
    axis = np.linspace(-0.2, 1.2, [57, 15, 8][dimension - 1])
    lattice = np.stack(np.meshgrid(*[axis] * dimension), axis=-1).reshape(-1, dimension)
    at = (lattice if grid else rng.uniform(-0.5, 1.5, (30, dimension))) + offset
    y = rng.normal(size=n) + 1
    weights = dense.weights(z, at, h, kernel)
    scale = np.abs(weights).sum(axis=1)
    sound = scale > (1e-280 if kernel == "gaussian" else 1e-5 / h**dimension)  # not just rounding at an edge
    assert_close(
        ss.kernel_density(z, at, h, kernel), weights / n, np.ones(n), sound | (scale == 0) & (kernel == "uniform")
    )
    sound &= np.abs(weights.sum(axis=1)) > 0.01 * scale
    mass = np.where(sound, weights.sum(axis=1), 1)[:, None]
    assert_close(ss.nadaraya_watson(z, y, at, h, kernel), weights / mass, y, sound)


@pytest.mark.parametrize("route", Route)
@pytest.mark.parametrize(("kernel", "dimension"), PRODUCTS)
def test_every_route_in_several_dimensions_is_exact(monkeypatch, route, kernel, dimension):
    """The data lie on a lattice, so many fall exactly on a window's edge."""
    monkeypatch.setattr(Scan, "_cheapest_route", lambda self: route)
    rng = np.random.default_rng(dimension)
    z = rng.integers(0, 21, (700, dimension)) / 20
    at = rng.choice([0, 0.1, 0.15, 0.5, 0.97], (40, dimension))
    y = rng.normal(size=700)
    weights = dense.weights(z, at, 0.3, kernel)
    np.testing.assert_allclose(ss.kernel_density(z, at, 0.3, kernel), weights.mean(axis=1), rtol=1e-9)
    assert_close(ss.nadaraya_watson(z, y, at, 0.3, kernel), weights / weights.sum(axis=1, keepdims=True), y)


@pytest.mark.parametrize("dimension", [1, 2])
@pytest.mark.parametrize("widths", [0.5, [0.3, 0.5, 0.3, 0.9]])
def test_panel_mean_matches_the_dense_formula(dimension, widths):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(4, 200, dimension))
    y = rng.normal(size=(4, 200))
    at = rng.normal(size=(15, dimension))
    np.testing.assert_allclose(ss.panel_mean(z, y, at, widths), dense.panel(z, y, at, widths), rtol=1e-9)


@pytest.mark.parametrize("name", KERNELS)
def test_kernels_have_their_order(name):
    kernel = KERNELS[name]
    moments = [kernel.integral(power) for power in range(kernel.order + 1)]
    np.testing.assert_allclose(moments[:-1], np.eye(kernel.order)[0], atol=1e-12)
    assert abs(moments[-1]) > 1e-3


@pytest.mark.parametrize(("n", "expected"), [(100, [2.3063, 0.8935]), (1000, [1.0315, 0.8900])])
def test_glpr_variance_ratios(n, expected):
    x = np.linspace(0, 1, n)
    h = n**-0.2 / 2
    covariance = 0.9 ** np.abs(np.subtract.outer(np.arange(n), np.arange(n)))

    def variance(rho):
        weights = np.array([ss.local_polynomial(x, unit, [0.5, 0], h, rho=rho) for unit in np.eye(n)])
        return np.diag(weights.T @ covariance @ weights)

    np.testing.assert_allclose(variance(0.9) / variance(0), expected, atol=6e-5)


def test_moment_matrices_reach_their_limits():
    """Propositions 1 and 4 of the first paper, at an interior point of a design with density 1/2 + x."""
    n = 200_001
    h = 0.01
    rho = 0.6
    x = np.sqrt(0.25 + 2 * np.linspace(0, 1, n)) - 0.5
    smoother = Smoother(Windows(np.array([0.3]), h, KERNELS["epanechnikov"]), x, 1)
    limit = 0.8 * np.diag([1, 0.2])
    np.testing.assert_allclose(smoother.gram()[0] / (n * h), limit, atol=0.003)
    np.testing.assert_allclose(smoother.gram(rho)[0] / (n * h * (1 - rho) ** 2), limit, atol=0.004)
    even = Smoother(Windows(np.array([0.5]), h, KERNELS["epanechnikov"]), np.linspace(0, 1, n), 1).gram(rho)[0]
    assert even[0, 1] / even[0, 0] == pytest.approx(rho / ((1 - rho) * n * h), rel=1e-3)


@pytest.mark.parametrize(("degree", "derivative"), [(0, 0), (1, 0), (1, 1), (3, 2)])
def test_agrees_with_nprobust(degree, derivative):
    nprobust = pytest.importorskip("nprobust")
    rng = np.random.default_rng(2)
    x = rng.random(500)
    at = np.linspace(0, 1, 6)
    y = np.sin(6 * x) + rng.normal(size=500)
    theirs = nprobust.lprobust(y, x, eval=at, h=0.25, p=degree, deriv=derivative, kernel="epa", bwcheck=None)
    ours = ss.local_polynomial(x, y, at, 0.25, degree, derivative)
    np.testing.assert_allclose(ours, np.asarray(theirs.Estimate)[:, 4], rtol=1e-8)


def test_agrees_with_statsmodels():
    api = pytest.importorskip("statsmodels.nonparametric.api")
    rng = np.random.default_rng(3)
    z = rng.normal(size=(300, 2))
    y = rng.normal(size=300)
    at = rng.normal(size=(9, 2))
    density = api.KDEMultivariate(z, "cc", bw=[0.3, 0.5], rng=rng).pdf(at)
    np.testing.assert_allclose(ss.kernel_density(z, at, [0.3, 0.5], "gaussian"), density, rtol=1e-9)
    constant = api.KernelReg(y, z, "cc", reg_type="lc", bw=[0.4, 0.4], rng=rng).fit(at)[0]
    np.testing.assert_allclose(ss.nadaraya_watson(z, y, at, 0.4, "gaussian"), constant, rtol=1e-9)
    linear = api.KernelReg(y, z[:, 0], "c", reg_type="ll", bw=[0.4], rng=rng).fit(at[:, 0])[0]
    np.testing.assert_allclose(ss.local_polynomial(z[:, 0], y, at[:, 0], 0.4, kernel="gaussian"), linear, rtol=1e-9)


def test_lists_series_and_scalars_are_accepted():
    x = [3, 1, 2, 2, 5, 4]
    y = [9.0, 1, 4, 5, 25, 16]
    expected = dense.smoother(np.array(x), [2.5], 2.0)[0] @ y
    series = pd.Series(x, index=list("abcdef")), pd.Series(y, index=range(6, 0, -1))
    np.testing.assert_allclose(ss.local_polynomial(*series, 2.5, 2), expected)
    np.testing.assert_allclose(ss.local_polynomial(x, y, [2.5], 2), expected)
    assert ss.kernel_density(x, [], 1).shape == (0,)


def test_responses_far_from_zero_keep_their_derivative():
    x = np.linspace(0, 1, 1025)
    np.testing.assert_allclose(ss.local_polynomial(x, 2.0**40 + 3 * x, [0, 0.4], 0.1, derivative=1), 3, rtol=1e-10)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"rho": 1.0}, "rho"),
        ({"rho": "estimat"}, "Did you mean estimate"),
        ({"derivative": 2}, "derivative"),
        ({"degree": 1.5}, "degree"),
        ({"bandwidth": 0}, "bandwidth"),
        ({"bandwidth": "rule_of_tumb"}, "Did you mean rule_of_thumb"),
        ({"bandwidth": "cv"}, "cv needs at least"),
        ({"kernel": "epanechnikof"}, "Did you mean epanechnikov"),
        ({"y": [1, np.nan, 3]}, "y holds NaN"),
        ({"y": [1, 2]}, "lengths must be equal"),
        ({"x": ["a", "b", "c"]}, "x must be"),
        ({"x": [3, 2, 1], "rho": 0.5}, "must not decrease"),
        ({"at": [np.inf]}, "at holds"),
        ({"x": [], "y": []}, "x is empty"),
    ],
)
def test_bad_arguments_are_named(changes, named):
    with pytest.raises(ValueError, match=named):
        ss.local_polynomial(**{"x": [1, 2, 3], "y": [1, 2, 3], "at": [2], "bandwidth": 2, **changes})
