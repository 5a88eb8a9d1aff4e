"""Bounds that are claimed uniformly over parameters: the choice of the worst value, the search, and their words."""

import runpy
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy as ss
from simstudy.ladder import Axis
from simstudy.rates.record import Record
from simstudy.rates.uniform import at_worst
from simstudy.rates.uniform_wording import drift
from simstudy.report.figures.parameters import profile
from simstudy.study.landscape import Landscape, Space

EXAMPLES = Path(__file__).parents[1] / "examples"
SIZES = [100, 400, 1600, 6400, 25600]
FAR = [10**power for power in range(2, 9)]
LINE = {"theta": ss.Between(-1, 1)}


def hodges(centre=0.0):
    @ss.batched(size=100)
    def error(n, theta, rng, count):
        mean = rng.normal(theta, n**-0.5, count)
        return (np.where(np.abs(mean - centre) > n**-0.25, mean, centre) - theta) ** 2

    return error


@ss.batched(size=100)
def proportion(n, p, rng, count):
    return (rng.binomial(n, p, count) / n - p) ** 2


def scaled_mean(n, theta, rng):
    return (1 + theta * theta) * rng.standard_normal() ** 2 / n


def table_of(losses):
    """From an array of losses by size, value and replication."""
    n, theta, replication = np.indices(losses.shape).reshape(3, -1)
    return {"n": n + 1, "theta": theta, "replication": replication, "loss": losses.ravel()}


def measured(losses, trials=0):
    """The losses at the worst value, with a row for each size."""
    table, _ = at_worst(table_of(losses), Record(label="", over=("theta",), trials=trials))
    return table["loss"].reshape(len(losses), -1)


# Choosing and measuring


def test_choosing_among_equals_adds_no_bias_and_keeps_the_standard_error():
    losses = 10 + np.random.default_rng(0).standard_normal((600, 4, 45))
    z = (measured(losses).mean(axis=1) - 10) * 45**0.5
    assert (losses.mean(axis=2).max(axis=1).mean() - 10) * 45**0.5 > 0.9
    assert abs(z.mean()) < 0.12
    assert z.var() == pytest.approx(1, abs=0.15)


def test_every_replication_of_listed_values_is_measured_once():
    losses = np.random.default_rng(0).uniform(1, 2, (2, 3, 50)) * np.array([1, 5, 2])[:, None]
    assert np.sort(measured(losses)) == pytest.approx(np.sort(losses[:, 1]))


def test_trials_choose_and_are_not_measured():
    losses = np.ones((1, 2, 110))
    losses[0, 0, :100], losses[0, 0, 100:] = 9, 0.5
    assert measured(losses, trials=100).tolist() == [[0.5] * 10]


def test_one_lucky_replication_does_not_make_the_worst_value():
    losses = np.ones((1, 2, 90))
    losses[0, 0] = 0
    losses[0, 0, 7] = 400
    assert measured(losses).mean() == 1


def test_signed_losses_of_opposite_signs_do_not_cancel():
    noise = np.random.default_rng(0).standard_normal((20, 2, 200))
    assert measured(noise + np.array([1, -1])[:, None]).mean() == pytest.approx(1, abs=0.05)


def test_a_quantile_has_its_own_worst_value():
    def error(n, rare, rng):
        return (50 * (rng.random() < 0.2) + 1 if rare else 3 + rng.random()) / n

    mean, median = (ss.verify(error, "1/n", SIZES, 200, over={"rare": [0, 1]}, quantile=q) for q in (None, 0.5))
    assert (mean.worst, median.worst) == ({"rare": [1] * 5}, {"rare": [0] * 5})


# Verdicts


def test_a_proportion_is_worst_at_a_half_and_its_zero_risks_do_no_harm():
    fit = ss.verify(proportion, "1/n", FAR, 2000, over={"p": [0, 0.1, 0.5, 1]})
    assert (fit.verdict, fit.worst) == ("holds", {"p": [0.5] * 7})
    assert np.multiply(fit.risk, FAR) == pytest.approx(0.25, rel=0.12)
    assert "4 values of p" in fit.reason
    assert "worst at p = 0.5 at every size" in fit.reason


@pytest.mark.parametrize("values", [[0, 0.1, 0.5, 1], ss.Between(0, 1)])
def test_a_bound_that_is_0_where_the_risk_is_does_no_harm(values):
    fit = ss.verify(proportion, "p*(1-p)/n", FAR[::2], 2000, over={"p": values})
    assert fit.verdict == "holds"
    assert fit.ratio == pytest.approx([1] * 4, rel=0.12)


def test_a_bound_that_is_0_where_the_risk_is_not_is_violated():
    def laplace(n, p, rng):
        return ((rng.binomial(n, p) + 1) / (n + 2) - p) ** 2

    fit = ss.verify(laplace, "p*(1-p)/n", SIZES, 50, over={"p": [0, 0.5]})
    assert fit.verdict == "violated"
    assert "the bound is 0 at n = 25,600, p = 0" in fit.reason


@pytest.mark.parametrize(("bound", "verdict", "worst"), [("n^-a", "holds", 1), ("n^(-a^2)/a^9", "violated", 2)])
def test_an_exponent_may_be_a_parameter(bound, verdict, worst):
    fit = ss.verify(lambda n, a, rng: n**-a / a, bound, SIZES, 1, over={"a": [1, 2]})
    assert (fit.verdict, fit.worst["a"][-1]) == (verdict, worst)


def test_failures_at_a_value_that_is_not_the_worst_withhold_holds():
    fit = ss.verify(lambda n, theta, rng: 1 / n / theta, "1/n", SIZES, 1, over={"theta": [0, 1]})
    assert fit.verdict == "inconclusive"
    assert "failed at n = 100, theta = 0" in fit.reason
    assert fit.first_failure.point == {"n": 100, "theta": 0}


def test_a_grid_is_judged_at_the_worst_value_of_each_point():
    def error(N, T, theta, rng):
        return (1 + 0.01 * rng.random()) * ((1 - theta) / N / T + theta / N / 8)

    sizes = {"N": [4, 16, 64, 256], "T": [2, 32, 128, 512]}
    fit = ss.verify(error, "1/(N*T)", sizes, 20, over={"theta": [0, 1]})
    assert fit.verdict == "violated"
    assert fit.worst["theta"] == [float(T > 8) for T in fit.grid.points["T"]]


def test_each_estimator_has_its_own_worst_value():
    study = ss.Study(
        model=lambda n, theta, rng: (n, rng.normal(theta, n**-0.5)),
        estimators={"up": lambda data: data[1] + (data[1] > 0.5), "down": lambda data: data[1] - (data[1] < -0.5)},
        truth="theta",
        over=LINE,
        sizes=[1000],
        replications=20,
    )
    up, down = (fit.worst["theta"][0] for fit in study.run().fits)
    assert up > 0.5
    assert down < -0.5


def test_a_measure_that_is_no_mean_is_judged_at_its_worst():
    study = ss.Study(
        model=lambda n, theta, rng: rng.normal(theta, n ** -(0.5 - theta / 4)),
        estimator=lambda mean: mean,
        truth="theta",
        over={"theta": [0, 1]},
        sizes=SIZES,
        replications=600,
    )
    (fit,) = study.run().judge("n^(-1/2)", of="sd")
    assert (fit.verdict, fit.worst) == ("violated", {"theta": [1] * 5})
    assert fit.risk == pytest.approx(np.power(SIZES, -0.25), rel=0.15)


# The search


def hodges_supremum(n):
    """Of n times the risk, from the moments of a truncated normal law."""
    shift = np.linspace(0, n**0.25 + 5, 20_001)
    low, high = -(n**0.25) - shift, n**0.25 - shift
    inside = stats.norm.cdf(high) - stats.norm.cdf(low)
    return np.max(shift**2 * inside + 1 - inside + high * stats.norm.pdf(high) - low * stats.norm.pdf(low))


@pytest.mark.parametrize(("centre", "words"), [(0, "of about n^(-1/4)"), (0.37, "of about 0.37 ")])
def test_the_search_finds_hodges_bad_spot_wherever_it_lies(centre, words):
    fit = ss.verify(hodges(centre), "1/n", FAR, over=LINE)
    assert fit.verdict == "violated"
    assert fit.ratio == pytest.approx([hodges_supremum(n) for n in FAR], rel=0.15)
    assert f"worst at theta {words}" in fit.reason
    assert "n^(-1/4)" in fit.reason


def test_the_search_follows_a_root_towards_1():
    @ss.batched(size=100)
    def error(n, rho, rng, count):
        c = n * (1 - rho)
        return (rng.uniform(1, 1.1, count) + n**0.5 * c * np.exp(-c / 3)) / n

    fit = ss.verify(error, "1/n", [30, 300, 3000, 30_000, 300_000], over={"rho": ss.Between(0, 1)})
    assert "worst at rho of about 1 - 3/n" in fit.reason


def test_the_search_finds_a_point_in_a_plane_beside_a_listed_parameter():
    @ss.batched(size=100)
    def error(n, a, b, on, rng, count):
        distance = np.hypot(a - 0.31, b + 0.52)
        return (rng.uniform(1, 1.1, count) + on * n * distance**2 * (distance < n**-0.25)) / n

    over = {"a": ss.Between(-1, 1), "on": [0, 1], "b": ss.Between(-1, 1)}
    fit = ss.verify(error, "1/n", FAR[:4], 20, over=over)
    assert (fit.verdict, fit.worst["on"]) == ("violated", [1] * 4)
    assert fit.ratio == pytest.approx(1 + np.sqrt(FAR[:4]), rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_halving_climbs_a_hill_within_the_intervals(seed):
    rng = np.random.default_rng(seed)
    count = 1 + seed % 3
    low = rng.normal(0, 10, count)
    width = 10 ** rng.uniform(-3, 3, count)
    top = low + width * rng.uniform(-0.2, 1.2, count)
    space = Space(tuple(zip(low.tolist(), (low + width).tolist())), tuple(range(count)))

    def scored(places):
        return {values: 9 - np.sum(((values - top) / width) ** 2) for values in places}

    scores = scored([*space.even(), *space.cold_start()])
    for _ in range(8):
        scores |= scored(Landscape(space, scores).halved(1))
    landscape = Landscape(space, scores)
    tried = np.array([*scores, *landscape.warm_start()])
    assert ((low <= tried) & (tried <= low + width)).all()
    assert (np.abs(landscape.finalists(1)[0] - np.clip(top, low, low + width)) < 0.03 * width).all()


def test_holds_says_how_much_was_searched():
    fit = ss.verify(proportion, "1/n", FAR[::2], 2000, over={"p": ss.Between(0, 1)})
    tried = fit.losses.groupby("n")["p"].nunique().mean()
    assert fit.verdict == "holds"
    assert f"a search of about {round(tried)} values of p at each size" in fit.reason
    assert fit.replications == [2000] * 4


# Words and the figure


@pytest.mark.parametrize(
    ("worst", "words"),
    [
        (lambda n: n**-0.25, "n^(-1/4)"),
        (lambda n: -2 * n**-0.5, "-2 n^(-1/2)"),
        (lambda n: 1 - 3 / n, "1 - 3/n"),
        (lambda n: 0.37 + (-1) ** np.arange(len(n)) * n ** (-1 / 3), "0.37 +/- n^(-1/3)"),
    ],
)
def test_a_moving_worst_value_is_named_by_its_order(worst, words):
    sizes = np.array(FAR, float)
    assert drift(sizes, worst(sizes)).written(Axis()) == words


def test_a_worst_value_that_closes_in_by_chance_is_given_no_order():
    def error(n, theta, rng):
        return (rng.uniform(1, 2) + 0.01 * (theta == n**-0.5)) / n

    fit = ss.verify(error, "1/n", SIZES, 20, over={"theta": [n**-0.5 for n in SIZES]})
    assert "worst at theta = 0.00625 at the finest size" in fit.reason


def test_the_figure_has_a_labelled_line_for_each_size_with_its_worst_value_marked():
    fit = ss.verify(lambda n, theta, rng: (1 + theta**2) / n, "1/n", [10, 100], 1, over={"theta": [-2, 0, 1]})
    figure = profile(fit)
    assert [text.get_text() for text in figure.legends[0].texts] == ["n = 10", "n = 100"]
    for line in figure.axes[0].lines:
        assert line.get_xydata() == pytest.approx(np.array([[-2, 5], [0, 1], [1, 2]]))
        assert line.get_markevery() == [0]


# With the rest of the package


def test_a_compiled_function_is_searched_as_a_plain_one_is():
    plain, compiled = (ss.verify(f, "1/n", [10, 100], 20, over=LINE) for f in (scaled_mean, numba.njit(scaled_mean)))
    assert compiled.worst == plain.worst
    assert compiled.risk == pytest.approx(plain.risk)


def test_a_trajectory_is_searched_on_its_whole_ladder():
    @ss.trajectory
    def error(sizes, theta, rng):
        assert list(sizes) == [10, 100]
        return (2 - (theta - 0.25) ** 2) * rng.uniform(1, 2, 2) / sizes

    fit = ss.verify(error, "1/n", [10, 100], 20, over=LINE)
    assert (fit.worst, fit.first_failure) == ({"theta": [0.25] * 2}, None)


def test_a_shipped_part_has_the_losses_of_its_own_run_at_each_value():
    keys = {"sizes": [128, 256], "replications": 20}
    losses = ss.run("lpr_ar1", keys | {"over": {"noise.rho": [0, 0.9]}}).losses
    alone = ss.run("lpr_ar1", keys | {"noise.rho": 0.9}).losses
    assert losses[losses["noise.rho"] == 0.9]["loss"].tolist() == alone["loss"].tolist()


def test_a_resumed_search_ends_as_a_fresh_one(cli, no_figures):
    study = EXAMPLES / "hodges" / "study.yaml"
    longer = ("sizes=[100,1000,10000]", "replications=40", "--json")
    cli("run", study, "sizes=[100,1000]", "replications=20", "jobs=1", "--out", "short")
    resumed = cli("resume", "short", *longer).result
    fresh = cli("run", study, *longer, "jobs=1", "--out", "fresh").result
    assert all(resumed[key] == fresh[key] for key in ("worst", "risk", "profile", "reason"))
    assert ss.load("short").fits[0].worst == fresh["worst"]
    assert ss.load("short").judge("1/n")[0].risk == fresh["risk"]


def test_the_table_of_a_stored_run_has_a_column_for_the_parameter(cli, no_figures):
    study = EXAMPLES / "proportion" / "study.yaml"
    cli("run", study, "sizes=[10]", "over.p=[0,0.5]", "jobs=1", "--out", "run")
    cli("table", "run", "--out", "table.csv")
    table = pd.read_csv("table.csv").query("measure == 'loss'")
    assert dict(zip(table["p"], table["value"])) == pytest.approx({0: 0, 0.5: 0.025}, rel=0.1)


def test_check_sees_a_change_at_the_worst_value(cli):
    code = "def error(n, theta, rng):\n    return (1 + {} * theta) * rng.uniform(1, 2) / n\n"
    Path("own.py").write_text(code.format(1))
    Path("own.yaml").write_text(
        "defaults: [override /model: custom]\nmodel: {_target_: own.error}\ntheory: {bound: 1/n}\n"
        "over: {theta: [0, 1]}\nsizes: [1e2, 1e4, 1e6, 1e8]\njobs: 1\n"
    )
    assert cli("check", "baseline.json", "--update", "--add", "own.yaml").code == 0
    assert cli("check", "baseline.json").code == 0
    Path("own.py").write_text(code.format(1.5))
    assert cli("check", "baseline.json").code == 1


def test_the_example_refutes_the_coverage_after_a_pretest():
    study = runpy.run_path(str(EXAMPLES / "pretest" / "pretest.py"))["study"]
    (fit,) = study.run().judge("n^(-1/2)", of="coverage")
    assert fit.verdict == "violated"
    assert np.abs(fit.worst["beta"]) * np.sqrt(fit.sizes) == pytest.approx(2.5, abs=1.3)
    assert np.array(fit.risk) == pytest.approx(0.35, abs=0.1)


def test_the_example_draws_power_curves(cli):
    runpy.run_path(str(EXAMPLES / "power" / "power.py"), run_name="__main__")
    assert Path("power.pdf").stat().st_size > 5000
