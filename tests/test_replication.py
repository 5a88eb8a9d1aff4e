"""What one replication computes, whatever an estimator does or returns."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import simstudy as ss


def normals(n, rng):
    return rng.normal(size=n)


def run(estimator, **settings):
    usual = {"model": normals, "truth": 0, "sizes": [10], "replications": 3, "jobs": 1}
    return ss.Study(estimator=estimator, **(usual | settings)).run()


def test_a_slow_estimator_that_writes_to_its_data_is_scored_on_what_was_drawn():
    def doubling(x):
        time.sleep(0.03)
        x *= 2
        return x.mean()

    expected = [2 * normals(10, ss.stream(0, 10, replication)).mean() for replication in range(3)]
    assert run(doubling).losses["estimate"].tolist() == expected


def test_an_estimator_may_report_its_own_seconds():
    losses = run(lambda x: {"estimate": x.mean(), "seconds": 7}).losses
    assert losses["seconds"].tolist() == [7, 7, 7]


def test_an_empty_estimate_is_a_failure():
    losses = run(lambda x: x[x > 100]).losses
    assert losses["error"].str.contains("is empty").all()


@pytest.mark.parametrize("own", [True, False])
def test_an_estimates_bias_counts_only_against_the_loss_that_measures_it(own):
    def shifted(x):
        quantities = {"estimate": np.full(2, x.mean() + len(x) ** -0.25)}
        if own:
            quantities["loss"] = x.mean() ** 2
        return quantities

    result = run(shifted, theory="1/n", sizes=[2**power for power in range(4, 13)], replications=300)
    assert (result.fits[0].verdict == "violated") is not own


def test_a_nested_sample_keeps_its_own_truth():
    @dataclass(frozen=True, kw_only=True)
    class RandomLevel(ss.CurveModel):
        def draw(self, n, rng):
            level = rng.normal()
            return ss.Sample(ss.Observed(rng.normal(size=n), np.full(n, level)), lambda at: np.full(len(at), level))

        def truth(self, at, derivative=0):
            return np.zeros(len(at))

    def level(x, y, at, bandwidth):
        return np.full(len(at), y[0])

    losses = run(level, model=RandomLevel(), truth=None, sizes=[10, 20], nested=True).losses
    assert losses["loss"].tolist() == [0] * 6


@pytest.mark.parametrize("sizes", [[200, 100], {"dt": [0.01, 0.1]}])
def test_a_list_of_replications_is_never_matched_with_sizes_in_another_order(sizes):
    with pytest.raises(ss.InputError, match="coarse to fine"):
        ss.Study(model=normals, sizes=sizes, replications=[5, 50])
    with pytest.raises(ss.InputError, match="coarse to fine"):
        ss.Study.load(None, {"model": normals, "sizes": sizes, "replications": [5, 50]})


def test_a_loss_may_be_signed():
    fit = ss.verify(lambda n, rng: (1 + 3 * rng.normal()) / n, None, [10], 200)
    assert (fit.losses["loss"] < 0).any()
    assert fit.risk == pytest.approx([fit.losses["loss"].mean()])


def test_labelled_estimates_are_matched_and_shown_by_label():
    def swapped(x):
        return {"estimate": pd.Series({"slope": 3.5, "const": 1.0}), "se": pd.Series({"const": 0.1, "slope": 0.2})}

    result = run(swapped, truth=pd.Series({"const": 1.0, "slope": 3.0}))
    assert result.losses["loss"].tolist() == [0.5] * 3
    table = result.table().set_index("measure")["value"]
    assert table[["bias[const]", "bias[slope]", "mean_se[slope]"]].tolist() == pytest.approx([0, 0.5, 0.2])


def test_labels_that_do_not_match_are_named():
    losses = run(lambda x: pd.Series({"a": 1.0, "b": 2.0}), truth=pd.Series({"a": 1.0, "c": 2.0})).losses
    assert losses["error"].str.contains("labels.*'b'.*'c'").all()


@pytest.mark.parametrize("others", [{}, {"other": np.negative}], ids=["alone", "beside another"])
def test_an_estimator_cannot_edit_a_truth_that_shares_its_data(others):
    def model(n, rng):
        values = np.zeros(2)
        return ss.Sample(values, values)

    def editing(x):
        x += 1
        return x

    settings = {"estimators": {"editing": editing} | others} if others else {"estimator": editing}
    losses = ss.Study(model=model, sizes=[10], replications=2, **settings).run().losses
    assert losses["loss"].tolist()[:2] == pytest.approx([2**0.5] * 2)


def test_what_an_estimator_returns_is_taken_down_before_it_is_used_again():
    reused = {"estimate": 0.0, "both": np.zeros(2)}

    def estimator(x):
        reused["estimate"] = reused["both"][1] = x[0]
        return reused

    losses = run(estimator).losses
    assert losses["estimate"].tolist() == losses["both[1]"].tolist()
    assert losses["estimate"].is_unique


def test_a_quantity_with_the_name_of_one_of_our_columns_is_kept():
    losses = run(lambda x: {"estimate": x.mean(), "error": 2, "n": 3, "n_": 4}).losses
    assert losses["error"].isna().all()
    assert losses[["n", "error_", "n__", "n_"]].iloc[0].tolist() == [10, 2, 3, 4]


def test_a_long_estimate_is_said_to_have_no_columns(capsys):
    losses = run(lambda x: np.ones(257)).losses
    assert losses["loss"].tolist() == pytest.approx([257**0.5] * 3)
    assert "has 257 entries" in capsys.readouterr().err


def test_a_replication_that_cannot_be_scored_fails_alone():
    losses = run(lambda x: {"estimate": 0.0, "se": x[0]}, replications=40).losses
    firsts = [normals(10, ss.stream(0, 10, replication))[0] for replication in range(40)]
    assert losses["error"].notna().tolist() == [first < 0 for first in firsts]


def test_each_estimator_may_have_its_own_claim():
    study = ss.Study(
        model=normals,
        estimators={"Mean": np.mean, "First": lambda x: x[0], "Median": np.median},
        truth=0,
        theory={"Mean": "n^(-1/2)", "First": "n^(-1/4)"},
        expect={"First": "violated"},
        sizes=[4, 16, 64, 256, 1024, 4096],
        replications=1000,
    )
    found = [(fit.theory_exponent, fit.verdict, fit.expected) for fit in study.run().fits]
    assert found == [(0.5, "holds", "holds"), (0.25, "violated", "violated"), (None, None, None)]
    with pytest.raises(ss.InputError, match="theory names 'OLS', which is none of"):
        replace(study, theory={"OLS": "1/n"})


@pytest.mark.parametrize(
    "error",
    [
        lambda rng, n: n + rng.random(),
        lambda size, generator: size + generator.random(),
        lambda n, *, rng, shift=0: n + rng.random() + shift,
        lambda *given: given[0] + given[1].random(),
        partial(lambda n, shift, generator: n + generator.random() + shift, shift=0),
    ],
)
def test_a_function_gets_its_arguments_by_name_and_otherwise_in_order(error):
    assert ss.verify(error, None, [10], 1).risk == [10 + ss.stream(0, 10, 0).random()]
