"""The standard measures, against their textbook formulas, closed forms and resampling."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import simstudy as ss
from simstudy.summaries.estimated_curves import Curves
from simstudy.summaries.summaries import flagged, judged, off_nominal, summarise

Z = stats.norm.ppf(0.975)


def replications(count=400, sizes=(25, 100), seed=0):
    """The mean of a normal sample and a shrunken one, on common data, with rows in the order of a loop."""
    rng = np.random.default_rng(seed)
    rows = []
    for n in sizes:
        for rep, x in enumerate(rng.normal(0.5, 1, (count, n))):
            se = x.std(ddof=1) / n**0.5
            rows.append({"n": n, "rep": rep, "method": "mean", "b": x.mean(), "se": se})
            rows.append({"n": n, "rep": rep, "method": "shrunk", "b": 0.7 * x.mean(), "se": 0.7 * se})
    return pd.DataFrame(rows)


FRAME = replications()


def cell(table, **keys):
    rows = table[np.all([table[name] == value for name, value in keys.items()], axis=0)] if keys else table
    return {row.measure: (row.value, row.se) for row in rows.itertuples()}


def of_one(**columns):
    return pd.DataFrame({"model": "m", "estimator": "e", "n": 10, **columns})


def test_measures_follow_their_textbook_formulas():
    found = cell(ss.table(FRAME, truth=0.5, estimate="b", se="se", by=["method"]), method="shrunk", n=100)
    rows = FRAME.query("method == 'shrunk' and n == 100")
    error = rows["b"] - 0.5
    count = len(rows)
    coverage = (error.abs() <= Z * rows["se"]).mean()
    rejection = (rows["b"].abs() > Z * rows["se"]).mean()
    rmse = np.sqrt((error**2).mean())
    model_se = np.sqrt((rows["se"] ** 2).mean())
    expected = {
        "bias": (error.mean(), stats.sem(error)),
        "sd": (error.std(), error.std() / np.sqrt(2 * (count - 1))),
        "mse": (rmse**2, stats.sem(error**2)),
        "rmse": (rmse, stats.sem(error**2) / (2 * rmse)),
        "mae": (error.abs().mean(), stats.sem(error.abs())),
        "mean_se": (model_se, np.sqrt((rows["se"] ** 2).var() / (4 * count * model_se**2))),
        "coverage": (coverage, np.sqrt(coverage * (1 - coverage) / count)),
        "length": (2 * Z * rows["se"].mean(), 2 * Z * stats.sem(rows["se"])),
        "rejection": (rejection, np.sqrt(rejection * (1 - rejection) / count)),
        "failed": (0, 0),
    }
    assert list(found) == list(expected)
    np.testing.assert_allclose(list(found.values()), list(expected.values()), rtol=1e-10)


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([5, 9]), st.none() | st.floats(-9, 9)), min_size=1))
def test_any_arrangement_of_rows_gives_each_group_its_own_numbers(rows):
    frame = pd.DataFrame(rows, columns=["estimator", "n", "estimate"]).astype({"estimate": float})
    table = summarise(frame.assign(model="m", truth=1.0), ["n"], quantiles=[0.3])
    for (name, n), group in frame.groupby(["estimator", "n"]):
        found = cell(table, estimator=name, n=n)
        estimates = group["estimate"].dropna()
        assert found["failed"][0] == pytest.approx(group["estimate"].isna().mean())
        assert ("bias" in found) == bool(len(estimates))
        if len(estimates):
            assert found["bias"] == pytest.approx((estimates.mean() - 1, estimates.sem()), nan_ok=True, abs=1e-9)
            assert found["estimate_q0.3"][0] == pytest.approx(np.quantile(estimates, 0.3), abs=1e-9)


def test_errors_of_a_skewed_estimate_match_their_closed_forms():
    count = 200_000
    table = summarise(of_one(estimate=np.random.default_rng(0).exponential(size=count)), ["n"], quantiles=[0.9])
    found = cell(table)
    assert found["sd"][1] == pytest.approx(np.sqrt((9 - 1) / (4 * count)), rel=0.05)
    assert found["estimate_q0.9"][1] == pytest.approx(np.sqrt(0.9 * 0.1 / count) / 0.1, rel=0.1)


def test_relative_mse_is_paired_whatever_the_order_of_rows():
    shuffled = FRAME.query("n == 25").sample(frac=1, random_state=0)
    value, se = cell(ss.table(shuffled, 0.5, "b", by="method", relative_to="mean"), method="shrunk")["relative_mse"]
    squares = (shuffled.pivot(index="rep", columns="method", values="b").to_numpy() - 0.5) ** 2
    without_one = squares.sum(axis=0) - squares
    jackknife = np.sqrt((len(squares) - 1) * np.var(without_one[:, 1] / without_one[:, 0]))
    assert value == pytest.approx(squares[:, 1].mean() / squares[:, 0].mean())
    assert se == pytest.approx(jackknife, rel=0.02)


def test_a_comparison_uses_the_replications_that_both_finished():
    frame = pd.DataFrame({"method": list("aaabbb"), "rep": [0, 1, 2] * 2, "estimate": [1, 2, 9, 2, 4, np.nan]})
    assert cell(ss.table(frame, 0, by="method", relative_to="a"), method="b")["relative_mse"][0] == 4


def test_coverage_and_size_are_marked_only_beyond_chance():
    table = ss.table(FRAME, 0.5, "b", "se", "method")
    marked = table[flagged(table)]
    assert set(zip(marked["method"], marked["measure"])) == {("shrunk", "coverage")}

    p_values = np.tile((np.arange(1000) + 0.5) / 1000, 3) ** np.repeat([1, 2, 2], 1000)
    tests = pd.DataFrame({"test": np.repeat(["exact", "liberal", "power"], 1000), "p_value": p_values})
    table = ss.table(tests, truth=np.repeat([0, 0, 1], 1000), by="test")
    assert list(table["test"][flagged(table)]) == ["liberal"]


def test_no_replication_vanishes():
    losses = of_one(
        estimate=[1, 2, np.nan, 4, np.nan], se=[1, np.nan, 1, 1, np.nan], error=[None] * 4 + ["Traceback"], truth=0
    )
    found = cell(summarise(losses, ["n"]))
    assert found["failed"][0] == 3 / 5
    assert found["bias"][0] == pytest.approx(7 / 3)
    assert cell(summarise(of_one(estimate=[1, np.inf], truth=0), ["n"]))["mse"][0] == np.inf
    assert len(ss.table({"method": ["a", None], "estimate": [1, 2]}, 0, by="method").query("measure == 'bias'")) == 2


def test_each_estimator_has_the_measures_that_its_quantities_allow():
    nan = np.nan
    losses = pd.DataFrame(
        {
            "model": "m",
            "estimator": ["wald", "wald", "own", "own", "test", "test"],
            "estimate": [0, 3, 0, 3, nan, nan],
            "se": [1, 1, nan, nan, nan, nan],
            "low": [nan, nan, -1, -1, nan, nan],
            "high": [nan, nan, 4, 4, nan, nan],
            "p_value": [nan, nan, nan, nan, 0.1, 0.2],
            "truth": 0.0,
        }
    )
    table = summarise(losses, [], level=0.9)
    assert cell(table, estimator="wald")["coverage"][0] == 0.5
    assert cell(table, estimator="own")["length"][0] == 5
    assert cell(table, estimator="test") == {"rejection": (0.5, pytest.approx(0.125**0.5)), "failed": (0, 0)}


def values(table, **keys):
    return {name: value for name, (value, _) in cell(table, **keys).items()}


@pytest.mark.parametrize("label", ["0", "const", "x[1]", "a b\nc"])
def test_components_are_shown_by_their_labels(label):
    columns = {f"estimate[{label}]": [1, 3], "estimate[slope]": [5, 7], "truth[slope]": 2, f"truth[{label}]": 1}
    found = values(summarise(of_one(**columns), ["n"]))
    assert found.items() >= {f"bias[{label}]": 1, "bias[slope]": 4}.items()


@pytest.mark.parametrize(
    "name", ["bias", "mse", "stochastic", "error", "warning", "warned", "sampling", "df", "coverage", "truthful"]
)
def test_a_quantity_of_any_name_is_shown_as_its_mean_under_that_name(name):
    table = summarise(of_one(**{name: [8, 10]}), ["n"])
    assert values(table) == {name: 9, "failed": 0}
    assert table.attrs["own"] == [name]


def test_a_quantity_and_a_measure_of_one_name_are_both_shown():
    found = values(summarise(of_one(estimate=[1, 3], truth=0, bias=[8, 10], failed=[0, 1]), ["n"]))
    assert found.items() >= {"bias": 2, "mean(bias)": 9, "failed": 0, "mean(failed)": 0.5}.items()


def test_only_a_shipped_curve_estimator_has_a_bias_part():
    losses = of_one(loss=1.0, bias=[1, np.nan, 5, 7], sampling=["sums", "sums", None, None])
    table = summarise(losses.assign(estimator=["shipped", "shipped", "own", "own"]), ["n"])
    assert values(table, estimator="shipped") == {"loss": 1, "bias_part": 1, "failed": 0}
    assert values(table, estimator="own") == {"loss": 1, "bias": 6, "failed": 0}


def test_a_group_or_a_parameter_may_have_the_name_of_a_column_of_ours():
    losses = of_one(error=["normal", "normal", "t", "t"], df=[1, 1, 1, 1], estimate=[0, 3, 0, 3], se=1, truth=0)
    table = summarise(losses, ["n"], parameters=["df"], groups=["error"])
    assert values(table, error="t").items() >= {"coverage": 0.5, "failed": 0}.items()
    with pytest.raises(ss.InputError, match="'value' is that of a column"):
        summarise(losses.assign(value=1), ["n"], parameters=["value"])


@pytest.mark.parametrize("truth", [{}, {"truth": 0.5}], ids=["unknown", "false"])
def test_rejections_are_not_marked_unless_the_null_is_known_to_be_true(truth):
    table = summarise(of_one(p_value=np.linspace(0, 0.1, 500), **truth), ["n"])
    assert values(table)["rejection"] == 0.5
    assert not flagged(table).any()


def test_degrees_of_freedom_give_students_intervals_and_tests():
    x = np.random.default_rng(0).normal(0.3, 1, (2000, 4))
    own = of_one(estimate=x.mean(axis=1), se=stats.sem(x, axis=1), truth=0.3)
    table = summarise(pd.concat([own.assign(df=3), own.assign(estimator="normal")]), ["n"], level=0.9)
    test = stats.ttest_1samp(x, 0, axis=1)
    low, high = test.confidence_interval(0.9)
    found = values(table, estimator="e")
    assert found["coverage"] == np.mean((low <= 0.3) & (high >= 0.3))
    assert found["rejection"] == np.mean(test.pvalue < 0.1)
    assert found["length"] == pytest.approx(np.mean(high - low))
    assert "df" not in found
    assert values(table, estimator="normal")["length"] == pytest.approx(2 * stats.norm.ppf(0.95) * own["se"].mean())


def test_warned_is_the_share_of_rows_with_a_warning():
    losses = of_one(loss=[1, 2, 3, 4])
    table = summarise(losses.assign(warning=[None, "No convergence", None, None]), ["n"])
    assert values(table) == {"loss": 2.5, "warned": 0.25, "failed": 0}
    assert table.attrs["warning"] == "No convergence"
    assert "warned" not in values(summarise(losses, ["n"]))
    assert values(summarise(losses, ["n"], measures="warned")) == {"warned": 0}


def test_what_says_nothing_is_left_out_unless_it_is_asked_for():
    losses = of_one(estimate=[9, 12], truth=10, se=1, loss=[1, 2])
    assert not {"rejection", "loss"} & values(summarise(losses, ["n"])).keys()
    assert values(summarise(losses, ["n"], measures=["rejection", "loss"])) == {"rejection": 1, "loss": 1.5}
    assert values(summarise(losses.assign(p_value=0, loss=7), ["n"])).items() >= {"rejection": 1, "loss": 7}.items()


def test_parameters_make_cells_in_ascending_order_and_comparisons_stay_within_them():
    thetas = np.repeat([0.5, 0.1, 0.3], 2)
    ours = of_one(theta=thetas, replication=[0, 1] * 3, estimate=thetas, truth=0)
    losses = pd.concat([ours, ours.assign(estimator="unit", estimate=1.0)])
    table = summarise(losses, ["n"], parameters=["theta"], relative_to="unit", measures="relative_mse")
    assert list(table) == ["model", "estimator", "n", "theta", "measure", "value", "se"]
    assert table["theta"].tolist() == [0.1, 0.3, 0.5] * 2
    assert table["value"].tolist() == pytest.approx([0.01, 0.09, 0.25, 1, 1, 1])


def test_each_row_is_off_the_nominal_level_by_its_own_outcome():
    rows = {"estimate": np.array([0, 3, np.nan]), "se": np.ones(3), "truth": np.zeros(3)}
    assert off_nominal(rows).keys() == {"coverage"}
    np.testing.assert_allclose(off_nominal(rows)["coverage"], [0.05, -0.95, np.nan])
    np.testing.assert_allclose(off_nominal({"p_value": np.array([0.5, 0.01])})["rejection"], [-0.05, 0.95])
    assert off_nominal({"loss": np.ones(3)}) == {}


def test_integrated_squared_bias_is_unbiased_and_adds_up_with_the_variance():
    rng = np.random.default_rng(0)
    at = np.linspace(0, 1, 6)
    weights = np.full(6, 1 / 6)
    many = [Curves("m", "e", {"n": 10}, at, weights, at, 1.5 * at + rng.normal(size=(10, 6))) for _ in range(1500)]
    values = np.array([curves.integrated_squared_bias.value for curves in many])
    assert abs(values.mean() - (0.5 * at) ** 2 @ weights) < 3 * stats.sem(values)

    curves = many[0]
    found = cell(summarise(of_one(loss=(curves.estimates - at) ** 2 @ weights), ["n"], curves=[curves]))
    assert found["integrated_squared_bias"][0] + found["integrated_variance"][0] == pytest.approx(found["loss"][0])
    pointwise = curves.pointwise().pivot(index="x", columns="measure", values="value")
    np.testing.assert_allclose(pointwise["squared_bias"] + pointwise["variance"], pointwise["mse"])


def test_judged_measures_are_sizes_and_distances():
    rows = FRAME.query("method == 'shrunk'").rename(columns={"b": "estimate", "rep": "replication"}).assign(truth=0.5)
    errors = (rows["estimate"] - 0.5).groupby(rows["n"])
    covered = ((rows["estimate"] - 0.5).abs() <= Z * rows["se"]).groupby(rows["n"])
    np.testing.assert_allclose(judged(rows, ["n"], "bias")["loss"], -errors.mean())
    np.testing.assert_allclose(judged(rows, ["n"], "bias")["se"], errors.sem())
    np.testing.assert_allclose(judged(rows, ["n"], "coverage")["loss"], 0.95 - covered.mean())
    np.testing.assert_allclose(judged(rows, ["n"], "mse")["loss"], (rows["estimate"] - 0.5) ** 2)
    with pytest.raises(ss.InputError, match="Did you mean bias"):
        judged(rows, ["n"], "bais")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"estimate": None}, "which column holds the estimates"),
        ({"estimate": "c"}, "no column 'c'"),
        ({"se": "-se"}, "se must not be negative"),
        ({"low": "b"}, "low and high"),
        ({"truth": [1, 2]}, "one for each row"),
        ({"level": 95}, "level must lie in"),
        ({"quantiles": [5]}, "quantiles must lie in"),
        ({"relative_to": "maen"}, "Did you mean mean"),
        ({"relative_to": "mean", "paired": "n"}, "tells the rows of a group apart"),
        ({"paired": "rep"}, "needs relative_to"),
    ],
)
def test_bad_input_is_named(options, named):
    with pytest.raises(ss.InputError, match=named):
        ss.table(FRAME, **{"truth": 0.5, "estimate": "b", "by": "method", **options})


def test_the_command_gives_the_same_table(cli):
    for n, rows in FRAME.groupby("n"):
        rows.drop(columns="n").to_csv(f"n_{n}.csv", index=False, sep=";", decimal=",")
    words = ["table", "n_25.csv", "n_100.csv", "--n-from-name", r"n_(\d+)", "--truth", "1/2", "--estimate", "b"]
    assert "--by method" in cli(*words).err

    words += ["--by", "method", "--relative-to", "mean"]
    expected = ss.table(FRAME, 0.5, "b", "se", "method", relative_to="mean")
    found = pd.DataFrame(cli(*words, "--json").json["measures"])
    pd.testing.assert_frame_equal(found.drop(columns="flagged"), expected, check_dtype=False)
    assert list(found["flagged"]) == list(flagged(expected))
    assert "Relative MSE" in cli(*words, "--out", "table.tex").out
    assert "shrunk" in Path("table.tex").read_text()
    assert cli(*words, "--out", "table.tex").code == 2
