"""Measures of the user's own, and the Kolmogorov distance among them."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import simstudy as ss
from simstudy import Kolmogorov
from simstudy.outcomes import Outcomes
from simstudy.rates.record import Names, Record

SIZES = [16, 64, 256, 1024]


def result_of(sizes=SIZES, **estimators):
    """A result in which each estimator is a function from n to the columns of its cell."""
    losses = {}
    for name, columns in estimators.items():
        cells = [pd.DataFrame({"n": n, **columns(n)}).rename_axis("replication").reset_index() for n in sizes]
        losses[Names("m", name)] = {key: column.to_numpy() for key, column in pd.concat(cells).items()}
    records = tuple(Record(label=name, model="m", estimator=name) for name in estimators)
    return ss.Result([], runs={"": Outcomes(indices=("n",), records=records, losses=losses)})


def exponential_means(count, seed=0):
    def columns(n):
        return {"estimate": np.random.default_rng([seed, n]).gamma(n, 1 / n, count), "truth": 1.0, "se": n**-0.5}

    return columns


def exact_distance(n):
    """Of the standardised mean of n exponentials from N(0, 1)."""
    t = np.linspace(-4, 4, 8001)
    return np.abs(stats.gamma(n).cdf(n + t * n**0.5) - stats.norm.cdf(t)).max()


def mean_error(rows):
    return (rows["estimate"] - rows["truth"]).mean()


def test_the_resampled_error_of_a_mean_is_the_textbook_one_and_is_repeatable():
    result = result_of([16, 64], Mean=exponential_means(500))
    table = result.table(own={"mine": mean_error})
    mine, bias = (table[table["measure"] == name] for name in ("mine", "bias"))
    np.testing.assert_allclose(mine["value"], bias["value"])
    np.testing.assert_allclose(mine["se"], bias["se"], rtol=0.15)
    alone = result_of([64], Mean=exponential_means(500)).table(own={"mine": mean_error})
    assert alone.query("measure == 'mine'")["se"].item() == mine["se"].iloc[1]


def test_a_measure_sees_the_rows_that_gave_anything_and_cannot_change_them():
    def vandal(rows):
        total = rows["estimate"].to_numpy().sum() * rows["n"].iloc[0]
        rows.loc[:, "estimate"] = 0
        return total

    result = result_of([10], A=lambda n: {"estimate": [1, 2, np.nan], "truth": 0})
    for _ in range(2):
        table = result.table(own={"total": vandal}).set_index("measure")["value"]
        assert table[["total", "bias", "failed"]].tolist() == [30, 1.5, 1 / 3]


def test_an_own_measure_is_typeset_drawn_and_judged():
    def spread(rows):
        return np.subtract(*np.quantile(rows["estimate"].to_numpy(), [0.75, 0.25]))

    small = result_of([16], Mean=exponential_means(10))
    assert r"IQR 50\%" in small.latex(["bias"], own={"IQR 50%": spread})
    assert small.figure(own={"IQR": spread}).axes[0].get_ylabel() == "IQR"
    result = result_of(Mean=exponential_means(1000))
    (fit,) = result.judge("n^(-1/4)", of=spread)
    assert fit.verdict == "holds"
    assert fit.risk == pytest.approx([1.349 / n**0.5 for n in SIZES], rel=0.15)


def test_an_estimator_that_lacks_the_inputs_of_a_measure_lacks_the_measure():
    result = result_of(Mean=exponential_means(50), Bare=lambda n: {"estimate": np.ones(5), "truth": 1.0})
    for measure in (Kolmogorov(), lambda rows: rows["se"].mean()):
        assert set(result.table(own={"mine": measure}).query("measure == 'mine'")["estimator"]) == {"Mean"}
        assert [fit.verdict == "failed" for fit in result.judge("n^(-1/2)", of=measure)] == [False, True]


@pytest.mark.parametrize(
    ("own", "named"),
    [
        ({"bias": mean_error}, "has one already"),
        ({"mine": 3}, "must be a function"),
        (mean_error, "must map each measure's name"),
        ({"mine": lambda rows: rows["estimate"]}, "one number, not a Series"),
        ({"mine": lambda rows: np.nan}, "NaN in every cell"),
        ({"mine": Kolmogorov(scale="m")}, "scale cannot be 'm'"),
        ({"mine": Kolmogorov(law=stats.norm(0, -1))}, "must give probabilities"),
    ],
)
def test_a_bad_measure_is_named(own, named):
    with pytest.raises(ss.InputError, match=named):
        result_of([10], Mean=exponential_means(5)).table(own=own)


def test_claims_constants_and_expectations_may_differ_between_estimators():
    result = result_of(Fast=lambda n: {"loss": [1 / n] * 3}, Slow=lambda n: {"loss": [n**-0.5] * 3})
    fits = result.judge({"Slow": "1/n", "Fast": "1/n"}, expect={"Slow": "violated"}, constant={"Fast": 2})
    assert [(fit.verdict, fit.expected) for fit in fits] == [("holds", "holds"), ("violated", "violated")]
    assert [fit.claimed_constant for fit in fits] == [2, None]
    assert [fit.verdict for fit in result.judge({"Fast": "1/n"})] == ["holds", None]
    assert [fit.verdict for fit in result.judge({"m": "1/n"})] == ["holds", "violated"]
    with pytest.raises(ss.InputError, match="Did you mean Slow"):
        result.judge({"Slwo": "1/n"})


@settings(max_examples=40)
@given(st.lists(st.floats(-3, 3) | st.sampled_from([0.5, np.inf, -np.inf]), min_size=1, max_size=30))
def test_the_distance_is_that_of_scipys_test(estimates):
    rows = pd.DataFrame({"n": 4, "estimate": [*estimates, np.nan], "truth": 0.5, "se": 2.0})
    errors = np.array(estimates) - 0.5
    assert Kolmogorov()(rows) == pytest.approx(stats.kstest(errors / 2, "norm", method="asymp").statistic)
    scaled = Kolmogorov(law=stats.expon(), scale="sqrt(n)")
    assert scaled(rows) == pytest.approx(stats.kstest(2 * errors, "expon", method="asymp").statistic)


def test_a_discrete_law_is_at_no_distance_from_itself():
    rows = pd.DataFrame({"estimate": [0, 1, 1, 2], "truth": 0})
    assert Kolmogorov(law=stats.binom(2, 0.5), scale=1)(rows) == pytest.approx(0)


def test_the_distance_of_a_vector_is_its_worst_components():
    rows = pd.DataFrame({"estimate[a]": [-1, 1], "estimate[b]": [1, 2], "truth": 0, "se": 1})
    assert Kolmogorov()(rows) == pytest.approx(stats.norm.cdf(1))


def test_the_error_and_the_upward_bias_of_a_distance_are_those_of_repeated_simulations():
    rng = np.random.default_rng(0)
    samples = [pd.DataFrame(exponential_means(4000, seed)(4)) for seed in range(80)]
    value, se, bias, _ = np.array([Kolmogorov().measured(rows, rng) for rows in samples]).T
    assert se.mean() == pytest.approx(value.std(), rel=0.25)
    assert value.mean() - exact_distance(4) > 3 * stats.sem(value)
    assert abs((value - bias).mean() - exact_distance(4)) < 2 * stats.sem(value)


def test_a_distance_that_is_only_noise_refutes_no_rate():
    def exactly_normal(n):
        return {"estimate": np.random.default_rng(n).normal(size=5000), "truth": 0.0, "se": 1.0}

    (fit,) = result_of([4, 16, 64, 256, 1024, 4096], Normal=exactly_normal).judge("1/n", of=Kolmogorov())
    assert fit.verdict == "inconclusive"
    assert fit.sizes_used == []


def test_a_rate_faster_than_berry_and_esseens_is_refuted():
    sizes = [2, 4, 8, 16, 32, 64]
    (fit,) = result_of(sizes, Mean=exponential_means(100_000)).judge("1/n", of="kolmogorov")
    assert fit.verdict == "violated"
    assert (np.abs(np.subtract(fit.risk, [exact_distance(n) for n in sizes])) < 3 * np.array(fit.risk_se)).all()


def test_the_qq_figure_takes_a_law_and_a_scale():
    def minimum(n):
        return {"estimate": np.random.default_rng(n).exponential(1 / n, 2000), "truth": 0.0}

    figure = result_of(Minimum=minimum).figure("qq", law=stats.expon(), scale="n", n=64)
    x, y = max((line.get_xydata() for line in figure.axes[0].lines), key=len).T
    assert x.min() > 0
    np.testing.assert_allclose(y[x < 2], x[x < 2], atol=0.15)


def over_theta(thetas, count, trials=0):
    """The error of a mean, with the spread (1 + theta^2) / sqrt(n) and the bias theta / n, on common numbers."""
    n, theta, replication = (each.ravel() for each in np.meshgrid(SIZES, thetas, np.arange(count), indexing="ij"))
    noise = np.random.default_rng(0).normal(size=(len(SIZES), 1, count)).repeat(len(thetas), axis=1).ravel()
    se = (1 + theta**2) / n**0.5
    rows = {"n": n, "theta": theta, "replication": replication, "estimate": theta / n + se * noise, "se": se}
    rows |= {"truth": np.zeros(len(n)), "loss": rows["estimate"] ** 2}
    record = Record(label="Mean", model="m", estimator="Mean", over=("theta",), trials=trials)
    outcomes = Outcomes(indices=("n",), parameters=("theta",), records=(record,), losses={record.names: rows})
    return ss.Result(outcomes.fits(), runs={"": outcomes})


@pytest.mark.parametrize("of", ["mae", "rmse", lambda rows: rows["estimate"].to_numpy().std()])
def test_any_measure_is_judged_at_the_worst_parameter(of):
    (fit,) = over_theta([-2.0, 1.0], 600).judge("n^(-1/2)", of=of)
    assert fit.worst == {"theta": [-2] * len(SIZES)}
    factor = 5 * (2 / np.pi) ** 0.5 if of == "mae" else 5
    assert fit.risk == pytest.approx([factor / n**0.5 for n in SIZES], rel=0.15)


def test_a_judged_bound_may_name_the_parameters():
    (fit,) = over_theta([-2.0, 0.0, 1.0], 4000).judge("(1 + theta^2) / sqrt(n)", of="sd")
    assert fit.risk == pytest.approx([1 / n**0.5 for n in SIZES], rel=0.1)


def test_parameters_are_columns_of_tables_and_an_axis_of_figures():
    result = over_theta([-2.0, 0.0, 0.1 + 0.2], 50)
    assert set(result.table()["theta"]) == {-2, 0, 0.1 + 0.2}
    assert "theta" in result.latex("rmse")
    axes = result.figure("mean_se", x="theta", n=16).axes[0]
    drawn = max((line.get_xydata() for line in axes.lines), key=len)
    np.testing.assert_allclose(drawn, [[-2, 5 / 4], [0, 1 / 4], [0.3, 1.09 / 4]])
    assert result.figure("qq", theta=0.3, estimator="Mean").axes
    assert result.figure("worst").axes
    assert len(over_theta(np.arange(40.0), 5).figure("qq").axes) == 6
    with pytest.raises(ss.InputError, match="theta = 5 is not among"):
        result.figure("rmse", theta=5)


def test_a_reports_table_leaves_out_the_trials_of_a_search():
    result = over_theta([0.0, 1.0], 30, trials=20)
    chosen = result.losses.query("replication >= 20").groupby(["n", "theta"])["estimate"].mean()
    np.testing.assert_allclose(result.measures.query("measure == 'bias'")["value"], chosen)


def example(name):
    return runpy.run_path(str(Path(__file__).parents[1] / "examples" / name))


def test_the_example_of_berry_and_esseen_has_the_rate_and_the_constant_of_its_expansion():
    (fit,) = example("limit_laws/berry_esseen.py")["study"].run().judge("n^(-1/2)", of=Kolmogorov())
    low, high = fit.constant_interval
    assert fit.verdict == "holds"
    assert low < 3.4 / (6 * np.sqrt(2 * np.pi * 0.3 * 0.7)) < high


def test_the_bootstrap_t_covers_better_than_the_percentile_bound():
    script = example("limit_laws/bootstrap_t.py")
    percentile, studentised = script["study"].run().judge(script["CLAIMS"], of="coverage", level=0.9)
    assert (percentile.verdict, studentised.verdict) == ("violated", "holds")
    assert percentile.limit_interval[0] < 0.5 < percentile.limit_interval[1] < studentised.limit_interval[0] < 1


def test_the_example_of_robust_measures_has_their_limits():
    """At n = 1,600 the estimate is nearly normal, with the standard deviation 2 / sqrt(n)."""
    script = example("own_measures/robust.py")
    table = replace(script["study"], sizes=[1600], replications=500).run().table(own=script["OWN"]).set_index("measure")
    low, high = stats.chi2(1).ppf([0.05, 0.95])
    trimmed = (stats.chi2(3).cdf(high) - stats.chi2(3).cdf(low)) / 0.9
    limits = pd.Series([0, 0.05 * trimmed**0.5, 0], list(script["OWN"]))
    assert (abs(table["value"][limits.index] - limits) < 3 * table["se"][limits.index]).all()
