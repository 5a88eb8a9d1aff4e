"""The verdict on a grid, on risks whose orders are known by construction."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simstudy.formula.calculus import evaluate
from simstudy.formula.tree import parse
from simstudy.ladder import Axis, Ladder
from simstudy.plain import plain, typed
from simstudy.rates.assess import assess
from simstudy.rates.fit import Fit
from simstudy.rates.record import Record
from simstudy.theory.reading import stated

PANEL = {"N": [4, 16, 64, 256, 1024], "T": [8, 32, 128, 512]}
SUM = "1/sqrt(N*T) + 1/T"


def table_of(risk, sizes=PANEL, replications=1000):
    """Half-normal losses whose mean is in proportion to the formula `risk`."""
    ladder = Ladder.of(sizes)
    table = {name: np.repeat([float(point[name]) for point in ladder.points], replications) for name in ladder.names}
    scale = evaluate(parse(risk, "risk", table), table)
    table["loss"] = scale * np.abs(np.random.default_rng(0).standard_normal(len(scale)))
    return table


def judge(table, bound, sizes=PANEL, **settings):
    axes = Ladder.of(sizes).axes
    theory = stated(bound, Ladder.of(sizes)) if bound else None
    return assess(table, Record(label="grid", axes=axes, theory=theory, **settings))


def judge_columns(bound, **columns):
    """A table with a row for each point, whose indices need not make a grid."""
    axes = tuple(Axis.of(name, values) for name, values in columns.items() if name not in ("loss", "se"))
    return assess(columns, Record(label="table", axes=axes, theory=stated(bound, axes)))


@pytest.mark.parametrize(
    "risk", [SUM, "1/sqrt(N*T) + 3/T", "sqrt(4/(N*T) + 1/T^2)", "max(1/sqrt(N*T), 1/T)", "1e-9 * (2/sqrt(N*T) + 1/T)"]
)
def test_each_term_has_a_constant_of_its_own(risk):
    fit = judge(table_of(risk), SUM)
    assert fit.verdict == "holds"
    np.testing.assert_allclose(fit.grid.bound, fit.risk, rtol=0.12)


def test_the_constants_are_recovered():
    fit = judge(table_of("2/sqrt(N*T) + 3/T", replications=5000), SUM)
    half_normal_mean = np.sqrt(2 / np.pi)
    assert list(fit.grid.constants.values()) == pytest.approx([2 * half_normal_mean, 3 * half_normal_mean], rel=0.06)
    assert fit.sharpness == "attained"


@pytest.mark.parametrize(
    ("risk", "bound"),
    [
        (SUM, "1/sqrt(T)"),
        (SUM, "1/sqrt(N) + 1/T"),
        ("1/sqrt(N*T)", "1/N + 1/T"),  # the geometric mean of the terms, which gains on each somewhere
        ("1/sqrt(N*T)", "1/min(sqrt(N), sqrt(T))"),
        ("1/T", SUM),
        ("1/sqrt(N*T)", SUM),
    ],
)
def test_a_loose_bound_holds_and_is_not_attained(risk, bound):
    fit = judge(table_of(risk), bound)
    assert fit.verdict == "holds"
    assert fit.sharpness != "attained"


@pytest.mark.parametrize(
    ("risk", "bound", "direction", "words"),
    [
        (SUM, "1/sqrt(N*T)", {"N": 1}, "along N"),
        ("1/sqrt(N) + 1/T", "1/sqrt(N*T) + 1/T", {"T": 1}, "along T"),
        ("1/sqrt(N) + T^-0.7", "1/sqrt(N) + T^-2", {"N": 1, "T": 0.25}, "along N with T ~ N^0.25"),
        ("1/sqrt(N*T)", "N^-1.3 + T^-1.3", {"N": 1, "T": 1}, "along N with T ~ N"),
    ],
)
def test_a_violation_names_its_direction(risk, bound, direction, words):
    fit = judge(table_of(risk), bound)
    assert fit.verdict == "violated"
    assert fit.grid.direction == direction
    assert words in fit.reason


@pytest.mark.parametrize(
    "bound", ["N^-0.6 * T^-0.5 + 1/T", "N^-0.5 * T^-0.6 + 1/T", "1/sqrt(N*T) + T^-1.1", "1/sqrt(N*T) + N^-0.1/T"]
)
def test_one_term_that_is_too_fast_does_not_hold(bound):
    assert judge(table_of(SUM), bound).verdict != "holds"


@pytest.mark.parametrize(
    ("risk", "bound"),
    [
        ("(1 - 0.9 * N^-0.25) / sqrt(N*T)", "1/sqrt(N*T)"),  # a slow approach from below
        ("T^-4 + 1e-5 * T/N", "T^-4 + T/N"),  # a sharp bend in a corner
        ("min(1, sqrt(8*N/T))", "sqrt(N/T)"),  # a capped risk, which gains on its bound until it meets it
    ],
)
def test_a_true_bound_that_the_risk_gains_on_for_a_while_is_not_violated(risk, bound):
    assert judge(table_of(risk, replications=5000), bound).verdict != "violated"


def test_the_tolerance_does_not_swallow_a_small_claim():
    assert judge(table_of("1 + 0*N"), "(N*T)^-0.02").verdict != "holds"


def test_a_minimum_is_fitted_as_one():
    assert judge(table_of("min(1, sqrt(N/T))", replications=4000), "min(1, sqrt(N/T))").verdict == "holds"


def test_each_index_has_an_exponent_in_its_own_direction():
    sizes = {"n": [100, 400, 1600], "h": [0.4, 0.1, 0.025], "s": [1, 4, 16], "p": "n^2"}
    table = table_of("h^2 * sqrt(s/n)", sizes)
    measured = judge(table, None, sizes)
    assert measured.verdict is None
    assert measured.exponents == pytest.approx({"n": 0.5, "h": 2, "s": -0.5}, abs=0.015)
    assert judge(table, "h^2 * sqrt(s) / p^(1/4)", sizes).verdict == "holds"
    assert "(1/h)^" in judge(table, "h^3 * sqrt(s/n)", sizes).reason


def test_two_values_of_an_index_cannot_show_that_a_bound_holds():
    sizes = PANEL | {"T": [8, 512]}
    assert "3 values of T" in judge(table_of(SUM, sizes), SUM, sizes).reason
    assert judge(table_of(SUM, sizes), "1/sqrt(N*T)", sizes).verdict == "violated"


@pytest.mark.parametrize(("value", "words"), [(np.nan, "failed"), (np.inf, "infinite")])
def test_failures_and_infinite_losses_bar_holds(value, words):
    table = table_of(SUM)
    table["loss"][-3:] = value
    fit = judge(table, SUM)
    assert fit.verdict == "inconclusive"
    assert words in fit.reason
    assert "N = 1,024, T = 512" in fit.reason


def test_heavy_tails_withhold_a_verdict_on_the_mean_but_not_on_the_median():
    table = table_of(SUM)
    table["loss"] /= np.random.default_rng(1).standard_normal(len(table["loss"])) ** 2
    assert judge(table, SUM).heavy_tails
    assert judge(table, "1/sqrt(T)").verdict == "inconclusive"
    assert judge(table, "1/sqrt(T)", quantile=0.5).verdict == "holds"


def test_a_table_that_holds_a_path_is_judged_along_it():
    n = 100.0 * 2 ** np.arange(8)
    fit = judge_columns("sqrt(p/n^3)", n=n, p=n**2, loss=3 / np.sqrt(n))
    assert fit.verdict == "holds"
    assert fit.exponents == pytest.approx({"n": 0.5})
    assert "only that path" in fit.reason
    assert judge_columns("sqrt(p)/n^2", n=n, p=n**2, loss=3 / np.sqrt(n)).verdict == "violated"


def test_scattered_points_without_standard_errors():
    rng = np.random.default_rng(0)
    N, T = np.exp(rng.uniform(1, 8, (2, 80)))
    loss = (1 / np.sqrt(N * T) + 1 / T) * np.exp(0.03 * rng.standard_normal(80))
    assert judge_columns(SUM, N=N, T=T, loss=loss).verdict == "holds"
    assert judge_columns("1/sqrt(N*T)", N=N, T=T, loss=loss).verdict == "violated"


def test_a_deterministic_error_is_not_refuted_by_its_rounding():
    h, k = (each.ravel() for each in np.meshgrid(10.0 ** -np.arange(1, 7), 10.0 ** -np.arange(1, 7)))
    fit = judge_columns("h^4 + k^4", h=h, k=k, loss=np.maximum(h**4 + 5 * k**4, 2e-16))
    assert fit.verdict == "holds"


def test_a_grid_of_a_thousand_points():
    values = [2**k for k in range(1, 11)]
    sizes = {"n": values, "p": values, "s": values}
    table = table_of("sqrt(s*log(p)/n) + 1/n", sizes, replications=20)
    assert judge(table, "sqrt(s*log(p)/n)", sizes).verdict != "violated"
    assert judge(table, "sqrt(log(p)/n) + 1/n", sizes).grid.direction == {"s": 1}


def mesh(**sizes):
    return dict(zip(sizes, np.array(list(itertools.product(*sizes.values())), float).T))


def noisy(risk, share, seed=0):
    return risk * np.exp(share * np.random.default_rng(seed).standard_normal(len(risk)))


@pytest.mark.parametrize("weight", [0.5, 3, 6, 11, 30])
def test_two_terms_that_cancel_do_not_violate_their_sum(weight):
    grid = mesh(h=0.2 / 2 ** np.arange(5), dt=0.06 / 2 ** np.arange(5))
    error = np.abs(grid["h"] ** 2 - weight * grid["dt"] ** 2)
    assert judge_columns("h^2 + dt^2", **grid, loss=error).verdict != "violated"


@pytest.mark.parametrize("noise", [0, 0.01, 0.03])
def test_a_log_factor_does_not_prop_up_a_power_that_is_too_fast(noise):
    grid = mesh(n=50 * 2 ** np.arange(7), T=[8, 32, 128])
    risk = grid["n"] ** -0.36 / grid["T"]
    fit = judge_columns("log(n)/sqrt(n)/T", **grid, loss=noisy(risk, noise), se=noise * risk)
    assert fit.verdict == "inconclusive"
    assert noise or fit.rule == "rests_on_log"
    assert judge_columns("log(n)/n^0.3/T", **grid, loss=risk, se=noise * risk).verdict == "holds"


@pytest.mark.parametrize("values", [[10, 40, 160], [10, 20, 40, 80], [10, 20, 40, 80, 160]])
@pytest.mark.parametrize("has_errors", [True, False])
def test_a_sum_violates_the_geometric_mean_of_its_terms(values, has_errors):
    grid = mesh(N=values, T=values)
    risk = 1 / grid["N"] + 1 / grid["T"]
    columns = grid | {"loss": noisy(risk, 0.01), "se": 0.01 * risk * has_errors}
    assert judge_columns("1/sqrt(N*T)", **columns).verdict == "violated"
    assert judge_columns("1/N + 1/T", **columns).verdict == "holds"


def local_linear_losses(n, h, replications, rng):
    """The mean squared error of an Epanechnikov fit to cos(5x) at four points, from a random design."""
    x = rng.random((replications, n))
    y = np.cos(5 * x) + 0.4 * rng.standard_normal(x.shape)
    errors = []
    for point in (0.25, 0.4, 0.6, 0.75):
        gaps = x - point
        kernel = np.maximum(h**2 - gaps**2, 0)
        first, second = (np.sum(kernel * power, axis=1, keepdims=True) for power in (gaps, gaps**2))
        weights = kernel * (second - gaps * first)
        errors.append(np.sum(weights * y, axis=1) / weights.sum(axis=1) - np.cos(5 * point))
    return np.mean(np.square(errors), axis=0)


def test_a_local_linear_fit_meets_its_bound_and_needs_both_terms():
    grid, rng = mesh(n=[400, 800, 1600, 3200], h=[0.24, 0.12, 0.06, 0.03]), np.random.default_rng(0)
    losses = [local_linear_losses(int(n), h, 600, rng) for n, h in zip(*grid.values())]
    table = {name: np.repeat(column, 600) for name, column in grid.items()} | {"loss": np.concatenate(losses)}
    assert judge_columns("h^4 + 1/(n*h)", **table).verdict == "holds"
    assert judge_columns("1/(n*h)", **table).verdict == "violated"
    assert judge_columns("h^5 + 1/(n*h)", **table).verdict != "holds"


def test_a_steep_term_that_is_seen_to_fall_short_does_not_hold():
    assert judge(table_of("T^-1.85 + 0*N"), "T^-2").verdict != "holds"


def test_the_reason_is_two_sentences_and_names_each_limit():
    grid = mesh(n=[100, 400, 1600, 6400], rho=[0.2, 0.5, 0.9, 0.99, 0.99999])
    risk = np.minimum((1 + grid["rho"]) / (1 - grid["rho"]), 50) / grid["n"]
    reason = judge_columns("1/n", **grid, loss=risk, se=0.02 * risk).reason
    assert "n = 100 to 6,400 (tending to infinity) and rho = 0.99999 to 0.2 (tending to 0)" in reason
    assert len(reason.split(". ")) == 2


def test_a_gain_along_one_edge_bars_holds():
    grid = mesh(N=4.0 ** np.arange(1, 6), T=2.0 ** np.arange(3, 11))
    risk = np.where(grid["T"] == 8, grid["N"] ** 0.15, 1) / np.sqrt(grid["N"] * grid["T"])
    assert judge_columns("1/sqrt(N*T)", **grid, loss=risk, se=0.03 * risk).verdict != "holds"


def test_a_bound_that_is_meant_only_while_it_is_small_is_not_violated():
    grid = mesh(n=500 * 2 ** np.arange(5), k=5 * 2 ** np.arange(6))
    share = grid["k"] / grid["n"]
    risk = 0.2 / grid["k"] + 4 * share**2
    assert judge_columns("1/k + k/n", **grid, loss=risk, se=0.03 * risk).verdict != "violated"
    risk = grid["k"] * share
    assert judge_columns("k/n", **grid, loss=risk, se=0.03 * risk).verdict == "violated"


def test_a_lone_term_is_refuted_by_its_rays_together():
    sizes = {"N": 4.0 ** np.arange(1, 7), "T": 2.0 ** np.arange(3, 11)}
    fit = judge(table_of("1/sqrt(N*T)", sizes, replications=50), "N^-0.6 * T^-0.5", sizes)
    assert (fit.verdict, fit.grid.direction) == ("violated", {"N": 1})


def test_a_given_tolerance_replaces_the_grids_own():
    table = table_of("N^-0.38 * T^-0.5")
    assert judge(table, "1/sqrt(N*T)").verdict != "holds"
    assert judge(table, "1/sqrt(N*T)", tolerance=0.2).verdict == "holds"


def test_too_few_points_get_no_verdict():
    assert judge_columns(SUM, **mesh(N=[4, 64], T=[8, 128]), loss=np.ones(4)).rule == "too_few_points"


def test_a_fit_on_a_grid_survives_storage():
    fit = judge(table_of(SUM), "1/sqrt(N*T)")
    assert typed(json.loads(json.dumps(plain(fit))), Fit) == fit


losses = st.sampled_from([0, np.nan, np.inf, 1, 1e-200, 1e200]) | st.floats(1e-3, 1e3)
values = st.sampled_from([1, 2, 3, 10, 1000, 1001, 1e12])


@settings(max_examples=80)
@given(st.lists(st.tuples(values, values, losses), min_size=1, max_size=25), st.sampled_from([SUM, "min(1, N/T)", "1"]))
def test_any_table_gets_a_verdict_in_words(rows, bound):
    N, T, loss = np.array(rows, float).T
    fit = judge_columns(bound, N=N, T=T, loss=loss)
    assert fit.verdict in ("holds", "violated", "inconclusive")
    assert "nan" not in fit.reason


powers = st.sampled_from([-1, 0, 0.5, 1, 2, 4])
terms = st.tuples(powers, powers, st.floats(-3, 3), st.sampled_from([0, 0, 0, 0.3]))


@settings(max_examples=40)
@given(st.lists(terms, min_size=1, max_size=3), st.sampled_from([0.5, 1, 2]))
def test_a_sum_with_any_constants_never_violates_its_own_terms(terms, q):
    """Each term is N^-a T^-b, with its level set mid-grid. In the risk, it may fall faster by `slack`."""
    N, T = (each.ravel() for each in np.meshgrid(*map(np.array, PANEL.values())))
    parts = [np.exp(level) * (N / 64) ** -(a + slack) * (T / 64) ** -b for a, b, level, slack in terms]
    risk = np.sum(np.power(parts, q), axis=0) ** (1 / q)
    bound = " + ".join(f"N^{-a} * T^{-b}" for a, b, *_ in terms)
    assert judge_columns(bound, N=N, T=T, loss=risk, se=0.005 * risk).verdict != "violated"
