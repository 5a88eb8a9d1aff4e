"""Several models and estimators on common data, and what can be done with their results."""

import subprocess
import sys
import warnings
from collections import namedtuple
from dataclasses import FrozenInstanceError, dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import simstudy as ss

pytestmark = pytest.mark.usefixtures("no_figures")


def normal(n, rng, centre=0.0):
    return centre + rng.normal(size=n)


def mean(x):
    return {"estimate": x.mean(), "se": len(x) ** -0.5, "largest": x.max()}


def shrunk(x):
    return x.sum() / (len(x) + 10)


STUDY = ss.Study(
    models={"Zero": normal, "Two": partial(normal, centre=2.0)},
    estimators={"Mean": mean, "Shrunk": shrunk},
    truth={"Zero": 0, "Two": 2},
    sizes=[50, 200, 800, 3200],
    replications=300,
    seed=3,
)


@pytest.fixture(scope="module")
def result():
    return STUDY.run()


def column(result, estimator, name="estimate"):
    return result.losses.query("estimator == @estimator")[name].tolist()


def test_the_table_is_that_of_a_loop_by_hand(result):
    rows = result.losses.query("model == 'Two' and n == 200")
    samples = [normal(200, ss.stream(3, 200, replication), 2.0) for replication in range(300)]
    assert rows.query("estimator == 'Mean'")["largest"].tolist() == [x.max() for x in samples]
    assert rows.query("estimator == 'Shrunk'")["estimate"].tolist() == [shrunk(x) for x in samples]
    table = result.table(relative_to="Mean").query("model == 'Two' and n == 200 and estimator == 'Shrunk'")
    errors = np.array([[shrunk(x), x.mean()] for x in samples]) - 2
    values = table.set_index("measure")["value"]
    assert values["bias"] == pytest.approx(errors[:, 0].mean())
    assert values["relative_mse"] == pytest.approx(np.divide(*(errors**2).mean(axis=0)))
    assert list(table) == ["model", "estimator", "n", "measure", "value", "se"]


def test_any_measure_is_judged_for_each_pair_in_order(result):
    fits = result.judge("n^(-1/2)", of="rmse")
    assert [(fit.model, fit.estimator) for fit in fits] == [(m, e) for m in STUDY.models for e in STUDY.estimators]
    assert fits[0].exponent == pytest.approx(0.5, abs=0.05)
    bias = result.judge("1/n", of="bias")[3]
    assert bias.risk[0] == pytest.approx(20 / 60, abs=0.03)
    assert result.judge("1/n")[0].verdict == "violated"
    assert len(result.fits[0].losses) == 1200


def test_a_careless_or_failing_estimator_changes_no_other(result):
    def vandal(x):
        x[:] = 0
        raise ArithmeticError("caf\udce9")

    other = replace(STUDY, estimators={"Vandal": vandal, "Shrunk": shrunk, "Mean": mean}).run()
    assert column(other, "Mean") == column(result, "Mean")
    assert column(other, "Shrunk") == column(result, "Shrunk")
    assert other.fits[0].verdict == "failed"
    assert set(other.table().query("estimator == 'Vandal' and measure == 'failed'")["value"]) == {1}


def test_a_randomised_estimator_has_a_stream_of_its_own():
    def resampled(x, rng):
        return rng.choice(x)

    alone = replace(STUDY, estimators={"A": resampled}, replications=5).run()
    beside = replace(STUDY, estimators={"B": resampled, "A": resampled}, replications=5).run()
    assert column(alone, "A") == column(beside, "A")
    assert len(set(column(alone, "A"))) == 40


def test_a_truth_that_varies_and_an_estimate_that_is_a_vector():
    def draw(n, rng):
        centre = rng.uniform(size=3)
        return ss.Sample(centre + rng.normal(size=(n, 3)), centre)

    result = ss.Study(
        model=draw, estimator=lambda x: x.mean(axis=0), loss=ss.MSE(), sizes=[100], replications=800
    ).run()
    table = result.table().set_index("measure")
    assert table["value"]["loss"] == pytest.approx(3 / 100, abs=4 * table["se"]["loss"])
    assert table["value"]["integrated_variance"] == pytest.approx(3 / 100, abs=4 * table["se"]["integrated_variance"])
    assert abs(table["value"]["bias[2]"]) < 4 * table["se"]["bias[2]"]


def test_quantities_need_no_truth_and_no_estimator():
    Pair = namedtuple("Pair", ["low_end", "bias"])
    result = ss.Study(model=lambda n, rng: Pair(rng.normal() - 5, -1.0), sizes=[10, 20], replications=50).run()
    assert result.fits[0].verdict is None
    assert result.table().query("measure == 'low_end'")["value"].tolist() == pytest.approx([-5, -5], abs=0.6)


def test_a_claim_without_a_loss_is_not_passed_over():
    fit = ss.Study(model=normal, estimator=mean, theory="1/n", sizes=[10, 20], replications=5).run().fits[0]
    assert fit.verdict == "failed"
    assert "no truth" in fit.reason


@pytest.mark.parametrize("truth", ["sin(x)", np.sin], ids=["formula", "function"])
def test_a_users_pairs_suit_the_shipped_estimators(truth):
    def draw(n, rng):
        x = rng.uniform(0, 3, n)
        return x, np.sin(x) + rng.normal(size=n)

    study = ss.Study(
        model=draw, estimator=ss.LPR(bandwidth=0.4), truth=truth, loss=ss.MSE(at=1.0), sizes=[200], replications=3
    )
    expected = ss.local_polynomial(*draw(200, ss.stream(0, 200, 2)), [1.0], 0.4)[0]
    assert study.run().losses["estimate"][2] == pytest.approx(expected)
    assert np.isfinite(replace(study, loss=None).run().losses["loss"]).all()


def test_a_users_copy_of_an_estimator_is_split_as_the_shipped_one_is():
    rule = ss.Power(scale=0.25, exponent=0.1)
    copy = ss.CustomEstimator(function=lambda x, y, at, h: ss.local_polynomial(x, y, at, h), bandwidth=rule)
    result = ss.Study(
        model=ss.FixedDesign(noise=ss.IID(sd=0.3)),
        estimators={"Shipped": ss.LPR(bandwidth=rule), "Copy": copy},
        loss=ss.MISE(),
        theory="n^(-4/5)",
        sizes=[200, 400, 800, 1600, 3200, 6400],
    ).run()
    table = result.table().query("n == 800").set_index(["estimator", "measure"])
    estimated = table.loc["Copy", "integrated_squared_bias"]
    assert estimated["value"] == pytest.approx(table["value"]["Shipped", "bias_part"], abs=4 * estimated["se"])
    assert [fit.verdict for fit in result.fits] == ["violated", "violated"]


def test_a_run_is_loaded_without_its_code_and_set_beside_another(cli):
    Path("mine.py").write_text("def error(n, rng):\n    return rng.exponential() / n\n")
    for folder, seed in (("a", 1), ("b", 2)):
        cli("run", "model._target_=mine.error", "sizes=[10,100,1000,10000]", f"seed={seed}", "--out", folder)
    Path("mine.py").write_text("raise SystemExit")
    both = ss.load("a", "b")
    assert [fit.verdict for fit in both.judge("n^-2")] == ["violated", "violated"]
    assert both.table().query("measure == 'loss'").groupby("estimator").size().tolist() == [4, 4]
    pd.testing.assert_series_equal(both.fits[0].losses["loss"], pd.read_parquet("a/losses.parquet")["loss"])


def test_a_sweep_is_one_table(cli):
    cli(
        "run",
        "lpr_ar1",
        "-m",
        "noise.rho=0,0.5",
        "estimator=lpr,glpr",
        "sizes=[64,128]",
        "replications=4",
        "--out",
        "s",
    )
    table = ss.load("s").table(relative_to="lpr")
    assert table.query("measure == 'relative_loss' and estimator == 'glpr'")["value"].tolist()[:2] == pytest.approx(
        [1, 1]
    )
    assert table["model"].nunique() == 2
    assert ss.resume("s").table()["model"].nunique() == 2


@dataclass(frozen=True, kw_only=True)
class Graph(ss.Model):
    """A new kind of data."""

    data = ("graph",)

    density: float = 0.3

    def draw(self, n, rng):
        edges = {(i, j) for i in range(n) for j in range(i) if rng.random() < self.density}
        return ss.Sample({"nodes": n, "edges": edges}, self.density)


@dataclass(frozen=True, kw_only=True)
class EdgeShare(ss.PlainEstimator):
    takes = ("graph",)

    def __call__(self, data):
        return len(data["edges"]) / (data["nodes"] * (data["nodes"] - 1) / 2)


def test_a_new_model_and_an_estimator_without_a_bandwidth_come_from_outside():
    study = ss.Study(model=Graph(), estimator=EdgeShare(), loss=ss.MSE(), sizes=[10], replications=1000)
    fit = study.run().fits[0]
    assert fit.risk[0] == pytest.approx(0.3 * 0.7 / 45, abs=4 * fit.risk_se[0])
    with pytest.raises(ValueError, match="does not suit"):
        replace(study, estimator=ss.KDE())
    with pytest.raises(ValueError, match="does not suit"):
        replace(study, model=ss.Density())


def test_a_study_is_a_value(tmp_path):
    sizes = [100, 200]
    study = ss.Study(model=ss.FixedDesign(noise=ss.AR1(0.9)), estimator=ss.GLPR(degree=2), sizes=sizes, replications=3)
    sizes.append(400)
    assert study == replace(study, sizes=[100, 200])
    with pytest.raises(FrozenInstanceError):
        study.seed = 1
    study.save(tmp_path / "study.yaml")
    assert ss.Study.load(tmp_path / "study.yaml").run().fits[0].risk == study.run().fits[0].risk
    with pytest.raises(ValueError, match="Python function"):
        STUDY.save(tmp_path / "other.yaml")


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"truth": {"Zero": 0}}, "no entry for 'Two'"),
        ({"truth": {"Zero": 0, "Two": 2, "Tow": 2}}, "not one of the models"),
        ({"truth": np.nan}, "must be finite"),
        ({"model": normal}, "exclude each other"),
        ({"estimators": {}}, "must map a name"),
        ({"replications": [5, 5]}, "each of the 4 points"),
        ({"budget": 100}, "budget"),
        ({"largest": 1e6}, "largest"),
        ({"time": 1, "precision": 0.1}, "exclude each other"),
        ({"reference": ss.LPR()}, "needs a curve estimator"),
        ({"theory": "1/sqrt(N)"}, "N"),
        ({"theory": "h^2 + 1/(n*h)"}, "bandwidth"),
        ({"sizes": {"n": [10, 20], "p": [2, 3]}}, r"called with \(n, p, rng\)"),
    ],
)
def test_a_bad_study_is_refused_when_it_is_made(changes, named):
    with pytest.raises(ss.InputError, match=named):
        replace(STUDY, **changes)


def test_a_users_script_has_real_types(tmp_path):
    (tmp_path / "script.py").write_text(
        "import simstudy as ss\n"
        "reveal_type(ss.verify(lambda n, rng: 1.0, '1/n', [1, 2]).interval)\n"
        "reveal_type(ss.Study(model=ss.FixedDesign(), estimator=ss.LPR(degree=2)).run().fits)\n"
        "ss.Study(seed='0')\n"
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--follow-imports=silent",
        "--ignore-missing-imports",
        tmp_path / "script.py",
    ]
    said = subprocess.run(command, capture_output=True, text=True, cwd=Path(ss.__file__).parents[1]).stdout
    said = said.replace("builtins.", "")
    assert '"tuple[float, float] | None"' in said
    assert '"list[simstudy.rates.fit.Fit]"' in said
    assert 'Argument "seed" to "Study" has incompatible type "str"' in said


def test_a_series_with_the_usual_keys_is_a_mapping_and_any_other_is_a_vector():
    estimators = {"Named": lambda x: pd.Series(mean(x)), "Vector": lambda x: pd.Series({"a": x[0], "b": x[1]})}
    table = ss.Study(model=normal, estimators=estimators, truth=0, sizes=[10], replications=20).run().table()
    measures = table.groupby("estimator")["measure"].agg(set)
    assert {"bias", "coverage", "largest"} <= measures["Named"]
    assert {"bias[a]", "bias[b]"} <= measures["Vector"]


def test_an_estimate_and_its_error_in_a_tuple_are_not_scored_as_a_vector():
    result = ss.Study(model=normal, estimator=lambda x: (x.mean(), 0.1), truth=0, sizes=[10, 40]).run()
    with pytest.raises(ss.RunError, match="returned a tuple"):
        result.table()


def test_a_measure_that_one_estimator_lacks_is_judged_for_the_others(result):
    fits = result.judge("n^(-1/2)", of="length")
    assert [fit.verdict for fit in fits] == ["holds", "failed"] * 2


def test_models_that_return_their_loss_are_the_rows_of_the_table():
    models = {"Slow": lambda n, rng: rng.random(), "Fast": lambda n, rng: rng.random() / n}
    table = ss.Study(models=models, sizes=[10, 100], replications=5).run().latex("loss")
    assert "Estimator" not in table
    assert "Fast & " in table


def measured(estimator, truth, model=normal):
    table = ss.Study(model=model, estimator=estimator, truth=truth, sizes=[10], replications=20).run().table()
    return table.set_index("measure")["value"]


@pytest.mark.parametrize(
    ("returned", "named"),
    [
        ({"estimate": 0, "se": -1}, "negative"),
        ({"p_value": 95}, "between 0 and 1"),
        ({"estimate": [0, 0], "se": np.eye(2)}, "shape"),
    ],
)
def test_impossible_inference_is_a_failure(returned, named):
    with pytest.raises(ss.RunError, match=named):
        measured(lambda x: returned, truth=0)


def test_a_truth_that_is_stated_twice_is_a_failure():
    with pytest.raises(ss.RunError, match="stated twice"):
        measured(float, truth=1, model=lambda n, rng: ss.Sample(rng.normal(), 0))


def test_a_lone_end_is_a_one_sided_interval_and_one_error_serves_every_entry():
    assert measured(lambda x: {"estimate": 0, "low": -1}, truth=5)["coverage"] == 1
    vector = measured(lambda x: {"estimate": [0, 3], "se": 1}, truth=0)
    assert vector[["coverage[0]", "coverage[1]"]].tolist() == [1, 0]


def test_a_missing_quantity_does_not_withhold_the_verdict_on_another():
    def estimator(x):
        return {"estimate": x.mean(), "root": np.nan if x[0] < 0 else x[0] ** 0.5}

    study = ss.Study(model=normal, estimator=estimator, truth=0, sizes=[10, 100, 1000], replications=100)
    assert study.run().judge("n^(-1/2)", of="rmse")[0].failed == [0, 0, 0]


def test_a_quantity_called_bias_keeps_its_name_and_its_mean():
    assert measured(lambda x: {"bias": 3.0}, truth=None).drop("seconds").to_dict() == {"bias": 3, "failed": 0}


def test_labelled_estimates_are_shown_by_label():
    truth = pd.Series({"const": 1.0, "slope": 3.0})
    found = measured(lambda x: pd.Series({"slope": 3.5, "const": 1.0}), truth)
    assert found[["bias[const]", "bias[slope]"]].tolist() == [0, 0.5]


def test_a_test_has_a_size_at_the_null_and_a_power_elsewhere():
    def liberal(x):
        return {"p_value": stats.norm.sf(abs(x.sum()) / len(x) ** 0.5)}

    over = {"centre": [-0.5, 0, 0.5]}
    study = ss.Study(model=normal, estimator=liberal, truth="centre", over=over, sizes=[10], replications=1000)
    table = study.run().table(measures="rejection")
    shifts = table["centre"] * 10**0.5
    exact = stats.norm.sf(1.645 - shifts) + stats.norm.cdf(-1.645 - shifts)
    assert (abs(table["value"] - exact) < 4 * table["se"]).all()
    assert table["centre"][table.attrs["flagged"]].tolist() == [0]


def test_a_stored_run_has_its_warnings_and_takes_measures_that_it_never_saw(cli):
    def doubtful(x):
        if x[0] > 0:
            warnings.warn("No convergence", stacklevel=1)
        return {"estimate": x[0], "se": 1.0}

    ss.Study(model=normal, estimator=doubtful, truth=0, sizes=[10], replications=50).run(out="run")
    stored = ss.load("run")
    table = stored.table(own={"positive": lambda rows: (rows["estimate"] > 0).mean()}).set_index("measure")["value"]
    assert 0 < table["warned"] == table["positive"] < 1
    (row,) = cli("table", "run", "--measures", "kolmogorov", "--json").json["measures"]
    assert row["value"] == pytest.approx(stats.kstest(stored.losses["estimate"], "norm").statistic)
