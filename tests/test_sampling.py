"""Drawing cell sums must give the law that drawing paths gives, and go on far beyond them."""

import math
from unittest import mock

import dense
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, linalg, signal, stats

import simstudy as ss
from simstudy import exact
from simstudy.errors import InputError
from simstudy.exact import long_memory
from simstudy.exact.blocks import Blocks
from simstudy.exact.cell_fit import CellFit, estimates_from
from simstudy.exact.cell_law import CellLaw
from simstudy.exact.design import Design, Runs
from simstudy.exact.small_grids import SmallGridNoise
from simstudy.exact.weights import variances_by_cells
from simstudy.parallel import machine
from simstudy.processes.normals import normals_of_streams
from simstudy.streams import Streams

AT = np.array([0, 0.3, 0.45, 0.9])
KINKED = "abs(x - 0.4)^1.5 + sin(3*x)"
NOISES = [
    ss.IID(),
    ss.AR1(0.6, sd=2),
    ss.AR1(0.9999),
    ss.AR1(-0.9999),
    ss.ARMA(ar=(1.2, -0.7), ma=(0.4,)),
    ss.FGN(0.85),
    ss.MAInfinity(0.6),
    ss.MAInfinity(2.0),
]
ESTIMATORS = [
    ss.LPR(degree=1),
    ss.GLPR(degree=2, derivative=1, kernel="triangular", rho=0.5),
    ss.GLPR(degree=0, kernel="gaussian", rho=-0.8),
]
DENSITIES = [None, "0.2 + abs(x - 0.35)", "x"]


def drawn_covariance(model, estimator, at, h, n):
    """The draws are linear in their normals, so unit vectors in their place reveal their covariance."""
    fit = CellFit(model, estimator, at, h, n)
    if isinstance(model.noise, ss.FGN | ss.MAInfinity):
        law = long_memory.LongCellLaw(fit, long_memory.exponentials(model.noise, n))
        with mock.patch.object(long_memory, "normals_of_streams", as_normals):
            columns = estimates_from(law.moments(np.eye(law.normals)), fit.axis, fit.coefficients)
    else:
        law = CellLaw.of(fit, model.noise.state_space)
        columns = estimates_from(moments_of_unit_vectors(law), fit.axis, fit.coefficients)
    return columns.T @ columns


def moments_of_unit_vectors(law):
    """The recursion that a `CellLaw` stands for: from a cell's normals and state to its moments and the next state."""
    normals = np.eye(law.normals).reshape(law.normals, -1, law.size)
    order = len(law.start)
    state = normals[:, -1, :order] @ law.start.T
    moments = []
    for cell, label in enumerate(law.classes):
        outputs = np.hstack([normals[:, cell], state]) @ law.maps[label].T
        moments.append(outputs[:, :-order].reshape(-1, law.lags, law.terms))
        state = outputs[:, -order:]
    return np.stack(moments, axis=2)


def as_normals(rows, *_):
    return rows[:, None]


def weights_by_definition(x, at, h, estimator):
    """The rows of j! e_j' (X'P'WPX)^-1 X'P'WP / h^j, with P applied as a filter so that n may be large."""
    rho = estimator.whitening
    first = math.sqrt(1 - rho**2)
    rows = []
    for point in at:
        u = (x - point) / h
        powers = np.vander(u, estimator.degree + 1, increasing=True)
        whitened = np.vstack([first * powers[0], powers[1:] - rho * powers[:-1]])
        weighted = whitened.T * dense.KERNELS[estimator.kernel](u)
        row = np.linalg.solve(weighted @ whitened, weighted)[estimator.derivative]
        rows.append(np.append(first * row[0], row[1:]) - rho * np.append(row[1:], 0))
    return np.array(rows) * math.factorial(estimator.derivative) / h**estimator.derivative


@pytest.mark.parametrize("noise", NOISES, ids=repr)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: each.kernel)
@pytest.mark.parametrize(("n", "density"), [(24, None), (700, None), (700, DENSITIES[1])])
def test_the_draws_have_the_dense_covariance(noise, estimator, n, density):
    model = ss.FixedDesign(noise=noise, density=density)
    settings = (estimator.degree, estimator.derivative, estimator.kernel, estimator.whitening)
    weights = dense.smoother(model.design(n), AT, 0.25, *settings)[0]
    expected = weights @ linalg.toeplitz(noise.autocovariance(np.arange(n))) @ weights.T
    found = drawn_covariance(model, estimator, AT, 0.25, n)
    np.testing.assert_allclose(found, expected, atol=2e-7 * expected.max())


@pytest.mark.parametrize(("estimator", "density"), list(zip(ESTIMATORS[:2] * 2, [*DENSITIES, None])))
def test_long_cells_have_the_covariance_and_the_bias_of_their_points(estimator, density):
    n = 100_000
    model = ss.FixedDesign(function=KINKED, density=density)
    x = model.design(n)
    weights = weights_by_definition(x, AT, 0.25, estimator)
    centre = exact.centre(model, estimator, AT, 0.25, n)
    np.testing.assert_allclose(centre, weights @ model.truth(x), atol=1e-10)
    for noise in (NOISES[2], NOISES[3], NOISES[4], NOISES[5]):
        autocovariance = noise.autocovariance(np.abs(np.arange(1 - n, n)))
        expected = weights @ signal.fftconvolve(weights, autocovariance[None], "same", axes=1).T
        found = drawn_covariance(ss.FixedDesign(noise=noise, density=density), estimator, AT, 0.25, n)
        np.testing.assert_allclose(found, expected, atol=2e-7 * expected.max())


@pytest.mark.parametrize("noise", [NOISES[3], NOISES[4]], ids=repr)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: each.kernel)
def test_the_exact_variances_are_those_of_the_draws(noise, estimator):
    model = ss.FixedDesign(noise=noise, density="1 + x")
    fit = CellFit(model, estimator, AT, 0.2, 10**15)
    found = variances_by_cells(fit, CellLaw.of(fit, noise.state_space))
    np.testing.assert_allclose(found, np.diag(drawn_covariance(model, estimator, AT, 0.2, 10**15)), rtol=1e-8)


@pytest.mark.parametrize(("noise", "estimator"), list(zip(NOISES[2:5], ESTIMATORS[::-1])))
@pytest.mark.parametrize(
    ("at", "n"), [(np.linspace(0, 1, 41), 500), (np.linspace(0, 1, 60), 40), (AT, 99), (AT[:1], 99)]
)
def test_both_compiled_draws_apply_the_law_to_their_streams_normals(noise, estimator, at, n):
    fit = CellFit(ss.FixedDesign(noise=noise), estimator, at, 0.2, n)
    law = CellLaw.of(fit, noise.state_space)
    states = Streams(0, 500, range(21)).states()
    columns = estimates_from(moments_of_unit_vectors(law), fit.axis, fit.coefficients)
    expected = normals_of_streams(states, 1, law.normals)[:, 0] @ columns
    np.testing.assert_allclose(estimates_from(law.moments(states), fit.axis, fit.coefficients), expected, atol=1e-11)
    np.testing.assert_allclose(SmallGridNoise(fit, law)(states), expected, atol=1e-11)


@settings(max_examples=40)
@given(st.integers(1, 3000), st.floats(-0.999, 0.999), st.floats(-0.9, 0.9))
def test_a_block_has_the_law_of_its_filtered_innovations(length, rho, whitening):
    v = 2 * np.arange(1, length + 1) / length - 1
    on_whitened = np.vander(v, 3, increasing=True).T
    on_errors = on_whitened - whitening * np.pad(on_whitened[:, 1:], ((0, 0), (0, 1)))
    on_errors = np.vstack([on_errors, np.eye(1, length, length - 1)])
    on_shocks = signal.lfilter([math.sqrt(1 - rho**2)], [1, -rho], on_errors[:, ::-1])
    expected = on_shocks @ on_shocks.T
    law = Blocks(ss.AR1(rho).state_space, whitening, 3)(np.array([float(length)]))
    np.testing.assert_allclose(law.covariance[0], expected, atol=1e-10 * expected.max())


@given(st.integers(0, 10**6), st.integers(1, 500), st.integers(0, 7))
def test_the_gauss_rule_sums_polynomials(first, length, power):
    indices, weights = Runs(np.array([first], float), np.array([length], float), np.zeros(1, int)).rule(4)
    expected = sum(t**power for t in range(1, length + 1))
    assert (weights * (indices - first + 1) ** power).sum() == pytest.approx(expected, rel=1e-8)


@settings(max_examples=30)
@given(st.integers(2, 5000), st.sampled_from(DENSITIES))
def test_points_are_counted_as_the_model_places_them_even_on_an_edge(n, density):
    model = ss.FixedDesign(density=density)
    x = model.design(n)
    edges = np.unique(np.concatenate([x[:: n // 7 + 1], np.linspace(-0.1, 1.1, 25), [0, 1]]))
    np.testing.assert_array_equal(Design(model, n).counts(edges), x.searchsorted(edges))


def test_the_variance_far_out_is_the_long_run_variance_over_nhf():
    n = 10**24
    h = 1e-5
    noise = ss.ARMA(ar=(0.5,), ma=(0.3,))
    long_run = 2 * noise.autocovariance(np.arange(200)).sum() - 1
    covariance = drawn_covariance(ss.FixedDesign(noise=noise, density="1/2 + x"), ss.LPR(), AT[1:], h, n)
    np.testing.assert_allclose(np.diag(covariance), 0.6 * long_run / (n * h * (0.5 + AT[1:])), rtol=1e-7)


def test_the_variance_of_long_memory_far_out_is_that_of_fractional_brownian_motion():
    """A uniform kernel's estimate is the mean of 2nh errors."""
    model = ss.FixedDesign(noise=ss.FGN(0.8))
    covariance = drawn_covariance(model, ss.LPR(degree=0, kernel="uniform"), AT[1:], 1e-4, 10**22)
    np.testing.assert_allclose(np.diag(covariance), 2e18 ** (2 * 0.8 - 2), rtol=1e-6)


@pytest.mark.parametrize(
    ("estimator", "h", "constant", "order"),
    [
        (ss.LPR(degree=1), 1e-4, 1 / 10, 2),
        (ss.GLPR(degree=1, rho=0.6), 1e-4, 1 / 10, 2),
        (ss.LPR(degree=1), 1e-8, 1 / 10, 2),
        (ss.LPR(degree=2, derivative=1), 1e-4, 1 / 14, 3),
        (ss.LPR(degree=3), 1e-4, -1 / 504, 4),
        (ss.LPR(degree=3, derivative=2), 1e-4, 1 / 18, 4),
    ],
)
def test_the_bias_at_1e20_is_its_asymptotic_formula(estimator, h, constant, order):
    """The constant is the equivalent kernel's moment of this order, times j! / order!."""
    at = AT[1:]
    fit = CellFit(ss.FixedDesign(function="exp(2*x)"), estimator, at, h, 10**20)
    expected = constant * 2**order * np.exp(2 * at) * h ** (order - estimator.derivative)
    np.testing.assert_allclose(fit.bias, expected, rtol=1e-4)


def test_the_bias_at_1e20_follows_an_uneven_design_and_a_kink():
    h = 1e-5
    at = np.array([0.3, 0.5])
    model = ss.FixedDesign(function="abs(x - 1/2)^0.5", density="1/2 + x")
    bias = exact.centre(model, ss.NadarayaWatson(), at, h, 10**20) - model.truth(at)
    slope = -0.5 * 0.2**-0.5
    curvature = -0.25 * 0.2**-1.5
    assert bias[0] == pytest.approx(h**2 / 5 * (curvature / 2 + slope / 0.8), rel=1e-4)
    assert bias[1] == pytest.approx(h**0.5 * integrate.quad(lambda u: 1.5 * (1 - u**2) * u**0.5, 0, 1)[0], rel=1e-6)


def test_a_polynomial_that_the_fit_reproduces_has_no_bias_at_all():
    fit = CellFit(ss.FixedDesign(function="3*x + 1"), ss.LPR(degree=1, derivative=1), AT, 1e-5, 10**24)
    np.testing.assert_array_equal(fit.bias, 0)


def test_alike_cells_share_a_law_without_changing_it():
    at = np.arange(40) * 1e-5 / 16 + 0.7
    model = ss.FixedDesign(noise=ss.IID())
    fit = CellFit(model, ss.LPR(), at, 1e-5, 10**24)
    law = CellLaw.of(fit, model.noise.state_space)
    assert len(law.maps) < len(law.classes) / 4
    np.testing.assert_allclose(variances_by_cells(fit, law), 0.6 / 1e19, rtol=1e-7)


@pytest.mark.parametrize("n", [300, 10**18])
def test_a_replication_does_not_depend_on_its_batch(n):
    drawn = exact.shortcut(ss.FixedDesign(), ss.LPR(), AT, 0.2, n, sums=True)
    together = drawn.estimates(Streams(3, n, range(1000)))
    np.testing.assert_array_equal(drawn.estimates(Streams(3, n, [777])), together[[777]])


def test_a_window_that_floats_cannot_resolve_is_refused():
    with pytest.raises(InputError, match="resolves no window"):
        exact.shortcut(ss.FixedDesign(), ss.LPR(), AT, 1e-14, 10**28, sums=True)


def test_a_size_whose_sums_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "available_memory", lambda: 2 * 10**9)
    with pytest.raises(InputError, match="GB of memory"):
        ss.run("lpr_ar1", {"noise": "fgn", "sizes": [1000, 10**24], "replications": 2})


@pytest.mark.parametrize(
    ("noise", "estimator"),
    [
        (ss.AR1(0.6, innovation="uniform"), ss.LPR()),
        (ss.AR1(0.6), ss.FLPR()),
        (ss.ARMA(ma=(-1.0,)), ss.LPR()),
        (ss.FGN(0.2), ss.LPR()),
    ],
    ids=repr,
)
def test_sums_are_not_drawn_where_their_law_is_unknown_or_lost_in_rounding(noise, estimator):
    assert not exact.draws_sums(ss.FixedDesign(noise=noise), estimator)


def usual(n):
    return 0.5 * (math.log(n) / n) ** 0.2


def test_the_far_ladder_is_readable_and_spends_less_where_replications_are_dear():
    ladder = exact.far_ladder(ss.FixedDesign(), ss.LPR(), ss.Sup(), usual, 1024, 400)
    counts = list(ladder.values())
    assert min(ladder) == 1024
    assert max(ladder) >= 1e24
    assert len(ladder) <= 16
    assert counts == sorted(counts, reverse=True)
    assert counts[0] == 400
    assert 25 <= counts[-1] < 100


def test_less_work_or_more_replications_give_a_shorter_ladder():
    study = (ss.FixedDesign(), ss.LPR(), ss.Sup(), usual, 1024, 400)
    top = max(exact.far_ladder(*study))
    assert max(exact.far_ladder(*study, work=0.1)) < top
    assert max(exact.far_ladder(*study, fewest=400)) < top


def test_the_far_ladder_stops_before_the_error_is_lost_in_the_truth():
    model = ss.FixedDesign(function="1e6 + sin(2*pi*x)")
    top = max(exact.far_ladder(model, ss.LPR(), ss.MSE(), usual, 1024, 400))
    assert 1e-7 < (top * usual(top)) ** -0.5 < 1e-5


@pytest.mark.parametrize(
    "overrides",
    [
        {"noise.rho": -0.999},
        {"estimator": "glpr", "noise.rho": 0.999},
        {"noise": "arma", "loss": "mise", "model.density": "1/2 + x", "model.function": KINKED},
    ],
    ids=str,
)
def test_losses_have_the_distribution_of_paths(overrides):
    sizes = [64, 2048]
    sums = ss.run("lpr_ar1", overrides | {"sizes": sizes, "replications": 1500, "exact": False})
    paths = ss.run("lpr_ar1", overrides | {"sizes": sizes, "replications": 1500, "exact": False, "sampling": "paths"})
    assert sums.fits[0].sampling == "sums"
    assert paths.fits[0].sampling == "paths"
    for n in sizes:
        samples = [result.losses.query(f"n == {n}")["loss"] for result in (sums, paths)]
        assert stats.ks_2samp(*samples).pvalue > 1e-4


@pytest.mark.parametrize(
    "overrides",
    [{"nested": True}, {"reference": "glpr"}, {"estimator": "flpr"}, {"bandwidth": "oracle"}],
    ids=str,
)
def test_paths_are_drawn_whenever_data_are_shared_or_the_law_is_unknown(overrides):
    assert ss.run("lpr_ar1", overrides | {"sizes": [64, 128], "replications": 2}).fits[0].sampling == "paths"


@pytest.mark.parametrize(
    ("overrides", "stored"),
    [
        ({}, [0.3245707734, 0.271678466, 0.326388019, 0.2180489458]),
        ({"estimator": "glpr"}, [0.256538948, 0.2666743422, 0.2753987001, 0.2948580793]),
        ({"model.density": "1/2 + x"}, [0.5159699956, 0.3282806744, 0.2745838383, 0.2555233094]),
    ],
)
def test_the_losses_are_those_that_version_0_1_stored(overrides, stored):
    losses = ss.run("lpr_ar1", overrides | {"sizes": [1024, 4096], "replications": 2, "seed": 0}).losses
    np.testing.assert_allclose(losses["loss"], stored, rtol=1e-7)
